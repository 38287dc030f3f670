"""The syntax of a query with operators. Whatever cannot be an operator where it stands is text.

A lexer cuts it into tokens, which become a tree by recursive descent:

sequence := either*
either   := both (OR both)*
both     := signed (AND signed)*
signed   := (NOT | + | -) signed | COLUMN? (TEXT | QUOTED | "(" sequence ")")
"""

import re
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from vsatool.analysis.tokens import WHOLE_WORDS, Tokenizer
from vsatool.core import limits
from vsatool.core.errors import VsaError, closest, setting, shown
from vsatool.query.conditions import SIGN, SIGNS, ColumnNames, condition_among_words, misplaced_condition_notes
from vsatool.query.tree import (
    GAP,
    AnyOf,
    Clauses,
    Compound,
    Condition,
    Node,
    Pattern,
    Phrase,
    Typo,
    Word,
    as_one,
    typed_words,
)

_STAR = r"(?<!\d)\*|\*(?!\d)"  # but 2*3 is a product
_QUESTION_MARK = r"\?(?=\?*[\w*])(?!\w+=)"  # but not at a word's end, nor in page?id=3
_LOST_OPENING_QUOTE = r"(?<!\S)\?(?=[\w\s,'-]+\?(?![\w*?]))"  # a change of encoding makes “slip” into ?slip?
_TYPO_MARK = r"~(?![\w~])"
_TYPO_WITH_SLIPS = r"(?P<typo>[#@]?[^\W\d_]+~)(?P<slips>[12])"  # as Lucene writes it
_NAME_AND_COLON = r"(?P<name>[^\W\d][\w.]*):[^/:]"


class Kind(Enum):
    TEXT = auto()
    QUOTED = auto()
    COLUMN = auto()
    PLUS = auto()
    MINUS = auto()
    OPEN = auto()
    CLOSE = auto()
    AND = auto()
    OR = auto()
    NOT = auto()


class Token(Struct, frozen=True):
    kind: Kind
    text: str  # without its quotes; for a column, the store's name for it


_KEYWORDS = {"AND": Kind.AND, "OR": Kind.OR, "NOT": Kind.NOT}
_SIGNS = {"+": Kind.PLUS, "-": Kind.MINUS}

_QUOTED = r'["“„”](?P<quoted>[^"“”„]*)["”“]'
_COLUMN = r'(?:"(?P<quoted>[^"]+)"|(?P<bare>[^\s":()]+)):(?=[^\s)])'
_SIGN = r'[-+](?=["“„(]|[#@]?[*?]*\w)'
# A curly opening quote ends a run of text, since some scripts put no space before it.
_TEXT = r"\S[^\s()“„]*"
_SPACED_CONDITION = rf'[\w.]+(?:\s+(?:{SIGN})\s*|(?:{SIGN})\s+)[^\s()"“„]+'


