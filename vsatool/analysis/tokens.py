"""Cutting text into words, for documents, cells and queries.

A word is a run of letters, marks and digits, normalised and case-folded; a CJK ideograph is a word by itself. An
apostrophe joins only an English clitic: "don't" is one word, "king's" is "king", and "l'homme" is two.
Word models also keep contractions such as "o'clock" and "ma'am" whole.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from msgspec import Struct

from vsatool.core import limits
from vsatool.core.arrays import Ints, offsets_of
from vsatool.core.errors import VsaError, shown

if TYPE_CHECKING:
    import regex

VERSION = 1  # changes whenever any text would give other words

_JOINERS = "\u00ad\u200c\u200d\u2060"  # invisible, and may stand inside a word
_VARIATION_SELECTORS = "".join(map(chr, [*range(0xFE00, 0xFE10), *range(0xE0100, 0xE01F0)]))
_PLAIN = str.maketrans("’", "'", _JOINERS)
_WITHOUT_SELECTORS = str.maketrans("", "", _VARIATION_SELECTORS)

_LANGUAGE_NAME = r"[a-zA-Z](?:\+\+|#(?![a-zA-Z0-9]))"  # C++ and F#
_CLITICS = "[sStTdDmM]|[rRvV][eE]|[lL][lL]"
_CONTRACTED_START = "(?:[oO]['’](?=[a-zA-Z]{2}))?"  # o'clock and O'Brien
_CONTRACTED_ENDS = "[aA][mM]|[eE][rR]"  # ma'am and ne'er
_SCRIPTS_WITHOUT_SPACES = ("Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar")
_SOUND_SCRIPTS = tuple(script.upper() for script in _SCRIPTS_WITHOUT_SPACES if script != "Han")
_SPELLINGS_KEPT = 1 << 16

_FIRST_UNSPACED_SCRIPT = "\u0e00"  # Thai
_LATIN_TO_SYMBOLS = range(0x1E00, 0x2E80)  # the next is the first radical
_SPECIAL_CATEGORIES = ("Mn", "Mc", "Me", "Cf", "Cn")  # marks, invisible joiners, and what `regex` may know better
_ORDINARY_WORD = rf"{_LANGUAGE_NAME}|[^\W_]+(?:['’](?:{_CLITICS})(?![^\W_]))?"

_ACCENTS = "(?<![\u0400-\u052f])[\u0300-\u036f]+"  # but after Cyrillic they make letters of their own, such as й
_HEBREW_POINTS = "[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7]+"
_ARABIC_VOWELS = "[\u0640\u064b-\u0655\u0670]+"  # with the stroke that only stretches a word
_MARKS = f"{_ACCENTS}|{_HEBREW_POINTS}|{_ARABIC_VOWELS}"
# Letters that Unicode does not take apart, as people type them on an English keyboard.
_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th", "ß": "ss", "ё": "е"}
)


class Tokens(NamedTuple):
    """Texts as numbers: text i is `words[id]` for each of `ids[starts[i]:starts[i + 1]]`."""

    words: list[str]
    ids: Ints
    starts: Ints

    def between(self, first: int, stop: int) -> "Tokens":
        starts = self.starts[first : stop + 1]
        start, end = starts[0], starts[-1]
        return Tokens(self.words, self.ids[start:end], starts - start)


class _Chunks(NamedTuple):
    """Distinct pieces of text, each with a NUL after it: chunk i lies between `offsets[i]` and `offsets[i + 1]`."""

    joined: bytes
    offsets: Ints

    @classmethod
    def of(cls, joined: bytes) -> "_Chunks":
        ends = np.flatnonzero(np.frombuffer(joined, np.uint8) == 0) + 1
        return cls(joined, np.concatenate([[0], ends]))

    def not_plain(self) -> Ints:
        """The chunks that may be no word, or several: those with anything but ASCII letters and digits."""
        characters = np.frombuffer(self.joined, np.uint8)
        is_punctuation = (characters > 0) & (characters < ord("0"))
        positions = np.flatnonzero((characters > 127) | is_punctuation)
        chunks = np.searchsorted(self.offsets, positions, side="right") - 1
        return np.flatnonzero(np.bincount(chunks))  # np.unique would import all of numpy.ma


def version() -> str:
    """Everything that decides what the words of a text are."""
    import regex

    return f"{VERSION}, Unicode {unicodedata.unidata_version}, regex {regex.__version__}"


def _around_apostrophes(as_written: bool) -> tuple[str, str]:
    """Patterns for what an apostrophe may join to a word's start, and to its end."""
    if as_written:
        return _CONTRACTED_START, f"{_CLITICS}|{_CONTRACTED_ENDS}"
    return "", _CLITICS


