"""Values as text. Users' text stays text: it cannot steer a terminal, and a spreadsheet does not run it."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import NoneType
from typing import Any

import msgspec
import numpy as np

Columns = Mapping[str, Sequence[Any]]

_UNSAFE = "\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069"  # controls that JSON would leave as they are
_CONTROLS = f"[\0-\x1f{_UNSAFE}\ud800-\udfff]"
_PLAIN_BYTES = bytes(range(ord(" "), ord("~") + 1))
_format_float = "{:.9g}".format  # nine digits tell any two float32 apart

_FORMULA_SIGNS = "-=+@－＝＋＠﹣﹦﹢﹫"  # also in full width and small, which Excel may take for the plain ones
_NUMBER = r"[-+][\d.,]+[eE][-+]?\d+"  # whose exponent is neither a sum nor a reference
_CALL_OR_LINK = r"[^\W\d][\d.]*\s*\(|\||![^\s!]|[\w']\s*!\s*[\w$']+\d|\[[^\[\]]*\]\S|://|\\\\"
_OPERATION = r"""[\w)"%]\s*[+*^&=<>]+\s*[-\d($"]|\w[+*^&=<>]\w"""
_REFERENCE = r"(?i)[-+@/*^&=<>:,(]\s{0,9}\$?[a-z]{1,3}(?:\$?\d+\b|:\$?[a-z]{1,3}\b)"
_QUANTITY = r"[-+][\d.,]+ ?[^\W\d]"  # no formula starts so, and the s2 of m/s2 is no reference
_SUSPECT_LINE = rf'\n[^\S\n]*+[{_FORMULA_SIGNS}"](?!(?<=[-+])[\d.]*\n)'  # starts with a quote, or a sign but no number


def printable(text: str) -> str:
    """One line that cannot steer a terminal: control characters are spelt out."""
    if text.isprintable():
        return text
    return re.sub(_CONTROLS, _spelt_out, text)


def _spelt_out(control: re.Match[str]) -> str:
    return control.group().encode("unicode_escape").decode()


def as_text(value: object, format_float: Callable[[float], str] = "{:.6g}".format) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, float):
        return format_float(value)
    if isinstance(value, dict):
        return "; ".join(f"{name}={as_text(share, format_float)}" for name, share in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(value)
    return str(value)


def _inert(text: str) -> str:
    """A spreadsheet does not run a cell that starts with an apostrophe."""
    return "'" + text if _would_run(text) else text


def _would_run(text: str) -> bool:
    """Every spreadsheet runs what follows `=`. Excel also tries what follows + - or @, where most text does nothing."""
    text = text.strip()
    if len(text) < 2 or text[0] not in _FORMULA_SIGNS:
        return False
    text = unicodedata.normalize("NFKC", text)
    if text.startswith("="):
        return True
    if re.fullmatch(_NUMBER, text):
        return False
    if re.search(_CALL_OR_LINK, text) or re.search(_OPERATION, text):
        return True
    is_quantity = re.match(_QUANTITY, text) and not re.match(_NUMBER, text)
    return not is_quantity and re.search(_REFERENCE, text) is not None


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def delimited_cells(column: Sequence[Any], delimiter: str) -> Iterable[str]:
    """Looking over a whole column at once is far quicker than taking care with each cell, which few need."""
    types = set(map(type, column))
    if types == {int}:
        return map(str, column)
    if types == {float}:
        return map(_format_float, column)
    careful_cell = _tsv_cell if delimiter == "\t" else _csv_cell
    if not types <= {str, NoneType}:
        return map(careful_cell, column)
    if NoneType in types:
        column = [cell or "" for cell in column]
    lines = "\n".join(["", *column, ""])
    if _count_controls(lines) > len(column) + 1:
        plain = [cell if cell.isprintable() else "" for cell in column]
        written = delimited_cells(plain, delimiter)
        return [text or (cell and careful_cell(cell)) for text, cell in zip(written, column, strict=True)]
    must_quote = delimiter == "," and _needs_quotes("".join(column))
    cells = _quoted_for_csv(column) if must_quote else list(column)
    number = counted_to = 0
    for suspect in re.finditer(_SUSPECT_LINE, lines):
        number += lines.count("\n", counted_to, suspect.start())
        counted_to = suspect.start()
        cells[number] = careful_cell(column[number])
    return cells


def _count_controls(text: str) -> int:
    """Dropping plain bytes first is several times as fast as searching all the text, or as `isprintable`."""
    rest = text.encode(errors="surrogatepass").translate(None, _PLAIN_BYTES).decode(errors="surrogatepass")
    return rest.count("\n") + len(re.findall(_CONTROLS, rest.replace("\n", "")))


def _tsv_cell(value: object) -> str:
    if isinstance(value, float):
        return _format_float(value)
    text = _inert(printable(as_text(value)))
    return _quoted(text) if text.startswith('"') else text


def _csv_cell(value: object) -> str:
    if isinstance(value, float):
        return _format_float(value)
    text = harmless(as_text(value))
    return _quoted(text) if _needs_quotes(text) else text


def harmless(text: str) -> str:
    """A cell of CSV before any quoting. It keeps its line breaks."""
    if not text.isprintable():
        lines = re.split("\r\n?|\n", text)
        text = "\n".join(map(printable, lines))
    return _inert(text)


def _quoted_for_csv(cells: Iterable[str]) -> list[str]:
    return [_quoted(cell) if _needs_quotes(cell) else cell for cell in cells]


def _needs_quotes(text: str) -> bool:
    return "," in text or ";" in text or '"' in text or "\n" in text


def _plain_value(value: object) -> object:
    """msgspec refuses subclasses of the built-in types, such as NumPy's floats."""
    return value.item() if isinstance(value, np.generic) else str(value)


_encode_json = msgspec.json.Encoder(enc_hook=_plain_value).encode


def to_json(record: Mapping[str, object]) -> str:
    try:
        text = msgspec.json.format(_encode_json(record), indent=0).decode()
    except UnicodeEncodeError:  # an argument that was not UTF-8, which only json can escape
        import json

        return json.dumps(record)
    return text if text.isprintable() else re.sub(f"[{_UNSAFE}]", _json_escape, text)


def _json_escape(character: re.Match[str]) -> str:
    return f"\\u{ord(character.group()):04x}"
