"""JSON that is searched as text. An escape would hide the word that it touches, as in `Z\\u00fcrich`."""

import json
import re

NOTEBOOK_SUFFIX = ".ipynb"
JSON_TEXT_SUFFIXES = frozenset([".json", ".jsonl", ".ndjson", NOTEBOOK_SUFFIX, ".geojson", ".jsonld", ".jsonc", ".har"])

_ESCAPES = re.compile(rb'(?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])++')  # a run, since two may spell one character
_CONTROL = re.compile(r"[\x00-\x1f]")
_ESCAPED_CONTROL = re.compile(r"(?P<backslash>\\\\)|\\[bfnrt]|\\u00[01][0-9a-f]")


def unescaped(data: bytes) -> bytes:
    """With characters for escapes. A line break becomes a space, so that the lines stay those of the file."""
    return _ESCAPES.sub(_characters, data)


def _characters(escapes: re.Match[bytes]) -> bytes:
    text = json.loads(f'"{escapes[0].decode()}"')
    return _CONTROL.sub(" ", text).encode(errors="replace")


def with_spaces_for_controls(json_text: str) -> str:
    """Still JSON, but with a space for each line break, tab or the like within a string."""
    return _ESCAPED_CONTROL.sub(lambda escape: escape["backslash"] or " ", json_text)
