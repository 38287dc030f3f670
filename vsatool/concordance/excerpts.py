"""From words' positions to their places in the documents' text. Many documents are handled as one array."""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from vsatool.core.arrays import ArrayOf, Bools, Ints, batches, offsets_of, ragged
from vsatool.core.errors import VsaError
from vsatool.kernels.snippets import locate_words
from vsatool.records.stored import Records

_WORDS_AT_ONCE = 1 << 16
_CODE_POINTS = "utf-32-le"
_SPACE = ord(" ")

Strings: TypeAlias = ArrayOf[np.str_]


class Excerpt(NamedTuple):
    """Whole documents of one segment, and some spans of their text."""

    codes: Ints  # the code points of each document, and a NUL after it
    documents: Ints  # within the segment
    offsets: Ints  # of the documents among the codes
    owners: Ints  # for each span, its place among the documents
    starts: Ints
    stops: Ints

    def spellings(self) -> list[str]:
        places, offsets = ragged(self.starts, self.stops + 1)
        codes = self.codes[places]
        codes[offsets[1:] - 1] = 0
        return str(codes.data, _CODE_POINTS).split("\0")[:-1]

    def before(self, width: int) -> Strings:
        """So many characters before each span, as far as its document has them."""
        starts = np.maximum(self.starts - width, self.offsets[self.owners])
        return _strings(self.codes, starts, self.starts - starts)

    def after(self, width: int) -> Strings:
        ends = self.offsets[self.owners + 1] - 1
        return _strings(self.codes, self.stops, np.minimum(width, ends - self.stops))

    def part(self, chosen: slice | Bools) -> "Excerpt":
        return self._replace(owners=self.owners[chosen], starts=self.starts[chosen], stops=self.stops[chosen])


def _strings(codes: Ints, starts: Ints, lengths: Ints) -> Strings:
    """Rows of code points are NumPy's strings, once the short ones are filled up with NUL."""
    width = max(int(lengths.max()), 1)
    rows = sliding_window_view(codes, width)[np.minimum(starts, len(codes) - width)]
    short = np.flatnonzero(lengths < width)
    columns = np.arange(width)
    rows[short] = codes.take(starts[short, None] + columns, mode="clip") * (columns < lengths[short, None])
    return rows.view(f"<U{width}").ravel()


class Matches(NamedTuple):
    """Where some runs of words stand in a segment, in the order of the text. They do not overlap."""

    segment: int
    document: Ints  # within the segment
    first: Ints  # the position of the first word, within the segment
    last: Ints

    def select(self, chosen: slice | Bools | Ints) -> "Matches":
        return Matches(self.segment, self.document[chosen], self.first[chosen], self.last[chosen])


def by_excerpt(records: Records, matches: Matches) -> Iterator[Matches]:
    """The matches of as many whole documents at a time as make an excerpt."""
    documents, counts = np.unique(matches.document, return_counts=True)
    lengths = np.diff(_word_starts(records, matches.segment))[documents]
    offsets = offsets_of(counts)
    for start, stop in batches(offsets_of(lengths), _WORDS_AT_ONCE):
        yield matches.select(slice(offsets[start], offsets[stop]))


def excerpt_of(records: Records, matches: Matches) -> Excerpt:
    assert records.body
    word_starts = _word_starts(records, matches.segment)
    documents, owners = np.unique(matches.document, return_inverse=True)
    word_offsets = offsets_of(word_starts[documents + 1] - word_starts[documents])
    shifts = (word_offsets[:-1] - word_starts[documents])[owners]
    edges = np.column_stack([matches.first + shifts, matches.last + shifts])

    raw_texts = list(map(records.body.source.raw, (records.segments.offsets[matches.segment] + documents).tolist()))
    starts, stops = _located(records, b"\n".join(raw_texts), edges, word_offsets[-1])
    text = b"\0".join([*raw_texts, b""]).decode()
    codes = np.frombuffer(text.encode(_CODE_POINTS), "<u4")
    offsets = np.append(0, np.flatnonzero(codes == 0) + 1)
    return Excerpt(codes, documents, offsets, owners, starts, stops)


def _word_starts(records: Records, segment: int) -> Ints:
    assert records.body
    return records.body.text.index.postings[segment].starts.astype(np.int64)


def _located(records: Records, text: bytes, edges: Ints, words: int) -> tuple[Ints, Ints]:
    """`edges` has the first and the last word of each span, and `words` is how many the index has for the text."""
    if np.array_equal(edges[:, 0], edges[:, 1]):
        edges = edges[:, :1]
    located = locate_words(text, edges.ravel().tolist(), records.analyzer.tokenizer)
    if located.words != words:
        raise VsaError(f"{records.store.path}: was built with other rules for words; build it again")
    spans = located.spans.reshape(len(edges), -1)
    return spans[:, 0], spans[:, -1]


class WhiteSpace:
    """Where an excerpt has white space other than single spaces."""

    def __init__(self, excerpt: Excerpt) -> None:
        self._excerpt = excerpt
        unusual = np.flatnonzero((excerpt.codes < _SPACE) | (excerpt.codes > 127))
        self._places = unusual[np.char.isspace(excerpt.codes[unusual].view("<U1"))]

    def count_before(self, character: str) -> Ints:
        """How often a line or page break stands before each span, within its document."""
        excerpt = self._excerpt
        breaks = self._places[excerpt.codes[self._places] == ord(character)]
        in_earlier_documents = np.searchsorted(breaks, excerpt.offsets)
        return np.searchsorted(breaks, excerpt.starts) - in_earlier_documents[excerpt.owners]

    def squeezed(self) -> Excerpt:
        """The excerpt with each run of white space as one space."""
        excerpt = self._excerpt
        is_space = excerpt.codes == _SPACE
        is_space[self._places] = True
        repeats = np.flatnonzero(is_space[1:] & is_space[:-1]) + 1

        def moved(places: Ints) -> Ints:
            return places - np.searchsorted(repeats, places)

        codes = np.delete(excerpt.codes, repeats)
        codes[moved(self._places + 1) - 1] = _SPACE
        return excerpt._replace(
            codes=codes, offsets=moved(excerpt.offsets), starts=moved(excerpt.starts), stops=moved(excerpt.stops)
        )