class _Lexer:
    def __init__(self, text: str, columns: ColumnNames) -> None:
        self._text = text
        self._columns = columns
        self._at = 0
        self._tokens: list[Token] = []
        self._open_brackets: list[int | None] = []  # each one's place among the tokens; None if it is text
        self._text_end = -1  # where the last run of text ended

    def tokens(self) -> list[Token]:
        while self._at < len(self._text):
            self._read_token()
        for place in self._open_brackets:
            if place is not None:
                self._tokens[place] = Token(Kind.TEXT, "(")
        return self._without_idle_tokens()

    def _read_token(self) -> None:
        character = self._text[self._at]
        if character.isspace():
            self._at += 1
        elif character == "(":
            self._read_opening_bracket()
        elif character == ")":
            self._read_closing_bracket()
        elif not self._read_operator(character):
            self._read_text()

    def _read_operator(self, character: str) -> bool:
        if self._is_within_text() and character not in "“„":
            return False
        return self._read_sign() or self._read_column() or self._read_quoted()

    def _is_within_text(self) -> bool:
        return self._at == self._text_end

    def _follows(self, *kinds: Kind) -> bool:
        return bool(self._tokens) and self._tokens[-1].kind in kinds

    def _match(self, pattern: str) -> re.Match[str] | None:
        return re.compile(pattern).match(self._text, self._at)

    def _add(self, kind: Kind, text: str, end: int) -> None:
        self._tokens.append(Token(kind, text))
        self._at = end

    def _add_text(self, text: str) -> None:
        joined = self._tokens.pop().text + text if self._is_within_text() else text
        self._add(Kind.TEXT, joined, self._at + len(text))
        self._text_end = self._at

    def _read_opening_bracket(self) -> None:
        if self._is_within_text():  # as in f(x)
            self._open_brackets.append(None)
            self._add_text("(")
        else:
            self._open_brackets.append(len(self._tokens))
            self._add(Kind.OPEN, "(", self._at + 1)

    def _read_closing_bracket(self) -> None:
        opening = self._open_brackets.pop() if self._open_brackets else None
        if opening is None:
            self._add_text(")")
        else:
            self._add(Kind.CLOSE, ")", self._at + 1)

    def _read_sign(self) -> bool:
        sign = self._match(_SIGN)
        after_a_space = self._at == 0 or self._text[self._at - 1].isspace()
        after_a_column = self._follows(Kind.COLUMN) and self._tokens[-1].text in self._columns.with_words
        if sign is None or not (after_a_space or after_a_column or self._follows(Kind.OPEN)):
            return False
        self._add(_SIGNS[sign[0]], sign[0], sign.end())
        if after_a_column:  # title:-storm is -title:storm
            self._tokens[-2:] = reversed(self._tokens[-2:])
        return True

    def _read_column(self) -> bool:
        named = None if self._follows(Kind.COLUMN) else self._match(_COLUMN)
        if named is None or self._text.startswith("//", named.end()):
            return False
        column = self._columns.find(named["quoted"] or named["bare"])
        if column is None:
            return False
        self._add(Kind.COLUMN, column, named.end())
        return True

    def _read_quoted(self) -> bool:
        quoted = self._match(_QUOTED)
        if quoted is None:
            return False
        self._add(Kind.QUOTED, quoted["quoted"], quoted.end())
        return True

    def _read_text(self) -> None:
        run = self._spaced_condition() or self._match(_TEXT)
        assert run
        stands_alone = not self._is_within_text() and not self._is_bound()
        if run[0] in _KEYWORDS and stands_alone:
            self._add(_KEYWORDS[run[0]], run[0], run.end())
        else:
            self._add_text(run[0])

    def _spaced_condition(self) -> re.Match[str] | None:
        """`year > 1990` is one run of text, as `year>1990` is, and so is read alike."""
        word = self._match(r"[\w.]+")
        if word is None or self._follows(Kind.COLUMN) or self._columns.find(word[0]) is None:
            return None
        return self._match(_SPACED_CONDITION)

    def _is_bound(self) -> bool:
        """Whether the next token belongs to the last, as in `state:OR`."""
        return self._follows(Kind.COLUMN, Kind.PLUS, Kind.MINUS)

    def _without_idle_tokens(self) -> list[Token]:
        """Drops text that holds no word, and brackets that hold nothing, with any sign before them."""
        kept: list[Token] = []
        for token in self._tokens:
            last = kept[-1].kind if kept else None
            is_wordless = token.kind in (Kind.TEXT, Kind.QUOTED) and not WHOLE_WORDS.words_of(token.text)
            is_empty_pair = token.kind is Kind.CLOSE and last is Kind.OPEN
            if is_empty_pair:
                kept.pop()
            if is_empty_pair or (is_wordless and last is not Kind.COLUMN):
                while kept and kept[-1].kind in (Kind.PLUS, Kind.MINUS, Kind.COLUMN):
                    kept.pop()
            else:
                kept.append(token)
        return kept


class Need(Enum):
    REQUIRED = auto()
    OPTIONAL = auto()
    EXCLUDED = auto()


class Clause(NamedTuple):
    need: Need
    node: Node
    loose_words: tuple[Node, ...] = ()  # what stands for the node if no operator claims it

    def as_node(self) -> Node:
        return Clauses(excluded=(self.node,)) if self.need is Need.EXCLUDED else self.node


