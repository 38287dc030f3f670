"""The input of a corpus: sources in any format, as parts that hold documents."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from vsatool.core import limits
from vsatool.readers.batch import Batch
from vsatool.readers.batching import joined
from vsatool.readers.formats import all_formats, open_reader
from vsatool.readers.naming import all_names, respelt
from vsatool.readers.reader import MOST_FIELDS, TOO_MANY_FIELDS, DocumentPart, Documents, Layout, Probe, Reader
from vsatool.readers.settings import TextSettings
from vsatool.readers.sources import Scratch, Source

__all__ = ["SHARD_BYTES", "CorpusInput", "CorpusPart", "Documents"]

SHARD_BYTES = 1 << 23
_SHARD_FILES = 20_000
_FILES_THAT_NAME_FIELDS = 100  # each is read twice, so a folder of small JSON files cannot all do so


class CorpusPart(NamedTuple):
    """A piece of one large source, or several small ones, that a worker can read by itself. It can be pickled."""

    pieces: list[DocumentPart]
    field_names: list[str]  # that are known before reading
    with_fields: bool

    def read(self) -> Documents:
        pieces = [piece.read() for piece in self.pieces]
        keys = list(chain.from_iterable(piece.keys for piece in pieces))
        texts = list(chain.from_iterable(piece.texts for piece in pieces))
        notes = [note for piece in pieces for note in piece.notes]
        fields = [self._fields_of(piece) for piece in pieces]
        names = list(dict.fromkeys(name for batch in fields for name in batch.columns))
        if len(names) > MOST_FIELDS:
            kept = set(names[:MOST_FIELDS])
            fields = [_only(batch, kept) for batch in fields]
            notes.append(TOO_MANY_FIELDS)
        first, last = pieces[0], pieces[-1]
        shared_name = first.name if first.name == last.name else ""
        return Documents(keys, texts, joined(fields), shared_name, tuple(dict.fromkeys(notes)))

    def _fields_of(self, piece: Documents) -> Batch:
        if self.with_fields and piece.fields.columns:
            return respelt(piece.fields, self.field_names)
        return Batch({}, piece.fields.places)


def _only(batch: Batch, names: set[str]) -> Batch:
    columns = {name: cells for name, cells in batch.columns.items() if name in names}
    return Batch(columns, batch.places)


class CorpusInput:
    def __init__(
        self, sources: Sequence[Source], settings: TextSettings, scratch: Scratch, with_fields: bool = False
    ) -> None:
        """`with_fields` keeps a record's other keys or columns, beside its id and its text."""
        self._settings = settings
        self._with_fields = with_fields
        self._alone = len(sources) == 1 and not sources[0].in_folder
        has_text_files = _has_text_files(sources)
        self._readers: list[Reader] = []
        for source in sources:
            among_text = source.in_folder and has_text_files
            probe = Probe(source, settings, scratch, for_corpus=True, alone=self._alone, among_text=among_text)
            self._readers.append(open_reader(probe))

    @property
    def unit(self) -> str:
        """What a document is, such as `line`, or `file or record`."""
        units = {reader.unit for reader in self._readers}
        return " or ".join(sorted(units))

    @property
    def suggests_decimal_comma(self) -> bool:
        return any(reader.suggests_decimal_comma for reader in self._readers)

    @property
    def notes(self) -> list[str]:
        """What was skipped or guessed. It is complete once the parts have been listed."""
        return [note for reader in self._readers for note in reader.notes]

    def parts(self) -> Iterator[CorpusPart]:
        """Small files travel together."""
        field_names = self._field_names()
        pieces: list[DocumentPart] = []
        size = 0
        for reader in self._readers:
            for piece in reader.document_parts(SHARD_BYTES, self._layout(reader.source)):
                pieces.append(piece)
                size += piece.size
                if size >= SHARD_BYTES // 2 or len(pieces) == _SHARD_FILES:
                    yield CorpusPart(pieces, field_names, self._with_fields)
                    pieces, size = [], 0
        if pieces:
            yield CorpusPart(pieces, field_names, self._with_fields)

    def _layout(self, source: Source) -> Layout:
        settings = self._settings
        return Layout(
            key_prefix="" if self._alone else f"{source.label}:",
            id_field=settings.id_field,
            text_fields=settings.text_fields,
            with_fields=self._with_fields,
            whole_rows=bool(settings.unit),
        )

    def _field_names(self) -> list[str]:
        if not self._with_fields:
            return []
        readers = [reader for reader in self._readers if reader.unit == "record"]
        names = all_names(reader.field_names for reader in readers[:_FILES_THAT_NAME_FIELDS])
        return names[: limits.COLUMNS]


def _has_text_files(sources: Sequence[Source]) -> bool:
    """A table among a folder's text files is one more document; a folder of nothing but tables holds records."""
    record_suffixes = {suffix for format_ in all_formats() for suffix in format_.record_suffixes}
    return any(source.suffix not in record_suffixes for source in sources)
