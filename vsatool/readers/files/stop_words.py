"""Reading a list of stop words."""

from vsatool.analysis.stop_words import ENGLISH
from vsatool.analysis.tokens import WHOLE_WORDS, Tokenizer
from vsatool.core.errors import VsaError
from vsatool.core.messages import setting
from vsatool.readers.files.shards import read_lines


def read_stop_words(choice: str, tokenizer: Tokenizer = WHOLE_WORDS) -> frozenset[str]:
    """`english`, `none`, or the words of a file, in which a line that starts with # is a comment."""
    if choice == "english":
        return ENGLISH
    if choice == "none":
        return frozenset()
    try:
        lines = read_lines(choice)
    except VsaError as error:
        raise VsaError(f"{setting('stop_words')} takes english, none or a file; {error.message.marked}") from None
    listed = [line for line in lines if not line.startswith("#")]
    found = WHOLE_WORDS.find_words("\n".join(listed))  # a word of kana must not stop each of its letters
    return frozenset(tokenizer.normalised(word[0]) for word in found)
