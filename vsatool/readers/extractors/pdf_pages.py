"""The text of a PDF's pages, through pdfium."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import NamedTuple

import pypdfium2
from pypdfium2 import raw

from vsatool.core.errors import first_few
from vsatool.readers.extractors.typesetting import dehyphenated, plain_page
from vsatool.readers.extractors.web_pages import read_page
from vsatool.readers.extracts import LOCKED, PAGE_BREAK, Extract, Unreadable, title_field

_CAUSES = {raw.FPDF_ERR_PASSWORD: LOCKED, raw.FPDF_ERR_SECURITY: "protected by DRM or a certificate"}
_DAMAGED = "damaged, or not a PDF"
_SILENT_ANNOTATIONS = {raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP}  # a pop-up repeats its comment
_CHOICES = {raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX}
_MOST_LISTED = 5


class _Page(NamedTuple):
    text: str = ""
    is_scan: bool = False
    is_damaged: bool = False


def read_pdf(data: bytes, encoding: str | None) -> Extract:
    """pdfium must not be called by two threads at once."""
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        raise Unreadable(_CAUSES.get(error.err_code, _DAMAGED)) from None
    with closing(document):
        if document.get_formtype() == raw.FORMTYPE_XFA_FULL:  # its one page says only to use another viewer
            raise Unreadable("a dynamic XFA form; print it to PDF first")
        document.init_forms()
        pages = [_read_page(document, index) for index in range(len(document))]
        title = _title(document)
    scans = [number for number, page in enumerate(pages, 1) if page.is_scan]
    damaged = [number for number, page in enumerate(pages, 1) if page.is_damaged]
    if not any(page.text for page in pages):
        if scans:
            raise Unreadable("a scan with no text")
        raise Unreadable(_DAMAGED if damaged else "has no text; it is blank, or a scan or drawing")
    text = dehyphenated(PAGE_BREAK.join(page.text for page in pages))
    notes = (*_note_on(scans, "scanned, with no text"), *_note_on(damaged, "damaged"))
    return Extract(text, title_field(title), is_paged=True, notes=notes)


def _title(document: pypdfium2.PdfDocument) -> str:
    try:
        return document.get_metadata_value("Title")
    except UnicodeError:
        return ""


def _read_page(document: pypdfium2.PdfDocument, index: int) -> _Page:
    try:
        with closing(document[index]) as page:
            printed = page.get_textpage().get_text_range()
            text = plain_page("\n".join([printed, *filter(None, _annotations(page))])).strip()
            return _Page(text, is_scan=not printed.strip() and _has_picture(page))
    except pypdfium2.PdfiumError:
        return _Page(is_damaged=True)


def _has_picture(page: pypdfium2.PdfPage) -> bool:
    pictures = page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE])
    return next(pictures, None) is not None


def _annotations(page: pypdfium2.PdfPage) -> Iterator[str]:
    """Comments, and what was typed into a form."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        try:
            yield _text_of(annotation, page.formenv)
        finally:
            raw.FPDFPage_CloseAnnot(annotation)


def _text_of(annotation: raw.FPDF_ANNOTATION, form: pypdfium2.PdfFormEnv | None) -> str:
    subtype = raw.FPDFAnnot_GetSubtype(annotation)
    if subtype in _SILENT_ANNOTATIONS or raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN:
        return ""
    if subtype == raw.FPDF_ANNOT_WIDGET:
        return _value_of(annotation, form)
    comment = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
    return comment or read_page(_string(raw.FPDFAnnot_GetStringValue, annotation, b"RC").encode(), None, "utf-8").text


def _value_of(widget: raw.FPDF_ANNOTATION, form: pypdfium2.PdfFormEnv | None) -> str:
    """What a form's field shows. A tick shows no words, and its value is a name."""
    kind = raw.FPDFAnnot_GetFormFieldType(form, widget)
    if kind < 0:  # in no form, as after pages were copied to another file
        is_name = raw.FPDFAnnot_GetValueType(widget, b"V") == raw.FPDF_OBJECT_NAME
        return "" if is_name else _string(raw.FPDFAnnot_GetStringValue, widget, b"V")
    if kind in _CHOICES:
        options = range(raw.FPDFAnnot_GetOptionCount(form, widget))
        chosen = [option for option in options if raw.FPDFAnnot_IsOptionSelected(form, widget, option)]
        if chosen:
            return "\n".join(_string(raw.FPDFAnnot_GetOptionLabel, form, widget, option) for option in chosen)
    is_password = raw.FPDFAnnot_GetFormFieldFlags(form, widget) & raw.FPDF_FORMFLAG_TEXT_PASSWORD
    has_words = kind in _CHOICES or (kind == raw.FPDF_FORMFIELD_TEXTFIELD and not is_password)
    return _string(raw.FPDFAnnot_GetFormFieldValue, form, widget) if has_words else ""


def _string(getter: Callable[..., int], *arguments: object) -> str:
    """pdfium's getters give the size of their string when they are given no buffer."""
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw.decode("utf-16-le", "ignore").rstrip("\0")


def _note_on(numbers: list[int], fault: str) -> list[str]:
    if not numbers:
        return []
    listed = first_few(list(map(str, numbers)), _MOST_LISTED)
    return [f"page {listed} is {fault}" if len(numbers) == 1 else f"pages {listed} are {fault}"]
