"""What else a store holds of a word that was typed: other spellings, words that it is a part of, names and tags."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace

from vsatool.analysis.terms import COMPOUNDING
from vsatool.analysis.tokens import FOR_SEARCH, is_only_a_sound, without_accents
from vsatool.core import limits
from vsatool.query.tree import Capitals, Compound, Node, Pattern, Phrase, Term, Typo, Verbatim, Word
from vsatool.search.word_index import WordIndex, starts_of_forms
from vsatool.search.word_search import Relatives, Unbroken, WordSearch, Written
from vsatool.store.dictionary import Sieve

_LONGEST_CUT = 30  # characters, of a word that is tried as two
_LONGEST_INITIALS = 8
_ALSO_NAMES = {"May", "Will", "US", "WHO"}  # stop words that count even where a sentence starts
_LONGEST_NAME = 3  # in words; a longer query with no small word is a heading, whose capitals say nothing
_DOTTED = re.compile(r"[0-9]+(?:\.[0-9][0-9]?\b){2,}")  # but 1.250.000 is a number, which may have spaces
_VERSION = re.compile(r"v?(?P<number>[0-9]+)")

_LINKS = ("", "s", "e", "n", "en", "er", "es")  # between the parts, as in Arbeit-s-zeit
# What often starts or ends a word without being a part of it, as ver- and -ende do.
_AFFIX_LIST = "ver ent zer ont her for end ende ande ing ring ning ling sten ung isch lich heit keit schaft"
_AFFIXES = frozenset(_AFFIX_LIST.split())
_SHORTEST_PART = 3
_LIKELY_PART = 4  # letters on both sides of a cut, which few words have by accident
_SURE_PART = 6  # letters that hardly stand in a word by accident
_FEW_WORDS = 20_000  # of running text; a store with fewer lacks most of the words that its compounds are made of


class Spellings:
    def __init__(self, search: WordSearch) -> None:
        self._search = search
        self._stop_words = search.stop_words
        self.is_held = search.is_held

    def of(self, typed: Term | Compound) -> list[Term]:
        """The spellings that are cut into other words, and that some record holds: wifi and Wi-Fi, 2.5 and v2.5."""
        return list(filter(self._search.is_held, dict.fromkeys(self._candidates(typed))))

    def relatives(self, term: Term, typed: Node | None = None) -> Relatives | None:
        """A column that is named and has the word is not searched for them: `status:paid` is not NotPaid."""
        if not isinstance(term, Word) or term.text in self._stop_words:
            return None
        has_humps = isinstance(typed, Word) and _has_humps(typed.typed)
        forms: set[str] = set()
        for field in self._search.fields_for(term):
            if not (term.column and field.codes and self.is_held(term)):
                forms |= _relatives_in(field.index, term.text)
                if len(term.text) <= _LONGEST_CUT and (has_humps or not self.is_held(term)):
                    forms |= field.index.names_with_run(term.text)
        if not forms:
            return None
        relatives = Relatives(term.text, term.column, forms=tuple(sorted(forms)))
        return relatives if self.is_held(relatives) else None

    def meant_by(self, typo: Typo, is_respelt: bool) -> Word:
        """The word as it was typed, if the store has it in any way; or else its likeliest spelling."""
        word = Word(typo.text, typo.column)
        if is_respelt or not typo.spellings or self.is_held(word) or self.relatives(word):
            return word
        return Word(typo.spellings[0], typo.column)

    def literal(self, node: Term | Compound) -> Term | Compound:
        """`HEAD~1` is no typo if some record has it so."""
        if not (isinstance(node, Typo) and node.typed[-1].isdecimal()):
            return node
        phrase = Phrase((Word(node.text), Word(node.typed[-1])), node.column)
        written = Written(phrase.words, node.column, pattern=f"(?i){re.escape(node.typed)}")
        return phrase if self.is_held(written) else node

    def marked(self, node: Node) -> Term | None:
        """`#urgent`, `@rob*` or `#urgnet~`, if some record has it so."""
        term = node.as_phrase() if isinstance(node, Compound) else node
        if not isinstance(term, Term) or isinstance(term, Verbatim | Written):
            return None
        typed = term.written if isinstance(term, Pattern) else term.typed
        if "#" not in typed and "@" not in typed:
            return None
        from vsatool.analysis.written import marked_pattern  # which most queries need not wait for

        pattern = marked_pattern(typed)
        if pattern is None:
            return None
        words = (Word(term.text),) if isinstance(term, Word) else term.words
        written = self._search.with_spellings(Written(words, term.column, pattern=pattern))
        return written if self.is_held(written) else None

    def unbroken(self, term: Term, node: Term | Compound) -> Term:
        """Has the text checked, if the term is all of a node with characters side by side, or with a version.

        Without an operator the check changes little but the rank, and so is made only where it is quick.
        """
        runs = unspaced_runs(node.typed)
        versions = _DOTTED.findall(node.typed) if isinstance(node, Compound) else []
        if not (runs or versions) or type(term) is not Phrase:
            return term
        if any(isinstance(word, Typo) for word in term.words):
            return term
        if isinstance(node, Compound) and not self._search.is_quick_to_read(term):
            return term
        from vsatool.analysis.written import unbroken_pattern

        without_spaces = [version.replace(".", "[-.,/_]") for version in versions]
        return Unbroken(term.words, term.column, term.is_exact, runs=(*map(unbroken_pattern, runs), *without_spaces))

    def extras_among(self, nodes: Sequence[Node]) -> Iterator[Term]:
        """What some bare words hold that the later passes would miss: names such as May, and numbers such as 12 500."""
        words = [node for node in nodes if isinstance(node, Word) and node.column is None]
        in_lower_case = (_as_typed(word).islower() for word in words)
        is_a_heading = len(words) > _LONGEST_NAME and not any(in_lower_case)
        for before, word in pairwise([None, *nodes]):
            if not isinstance(word, Word) or word.column:
                continue
            if isinstance(before, Word) and before.text.isdecimal():
                yield from filter(self.is_held, _other_numbers(f"{_as_typed(before)} {_as_typed(word)}", None))
            if word.typed and word.text in self._stop_words:
                opens = not isinstance(before, Term | Compound) or before.typed.endswith((".", "?", "!"))
                name = self.marked(word) or self._as_name(word, may_be_chance=opens or is_a_heading)
                yield from [name] if name else []

    def _as_name(self, word: Word, may_be_chance: bool) -> Term | None:
        """A stop word with capitals, if some record has it so. `may_be_chance` says that any word would have them."""
        name = re.sub(r"^\W+|\W+$|['’]s$", "", word.typed)
        is_known = name in _ALSO_NAMES
        is_like_a_name = len(name) >= 2 and name.isalpha() and not name.islower()
        if not is_known and (may_be_chance or not is_like_a_name):
            return None
        in_any_case = Phrase((Word(word.text),))
        if not self._search.is_quick_to_read(in_any_case):
            return in_any_case if is_known else None
        from vsatool.analysis.written import cased_pattern

        written = Written(in_any_case.words, pattern=cased_pattern(name, is_known or name.isupper()))
        return written if self.is_held(written) else None

    def _candidates(self, typed: Term | Compound) -> Iterator[Term]:
        if isinstance(typed, Word | Compound):
            yield from self._numbers_and_parts(typed)
        elif isinstance(typed, Phrase) and typed.is_one_run:
            yield from _other_numbers(typed.typed, typed.column)
        if isinstance(typed, Compound):
            yield from self._run_together(typed.options)
            yield from _touching_letters(typed.as_phrase())
        elif isinstance(typed, Phrase) and typed.words[0].text.isdecimal():  # which v2.5 holds as it was typed
            yield from _touching_letters(typed)
        elif isinstance(typed, Word) and not self._search.in_fields(typed):
            yield from self._cut_in_two(typed)
            yield from self._as_initials(typed)
        elif isinstance(typed, Capitals):
            yield from self._as_initials(typed)

    def _numbers_and_parts(self, typed: Word | Compound) -> Iterator[Term]:
        """12,500 for `12500` and the reverse, and parse_invoice_total for `parseInvoiceTotal`."""
        text = _as_typed(typed)
        column = typed.column if isinstance(typed, Word) else None
        if not text.isalpha() and any(map(str.isdecimal, text)):
            yield from _other_numbers(text, column)
        if _has_humps(text):
            from vsatool.analysis.word_parts import parts_of

            parts = parts_of(text)
            if len(parts) > 1 and not any(map(str.isdecimal, parts)):
                yield Phrase(tuple(map(Word, parts)), column, is_exact=False)

    def _run_together(self, pieces: Sequence[Word | Pattern]) -> Iterator[Term]:
        """The pieces as one word; but 3.11 is not 311, and U.S. is not "us"."""
        *first_pieces, last = pieces
        has_inner_pattern = any(isinstance(piece, Pattern) for piece in first_pieces)
        if has_inner_pattern or any(map(is_a_character, pieces)):
            return
        joined = "".join(piece.text for piece in pieces)
        joints = ((one.text[-1], other.text[0]) for one, other in pairwise(pieces))
        joins_digits = any(_are_digits(before, after) for before, after in joints)
        if joins_digits or joined in self._stop_words:
            return
        if isinstance(last, Pattern):
            yield replace(last, text=joined, typed=joined.removesuffix(last.text) + last.typed)
        else:
            yield Word(joined)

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


def _relatives_in(index: WordIndex, word: str) -> frozenset[str]:
    if index.analyzer.stem not in COMPOUNDING:
        return index.relatives(word)
    compounds = set(_compounds_with(word, index)) - {word, *index.other_forms(word)}
    return index.relatives(word) | compounds


def _has_humps(text: str) -> bool:
    has_one_case = text.islower() or text.isupper()
    return not has_one_case and text.isalnum() and any(map(str.isupper, text[1:]))


def _as_typed(typed: Word | Compound) -> str:
    return typed.typed if isinstance(typed, Compound) else typed.typed or typed.text


def _other_numbers(typed: str, column: str | None) -> Iterator[Written]:
    from vsatool.analysis.written import number_spellings

    for words, pattern in number_spellings(typed):
        if words != re.findall(r"\d+", typed):
            yield Written(tuple(map(Word, words)), column, pattern=pattern)


def _are_digits(first: str, second: str) -> bool:
    return first.isdecimal() and second.isdecimal()


def _touching_letters(phrase: Phrase) -> Iterator[Phrase]:
    """A letter joins the number that it touches: 2.5 is in v2.5 and the reverse, and 2025-06-12 in 2025-06-12T08:30."""
    first, *others = phrase.words
    version = _VERSION.fullmatch(first.text)
    if version and isinstance(first, Word) and others and others[0].text[0].isdecimal():
        other_start = f"v{first.text}" if first.text.isdecimal() else version["number"]
        yield Phrase((Word(other_start), *others), phrase.column, phrase.is_exact)
    if re.fullmatch(r"\d{4}-\d\d-\d\d", phrase.typed):
        month, day = others
        yield Phrase((first, month, Pattern(f"{day.text}t", typed=f"{day.text}t*")), phrase.column)


def is_a_character(piece: Word | Pattern) -> bool:
    return is_only_a_sound(piece.text) or (len(piece.text) == 1 and piece.text >= "\u2e80")


def unspaced_runs(typed: str) -> list[list[str]]:
    """Each run of two or more characters side by side, in the scripts that are indexed by character."""
    if typed.isascii():
        return []
    runs: list[list[str]] = []
    end_of_run = None
    for found in FOR_SEARCH.find_words(typed):
        word = FOR_SEARCH.normalised(found[0])
        if is_a_character(Word(word)):
            if found.start() != end_of_run:
                runs.append([])
            runs[-1].append(word)
            end_of_run = found.end()
    return [run for run in runs if len(run) > 1]


# The compounds that hold a word, as Hausratversicherung holds Versicherung. The store's own words are the lexicon.


def _compounds_with(word: str, index: WordIndex) -> Iterator[str]:
    if len(word) < _SHORTEST_PART or not word.isalpha() or index.analyzer.term(word) in _AFFIXES:
        return
    for start in set(map(without_accents, starts_of_forms(word, index.analyzer))):
        sure_letters = re.sub("ss|[aeiou]", "", start)  # the rest may be written with accents, or as ß
        find_starts = re.compile(re.escape(start)).finditer
        for compound in index.words_near(Sieve(sure_letters, 0, limits.WORD_CHARACTERS)):
            letters = without_accents(compound)
            places = [found.start() for found in find_starts(letters)]
            if any(_is_a_part(word, letters[:place], letters[place:], index) for place in places):
                yield compound


def _is_a_part(word: str, before: str, onwards: str, index: WordIndex) -> bool:
    """Whether a compound, which is `before + onwards` without accents, has a form of the word where those two meet."""
    term = index.analyzer.term(word)
    part = without_accents(word)
    if not onwards.startswith(part) and len(term) >= _LIKELY_PART:
        part = term
    if index.analyzer.term(onwards) == term:
        after = ""
    elif onwards.startswith(part):
        after = onwards.removeprefix(part)
    else:
        return False
    if before and not _may_stand_beside(part, [before.removesuffix(link) for link in _LINKS], index):
        return False
    return not after or _may_stand_beside(part, [after.removeprefix(link) for link in _LINKS], index)


def _may_stand_beside(part: str, rests: list[str], index: WordIndex) -> bool:
    """`rests` is the rest of a compound, first whole and then without each link. A short part needs a word there."""
    rest = rests[0]
    if len(rest) < _SHORTEST_PART or not _AFFIXES.isdisjoint(rests):
        return False
    if len(part) >= _SURE_PART:
        return True
    if len(part) < _LIKELY_PART:
        likely = {other for other in rests if len(other) >= _LIKELY_PART}
        return any(map(index.frequency_of, likely))
    if len(rest) >= _LIKELY_PART and index.totals.ranked_tokens < _FEW_WORDS:
        return True
    long_enough = {other for other in rests if len(other) >= _SHORTEST_PART}
    return any(index.family(other).idf for other in long_enough)
