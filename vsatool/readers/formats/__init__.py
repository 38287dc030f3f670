"""The formats that can be read, one in each module. A new module here is found without being listed anywhere.

It defines a `reader.Format`, or several: a test of whether a source is in the format, and a way to open one. What it
opens is a `RowReader` or a `DocumentReader`. Every build imports every module, so import slow libraries late.
"""

import importlib
import pkgutil
from functools import cache

from vsatool.readers.reader import Format, Probe, Reader


@cache
def all_formats() -> list[Format]:
    """In the order in which they are asked: by rank, and then by the module's name."""
    names = sorted(module.name for module in pkgutil.iter_modules(__path__))
    modules = [importlib.import_module(f"{__name__}.{name}") for name in names]
    formats = [value for module in modules for value in vars(module).values() if isinstance(value, Format)]
    return sorted(formats, key=lambda format_: format_.rank)


def open_reader(probe: Probe) -> Reader:
    for format_ in all_formats():
        if format_.recognises(probe):
            return format_.open(probe)
    raise AssertionError("delimited text takes any table, and plain text any corpus")
