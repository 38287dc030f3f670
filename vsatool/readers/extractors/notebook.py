"""Jupyter notebooks: their cells, and what those printed."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from vsatool.readers.extractors.markdown import read_markdown
from vsatool.readers.extractors.typesetting import with_unix_lines, without_colours
from vsatool.readers.extractors.web_pages import read_page
from vsatool.readers.extracts import Extract, Unreadable, title_field
from vsatool.readers.files.decoding import decoded
from vsatool.readers.typed_cells import clean

_PLACEHOLDER = re.compile(r"<.*>\s*")  # such as `<Figure size 640x480>` or `<IPython.core.display.HTML object>`


def read_notebook(data: bytes, encoding: str | None) -> Extract:
    text, notes = decoded(data, encoding)
    try:
        notebook = json.loads(text)
        sheets = notebook.get("worksheets", [notebook])  # which version 3 has
        texts = [text for sheet in sheets for cell in sheet["cells"] for text in _texts_of(cell)]
        title = title_field(str(notebook.get("metadata", {}).get("title", "")))
    except (ValueError, LookupError, TypeError, AttributeError):
        raise Unreadable("damaged, or not a notebook") from None
    return Extract("\n\n".join(filter(None, texts)), title, notes=notes)


def _texts_of(cell: dict[str, Any]) -> Iterator[str]:
    source = _joined(cell.get("source") or cell.get("input"))
    yield read_markdown(source).text if cell.get("cell_type") == "markdown" else source
    for output in cell.get("outputs", ()):
        if "ename" in output:
            traceback = _joined("\n".join(output.get("traceback") or ()))
            error = _joined(f"{output['ename']}: {output.get('evalue', '')}")
            yield traceback if error in traceback else f"{traceback}\n{error}".lstrip()
        else:
            yield next(filter(None, _forms_of(output)), "")


def _forms_of(output: dict[str, Any]) -> Iterator[str]:
    """An output's text in each of its forms, richest first. Version 3 has `html` in place of `text/html`."""
    forms = {name.removeprefix("text/"): form for name, form in output.get("data", output).items()}
    with suppress(Unreadable):
        yield read_markdown(_joined(forms.get("markdown"))).text
        yield read_page(_joined(forms.get("html")).encode(), "utf-8").text
    plain = _joined(forms.get("plain") or forms.get("text"))
    if output.get("output_type") == "stream" or not _PLACEHOLDER.fullmatch(plain):
        yield plain
    yield _joined(forms.get("latex"))


def _joined(lines: str | list[str] | None) -> str:
    return without_colours(with_unix_lines(clean("".join(lines or ""))))
