"""Passing UTF-8 through as it is. Decoding and encoding it again would be most of the cost of cutting a file."""

import codecs

import numpy as np

from vsatool.readers.files.decoding import Recoder

_END_BYTES = 1024
_WORD_BYTES = 8
_HIGH_BITS = np.uint64(0x8080808080808080)
_BEYOND_ASCII = bytes(range(0x80, 0x100))
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


class PassingRecoder(Recoder):
    """Gives what a `Recoder` gives. Of a block of valid UTF-8, it decodes only the ends."""

    def recode(self, block: bytes) -> bytes:
        if self._at_start or self.encoding != "utf-8":  # a byte order mark may yet name another encoding
            return super().recode(block)
        head, tail = _ends(block)
        if not (head and tail and is_excerpt_of_utf8(block)):
            return super().recode(block)
        new_head, new_tail = super().recode(head), super().recode(tail)
        if new_head == head and new_tail == tail:
            return block
        return b"".join([new_head, memoryview(block)[len(head) : -len(tail)], new_tail])


def _ends(block: bytes) -> tuple[bytes, bytes]:
    """A little of each end, cut beside an ASCII byte, which is a whole character. Empty where there is none."""
    if len(block) < 2 * _END_BYTES:
        return b"", b""
    return block[:_END_BYTES].rstrip(_BEYOND_ASCII), block[-_END_BYTES:].lstrip(_BEYOND_ASCII)


def is_excerpt_of_utf8(data: bytes) -> bool:
    """Whether the bytes are valid UTF-8, but that a character may be cut at either end."""
    words = np.frombuffer(data, np.uint64, len(data) // _WORD_BYTES)
    is_beyond_ascii = np.empty(len(words), bool)
    np.bitwise_and(words, _HIGH_BITS, out=is_beyond_ascii, casting="unsafe")  # which spares an array as large as `data`
    matters = is_beyond_ascii.copy()
    matters[1:] |= is_beyond_ascii[:-1]  # the first word of a run of ASCII stands for the whole run
    matters[:1] = True  # or a stray byte further on could pass for the end of a cut character
    abridged = words[matters].tobytes() + data[words.nbytes :]
    try:
        codecs.getincrementaldecoder("utf-8")().decode(abridged.lstrip(_CONTINUATION_BYTES))
    except UnicodeDecodeError:
        return False
    return True
