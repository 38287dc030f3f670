"""The formats that can be read. A new module here is found without being listed anywhere.

It defines a `reader.Format`, or several: a test of whether a source is in the format, and a way to open one. What it
opens is a `RowReader` or a `DocumentReader`. Every build imports every module, so import slow libraries late. Only
`document_types.py` is left out when a table is read.
"""

import importlib
import pkgutil
from functools import cache

from vsatool.readers.files.sources import Source, temporary_files
from vsatool.readers.reader import Format, Probe, Reader
from vsatool.readers.settings import TextSettings


@cache
def all_formats(for_corpus: bool = True) -> list[Format]:
    """The formats in the order in which they are asked: by rank, and then by the module's name."""
    names = sorted(module.name for module in pkgutil.iter_modules(__path__))
    if not for_corpus:
        names.remove("document_types")
    modules = [importlib.import_module(f"{__name__}.{name}") for name in names]
    formats = [value for module in modules for value in vars(module).values() if isinstance(value, Format)]
    return sorted(formats, key=lambda format_: format_.rank)


def open_reader(probe: Probe) -> Reader:
    for format_ in all_formats(probe.for_corpus):
        if format_.recognises(probe):
            return format_.open(probe)
    raise AssertionError("delimited text takes any table, and plain text any corpus")


def format_in_folder(source: Source) -> Format | None:
    """The format of a file that is no plain text, if that is one which is read in folders."""
    with temporary_files() as scratch:
        probe = Probe(source, TextSettings(), scratch, for_corpus=True, alone=False, among_text=True)
        candidates = (format_ for format_ in all_formats() if format_.read_in_folders)
        return next((format_ for format_ in candidates if format_.recognises(probe)), None)


def can_be_read(source: Source) -> bool:
    return source.is_text() or format_in_folder(source) is not None


def record_suffixes() -> set[str]:
    """The suffixes of files of records. A folder or an archive that has no others holds records, and not files."""
    return {suffix for format_ in all_formats() for suffix in format_.record_suffixes}
