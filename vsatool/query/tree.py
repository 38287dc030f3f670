"""What is asked, as a frozen tree. Columns go by the names that the store has for them."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING, ClassVar, Literal, TypeAlias

from msgspec import Struct
from msgspec.structs import replace

if TYPE_CHECKING:
    from vsatool.analysis.tokens import Tokenizer
    from vsatool.core.arrays import Vectors

Sign: TypeAlias = Literal["=", "!=", "<", "<=", ">", ">=", "~", "!~"]
Value: TypeAlias = str | int | float | date  # text as it was typed, or what a Python caller gave

USUAL_HITS = 10  # a page of results, as search engines give

_KEYWORDS = ("AND", "OR", "NOT")


class Word(Struct, frozen=True):
    """A word, which stands for its other forms too."""

    text: str
    column: str | None = None
    typed: str = ""  # with its capitals and what the tokenizer dropped, such as the sign of O-; empty if just `text`
    is_exact: ClassVar[bool] = False

    @property
    def words(self) -> tuple["Word"]:
        return (self,)


class Capitals(Word, frozen=True):
    """A word that was typed so, such as IT or the A of "vitamin A", and so is perhaps no stop word."""


class Pattern(Struct, frozen=True):
    """Stands for any word that fits it. Only `grammar.py` and `search/query_terms.py` know what its marks mean."""

    text: str  # its letters alone, such as "index"; never empty
    column: str | None = None
    typed: str = ""  # with its marks, such as "index*"
    written: str = ""  # with its capitals and signs too, such as "#Index*", if it was typed by itself
    is_exact: ClassVar[bool] = False

    @property
    def words(self) -> tuple["Pattern"]:
        return (self,)


class Typo(Pattern, frozen=True):
    """A word that may be misspelt, here or in the text. Only a store can tell what it may stand for."""

    spellings: tuple[str, ...] = ()  # that the store has, likeliest first
    leading: tuple[str, ...] = ()  # those of them whose hits come before those of any word's other forms
    most_slips: int | None = None  # if it was typed, as in word~1


GAP = Pattern("*", typed="*")  # any one word of a phrase


class Phrase(Struct, frozen=True):
    """Words in a row."""

    words: tuple[Word | Pattern, ...]
    column: str | None = None
    is_exact: bool = True  # whether only the forms that were typed will do
    typed: str = ""
    is_one_run: bool = False  # whether it was typed without quotes or spaces, as in +x-ray


class Verbatim(Phrase, frozen=True):
    """Holds where a cell has `typed`, signs and all. Only a store can tell that a term is this, and not its words."""


class WholeCell(Verbatim, frozen=True):
    """Holds where a cell of a column without words is `typed`, as a key or a number may be."""

    columns: tuple[str, ...] = ()  # that have such a cell


class Condition(Struct, frozen=True):
    """A test of a whole cell, which adds nothing to a score."""

    column: str
    sign: Sign
    value: str


class AnyOf(Struct, frozen=True):
    options: tuple["Node", ...]


class Compound(AnyOf, frozen=True):
    """What was typed as one word and cut into several, such as `x-ray` or `上海`. They count most side by side."""

    options: tuple[Word | Pattern, ...]
    typed: str = ""

    def as_phrase(self) -> Phrase:
        return Phrase(self.options, is_exact=False, typed=self.typed)


class Clauses(Struct, frozen=True):
    """Holds where all that is required does, and nothing that is excluded.

    If nothing is required, one of the optional clauses must hold. Otherwise they only add to the score.
    """

    required: tuple["Node", ...] = ()
    optional: tuple["Node", ...] = ()
    excluded: tuple["Node", ...] = ()


Term: TypeAlias = Word | Pattern | Phrase  # each has `words`, `column`, `is_exact` and `typed`
Node: TypeAlias = Term | Condition | AnyOf | Clauses
_OPERATORS = AnyOf | Clauses


class Near(Struct, frozen=True):
    column: str
    value: Value


class Extreme(Struct, frozen=True):
    column: str
    high: bool


class Query(Struct, frozen=True, kw_only=True):
    text: str = ""  # the words as they were typed
    words: Node | None = None
    fuzzy: bool = False  # whether they may be misspelt
    where: tuple[Node, ...] = ()  # all must hold
    like: tuple[str, ...] = ()  # keys, or other ways to name a record
    vector: "Vectors | None" = None  # one row, in the store's space
    preferences: tuple[Near | Extreme, ...] = ()
    column_weights: tuple[tuple[str, float], ...] = ()  # in place of those that the store was built with
    words_weight: float | None = None
    meaning_weight: float | None = None
    notes: tuple[str, ...] = ()  # on what looked like an operator, and was read as text


class Options(Struct, frozen=True, kw_only=True):
    """How the answer to a query is ranked and shown."""

    measure: str = "exact"
    k: int = USUAL_HITS
    lists_selections: bool = False  # whether a query that selects, and does not rank, gives all whatever k is
    explain: bool = False
    expand: bool = False
    one_pole: bool = False
    z_scores: bool = False
    show: bool = True
    in_parts: bool = False  # whether only the first of many hits are made at once; see `Hits.later`


class Request(Options, frozen=True, kw_only=True):
    """A query as its caller gave it, under the keywords of `Index.query`. The parser makes a `Query` of it."""

    text: str = ""
    plain: bool = False
    fuzzy: bool = False
    like: Sequence[str] = ()
    vector: "Vectors | None" = None
    near: Mapping[str, object] | Sequence[str] = ()
    high: Sequence[str] = ()
    low: Sequence[str] = ()
    where: Sequence[str] = ()
    weight: Mapping[str, float] | None = None


def plain_words(node: Node) -> list[str] | None:
    """The words of a query that has no operator; None if it has one."""
    is_a_list = isinstance(node, Clauses) and not node.required and not node.excluded
    members = node.optional if isinstance(node, Clauses) and is_a_list else (node,)
    pieces: list[Node] = []
    for member in members:
        pieces += member.options if isinstance(member, Compound) else [member]
    words = [piece.text for piece in pieces if isinstance(piece, Word) and piece.column is None]
    return words if len(words) == len(pieces) else None


def typed_text(term: Term) -> str:
    """The term with its signs. Even the star of A* may be part of a grade."""
    return term.typed or term.words[0].text


def as_one_phrase(tree: Node) -> Phrase | None:
    """A whole query as words in a row, if it is one term, or bare words that are all for the same column."""
    if not isinstance(tree, Clauses) or tree.excluded:
        return None
    if tree.required and len(children(tree)) > 1:
        return None
    nodes = [node.as_phrase() if isinstance(node, Compound) else node for node in children(tree)]
    terms = [node for node in nodes if isinstance(node, Term)]
    pieces = [piece for term in terms for piece in term.words]
    words = tuple(Word(piece.text) for piece in pieces if isinstance(piece, Word))
    if len(terms) < len(nodes) or len(words) < len(pieces):
        return None
    column, *other_columns = {term.column for term in terms}
    typed = " ".join(map(typed_text, terms))
    return None if other_columns else Phrase(words, column, is_exact=False, typed=typed)


def children(node: Node, with_excluded: bool = True) -> tuple[Node, ...]:
    if isinstance(node, Clauses):
        return node.required + node.optional + (node.excluded if with_excluded else ())
    return node.options if isinstance(node, AnyOf) else ()


def leaves(node: Node, with_excluded: bool = True) -> list[Term | Condition]:
    if not isinstance(node, _OPERATORS):
        return [node]
    return [leaf for child in children(node, with_excluded) for leaf in leaves(child, with_excluded)]


def all_terms(node: Node) -> list[Term]:
    return [leaf for leaf in leaves(node) if not isinstance(leaf, Condition)]


def wanted_terms(node: Node) -> list[Term]:
    """The terms that are not excluded."""
    return [leaf for leaf in leaves(node, with_excluded=False) if not isinstance(leaf, Condition)]


def spelling(node: Node) -> str:
    """A tree as a user would type it, but without brackets."""
    if isinstance(node, Compound):
        return " ".join(map(spelling, node.options))
    if isinstance(node, AnyOf):
        return " OR ".join(map(spelling, node.options))
    if isinstance(node, Clauses):
        required = " AND ".join(map(spelling, node.required))
        excluded = [f"-{spelling(child)}" for child in node.excluded]
        return " ".join([required, *map(spelling, node.optional), *excluded]).strip()
    if isinstance(node, Condition):
        return f"{node.column}{node.sign}{node.value}"
    if isinstance(node, Verbatim):
        text = f'"{node.typed}"'
    elif isinstance(node, Phrase):
        text = '"' + " ".join(map(spelling, node.words)) + '"'
    else:
        text = node.typed if isinstance(node, Pattern) else node.text
    return text if node.column is None else f"{node.column}:{text}"


def typed_words(text: str, tokenizer: "Tokenizer") -> list[Word]:
    words = tokenizer.words_of(text)
    is_in_capitals = len(words) == 1 and text.isupper() and text not in _KEYWORDS
    return list(map(Capitals if is_in_capitals else Word, words))


def as_one(words: Sequence[Word | Pattern], typed: str) -> Word | Pattern | Compound:
    """The words of a run of text that has no space in it."""
    word, *others = words
    if others:
        return Compound(tuple(words), typed)
    if isinstance(word, Pattern):
        return replace(word, written=typed)
    return word if typed == word.text else replace(word, typed=typed)


def bare_words(text: str, tokenizer: "Tokenizer") -> tuple[Node, ...]:
    runs = [(typed_words(run, tokenizer), run) for run in text.split()]
    return tuple(as_one(words, run) for words, run in runs if words)
