"""What the header of a table or corpus store holds, beyond the keys of every store."""

from typing import Any

from msgspec import UNSET, Struct, UnsetType

from vsatool.store.encoder_model import EncoderModel
from vsatool.store.header import Contents


class MeaningContents(Struct, frozen=True, kw_only=True):
    passages: int
    columns: tuple[str, ...]  # those that are encoded, as a corpus's own text always is


class TableContents(Contents, frozen=True, kw_only=True):
    columns: tuple[Any, ...] = ()  # each is checked by its own kind's class
    has_numbered_keys: bool = True  # whether a key may be a record's number, and so change when another is added
    meaning: MeaningContents | UnsetType = UNSET


class CorpusContents(TableContents, frozen=True, kw_only=True):
    tokens: int
    unit: str  # what was taken as one document
    common_terms: tuple[str, ...] = ()  # those that `max_count` keeps out of the vectors


class RecordStoreSettings(Struct, frozen=True, kw_only=True):
    """The settings of a build that matter when asking."""

    field: str
    dim: int
    seed: int
    vectors_only: bool
    stem: str | None
    stop_list: frozenset[str]
    stemmer: str | None = None  # its version
    encoder_model: EncoderModel | None = None  # of a store with meaning
    cell_vectors: str = "full"  # of a table
    positions: bool = False  # of a corpus, and so is the last
    text_field: tuple[str, ...] = ()
