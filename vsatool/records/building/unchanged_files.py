"""Sparing a rebuild the files that have not changed: neither opening an archive or mailbox, nor extracting a text.

The cache says only which document of the last store has a text. So there is no second copy of it, and a deleted file
leaves none.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NoReturn

import msgspec
import numpy as np
from msgspec.structs import replace

from vsatool.build.cache import PieceOutline, SegmentExtracts
from vsatool.build.job import Job
from vsatool.build.reuse import SourceChanged, fingerprint_of
from vsatool.core.arrays import ArrayOf, Ints, ragged
from vsatool.core.errors import VsaError
from vsatool.readers.documents import CorpusPart
from vsatool.readers.extraction import Outcome
from vsatool.readers.pieces import Cutting, Piece
from vsatool.readers.reader import KeptExtract
from vsatool.records.building.file_fields import kept_fields
from vsatool.records.stored import SOURCE
from vsatool.store.sections import Strings


def packed_extracts(extracts: Sequence[KeptExtract], ignored: Collection[str]) -> SegmentExtracts:
    """Packs extracts for the cache, without the fields that are kept out of the store."""
    clues = [clue for extract in extracts for clue in (extract.digest, extract.path_clue)]
    entries = []
    for extract in extracts:
        fields = kept_fields(extract.outcome.fields, ignored)
        entries.append(replace(extract, outcome=replace(extract.outcome, fields=fields)))
    return SegmentExtracts(_shortened(clues).tobytes(), msgspec.msgpack.encode(entries))


def _shortened(clues: Iterable[bytes]) -> ArrayOf[np.uint64]:
    """The first half of each digest. Whoever uses an extract compares the whole digest."""
    return np.frombuffer(b"".join(clues), "<u8")[::2]


class EarlierExtracts:
    def __init__(self, job: Job) -> None:
        self._store = job.old_store
        self._segments = job.old_cache.extracts

    def supplied(self, part: CorpusPart) -> CorpusPart:
        """The part, with what it would otherwise extract again."""
        if not self._segments:
            return part
        clues, segment_of_clue = self._index
        wanted = set(part.clues())
        shortened = _shortened(wanted)
        matches, _ = ragged(clues.searchsorted(shortened), clues.searchsorted(shortened, side="right"))
        known: dict[bytes, Outcome] = {}
        for segment in np.unique(segment_of_clue[matches]).tolist():
            with suppress(VsaError):  # whatever is damaged in the last store is extracted again
                known |= dict(self._outcomes(self._segments[segment], wanted))
        return part._replace(known=known)

    @cached_property
    def _index(self) -> tuple[ArrayOf[np.uint64], Ints]:
        """All clues, sorted, and each one's segment."""
        by_segment = [np.frombuffer(segment.clues, "<u8") for segment in self._segments]
        clues = np.concatenate(by_segment)
        segments = np.repeat(np.arange(len(by_segment)), list(map(len, by_segment)))
        order = np.argsort(clues)
        return clues[order], segments[order]

    def _outcomes(self, segment: SegmentExtracts, wanted: set[bytes]) -> Iterator[tuple[bytes, Outcome]]:
        assert self._store
        source = Strings(self._store, SOURCE)  # afresh, since it holds on to what it has unpacked
        for extract in msgspec.msgpack.decode(segment.entries, type=list[KeptExtract]):
            if extract.digest in wanted or extract.path_clue in wanted:
                text = b"" if extract.outcome.fault else source.raw(segment.first_record + extract.document)
                yield extract.digest, replace(extract.outcome, text=text)


class _KnownPiece(Piece):
    """A piece that has the same fingerprint whether or not its content is at hand."""

    def __init__(self, key: bytes, number: int, outline: PieceOutline, content: Piece | None = None) -> None:
        read, clues = (content.read, content.clues) if content else (_unloaded, _unloaded)
        identity = outline.content or content, outline.position
        super().__init__(outline.size, read, identity, clues, stands_alone=True)
        self.key = key
        self.number = number
        self.outline = outline


def _unloaded() -> NoReturn:
    raise AssertionError("a piece is loaded before it is read")


class Cuts:
    """How archives and mailboxes were cut into pieces, so that one is opened only if a piece must be read."""

    def __init__(self, job: Job) -> None:
        self._earlier = job.old_cache.cuts
        self._outlines = job.cache.cuts
        self._cuttings: dict[bytes, Cutting] = {}
        self._rest: Iterator[_KnownPiece] = iter(())  # of the source that was opened last
        self._last_loaded = (b"", 0)

    def pieces(self, key: bytes, cut: Cutting) -> Iterator[Piece]:
        """`key` is a digest of all that decides what `cut` gives."""
        self._cuttings[key] = cut
        recalled = [_KnownPiece(key, number, outline) for number, outline in enumerate(self._earlier.get(key, ()))]
        outlines = []
        for piece in recalled or self._cut(key):
            outlines.append(piece.outline)
            yield piece
        if all(outline.content for outline in outlines):
            self._outlines[key] = outlines

    def loaded(self, piece: Piece) -> Piece:
        """The piece with its content. Pieces that are asked for in order cost one pass over their source."""
        if not isinstance(piece, _KnownPiece) or piece.read is not _unloaded:
            return piece
        last_key, last_number = self._last_loaded
        if piece.key != last_key or piece.number <= last_number:
            self._rest = self._cut(piece.key)
        self._last_loaded = (piece.key, piece.number)
        found = next((other for other in self._rest if other.number == piece.number), None)
        if found is None or found.outline != piece.outline:
            raise SourceChanged
        return found

    def _cut(self, key: bytes) -> Iterator[_KnownPiece]:
        for number, piece in enumerate(self._cuttings[key]()):
            yield _KnownPiece(key, number, PieceOutline(piece.size, *(fingerprint_of(piece) or ())), piece)