@cache
def _ascii_pattern(for_search: bool, as_written: bool = False) -> re.Pattern[str]:
    prefix, endings = _around_apostrophes(as_written)
    word = rf"{prefix}[a-zA-Z0-9]+(?:'(?:{endings})(?![a-zA-Z0-9]))?"
    return re.compile(f"{_LANGUAGE_NAME}|{word}" if for_search else word)


def _character_classes(for_search: bool) -> dict[str, str]:
    """Patterns for the characters that are a word alone, start one, stand inside one, or only join its parts."""
    alone = r"\p{Ideographic}"
    if for_search:
        # Korean has spaces, but joins particles to its words. PDF files often have radicals for ideographs.
        scripts = "".join(rf"\p{{scx={script}}}" for script in (*_SCRIPTS_WITHOUT_SPACES, "Hangul"))
        alone = rf"[\p{{Ideographic}}\p{{Radical}}[\p{{L}}&&[{scripts}]--\p{{scx=Latin}}]]"
    starts = rf"[[\p{{L}}\p{{N}}]--{alone}]"
    inside = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{alone}]"
    return {"alone": alone, "starts": starts, "inside": inside, "joins": f"[{_JOINERS}]"}


@cache
def _patterns_by_kind(for_search: bool) -> dict[str, "regex.Pattern[str]"]:
    import regex

    classes = _character_classes(for_search) | {"space": r"[\s\x1c-\x1f]", "wide": r"\p{East_Asian_Width=W}"}
    if for_search:  # as \X has it: what clings to any character, and what does so only beside certain others
        classes["extends"] = r"[\p{GCB=Extend}\p{GCB=ZWJ}\p{GCB=SpacingMark}]"
        classes["unsure"] = r"[\p{GCB=L}\p{GCB=V}\p{GCB=T}\p{ccc=Virama}]"
    return {kind: regex.compile(f"{members}+", regex.V1) for kind, members in classes.items()}


@cache
def _unicode_pattern(for_search: bool, as_written: bool = False) -> "regex.Pattern[str]":
    """`next_word` in kernels/snippets.c cuts text alike."""
    import regex  # for Unicode properties: the standard \w cuts words at combining marks

    alone, start, inside, joiner = _character_classes(for_search).values()
    character = rf"{_LANGUAGE_NAME}|(?={alone})\X" if for_search else alone
    prefix, endings = _around_apostrophes(as_written)
    clitic = rf"['’](?:{endings})(?!{inside})"
    return regex.compile(rf"{character}|{prefix}{start}(?:{joiner}*+{inside}++)*+(?:{clitic})?", regex.V1)


def fold(text: str) -> str:
    """One spelling for all that differ only in case, width or composition."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())


@lru_cache(4096)
def name_key(name: str) -> str:
    """What column names are compared by: case, spaces and underscores make no difference."""
    return " ".join(fold(name).replace("_", " ").split())


class Tokenizer(Struct, frozen=True):
    """One for search cuts scripts without spaces into characters, and keeps ß and the signs of C++ and C#."""

    for_search: bool
    as_written: bool = False  # whether words keep their contractions, and are left for the caller to `fold`

    def words_of(self, text: str) -> list[str]:
        if self.as_written:
            if text.isascii():
                return list(map(_without_possessive, _ascii_pattern(False, True).findall(text)))
            return list(map(_as_written, _unicode_pattern(False, True).findall(text, concurrent=False)))
        if text.isascii():
            typed_words = _ascii_pattern(self.for_search).findall(text.lower())
            return [word.removesuffix("'s") for word in typed_words]
        if self.for_search and all(map(is_ordinary, set(text))):  # as in `find_words`
            return list(map(_spelt_for_search, re.findall(_ORDINARY_WORD, text)))
        # By default `regex` gives up the GIL for each call, and waiting to get it back takes longer than the match.
        typed_words = _unicode_pattern(self.for_search).findall(text, concurrent=False)
        return list(map(_spelt_for_search if self.for_search else _normalised, typed_words))

    def normalised(self, typed_word: str) -> str:
        return _spelt_for_search(typed_word) if self.for_search else _normalised(typed_word)

    def find_words(self, text: str) -> Iterator[re.Match[str]]:
        """A match for each word, which says where it stands."""
        if text.isascii():
            return _ascii_pattern(self.for_search, self.as_written).finditer(text)
        if self.for_search and all(map(is_ordinary, set(text))):  # loading `regex` adds a sixth to a single query
            return re.finditer(_ORDINARY_WORD, text)
        return _unicode_pattern(self.for_search, self.as_written).finditer(text, concurrent=False)

    def ordinary_kinds(self, character: str) -> tuple[str, ...] | None:
        """What a character may do in a text, if that can be told without loading `regex`."""
        if not is_ordinary(character):
            return None
        if character.isalnum():
            return ("starts", "inside")
        return ("space",) if character.isspace() else ()

    def runs_by_kind(self, characters: str) -> dict[str, list[tuple[int, int]]]:
        """For each thing that a character may do in a text, the runs of these that may."""
        patterns = _patterns_by_kind(self.for_search)
        runs = {}
        for kind, pattern in patterns.items():
            runs[kind] = [run.span() for run in pattern.finditer(characters)]
        return runs

    def tokenize(self, texts: Sequence[bytes], place_of: Callable[[int], str]) -> Tokens:
        """`words_of` for many UTF-8 texts, of which a NUL parts two. `place_of` names one, by its number, for an error.

        The kernel cuts the texts roughly, and only the distinct chunks that are not plain ASCII are cut again.
        """
        from vsatool.kernels import strings  # these kernels serve builds, and a query need not wait for them
        from vsatool.kernels.texts import expand

        if not texts:
            return Tokens([], np.zeros(0, np.int32), np.zeros(1, np.int64))
        ids, starts, joined = strings.split_chunks(b"\0".join(texts), keeps_case=self.as_written)
        chunks = _Chunks.of(joined)
        not_plain = chunks.not_plain()
        if len(not_plain):
            word_counts, words_of_chunks = self._cut_again(chunks, not_plain)
            numbering = strings.WordNumbers()
            word_ids = numbering.of(words_of_chunks)
            ids, starts = expand(ids, starts, offsets_of(word_counts), word_ids)
            joined = numbering.joined()
        words = joined.decode().split("\0")[:-1]
        tokens = Tokens(words, ids, starts)
        longest_chunk = np.diff(chunks.offsets).max(initial=0)
        if longest_chunk > limits.WORD_CHARACTERS:
            _check_lengths(tokens, place_of)
        return tokens

    def _cut_again(self, chunks: _Chunks, chosen: Ints) -> tuple[Ints, bytes]:
        """How many words each chunk holds, and all those words, each with a NUL after it. Other chunks are one word."""
        joined, offsets = chunks
        word_counts = np.ones(len(offsets) - 1, np.int32)
        chunk_starts = offsets[chosen].tolist()
        chunk_ends = offsets[chosen + 1].tolist()
        pieces = []
        copied_to = 0
        for chunk, start, end in zip(chosen.tolist(), chunk_starts, chunk_ends, strict=True):
            words = self.words_of(joined[start : end - 1].decode())
            word_counts[chunk] = len(words)
            pieces.append(joined[copied_to:start])
            pieces.append("\0".join([*words, ""]).encode())
            copied_to = end
        pieces.append(joined[copied_to:])
        return word_counts, b"".join(pieces)


