"""How archives and mailboxes were cut into pieces, so that an unchanged one is opened only if a piece must be read."""

from collections.abc import Iterable, Iterator, Mapping

from vsatool.build.cache import PieceOutline
from vsatool.build.reuse import SourceChanged, fingerprint_of
from vsatool.readers.pieces import Cutting, Entry, PartOfFiles


class _KnownPiece(PartOfFiles):
    """A piece that has the same fingerprint whether or not its content is at hand."""

    stands_alone = True

    def __init__(self, key: bytes, number: int, outline: PieceOutline, content: PartOfFiles | None = None) -> None:
        self.key = key
        self.number = number
        self.outline = outline
        self.content = content
        self.size = outline.size

    def identity(self) -> tuple[object, object]:
        return self.outline.content or self.content, self.outline.position

    def entries(self) -> Iterator[Entry]:
        assert self.content
        return self.content.entries()

    def clues(self) -> Iterable[bytes]:
        assert self.content
        return self.content.clues()


class Cuts:
    def __init__(self, earlier: Mapping[bytes, list[PieceOutline]]) -> None:
        self.outlines: dict[bytes, list[PieceOutline]] = {}  # for the next build
        self._earlier = earlier
        self._cuttings: dict[bytes, Cutting] = {}
        self._rest: Iterator[_KnownPiece] = iter(())  # of the source that was opened last
        self._last_loaded = (b"", 0)

    def pieces(self, key: bytes, cut: Cutting) -> Iterator[PartOfFiles]:
        """`key` is a digest of all that decides what `cut` gives."""
        self._cuttings[key] = cut
        recalled = [_KnownPiece(key, number, outline) for number, outline in enumerate(self._earlier.get(key, ()))]
        outlines = []
        for piece in recalled or self._cut(key):
            outlines.append(piece.outline)
            yield piece
        if all(outline.content for outline in outlines):
            self.outlines[key] = outlines

    def loaded(self, piece: PartOfFiles) -> PartOfFiles:
        """The piece with its content. Pieces that are asked for in order cost one pass over their source."""
        if not isinstance(piece, _KnownPiece) or piece.content:
            return piece
        last_key, last_number = self._last_loaded
        if piece.key != last_key or piece.number <= last_number:
            self._rest = self._cut(piece.key)
        self._last_loaded = (piece.key, piece.number)
        found = next((other for other in self._rest if other.number == piece.number), None)
        if found is None or found.outline != piece.outline:
            raise SourceChanged("a file changed while it was being read")
        return found

    def _cut(self, key: bytes) -> Iterator[_KnownPiece]:
        for number, piece in enumerate(self._cuttings[key]()):
            yield _KnownPiece(key, number, PieceOutline(piece.size, *(fingerprint_of(piece) or ())), piece)
