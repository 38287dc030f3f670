"""Bytes as text: UTF-8, unless a byte order mark or the user says otherwise; and JSON's escapes as characters."""

import codecs
import json
import re
from contextlib import suppress
from functools import lru_cache, partial
from typing import NamedTuple

import webencodings

from vsatool.core.errors import VsaError, setting
from vsatool.readers.extracts import Unreadable

# What Python's `surrogateescape` makes of a byte that is not UTF-8, and the character that it is in cp1252.
# Python leaves five bytes of cp1252 undefined, which Windows reads as in Latin-1.
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_DEFINED_IN_CP1252 = {byte: bytes([byte]).decode("cp1252", "ignore") for byte in range(0x80, 0x100)}
_CP1252 = {chr(0xDC00 + byte): character or chr(byte) for byte, character in _DEFINED_IN_CP1252.items()}
_NO_CHARSETS = {"idna", "punycode", "unicode-escape", "raw-unicode-escape", "undefined"}  # among Python's codecs
# Programs write more characters under these names than Python's codecs have, and browsers read them all.
_SUPERSETS = {
    **{"gb2312": "gb18030", "gbk": "gb18030", "big5": "big5hkscs", "euc_kr": "cp949"},
    **{"shift_jis": "cp932", "iso2022_jp": "iso2022_jp_ext"},
    **{"iso8859-1": "cp1252", "iso8859-9": "cp1254", "iso8859-11": "cp874", "tis-620": "cp874"},
}
_STRICT, _REPLACE = "vsatool.strict", "vsatool.replace"  # error handlers that first try what Windows adds to a charset

STRAY_NOTE = f"bytes that are not UTF-8 were read as cp1252; {setting('encoding')} overrides this"

JSON_TEXT_SUFFIXES = frozenset([".json", ".jsonl", ".ndjson", ".ipynb", ".geojson", ".jsonld", ".jsonc", ".har"])

_ESCAPES = re.compile(rb'(?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])++')  # a run, since two may spell one character
_CONTROL = re.compile(r"[\x00-\x1f]")


class Recoder:
    """Turns the blocks of one file into UTF-8, with no byte order mark. An encoding that was named is held to."""

    def __init__(self, encoding: str | None) -> None:
        codec = codecs.lookup(codec_for(encoding or "utf-8") or "utf-8")
        self.encoding = codec.name
        self.met_stray = False
        if codec.name.startswith("utf-32"):  # which the web lacks, and whose mark begins like that of UTF-16
            self._decoder = codecs.getincrementaldecoder(codec.name)()
        else:
            errors = _STRICT if encoding else "surrogateescape"
            self._decoder = webencodings.IncrementalDecoder(webencodings.Encoding(codec.name, codec), errors)
        self._at_start = True

    def recode(self, block: bytes) -> bytes:
        """Recodes the next block. An empty one is the end of the file."""
        text = self._decoder.decode(block, final=not block)
        if used := getattr(self._decoder, "encoding", None):
            self.encoding = used.name
        if self._at_start and self.encoding.startswith("utf-32"):
            text = text.removeprefix("\ufeff")
        self._at_start = False
        try:
            return text.encode()
        except UnicodeEncodeError:
            if self.encoding != "utf-8":
                raise
        self.met_stray = True
        return _STRAY_BYTE.sub(lambda stray: _CP1252[stray[0]], text).encode()


class Decoded(NamedTuple):
    text: str
    notes: tuple[str, ...] = ()


def decoded(data: bytes, encoding: str | None, declared: str | None = None) -> Decoded:
    """A whole document's text. The charset that it declares, if that is a known one, outranks the user's `encoding`."""
    codec = codec_for(declared) if declared else None
    if codec and codec not in ("ascii", "utf-8"):  # a declared ASCII is often untrue, and UTF-8 reads it alike
        text, _ = webencodings.decode(data, webencodings.Encoding(codec, codecs.lookup(codec)), _REPLACE)
        misfits = (f"some of its bytes do not fit its charset, {codec}",) if "\ufffd" in text else ()
        return Decoded(text.encode(errors="replace").decode(), misfits)  # UTF-7 can spell half a character
    recoder = Recoder(None if codec == "utf-8" else encoding)
    try:
        utf8 = recoder.recode(data) + recoder.recode(b"")
    except UnicodeError:
        raise Unreadable(f"not valid as {recoder.encoding} text") from None
    return Decoded(utf8.decode(), (STRAY_NOTE,) if recoder.met_stray else ())


@lru_cache
def codec_for(label: str) -> str | None:
    """The name of the codec for a charset's label, which is Python's or the web's. None if there is no such charset."""
    on_the_web = webencodings.lookup(label)
    for name in (label, on_the_web.codec_info.name if on_the_web else ""):
        with suppress(LookupError, ValueError):
            "a".encode(name)  # fails for a codec such as base64
            codec = codecs.lookup(name).name
            return None if codec in _NO_CHARSETS else _SUPERSETS.get(codec, codec)
    return None


def _as_on_windows(otherwise: str, error: UnicodeError) -> tuple[str | bytes, int]:
    """Reads what Python's codecs lack: the unused bytes of a code page, and NEC's and IBM's rows of JIS X 0208."""
    assert isinstance(error, UnicodeDecodeError)
    pair = error.object[error.start : error.start + 2]
    if error.encoding == "charmap" and 0x80 <= pair[0] < 0xA0:
        return chr(pair[0]), error.start + 1
    first = {"iso2022_jp_ext": 0x21, "euc_jp": 0xA1}.get(error.encoding)
    if first and len(pair) == 2 and all(first <= byte < first + 94 for byte in pair):
        lead, trail = divmod((pair[0] - first) * 94 + pair[1] - first, 188)  # the Encoding Standard's Shift_JIS encoder
        lead += 0x81 if lead < 0x1F else 0xC1
        trail += 0x40 if trail < 0x3F else 0x41
        shifted = bytes([lead, trail])
        with suppress(UnicodeDecodeError):
            return shifted.decode("cp932"), error.start + 2
    return codecs.lookup_error(otherwise)(error)


codecs.register_error(_STRICT, partial(_as_on_windows, "strict"))
codecs.register_error(_REPLACE, partial(_as_on_windows, "replace"))


def check_encoding(encoding: str | None) -> None:
    if encoding and not codec_for(encoding):
        raise VsaError(
            f"{setting('encoding')}: there is no text encoding called {encoding!r}; try utf-8, utf-16 or cp1252"
        )


def unescaped(data: bytes) -> bytes:
    """JSON to be searched as text, where an escape would hide the word that it touches, as in `Z\\u00fcrich`.

    An escaped line break becomes a space, so that the lines stay those of the file.
    """
    return _ESCAPES.sub(_characters, data)


def _characters(escapes: re.Match[bytes]) -> bytes:
    text = json.loads(f'"{escapes[0].decode()}"')
    return _CONTROL.sub(" ", text).encode(errors="replace")