FOR_SEARCH = Tokenizer(for_search=True)  # tables and corpora
WHOLE_WORDS = Tokenizer(for_search=False)  # where a single letter means nothing
WRITTEN_WORDS = Tokenizer(for_search=False, as_written=True)  # word models


def _without_possessive(word: str) -> str:
    return word[:-2] if word.endswith(("'s", "'S")) else word


def _as_written(word: str) -> str:
    return word if word.isalnum() else _without_possessive(word.translate(_PLAIN))


def _normalised(word: str) -> str:
    if word.isalnum():
        return fold(word)
    return fold(word.translate(_PLAIN)).removesuffix("'s")


@lru_cache(_SPELLINGS_KEPT)
def _spelt_for_search(word: str) -> str:
    """Folding would make "Maße" and "Masse" one word."""
    pieces = re.split("[ßẞ]", word.translate(_WITHOUT_SELECTORS))
    return "ß".join(map(_normalised, pieces))


def is_only_a_sound(word: str) -> bool:
    """Whether this is a letter of kana, Thai or the like, and so stands in nearly every text of its script."""
    if word.isascii() or not word[0].isalpha():
        return False
    return unicodedata.name(word[0], "").startswith(_SOUND_SCRIPTS)


def _check_lengths(tokens: Tokens, place_of: Callable[[int], str]) -> None:
    longest = max(tokens.words, key=len, default="")
    if len(longest) <= limits.WORD_CHARACTERS:
        return
    position = np.argmax(tokens.ids == tokens.words.index(longest))
    text = int(np.searchsorted(tokens.starts, position, side="right")) - 1
    raise VsaError(
        f"{place_of(text)}: the word {shown(longest)} passes the limit of {limits.WORD_CHARACTERS:,} characters"
    )


@cache
def is_ordinary(character: str) -> bool:
    """Whether the standard `re` cuts words at this character just as the full pattern does."""
    is_of_a_spaced_script = character < _FIRST_UNSPACED_SCRIPT or ord(character) in _LATIN_TO_SYMBOLS
    return is_of_a_spaced_script and unicodedata.category(character) not in _SPECIAL_CATEGORIES


def without_accents(folded: str) -> str:
    """Takes the accents off lower-case text. In Indic scripts, Thai and kana, marks are letters, and they stay."""
    if folded.isascii():
        return folded
    decomposed = unicodedata.normalize("NFD", folded.translate(_LETTERS))
    return unicodedata.normalize("NFC", re.sub(_MARKS, "", decomposed))
