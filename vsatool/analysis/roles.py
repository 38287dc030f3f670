"""What a column's header and values say that it holds. All the words and patterns are in `roles.toml`."""

import math
import re
import tomllib
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from itertools import filterfalse, islice
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from vsatool.analysis.currencies import SIGNS
from vsatool.analysis.placeholders import is_missing
from vsatool.analysis.tokens import fold, without_accents
from vsatool.core.arrays import Ints

NO_ROLE = "none"

_CELLS_TESTED = 200
_MOST = 0.7  # of the cells, where the header proposes a role; real columns hold slips and strays
_NEARLY_ALL = 0.9  # of the cells, where it does not
_LONGEST_TESTED = 200  # characters of a cell or a header
_LONGEST_PHRASE = 3  # words
_SHORTEST_COMPOUND = 6  # letters; `node` is not `no de`
_SHORTEST_ENDING = 6  # letters of a known word that ends an unknown one; `estate` is no state
_LINKING_LETTERS = ("", "s", "n", "en")  # as in Geburtsdatum and Kundenname
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_DATE_FORMAT = re.compile(r"(?<=\w)\s*[(\[](?:[dmyjta]{2,4}[-/. ]?){3}[)\]]", re.IGNORECASE)  # a hint after a header
_WORD = re.compile(r"no\.|[^\W\d_]+|\d+|[#%]")


