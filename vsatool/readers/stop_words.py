"""Stop words."""

from vsatool.analysis.stop_words import ENGLISH
from vsatool.analysis.tokens import words_of
from vsatool.core.errors import VsaError
from vsatool.readers.shards import read_lines


def read_stop_words(choice: str) -> frozenset[str]:
    """`english`, `none`, or the words of a file, in which a line that starts with # is a comment."""
    if choice in ("english", "none"):
        return ENGLISH if choice == "english" else frozenset()
    try:
        lines = read_lines(choice)
    except VsaError as error:
        raise VsaError(f"--stop-words takes english, none or a file; {error}") from None
    return frozenset(word for line in lines if not line.startswith("#") for word in words_of(line))
