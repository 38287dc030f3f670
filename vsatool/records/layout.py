"""Where the parts of a table or corpus lie in its store. A query without words never loads the code for them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from vsatool.fields.stored import StoredCells, words_section

if TYPE_CHECKING:
    from vsatool.analysis.terms import Analyzer
    from vsatool.fields.column import Column
    from vsatool.search.text_fields import TextField
    from vsatool.store.reader import Store

SEGMENTS = "segments"  # the first record of each, and then the number of records
KEYS = "keys"
SOURCE = "source"
TEXT = "text"  # the word index of a corpus's own text


class Layout:
    def __init__(self, store: Store, analyzer: Analyzer) -> None:
        self.store = store
        self.analyzer = analyzer

    def segment_offsets(self) -> list[int]:
        return self.store.array(SEGMENTS, np.int64).tolist()

    def text(self, name: str, common_terms: frozenset[str]) -> TextField:
        from vsatool.search.text_fields import TextField
        from vsatool.search.word_index import WordIndex

        return TextField(name, WordIndex(self.store, TEXT, self.analyzer, common_terms))

    def column_words(self, column: Column, cells: StoredCells) -> TextField:
        from vsatool.search.text_fields import TextField
        from vsatool.search.word_index import WordIndex

        index = WordIndex(self.store, words_section(cells.number), self.analyzer)
        return TextField(column.name, index, column.weight, cells.codes)
