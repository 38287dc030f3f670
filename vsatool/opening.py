"""Opening a store as the kind that it is."""

import importlib
import os

from vsatool.core.errors import VsaError
from vsatool.index import Index
from vsatool.store.reader import Store

_KINDS = {
    "table": ("table.search", "TableIndex"),
    "corpus": ("corpus.search", "CorpusIndex"),
    "te": ("words.tensor", "TensorIndex"),
    "space": ("words.spaces", "SpaceIndex"),
}


def open(path: str | os.PathLike[str]) -> Index:
    """Maps a store. The result keeps answering from this version, even if a build replaces the file."""
    store = Store(path)
    if store.kind not in _KINDS:
        raise VsaError(f"{store.path}: is a store of the unknown kind {store.kind!r}; upgrade vsatool")
    module, name = _KINDS[store.kind]
    return getattr(importlib.import_module(f"vsatool.{module}"), name)(store)