class Grammar:
    def __init__(self, text: str, columns: ColumnNames, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._waiting = _Lexer(re.sub(_LOST_OPENING_QUOTE, "", text), columns).tokens()[::-1]
        self._columns = columns
        self._depth = 0
        self._patterns = 0
        self.notes: list[str] = []

    def tree(self) -> Node | None:
        clauses = self._sequence(None)
        return _joined(clauses) if clauses else None

    def _is_next(self, *kinds: Kind) -> bool:
        return bool(self._waiting) and self._waiting[-1].kind in kinds

    def _has_operand_after_next(self) -> bool:
        return len(self._waiting) > 1 and self._waiting[-2].kind not in (Kind.CLOSE, Kind.AND, Kind.OR)

    def _take_connective(self, kind: Kind) -> bool:
        if not (self._is_next(kind) and self._has_operand_after_next()):
            return False
        self._waiting.pop()
        return True

    def _sequence(self, column: str | None) -> list[Clause]:
        clauses = []
        while self._waiting and not self._is_next(Kind.CLOSE):
            clauses.append(self._either(column))
        return clauses

    def _either(self, column: str | None) -> Clause:
        options = [self._both(column)]
        while self._take_connective(Kind.OR):
            options.append(self._both(column))
        if len(options) == 1:
            return options[0]
        # One of two phrases must hold, just as one phrase must.
        needs = {option.need for option in options}
        need = Need.OPTIONAL if Need.OPTIONAL in needs else Need.REQUIRED
        return Clause(need, AnyOf(tuple(option.as_node() for option in options)))

    def _both(self, column: str | None) -> Clause:
        operands = [self._signed(column)]
        while self._take_connective(Kind.AND):
            operands.append(self._signed(column))
        if len(operands) == 1:
            return operands[0]
        required = tuple(operand.node for operand in operands if operand.need is not Need.EXCLUDED)
        excluded = tuple(operand.node for operand in operands if operand.need is Need.EXCLUDED)
        if not required:
            return Clause(Need.EXCLUDED, AnyOf(excluded))
        return Clause(Need.REQUIRED, Clauses(required=required, excluded=excluded))

    def _signed(self, column: str | None) -> Clause:
        if not (self._is_next(Kind.NOT, Kind.MINUS, Kind.PLUS) and self._has_operand_after_next()):
            return self._atom(column)
        sign = self._waiting.pop()
        self._descend()
        operand = self._signed(column).as_node()
        self._depth -= 1
        return Clause(Need.REQUIRED if sign.kind is Kind.PLUS else Need.EXCLUDED, operand)

    def _atom(self, column: str | None) -> Clause:
        token = self._waiting.pop()
        if token.kind is Kind.COLUMN:
            return self._atom(token.text)
        if token.kind is Kind.OPEN:
            return self._group(column)
        if token.kind in (Kind.AND, Kind.OR, Kind.NOT):
            self.notes.append(f"{token.text} has nothing on one side, and was read as a word")
        if column is not None and token.text == "*":
            return Clause(Need.REQUIRED, Condition(column, "!=", ""))
        if column is not None and column not in self._columns.with_words:
            return Clause(Need.REQUIRED, _condition(column, token.text))
        if token.kind is Kind.TEXT and column is None:
            condition = condition_among_words(token.text, self._columns)
            if condition is not None:
                return Clause(Need.REQUIRED, condition)
        return self._words(token, column)

    def _group(self, column: str | None) -> Clause:
        self._descend()
        clauses = self._sequence(column)
        self._waiting.pop()
        self._depth -= 1
        if len(clauses) == 1:
            return clauses[0]
        if all(clause.need is Need.EXCLUDED for clause in clauses):
            return Clause(Need.EXCLUDED, AnyOf(tuple(clause.node for clause in clauses)))
        if column is not None and all(_is_equality(clause.node) for clause in clauses):
            return Clause(Need.REQUIRED, AnyOf(tuple(clause.node for clause in clauses)))
        joined = _joined(clauses)
        if joined.required or joined.excluded:
            return Clause(Need.OPTIONAL, joined)
        words = tuple(node for node in joined.optional if isinstance(node, Word | Pattern | Compound))
        return Clause(Need.OPTIONAL, joined, words if len(words) == len(joined.optional) else ())

    def _words(self, token: Token, column: str | None) -> Clause:
        """Text such as `x-ray` is a phrase wherever an operator takes it for one thing, and otherwise a compound."""
        if token.kind is Kind.TEXT and column is None:
            self._note_slip(token.text)
        lucene = re.fullmatch(_TYPO_WITH_SLIPS, token.text) if token.kind is Kind.TEXT else None
        words = words_and_patterns(lucene["typo"] if lucene else token.text, self._tokenizer)
        if lucene and isinstance(words[0], Typo):
            words = (replace(words[0], typed=words[0].typed + lucene["slips"], most_slips=int(lucene["slips"])),)
        self._count_patterns(words)
        if not words:
            return Clause(Need.REQUIRED, Condition(column or "", "=", token.text))
        if token.kind is Kind.QUOTED:
            return Clause(Need.REQUIRED, Phrase(words, column, typed=token.text))
        run = as_one(words, token.text)
        if not isinstance(run, Compound):
            return Clause(Need.OPTIONAL, replace(run, column=column))
        phrase = Phrase(words, column, typed=token.text, is_one_run=True)
        return Clause(Need.OPTIONAL, phrase, (run,) if column is None else ())

    def _note_slip(self, text: str) -> None:
        """For text that was probably meant to name a column."""
        named = re.match(_NAME_AND_COLON, text)
        if named:
            hint = closest(named["name"], self._columns.names)
            self.notes.append(f"there is no column {shown(named['name'])}, so {shown(text)} was read as words{hint}")
        self.notes += misplaced_condition_notes(text, self._columns)

    def _count_patterns(self, words: Sequence[Word | Pattern]) -> None:
        patterns = [word for word in words if isinstance(word, Pattern)]
        self._patterns += len(patterns)
        as_text = f"give {setting('plain', True)} if it is only text"
        if self._patterns > limits.QUERY_PATTERNS:
            raise VsaError(f"the query passes the limit of {limits.QUERY_PATTERNS} words with *, ? or ~; {as_text}")
        for typed in (pattern.typed for pattern in patterns):
            if len(typed) > limits.PATTERN_CHARACTERS:
                raise VsaError(f"{shown(typed)} passes the limit of {limits.PATTERN_CHARACTERS} characters; {as_text}")

    def _descend(self) -> None:
        self._depth += 1
        if self._depth > limits.QUERY_DEPTH:
            raise VsaError(
                f"the query nests past the limit of {limits.QUERY_DEPTH} levels; "
                f"flatten it, or give {setting('plain', True)} if it is only text"
            )


def _is_equality(node: Node) -> bool:
    return isinstance(node, Condition) and node.sign == "="


def _joined(clauses: list[Clause]) -> Clauses:
    nodes: dict[Need, list[Node]] = {need: [] for need in Need}
    for clause in clauses:
        nodes[clause.need].extend(clause.loose_words or [clause.node])
    return Clauses(tuple(nodes[Need.REQUIRED]), tuple(nodes[Need.OPTIONAL]), tuple(nodes[Need.EXCLUDED]))


def words_and_patterns(text: str, tokenizer: Tokenizer) -> tuple[Word | Pattern, ...]:
    """The places of a word or a phrase; none if it has only gaps."""
    words: list[Word | Pattern] = []
    read_to = 0
    # With letters in place of its wildcards, the text is cut just as the words that it stands for were.
    for found in tokenizer.find_words(re.sub(f"{_STAR}|{_QUESTION_MARK}", "x", text)):
        if pattern := _pattern_at(text, *found.span(), tokenizer):
            words += [*typed_words(text[read_to : found.start()], tokenizer), pattern]
            read_to = found.end()
    words += typed_words(text[read_to:], tokenizer)
    if all(word == GAP for word in words):
        return ()
    return tuple(words)


def _pattern_at(text: str, start: int, stop: int, tokenizer: Tokenizer) -> Pattern | None:
    """The pattern that one word of a text is, if it has a mark that counts."""
    typed = re.sub(r"\*+", "*", tokenizer.normalised(text[start:stop]))
    letters = re.sub(r"[*?]", "", typed)
    before = text[max(start - 1, 0) : start]
    tag = before if before in ("#", "@") else ""
    if not letters:
        touching = before + text[stop : stop + 1]
        is_gap = typed == GAP.typed and not touching.strip()
        return GAP if is_gap else None
    if letters != typed:
        return Pattern(letters, typed=typed, tag=tag)
    return Typo(letters, typed=f"{letters}~", tag=tag) if re.compile(_TYPO_MARK).match(text, stop) else None


def _condition(column: str, text: str) -> Condition:
    """`year:1990` or `year:>1990`, in a column that is not made of words."""
    sign = re.match(SIGN, text)
    if sign is None:
        return Condition(column, "=", text)
    return Condition(column, SIGNS[sign[0]], text[sign.end() :])
