"""The piece of a document that a hit shows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from vsatool.analysis.tokens import Tokenizer
from vsatool.kernels.strings import snippet
from vsatool.query.tree import words_in

if TYPE_CHECKING:
    from vsatool.search.word_search import Share

_TERMS_SHOWN = 3
_CONTEXT = 5  # words on each side of one that was asked for
_OPENING = 20  # words shown when there is none


def around(text: bytes, positions: Sequence[int], tokenizer: Tokenizer) -> str:
    """The words at these positions, in their context; or the opening words, if there are no positions."""
    if not positions:
        return snippet(text, [0], _OPENING, tokenizer.find_words)
    return snippet(text, positions, _CONTEXT, tokenizer.find_words)


def positions_to_show(shares: Mapping[int, Sequence[Share]], field: str) -> dict[int, list[int]]:
    """For each document, where in one field the terms that add most to its score first stand."""
    return {document: _telling_positions(its_shares, field) for document, its_shares in shares.items()}


def _telling_positions(shares: Sequence[Share], field: str) -> list[int]:
    in_field = [share for share in shares if share.field == field]
    positions: list[int] = []
    for share in in_field[:_TERMS_SHOWN]:
        length = len(words_in(share.term))
        positions.extend(range(share.first_position, share.first_position + length))
    return positions
