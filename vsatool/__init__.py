"""Compact vector stores for tables and text. docs/python.md is the guide.

Names load on first use, so that a query from the shell imports only what it needs.
"""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from vsatool.build.options import RunOptions as RunOptions
    from vsatool.build.session import BuildReport as BuildReport
    from vsatool.core.errors import Busy as Busy
    from vsatool.core.errors import NotFound as NotFound
    from vsatool.core.errors import VsaError as VsaError
    from vsatool.corpus.build import index_corpus as index_corpus
    from vsatool.exchange.exporting import export_vectors as export_vectors
    from vsatool.exchange.importing import import_vectors as import_vectors
    from vsatool.index import Index as Index
    from vsatool.opening import open as open
    from vsatool.records.settings import CorpusSettings as CorpusSettings
    from vsatool.records.settings import TableSettings as TableSettings
    from vsatool.search.hits import Hit as Hit
    from vsatool.search.hits import Hits as Hits
    from vsatool.table.build import index_table as index_table
    from vsatool.words.build_space import build_space as build_space
    from vsatool.words.build_te import build_te as build_te
    from vsatool.words.settings import SpaceSettings as SpaceSettings
    from vsatool.words.settings import TeSettings as TeSettings

_EXPORTS = {
    "corpus.build": ["index_corpus"],
    "core.errors": ["Busy", "NotFound", "VsaError"],
    "exchange.exporting": ["export_vectors"],
    "exchange.importing": ["import_vectors"],
    "search.hits": ["Hit", "Hits"],
    "index": ["Index"],
    "opening": ["open"],
    "build.session": ["BuildReport"],
    "build.options": ["RunOptions"],
    "records.settings": ["CorpusSettings", "TableSettings"],
    "words.settings": ["SpaceSettings", "TeSettings"],
    "table.build": ["index_table"],
    "words.build_space": ["build_space"],
    "words.build_te": ["build_te"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
