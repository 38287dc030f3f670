"""Jupyter notebooks: their cells, and what those printed."""

import json
from collections.abc import Iterator
from typing import Any

from vsatool.readers.assembly import document_format
from vsatool.readers.extractors.markdown import markdown_text
from vsatool.readers.extractors.typesetting import with_unix_lines, without_colours
from vsatool.readers.extracts import Extract, Extractor, Unreadable, title_field
from vsatool.readers.files.decoding import decoded
from vsatool.readers.reader import Probe, Rank
from vsatool.readers.typed_cells import clean


def recognises(probe: Probe) -> bool:
    return probe.source.suffix == ".ipynb" and probe.for_corpus and probe.unit != "line"


def extract(data: bytes, encoding: str | None) -> Extract:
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
    yield markdown_text(source) if cell.get("cell_type") == "markdown" else source
    for output in cell.get("outputs", ()):
        forms = output.get("data", {})
        if not any(form.startswith("image/") for form in forms):  # whose text is only `<Figure size 640x480>`
            yield _joined(output.get("text") or output.get("evalue") or forms.get("text/plain"))


def _joined(lines: str | list[str] | None) -> str:
    return without_colours(with_unix_lines(clean("".join(lines or ""))))


FORMAT = document_format(Rank.SUFFIX, recognises, Extractor("ipynb", extract))
