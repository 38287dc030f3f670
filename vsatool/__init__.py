"""Compact vector stores for tables and text. docs/python.md is the guide.

Names load on first use, so that a query from the shell imports only what it needs.
"""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from vsatool.corpus.build import index_corpus as index_corpus
    from vsatool.errors import Busy as Busy
    from vsatool.errors import NotFound as NotFound
    from vsatool.errors import VsaError as VsaError
    from vsatool.exchange.exporting import export_vectors as export_vectors
    from vsatool.exchange.importing import import_vectors as import_vectors
    from vsatool.hits import Hit as Hit
    from vsatool.hits import Hits as Hits
    from vsatool.index import Index as Index
    from vsatool.opening import open as open
    from vsatool.pipeline.session import BuildReport as BuildReport
    from vsatool.settings import CorpusSettings as CorpusSettings
    from vsatool.settings import RunOptions as RunOptions
    from vsatool.settings import SpaceSettings as SpaceSettings
    from vsatool.settings import TableSettings as TableSettings
    from vsatool.settings import TeSettings as TeSettings
    from vsatool.table.build import index_table as index_table
    from vsatool.words.build_space import build_space as build_space
    from vsatool.words.build_te import build_te as build_te

_EXPORTS = {
    "corpus.build": ["index_corpus"],
    "errors": ["Busy", "NotFound", "VsaError"],
    "exchange.exporting": ["export_vectors"],
    "exchange.importing": ["import_vectors"],
    "hits": ["Hit", "Hits"],
    "index": ["Index"],
    "opening": ["open"],
    "pipeline.session": ["BuildReport"],
    "settings": ["CorpusSettings", "RunOptions", "SpaceSettings", "TableSettings", "TeSettings"],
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
