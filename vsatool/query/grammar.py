"""The syntax of a query with operators. Whatever cannot be an operator where it stands is text.

A lexer cuts it into tokens, which become a tree by recursive descent:

sequence := either*
either   := both (OR both)*
both     := signed (AND signed)*
signed   := (NOT | + | -) signed | COLUMN? (TEXT | QUOTED | "(" sequence ")")
"""

import re
from collections.abc import Iterator, Sequence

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
_QUOTED = r'["“„”](?P<quoted>[^"“”„]*)["”“]'
_COLUMN = r'(?:"(?P<quoted>[^"]+)"|(?P<bare>[^\s":()]+)):(?=[^\s)])'
_SIGN = r'[-+](?=["“„(]|[#@]?[*?]*\w)'
# A curly opening quote ends a run of text, since some scripts put no space before it.
_TEXT = r"\S[^\s()“„]*"
_SPACED_CONDITION = rf'(?P<name>[\w.]+)(?:\s+(?:{SIGN})\s*|(?:{SIGN})\s+)[^\s()"“„]+'

_KEYWORDS = ("AND", "OR", "NOT")
_BINDING = ("column", "+", "-")  # the kinds of token to which the next belongs, as in `state:OR`


class Token(Struct):
    kind: str  # "text", "quoted" or "column"; or else the operator or bracket that it is
    text: str  # without its quotes; for a column, the store's name for it


def _tokens(text: str, columns: ColumnNames) -> list[Token]:
    """A bracket is text if it has no partner, or opens within text, as in f(x)."""
    tokens: list[Token] = []
    open_brackets: list[Token] = []
    at = 0
    while start := re.compile(r"\S").search(text, at):
        last = tokens[-1] if tokens else Token("", "")
        is_within_text = last.kind == "text" and start.start() == at
        token, at = _token_at(text, start.start(), last, is_within_text, columns)
        if token.kind == "(":
            token.kind = "text" if is_within_text else "("
            open_brackets.append(token)
        elif token.kind == ")" and (not open_brackets or open_brackets.pop().kind == "text"):
            token.kind = "text"
        if token.kind == "text" and is_within_text:
            last.text += token.text
        elif token.kind in ("+", "-") and last.kind == "column":  # title:-storm is -title:storm
            tokens.insert(-1, token)
        else:
            tokens.append(token)
    for token in open_brackets:
        token.kind = "text"
    return _without_idle_tokens(tokens)


def _token_at(text: str, at: int, last: Token, is_within_text: bool, columns: ColumnNames) -> tuple[Token, int]:
    """The token that starts here, and where it ends."""

    def match(pattern: str) -> re.Match[str] | None:
        return re.compile(pattern).match(text, at)

    character = text[at]
    follows_a_column = last.kind == "column"
    may_be_a_sign = not text[at - 1 : at].strip() or last.kind == "("
    may_be_a_sign |= follows_a_column and last.text in columns.with_words
    if character in "()" or (may_be_a_sign and match(_SIGN)):
        return Token(character, character), at + 1
    named = None if is_within_text or follows_a_column else match(_COLUMN)
    column = columns.find(named["quoted"] or named["bare"]) if named else None
    if named and column is not None and not text.startswith("//", named.end()):
        return Token("column", column), named.end()
    may_open_a_quote = not is_within_text or character in "“„"
    if may_open_a_quote and (quoted := match(_QUOTED)):
        return Token("quoted", quoted["quoted"]), quoted.end()
    run = match(_SPACED_CONDITION)  # `year > 1990` is one run of text, as `year>1990` is, and so is read alike
    if run is None or follows_a_column or columns.find(run["name"]) is None:
        run = match(_TEXT)
    assert run
    is_keyword = run[0] in _KEYWORDS and not is_within_text and last.kind not in _BINDING
    return Token(run[0] if is_keyword else "text", run[0]), run.end()


