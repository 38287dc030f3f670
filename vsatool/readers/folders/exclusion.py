"""Leaving files out of a folder, by patterns such as a .gitignore holds."""

from collections.abc import Callable, Sequence

from vsatool.core.errors import VsaError, shown
from vsatool.core.messages import setting

Exclusion = Callable[[str], bool]  # of a path within the folder; a folder's ends in a slash


def exclusion_by(patterns: Sequence[str]) -> Exclusion | None:
    if not patterns:
        return None
    from pathspec import GitIgnoreSpec  # which other builds need not wait for

    for pattern in patterns:
        try:
            is_pattern = any(part.include is not None for part in GitIgnoreSpec.from_lines([_line(pattern)]).patterns)
        except ValueError:
            is_pattern = False
        if not is_pattern:
            raise VsaError(f"{setting('exclude')}: {shown(pattern)} is no pattern; write one like '*.log' or 'build/'")
    return GitIgnoreSpec.from_lines(map(_line, patterns)).match_file


def _line(pattern: str) -> str:
    """As a .gitignore would spell it. There `#` starts a comment, and `./` matches nothing."""
    if pattern.startswith("#"):
        return f"\\{pattern}"
    return pattern[1:] if pattern.startswith("./") else pattern
