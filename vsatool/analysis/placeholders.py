"""What people and programs write where they have no value."""

import re
from collections.abc import Collection
from functools import cache

# Whole cells in lower case, which are no value even among numbers or dates.
_MARKS = frozenset(
    ["", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "none", "nil", "\\n", "-", "--", "–", "—", "?", "."]
) | {":", "..", "...", "…", ": c", ": z", ": u", "[]"}  # as statistical offices do, and an empty list
_LONGEST_MARK = max(map(len, _MARKS))

# What programs write in every column alike, as they spell it. Among strings, `None` and `-` may well be meant.
PROGRAMS_MARKS = frozenset(["NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N", "?"])
_REGIONS = {"UK", "OC", "AN", "AP", "ME", "EMEA", "APAC", "APJ", "LATAM", "ROW"}  # besides the codes of countries

# Words in lower case without punctuation, which a query may look for, but which say nothing of what a row is.
_WORDS = (
    r"n a|na|n k|nan|nil|none|null|blank|empty|missing|unk|unknown|undefined|unspecified|unavailable|tb[acd]"
    r"|not (known|available|applicable|provided|given|specified|stated|listed|set)|no (data|name|email|phone)"
    r"|unbekannt|inconnue?|desconocid[oa]|k a|x{3,}|[0 ]{5,}|[9 ]{7,}"
)

# What programs call a document that its author has not named.
_TITLES = (
    r"(?i)\(?(untitled( document| page)?|no title|title|unknown|unspecified|none|null|(new |word )?document|new page"
    r"|(powerpoint )?presentation|slide|sans titre|unbenannt|ohne titel|sin título|senza titolo|無題)[ _-]?\d*\)?"
)


def is_missing(cell: str) -> bool:
    return len(cell) <= _LONGEST_MARK and cell.lower() in _MARKS


def are_places(codes: Collection[str]) -> bool:
    """Whether four in five of a column's cells are codes among which NA is Namibia, or North America."""
    in_capitals = filter(str.isupper, codes)
    short_codes = [code for code in in_capitals if len(code) == 2 or code in _REGIONS]
    if short_codes == ["NA"] or len(short_codes) < 0.8 * len(codes):  # and babel takes 12 ms to load
        return False
    from babel import Locale

    known = _REGIONS.union(Locale("en").territories)
    known_count = sum(code in known for code in codes)
    return known_count >= 0.8 * len(codes)


def is_placeholder(words: str) -> bool:
    """Whether a cell's words, in lower case and with single spaces, only say that it has no value."""
    return _words_pattern().fullmatch(words) is not None


@cache
def _words_pattern() -> re.Pattern[str]:
    """Compiled on first use, and then spared the look-up in `re`'s cache, which takes longer than a match."""
    return re.compile(_WORDS)


def is_default_title(title: str) -> bool:
    return re.fullmatch(_TITLES, title) is not None