def _without_idle_tokens(tokens: list[Token]) -> list[Token]:
    """Drops text that holds no word, and brackets that hold nothing, with any sign before them."""
    kept: list[Token] = []
    for token in tokens:
        last = kept[-1].kind if kept else None
        is_wordless = token.kind in ("text", "quoted") and not WHOLE_WORDS.words_of(token.text)
        is_empty_pair = token.kind == ")" and last == "("
        if is_empty_pair:
            kept.pop()
        if is_empty_pair or (is_wordless and last != "column"):
            while kept and kept[-1].kind in _BINDING:
                kept.pop()
        else:
            kept.append(token)
    return kept


REQUIRED, OPTIONAL, EXCLUDED = "required", "optional", "excluded"


class Clause(Struct):
    need: str  # one of those three
    node: Node
    loose_words: tuple[Node, ...] = ()  # what stands for the node if no operator claims it

    def as_node(self) -> Node:
        return Clauses(excluded=(self.node,)) if self.need == EXCLUDED else self.node


class Grammar:
    def __init__(self, text: str, columns: ColumnNames, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._waiting = _tokens(re.sub(_LOST_OPENING_QUOTE, "", text), columns)[::-1]
        self._columns = columns
        self._depth = 0
        self._patterns = 0
        self.notes: list[str] = []

    def tree(self) -> Node | None:
        clauses = self._sequence(None)
        return _joined(clauses) if clauses else None

    def _take_operator(self, *kinds: str) -> Token | None:
        """The next token, if it is one of these and has an operand after it."""
        has_operand = len(self._waiting) > 1 and self._waiting[-2].kind not in (")", "AND", "OR")
        if has_operand and self._waiting[-1].kind in kinds:
            return self._waiting.pop()
        return None

    def _sequence(self, column: str | None) -> list[Clause]:
        clauses = []
        while self._waiting and self._waiting[-1].kind != ")":
            clauses.append(self._either(column))
        return clauses

    def _either(self, column: str | None) -> Clause:
        options = [self._both(column)]
        while self._take_operator("OR"):
            options.append(self._both(column))
        if len(options) == 1:
            return options[0]
        # One of two phrases must hold, just as one phrase must.
        needs = {option.need for option in options}
        need = OPTIONAL if OPTIONAL in needs else REQUIRED
        return Clause(need, AnyOf(tuple(option.as_node() for option in options)))

    def _both(self, column: str | None) -> Clause:
        operands = [self._signed(column)]
        while self._take_operator("AND"):
            operands.append(self._signed(column))
        if len(operands) == 1:
            return operands[0]
        required = tuple(operand.node for operand in operands if operand.need != EXCLUDED)
        excluded = tuple(operand.node for operand in operands if operand.need == EXCLUDED)
        if not required:
            return Clause(EXCLUDED, AnyOf(excluded))
        return Clause(REQUIRED, Clauses(required=required, excluded=excluded))

    def _signed(self, column: str | None) -> Clause:
        sign = self._take_operator("NOT", "-", "+")
        if sign is None:
            return self._atom(column)
        self._descend()
        operand = self._signed(column).as_node()
        self._depth -= 1
        return Clause(REQUIRED if sign.kind == "+" else EXCLUDED, operand)

    def _atom(self, column: str | None) -> Clause:
        token = self._waiting.pop()
        if token.kind == "column":
            return self._atom(token.text)
        if token.kind == "(":
            return self._group(column)
        if token.kind in _KEYWORDS:
            self.notes.append(f"{token.text} has nothing on one side, and was read as a word")
        if column is not None and token.text == "*":
            return Clause(REQUIRED, Condition(column, "!=", ""))
        if column is not None and column not in self._columns.with_words:
            return Clause(REQUIRED, _condition(column, token.text))
        if token.kind == "text" and column is None:
            condition = condition_among_words(token.text, self._columns)
            if condition is not None:
                return Clause(REQUIRED, condition)
        return self._words(token, column)

    def _group(self, column: str | None) -> Clause:
        self._descend()
        clauses = self._sequence(column)
        self._waiting.pop()
        self._depth -= 1
        if len(clauses) == 1:
            return clauses[0]
        if all(clause.need == EXCLUDED for clause in clauses):
            return Clause(EXCLUDED, AnyOf(tuple(clause.node for clause in clauses)))
        if column is not None and all(_is_equality(clause.node) for clause in clauses):
            return Clause(REQUIRED, AnyOf(tuple(clause.node for clause in clauses)))
        joined = _joined(clauses)
        if joined.required or joined.excluded:
            return Clause(OPTIONAL, joined)
        words = tuple(node for node in joined.optional if isinstance(node, Word | Pattern | Compound))
        return Clause(OPTIONAL, joined, words if len(words) == len(joined.optional) else ())

    def _words(self, token: Token, column: str | None) -> Clause:
        """Text such as `x-ray` is a phrase wherever an operator takes it for one thing, and otherwise a compound."""
        if token.kind == "text" and column is None:
            self._note_slip(token.text)
        lucene = re.fullmatch(_TYPO_WITH_SLIPS, token.text) if token.kind == "text" else None
        typed = lucene["typo"] if lucene else token.text
        words = words_and_patterns(typed, self._tokenizer)
        if lucene and isinstance(words[0], Typo):
            words = (replace(words[0], typed=words[0].typed + lucene["slips"], most_slips=int(lucene["slips"])),)
        self._count_patterns(words)
        if not words:
            return Clause(REQUIRED, Condition(column or "", "=", token.text))
        if token.kind == "quoted":
            return Clause(REQUIRED, Phrase(words, column, typed=token.text))
        run = as_one(words, typed)
        if not isinstance(run, Compound):
            return Clause(OPTIONAL, replace(run, column=column))
        phrase = Phrase(words, column, typed=token.text, is_one_run=True)
        return Clause(OPTIONAL, phrase, (run,) if column is None else ())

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
    nodes: dict[str, list[Node]] = {REQUIRED: [], OPTIONAL: [], EXCLUDED: []}
    for clause in clauses:
        nodes[clause.need].extend(clause.loose_words or [clause.node])
    return Clauses(tuple(nodes[REQUIRED]), tuple(nodes[OPTIONAL]), tuple(nodes[EXCLUDED]))


def words_and_patterns(text: str, tokenizer: Tokenizer) -> tuple[Word | Pattern, ...]:
    """The places of a word or a phrase; none if it has only gaps."""
    words: list[Word | Pattern] = []
    read_to = 0
    for found in find_words_and_patterns(text, tokenizer):
        if pattern := _pattern_at(text, *found.span(), tokenizer):
            words += [*typed_words(text[read_to : found.start()], tokenizer), pattern]
            read_to = found.end()
    words += typed_words(text[read_to:], tokenizer)
    if all(word == GAP for word in words):
        return ()
    return tuple(words)


def find_words_and_patterns(text: str, tokenizer: Tokenizer) -> Iterator[re.Match[str]]:
    """With letters in place of its wildcards, a text is cut just as the words that it stands for were."""
    return tokenizer.find_words(re.sub(f"{_STAR}|{_QUESTION_MARK}", "x", text))


def _pattern_at(text: str, start: int, stop: int, tokenizer: Tokenizer) -> Pattern | None:
    """The pattern that one word of a text is, if it has a mark that counts."""
    typed = re.sub(r"\*+", "*", tokenizer.normalised(text[start:stop]))
    letters = re.sub(r"[*?]", "", typed)
    if not letters:
        touching = text[max(start - 1, 0) : start] + text[stop : stop + 1]
        is_gap = typed == GAP.typed and not touching.strip()
        return GAP if is_gap else None
    if letters != typed:
        return Pattern(letters, typed=typed)
    return Typo(letters, typed=f"{letters}~") if re.compile(_TYPO_MARK).match(text, stop) else None


def _condition(column: str, text: str) -> Condition:
    """`year:1990` or `year:>1990`, in a column that is not made of words."""
    sign = re.match(SIGN, text)
    if sign is None:
        return Condition(column, "=", text)
    return Condition(column, SIGNS[sign[0]], text[sign.end() :])