class Role(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One entry of `roles.toml`, which explains the fields."""

    words: str = ""
    subjects: str = ""
    vague: str = ""
    refines: tuple[str, ...] = ()
    beside: dict[str, str] = {}
    kinds: tuple[str, ...] = ()
    values: str = ".*"
    least_distinct: float = 0
    sure_kinds: tuple[str, ...] = ()
    sure_values: str | None = None
    sure_of_one_width: str | None = None
    sure_distinct: float = 0


class _Lexicon(msgspec.Struct, frozen=True):
    prepositions: str
    articles: str
    roles: dict[str, Role]
    clues: dict[str, str]


class _Sense(NamedTuple):
    role: str
    strength: str  # the list that has the word: words, subjects or vague


class Values(NamedTuple):
    """What is known of a column's cells."""

    kind: str
    sample: Sequence[str]  # its first distinct cells
    distinct_share: float  # of its filled rows

    @classmethod
    def of(cls, kind: str, distinct: Sequence[str], codes: Ints) -> "Values":
        """For a column in which row i holds `distinct[codes[i]]`."""
        filled = [cell for cell in dict.fromkeys(distinct) if cell]
        filled_rows = np.count_nonzero(np.array(list(map(bool, distinct)), bool).take(codes))
        return cls(kind, filled[:_CELLS_TESTED], len(filled) / max(int(filled_rows), 1))


@cache
def _lexicon() -> _Lexicon:
    text = Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")
    return msgspec.convert(tomllib.loads(text), _Lexicon)


def role_names() -> tuple[str, ...]:
    return tuple(_lexicon().roles)


@cache
def _senses() -> dict[str, list[_Sense]]:
    """The senses of every listed word. A phrase is spelt as one word, and a preposition or an article has no sense."""
    lexicon = _lexicon()
    senses: dict[str, list[_Sense]] = {word: [] for word in f"{lexicon.prepositions} {lexicon.articles}".split()}
    for name, role in lexicon.roles.items():
        for strength in ("words", "subjects", "vague"):
            for word in getattr(role, strength).split():
                senses.setdefault(word.replace("_", ""), []).append(_Sense(name, strength))
    return senses


class Header:
    """A column's header, taken apart. `role` is the column's, if the user gave it or it has been inferred."""

    def __init__(self, name: str, role: str | None = None) -> None:
        self.name = name
        self.role = role
        spaced = _CAMEL_HUMP.sub(" ", _DATE_FORMAT.sub("", name[:_LONGEST_TESTED]))
        self._text = " ".join(_WORD.findall(without_accents(fold(spaced))))

    def says(self, *topics: str) -> bool:
        """Whether it has any of these roles or clues."""
        clues = _lexicon().clues
        for topic in topics:
            if topic in clues:
                if _clue_pattern(topic).search(self._text):
                    return True
            elif topic not in _lexicon().roles:
                raise KeyError(topic)
            elif topic in ([self.role] if self.role else self.proposed_roles):
                return True
        return False

    def without(self, *clues: str) -> str | None:
        """The rest of a header such as `pickup_lat`, if it has exactly one word of these clues."""
        pattern = "|".join(_clue_pattern(clue).pattern for clue in clues)
        rest, count = re.subn(pattern, "", self._text)
        return rest if count == 1 else None

    @cached_property
    def proposed_roles(self) -> list[str]:
        """The roles that its words propose, the likeliest first."""
        roles = list(dict.fromkeys(_proposals(self._words)))
        return roles[: roles.index(NO_ROLE) + 1] if NO_ROLE in roles else roles

    @property
    def is_vague(self) -> bool:
        """Whether it is one word such as `name`, which the other headers may explain."""
        senses = _senses().get(self._text, [])
        return any(sense.strength == "vague" for sense in senses)

    @property
    def _words(self) -> list[str]:
        """Its words in the English order, with the main one last."""
        lexicon = _lexicon()
        typed = [word for word in self._text.split() if not word.isdigit()]
        pieces = [piece for word in _with_phrases_joined(typed) for piece in _pieces(word)]
        openings = [word for word in pieces if word in _opening_phrases()]
        if openings:
            return openings
        parts: list[list[str]] = [[]]
        for word in pieces:
            if word in lexicon.prepositions.split():
                parts.append([])
            elif word not in lexicon.articles.split():
                parts[-1].append(word)
        return [word for part in reversed(parts) for word in part]


@cache
def _clue_pattern(clue: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\S)(?:{_lexicon().clues[clue]})(?!\S)")


@cache
def _opening_phrases() -> frozenset[str]:
    """The listed phrases such as `number of`, which tell whatever follows them."""
    lexicon = _lexicon()
    endings = tuple(f"_{preposition}" for preposition in lexicon.prepositions.split())
    phrases = [word for role in lexicon.roles.values() for word in role.words.split()]
    return frozenset(phrase.replace("_", "") for phrase in phrases if phrase.endswith(endings))


def _with_phrases_joined(words: list[str]) -> Iterator[str]:
    while words:
        lengths = range(min(_LONGEST_PHRASE, len(words)), 1, -1)
        phrase_lengths = (length for length in lengths if "".join(words[:length]) in _senses())
        length = next(phrase_lengths, 1)
        yield "".join(words[:length])
        words = words[length:]


def _pieces(word: str) -> list[str]:
    """The known words that a compound such as `dateofbirth` is made of, or that ends one such as `Gesamtbetrag`."""
    if len(word) < _SHORTEST_COMPOUND:
        return [word]
    starts = range(len(word) - _SHORTEST_ENDING + 1)
    endings = [word[start:] for start in starts if word[start:] in _senses()]
    return _known_pieces(word) or endings[:1] or [word]


@lru_cache(1024)
def _known_pieces(word: str) -> list[str] | None:
    if word in _senses():
        return [word]
    for cut in range(len(word) - 2, 1, -1):
        first, rest = word[:cut], word[cut:]
        if first not in _senses():
            continue
        for link in _LINKING_LETTERS:
            if not rest.startswith(link):
                continue
            if later := _known_pieces(rest.removeprefix(link)):
                return [first, *later]
    return None


def _proposals(words: list[str]) -> Iterator[str]:
    """The role of each telling word, from the last to the first."""
    roles = _lexicon().roles
    senses = [_senses().get(word, []) for word in words]
    for place in reversed(range(len(words))):
        for role, strength in senses[place]:
            if strength == "vague":
                neighbours = senses[max(place - 1, 0) : place] + senses[place + 1 : place + 2]
                their_roles = [sense.role for of_word in neighbours for sense in of_word]
                yield from (other for other in their_roles if role in roles[other].refines)
            if strength != "subjects":
                yield role
    for of_last_word in senses[-1:]:
        yield from (sense.role for sense in of_last_word)


def infer_role(name: str, values: Values, all_names: Iterable[str] = ()) -> str:
    """The first role that the header proposes and the values fit, or else one that the values alone show."""
    roles = _lexicon().roles
    header = Header(name)
    cells = [cell[:_LONGEST_TESTED] for cell in values.sample[:_CELLS_TESTED] if not is_missing(cell)]
    values = values._replace(sample=cells)
    for proposed in header.proposed_roles:
        if _fits(roles[proposed], values):
            return _role_beside(proposed, values, all_names) if header.is_vague else proposed
    sure_by_kind = (role_name for role_name, role in roles.items() if values.kind in role.sure_kinds)
    sure_by_values = (role_name for role_name, role in roles.items() if _is_sure(role, values))
    return next(sure_by_kind, None) or next(sure_by_values, NO_ROLE)


def _fits(role: Role, values: Values) -> bool:
    if values.kind in role.sure_kinds:
        return True
    is_varied_enough = values.distinct_share >= role.least_distinct
    return _has_kind(role, values) and is_varied_enough and _match(role.values, values.sample, _MOST)


def _is_sure(role: Role, values: Values) -> bool:
    if not values.sample or values.distinct_share < role.sure_distinct or not _has_kind(role, values):
        return False
    has_one_width = len(set(map(len, values.sample))) == 1
    patterns = [role.sure_values, role.sure_of_one_width if has_one_width else None]
    return any(_match(pattern, values.sample, _NEARLY_ALL) for pattern in patterns if pattern)


def _has_kind(role: Role, values: Values) -> bool:
    return not role.kinds or values.kind in role.kinds


def _match(pattern: str, cells: Collection[str], least_share: float) -> bool:
    compiled = re.compile(pattern.replace(r"\p{Sc}", f"[{SIGNS}]"), re.IGNORECASE | re.DOTALL)
    spare_cells = len(cells) - math.ceil(least_share * len(cells))
    misfits = filterfalse(compiled.fullmatch, cells)
    return len(list(islice(misfits, spare_cells + 1))) <= spare_cells


def _role_beside(role: str, values: Values, all_names: Iterable[str]) -> str:
    """`Name` beside `Vorname` is a surname, and `title` there is a person's."""
    meanings = _lexicon().roles[role].beside
    if not meanings:
        return role
    present = {other for name in all_names for other in Header(name).proposed_roles[:1]} - {NO_ROLE}
    are_single_words = _match(r"\S+", values.sample, _MOST)
    for other, meaning in meanings.items():
        if other in present and meaning not in present and (are_single_words or meaning == NO_ROLE):
            return meaning
    return role
