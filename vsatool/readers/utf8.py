"""Passing UTF-8 through as it is. Decoding and encoding it again would be most of the cost of cutting a file."""

import codecs

import numpy as np

from vsatool.readers.decoding import Recoder

_WORD_BYTES = 8
_HIGH_BITS = np.uint64(0x8080808080808080)
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


class PassingRecoder(Recoder):
    """Gives what a `Recoder` gives. Of a block of valid UTF-8, it decodes only the lines that cross the ends."""

    def recode(self, block: bytes) -> bytes:
        if self._at_start or self.encoding != "utf-8":  # a byte order mark may yet name another encoding
            return super().recode(block)
        first_break, last_break = block.find(b"\n"), block.rfind(b"\n")
        if first_break == last_break or not is_excerpt_of_utf8(block):
            return super().recode(block)
        head, tail = block[: first_break + 1], block[last_break:]
        new_head, new_tail = super().recode(head), super().recode(tail)
        if new_head == head and new_tail == tail:
            return block
        return b"".join([new_head, memoryview(block)[len(head) : last_break], new_tail])


def is_excerpt_of_utf8(data: bytes) -> bool:
    """Whether the bytes are valid UTF-8, but that a character may be cut at either end."""
    words = np.frombuffer(data, np.uint64, len(data) // _WORD_BYTES)
    is_beyond_ascii = (words & _HIGH_BITS) != 0
    matters = is_beyond_ascii.copy()
    matters[1:] |= is_beyond_ascii[:-1]  # the first word of a run of ASCII stands for the whole run
    abridged = words[matters].tobytes() + data[words.nbytes :]
    try:
        codecs.getincrementaldecoder("utf-8")().decode(abridged.lstrip(_CONTINUATION_BYTES))
    except UnicodeDecodeError:
        return False
    return True
