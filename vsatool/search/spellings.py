"""Other ways to write what was typed, which the tokenizer cuts into other words: wifi and Wi-Fi, 2.5 and v2.5."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from vsatool.query.tree import Capitals, Compound, Phrase, Prefix, Term, Word
from vsatool.search.word_search import WordSearch
from vsatool.search.wording import is_a_character

_LONGEST_CUT = 30  # characters, of a word that is tried as two
_LONGEST_INITIALS = 8
_VERSION = re.compile(r"v?(?P<number>[0-9]+)")


class Spellings:
    def __init__(self, search: WordSearch, stop_words: frozenset[str]) -> None:
        self._search = search
        self._stop_words = stop_words

    def of(self, typed: Term | Compound) -> list[Term]:
        """Only those that some record holds."""
        return list(filter(self._search.is_held, dict.fromkeys(self._candidates(typed))))

    def _candidates(self, typed: Term | Compound) -> Iterator[Term]:
        if isinstance(typed, Compound):
            yield from self._run_together(typed.options)
            yield from _other_versions(Phrase(typed.options, is_exact=False))
        elif isinstance(typed, Phrase) and typed.words[0].text.isdecimal():  # which v2.5 holds as it was typed
            yield from _other_versions(typed)
        elif isinstance(typed, Word) and not self._search.in_fields(typed):
            yield from self._cut_in_two(typed)
            yield from self._as_initials(typed)
        elif isinstance(typed, Capitals):
            yield from self._as_initials(typed)

    def _run_together(self, pieces: Sequence[Word | Prefix]) -> Iterator[Term]:
        """3.11 is not 311, and U.S. is not "us"."""
        *first_pieces, last = pieces
        has_inner_prefix = any(isinstance(piece, Prefix) for piece in first_pieces)
        if has_inner_prefix or any(map(is_a_character, pieces)):
            return
        joined = "".join(piece.text for piece in pieces)
        joins_digits = any(_are_digits(one.text[-1], other.text[0]) for one, other in pairwise(pieces))
        if not joins_digits and joined not in self._stop_words:
            yield type(last)(joined)

    def _cut_in_two(self, word: Word) -> Iterator[Phrase]:
        text = word.text
        if len(text) > _LONGEST_CUT or text in self._stop_words:
            return
        for at in range(1, len(text)):
            halves = text[:at], text[at:]
            if self._may_be_halves(*halves, word.column):
                yield Phrase(tuple(map(Word, halves)), word.column, is_exact=False)

    def _as_initials(self, word: Word) -> Iterator[Phrase]:
        text = word.text
        if 2 <= len(text) <= _LONGEST_INITIALS and text.isalpha():
            yield Phrase(tuple(map(Word, text)), word.column)

    def _may_be_halves(self, head: str, tail: str, column: str | None) -> bool:
        """The "a" of "atypical" is no word. The longer half is looked up first, as it is the less likely to be held."""
        if head == "a" or _are_digits(head[-1], tail[0]):
            return False
        as_written = Phrase((Word(head),), column)
        in_any_form = Word(tail, column)
        halves: tuple[Term, Term] = (as_written, in_any_form) if len(head) > len(tail) else (in_any_form, as_written)
        return all(map(self._search.in_fields, halves))


def _are_digits(first: str, second: str) -> bool:
    return first.isdecimal() and second.isdecimal()


def _other_versions(phrase: Phrase) -> Iterator[Phrase]:
    """With a v if it was typed without one, and the other way round."""
    first, *others = phrase.words
    version = _VERSION.fullmatch(first.text)
    if version and isinstance(first, Word) and others and others[0].text[0].isdecimal():
        other_start = f"v{first.text}" if first.text.isdecimal() else version["number"]
        yield Phrase((Word(other_start), *others), phrase.column, phrase.is_exact)
