"""Words that mark a variant, as digits do: Roman numerals, generations, colours and clothing sizes."""

_NUMERALS = "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx"
_COLOURS = "black white grey silver gold red orange yellow green blue navy purple pink brown beige"
_SIZES = "xxs xs s m l xl xxl xxxl"
_SYNONYMS = {
    "junior": "jr",
    "jnr": "jr",
    "senior": "sr",
    "snr": "sr",
    "gray": "grey",
    "small": "s",
    "medium": "m",
    "large": "l",
}

_MARK_OF_WORD = {word: word for word in f"jr sr {_COLOURS} {_SIZES}".split()} | _SYNONYMS
_MARK_OF_WORD |= {numeral: str(number) for number, numeral in enumerate(_NUMERALS.split(), 1)}
_LONGER_WORDS = frozenset(word for word in _MARK_OF_WORD if len(word) > 1)


def may_be_mark(word: str) -> bool:
    return word in _MARK_OF_WORD


def marks_in(text: str) -> list[str]:
    """Each in one spelling. A single letter is more likely an initial, unless it ends the text."""
    words = text.split(" ")
    marked = set(_LONGER_WORDS.intersection(words))
    if words[-1] in _MARK_OF_WORD:
        marked.add(words[-1])
    return [_MARK_OF_WORD[word] for word in marked]
