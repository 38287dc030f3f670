"""Reading input as a build does, for the tests of the readers."""

import pickle

import numpy as np

from vsatool.readers.documents import CorpusInput
from vsatool.readers.files.sources import temporary_files
from vsatool.readers.gathering import Inputs
from vsatool.readers.settings import ReadingSettings, TextSettings
from vsatool.readers.tables import TableInput


def table_batches(given, **settings):
    with temporary_files() as scratch:
        sources = Inputs(given, None, scratch, set(), text=False).sources
        batches = _read_elsewhere(TableInput(sources, ReadingSettings(**settings), scratch).parts())
    for batch in batches:
        _check(batch)
    return batches


def corpus_batches(given, with_fields=True, **settings):
    with temporary_files() as scratch:
        inputs = Inputs(given, None, scratch, set(), text=True)
        inputs.examine_folders({})
        sources = inputs.sources
        batches = _read_elsewhere(CorpusInput(sources, TextSettings(**settings), scratch, with_fields).parts())
    for documents in batches:
        assert len(documents.keys) == len(documents.texts) == documents.fields.size
        _check(documents.fields)
    return batches


def texts_of(columns):
    return {name: cells.expanded() for name, cells in columns.items()}


def _read_elsewhere(parts):
    return [pickle.loads(pickle.dumps(part)).read() for part in parts]


def _check(batch):
    """What `Cells` promises."""
    for cells in batch.columns.values():
        assert len(cells.codes) == batch.size
        assert list(dict.fromkeys(cells.codes.tolist())) == list(range(len(cells.distinct)))
        assert cells.codes.dtype == np.min_scalar_type(max(len(cells.distinct) - 1, 0))
        assert all(cell == cell.strip() and "\0" not in cell for cell in cells.distinct)
