"""Numbers as people write them, in cells and in queries."""

import math
import re
from functools import cache

from vsatool.analysis.tokens import fold

# What people and programs write for "no value" among numbers or dates.
_MISSING = frozenset(
    ["", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "none", "nil", "\\n", "-", "--", "–", "—", "?", "."]
)
LARGEST = 1e300  # differences of anything larger could overflow
_PLAIN = r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]++)?"
_CURRENCY = r"(?:(?:us|r|a|c)?[$€£¥₹₽₩₺₪¢]|usd|eur|gbp|chf)"


def is_missing(cell: str) -> bool:
    return len(cell) < 5 and cell.lower() in _MISSING


def not_plain(cells: list[str]) -> list[str]:
    """The cells that are anything but digits with at most a sign and a point, found without a loop in Python."""
    text = "\n".join(cells)
    if text.count("\n") >= len(cells):
        return [cell for cell in cells if not re.fullmatch(_PLAIN, cell)]
    return re.findall(rf"(?m)^(?!{_PLAIN}$).*", text)


@cache
def _pattern(mark: str) -> re.Pattern[str]:
    group = rf"[{',' if mark == '.' else '.'} '’]"
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:(?:{group}[0-9]{{3}})+|(?:,[0-9]{{2}})+,[0-9]{{3}}(?!,))"
    digits = rf"(?P<whole>{whole})?(?:[{mark}](?P<fraction>[0-9]*))?(?P<exponent>e[-+]?[0-9]+)?"
    return re.compile(rf"(?P<sign>[-+]? ?(?:{_CURRENCY} ?[-+]?)?){digits} ?(?:%|{_CURRENCY})?")


def read_number(text: str, mark: str) -> float | None:
    """The value of `text` if its decimal mark is `mark`. Signs of currency and percent are dropped."""
    text = fold(text).strip().replace("−", "-")
    if text.endswith(")"):  # as accountants write a loss
        text = text[:-1].replace("(", "-", 1) if "(" in text else text
    elif "-" in text and re.fullmatch(rf"{_CURRENCY} *-|- *{_CURRENCY}", text):  # and as they write nothing
        return 0.0
    elif f"{mark}-" in text:  # a whole price, as in 8,-
        text = text.replace(f"{mark}-", mark)
    elif text.endswith("-") and mark in text:  # as ledgers do; but 1990- may be a period that has not ended
        text = "-" + text[:-1]
    found = _pattern(mark).fullmatch(text)
    if not found or not (found["whole"] or found["fraction"]):
        return None
    value = float(f"0{re.sub('[^0-9]', '', found['whole'] or '')}.{found['fraction'] or ''}{found['exponent'] or ''}")
    return None if value > LARGEST else 0.0 - value if "-" in found["sign"] else value


def parse_number(text: str, mark: str) -> float:
    """The value of `text`, or NaN. `mark` settles only what could be read both ways, such as 1,200."""
    for attempt in (mark, "," if mark == "." else "."):
        if (value := read_number(text, attempt)) is not None:
            return value
    return math.nan
