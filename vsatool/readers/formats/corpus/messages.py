"""The text of a mail message: its body, and what is attached to it. Its own headers are fields."""

import re
from contextlib import suppress
from email.errors import HeaderParseError, InvalidBase64LengthDefect
from email.header import decode_header
from email.message import Message
from email.parser import BytesParser
from email.policy import Compat32
from email.utils import parsedate_to_datetime
from itertools import groupby, pairwise
from typing import Any

from vsatool.core import limits
from vsatool.core.errors import shown
from vsatool.readers.extractors.typesetting import unwrapped, with_unix_lines
from vsatool.readers.extractors.web_pages import read_page
from vsatool.readers.extracts import PAGE_BREAK, Extract, Extractor, Unreadable
from vsatool.readers.files.decoding import JSON_TEXT_SUFFIXES, decoded, unescaped
from vsatool.readers.files.sources import Source, suffix_of
from vsatool.readers.formats import format_in_folder

_ENCODED_WORD = r"=\?[!->@-~]++\?[bBqQ]\?[ ->@-~]*+\?="
_ENCODED_WORDS = re.compile(rf"(?:{_ENCODED_WORD}(?: (?={_ENCODED_WORD}))?){{1,1000}}")  # which may share a character
_FIRST_BYTES = 16  # among which a binary file has a NUL
_LONGEST_DATE = 200

_RECIPIENTS = ("to", "cc", "bcc")
_SEEN_HEADERS = ("subject", "from", *_RECIPIENTS)
_SUFFIXES_BY_TYPE = {"text/html": ".html", "application/xhtml+xml": ".html", "application/msword": ".doc"}
_TEXT_SUFFIXES = {".txt", ".text", ".md", ".rst", ".csv", ".tsv", ".log", ".patch", ".diff"}
_PAGE_FURNITURE = {"text/css", "text/javascript"}  # of a web page that is saved as a message
_CMS_TYPES = {"application/pkcs7-mime", "application/x-pkcs7-mime"}
_ENCRYPTED = "left out a part that is encrypted"
_PGP_BLOCK = re.compile(r"(?ms)^-----BEGIN PGP (MESSAGE|SIGNATURE)-----$.*?(?:^-----END PGP \1-----|\Z)")
_BOUNDARY = re.compile(rb"(?im)^--([!#-~]{1,200}) *\r?\ncontent-")
_APPLE_LENGTH = re.compile(rb"\d+ *\r?\n")
_BLANK_LINE = re.compile(rb"\n\r?\n|\Z")
_LAST_NEEDED_HEADER = re.compile(rb"(?is).*\n(?:from|to|cc|subject|date|content-[a-z-]+)[ \t]*:")
_SPACE_BEFORE_COLON = re.compile(rb"(?m)^([!-9;-~]++)[ \t]++:")
_UNINDENTED_LINE = re.compile(rb"\n(?![ \t]|[!-9;-~]++:)")
_QUOTED = r'("(?:[^"\\]|\\.)*+")'
_COMMENT = re.compile(rf"{_QUOTED}|\((?:[^()]|\([^()]*+\))*+\)(?![\w.]*\.\w)")  # not in `name=report (1).pdf`
_PARAMETER_GAP = re.compile(rf"{_QUOTED}|[;,\s]++(?=[\w*-]++\s*+=)")
_WORD = re.compile(r"\w+")


class _RawHeaders(Compat32):
    """The newer policies parse headers many times more slowly, and raise on some that real mail has.

    This one leaves the MIME headers in the one spelling that `Message` understands.
    """

    def header_source_parse(self, sourcelines: list[str]) -> tuple[str, str]:
        name, value = super().header_source_parse(sourcelines)
        if name.lower() not in ("content-type", "content-disposition", "content-transfer-encoding"):
            return name, value
        if len(value) > limits.MIME_HEADER_CHARACTERS:  # parameters take quadratic time to parse
            raise Unreadable(f"its {name} passes the limit of {limits.MIME_HEADER_CHARACTERS:,} characters")
        value = _COMMENT.sub(r"\1", re.sub(r"[\r\n]", "", value)).strip()
        if name.lower() == "content-transfer-encoding":
            return name, re.sub(r"[ _]", "-", value.partition(";")[0].strip("\"' \t"))
        return name, _PARAMETER_GAP.sub(lambda gap: gap[1] or "; ", value)

    def header_fetch_parse(self, name: str, value: str) -> str:
        return value


class MimePart(Message):
    depth = 0

    def attach(self, payload: Any) -> None:
        """The parser calls this before it descends into the part."""
        payload.depth = self.depth + 1
        check_depth(payload.depth)
        super().attach(payload)

    def header(self, name: str, encoding: str | None) -> str:
        return _header_text(self.get(name, ""), encoding, self.charset())

    def file_name(self, encoding: str | None) -> str:
        with suppress(TypeError, ValueError):  # as for the pieces of a name that are numbered wrongly
            return _header_text(self.get_filename(""), encoding, None)
        return ""

    def charset(self) -> str | None:
        with suppress(TypeError, ValueError):
            return self.get_content_charset()
        return None

    def option(self, name: str) -> str:
        """A parameter of its type, in lower case."""
        with suppress(TypeError, ValueError):
            return str(self.get_param(name, "")).lower()
        return ""

    def content(self) -> bytes:
        content = self.get_payload(decode=True)
        if any(isinstance(defect, InvalidBase64LengthDefect) for defect in self.defects):  # it was left undecoded
            raise Unreadable("damaged: its base64 is cut short")
        return content if isinstance(content, bytes) else b""

    def children(self) -> list["MimePart"]:
        return [child for child in self.get_payload() if isinstance(child, MimePart)]

    def date(self) -> str:
        """The message's date in ISO 8601, or blank."""
        with suppress(ValueError, OverflowError, IndexError):
            return parsedate_to_datetime(self.get("date", "")[:_LONGEST_DATE]).isoformat()
        return ""


def check_depth(depth: int) -> None:
    if depth > limits.MAIL_DEPTH:
        raise Unreadable(f"its parts are nested past the limit of {limits.MAIL_DEPTH} levels")


def parsed(data: bytes) -> MimePart:
    if b"\0" in data[:_FIRST_BYTES]:
        raise Unreadable("damaged, or not a mail message")
    data = _with_regular_headers(_without_apple_wrapping(data.lstrip(b"\xef\xbb\xbf\r\n")))
    try:
        message = BytesParser(MimePart, policy=_RawHeaders()).parsebytes(data)
    except (TypeError, ValueError):
        raise Unreadable("damaged: the headers that divide it into parts cannot be read") from None
    assert isinstance(message, MimePart)
    return message


def _without_apple_wrapping(data: bytes) -> bytes:
    """An .emlx file is a length, a message and a property list. The length is wrong once line ends are converted."""
    length = _APPLE_LENGTH.match(data)
    if not length:
        return data
    has_properties = data.rstrip().endswith(b"</plist>") and b"<?xml" in data
    return data[length.end() : data.rfind(b"<?xml") if has_properties else None]


def _with_regular_headers(data: bytes) -> bytes:
    """The parser would take all for the body after a space before a colon, or a line folded with no indent."""
    blank_line = _BLANK_LINE.search(data)
    headers = _LAST_NEEDED_HEADER.match(data, 0, blank_line.start() if blank_line else 0)
    if not headers:
        return data
    regular = _UNINDENTED_LINE.sub(b"\n ", _SPACE_BEFORE_COLON.sub(rb"\1:", headers[0]))
    return regular + data[headers.end() :]


def _with_true_boundary(part: MimePart) -> MimePart:
    """Reads a multipart whose header lacks its boundary, or gives a wrong one, by the first that its body has."""
    body = part.content()
    boundary = _BOUNDARY.search(body)
    if not boundary:
        return part
    content_type = part.get_content_type().encode(errors="replace")
    return parsed(b'Content-Type: %s; boundary="%s"\n\n%s' % (content_type, boundary[1], body))


def _header_text(value: str, encoding: str | None, charset: str | None) -> str:
    """Bytes outside ASCII are read as UTF-8 if they can be, or else as the body is."""
    raw = value.encode(errors="surrogateescape")
    try:
        value = raw.decode()
    except UnicodeDecodeError:
        value = decoded(raw, encoding, charset).text
    text = _ENCODED_WORDS.sub(_decoded_words, " ".join(value.split()))
    return " ".join(text.replace("\0", " ").split())


def _decoded_words(words: re.Match[str]) -> str:
    """A malformed word stays as it is, and the runs on either side of it are decoded."""
    whole = _decoded_run(words[0])
    if whole is not None:
        return whole
    by_soundness = groupby(re.findall(_ENCODED_WORD, words[0]), lambda word: _decoded_run(word) is not None)
    runs = [" ".join(run) for _, run in by_soundness]
    return " ".join(_decoded_run(run) or run for run in runs)


def _decoded_run(words: str) -> str | None:
    """The text, or None if a word is malformed. A charset may have a language after it (RFC 2231)."""
    try:
        runs = decode_header(words)
    except (HeaderParseError, ValueError):
        return None
    return "".join(decoded(content, None, str(charset).partition("*")[0]).text for content, charset in runs)


def read_message(data: bytes, encoding: str | None) -> Extract:
    message = parsed(data)
    reading = _Reading(encoding)
    text = reading.part(message, 0).replace(PAGE_BREAK, "\n")
    recipients = [message.header(name, encoding) for name in _RECIPIENTS]
    fields = {name: message.header(name, encoding) for name in ("from", "subject")}
    fields["to"] = ", ".join(filter(None, recipients))
    fields["date"] = message.date()
    fields["title"] = fields["subject"]
    filled = {name: value for name, value in fields.items() if value}
    return Extract(text, filled, notes=tuple(dict.fromkeys(reading.notes)))


class _Reading:
    def __init__(self, encoding: str | None) -> None:
        self.notes: list[str] = []
        self._encoding = encoding
        self._room = limits.RECORD_BYTES  # for the text of attachments, each of which may unpack to much

    def _with_headers(self, message: MimePart, depth: int) -> str:
        """The headers and text of a message within another, which has no fields of its own."""
        headers = [message.header(name, self._encoding) for name in _SEEN_HEADERS]
        return _joined(["\n".join(filter(None, headers)), self.part(message, depth)])

    def part(self, part: MimePart, depth: int) -> str:
        check_depth(depth)
        content_type = part.get_content_type()
        if content_type == "multipart/encrypted":
            self.notes.append(_ENCRYPTED)
            return ""
        name = part.file_name(self._encoding)
        if content_type in _CMS_TYPES or suffix_of(name) == ".p7m":
            return self._signed(part, name, depth + 1)
        if not part.is_multipart() and part.get_content_maintype() == "multipart":
            part = _with_true_boundary(part)
        if not part.is_multipart():
            return _joined([name, self._leaf(part, name, depth)])
        if part.get_content_maintype() == "message":
            forwarded = [self._forwarded(child, part, depth + 1) for child in part.children()]
            return _joined([name, *forwarded])
        texts = [self.part(child, depth + 1) for child in part.children()]
        return _without_repeats(texts) if content_type == "multipart/alternative" else _joined(texts)

    def _signed(self, part: MimePart, name: str, depth: int) -> str:
        """S/MIME wraps a part with its headers, but `deed.pdf.p7m` wraps a bare file."""
        try:
            content = _signed_content(part.content())
            if not suffix_of(name.lower().removesuffix(".p7m")):
                return self.part(parsed(content), depth)
        except Unreadable as cause:
            self.notes.append(f"left out a part that is {cause}")
            return ""
        file = MimePart()
        file["content-type"] = "application/octet-stream"
        file.set_payload(content)
        return _joined([name, self._leaf(file, name[: -len(".p7m")], depth)])

    def _forwarded(self, message: MimePart, wrapper: MimePart, depth: int) -> str:
        """Some programs encode a whole message, which the parser then takes for a body with no headers."""
        transfer_encoding = wrapper.get("content-transfer-encoding", "").lower()
        if transfer_encoding == "base64" and not message.keys():
            message["content-transfer-encoding"] = transfer_encoding
            message = parsed(message.content())
        return self._with_headers(message, depth)

    def _leaf(self, part: MimePart, name: str, depth: int) -> str:
        try:
            return self._content(part, name, depth)
        except Unreadable as cause:
            if depth == 0 and not name:
                raise
            self.notes.append(f"left out the attachment {shown(name or part.get_content_type())}: {cause}")
            return ""

    def _content(self, part: MimePart, name: str, depth: int) -> str:
        data = part.content()
        if "x-apple-content-length" in part and not data.strip():
            raise Unreadable("Apple Mail keeps it apart from the message")
        content_type = part.get_content_type()
        if not name and content_type == "text/plain":
            return self._plain(part, data)
        suffix = _SUFFIXES_BY_TYPE.get(content_type) or suffix_of(name)
        source = Source(name, name, suffix=suffix)
        source.hold(data)
        if not data or source.is_compressed or (not name and content_type in _PAGE_FURNITURE):
            return ""
        format_ = format_in_folder(source)
        if format_ and format_.extractor:
            return self._document(part, name, data, format_.extractor, depth)
        is_text = part.get_content_maintype() in ("text", "multipart") or suffix in _TEXT_SUFFIXES
        text = self._plain(part, data) if is_text else ""
        return unescaped(text.encode()).decode() if suffix in JSON_TEXT_SUFFIXES else text

    def _document(self, part: MimePart, name: str, data: bytes, extractor: Extractor, depth: int) -> str:
        if extractor.type == "mail":
            return self._with_headers(parsed(data), depth + 1)
        if self._room <= 0:
            raise Unreadable(f"the attachments' text passes the limit of {limits.RECORD_BYTES >> 20} MiB")
        if extractor.type == "html":
            extract = read_page(data, self._encoding, part.charset())
        else:
            extract = extractor.extract(data, self._encoding)
        self._room -= len(extract.text)
        self.notes += [f"in the attachment {shown(name)}: {note}" if name else note for note in extract.notes]
        title = extract.fields.get("title", "") if name else ""
        return _joined([title, extract.text])

    def _plain(self, part: MimePart, data: bytes) -> str:
        text, notes = decoded(data, self._encoding, part.charset())
        self.notes += notes
        text = with_unix_lines(text)
        if "MESSAGE" in _PGP_BLOCK.findall(text):
            self.notes.append(_ENCRYPTED)
        text = _PGP_BLOCK.sub("", text)
        if part.option("format") == "flowed" and part.option("delsp") == "yes":
            text = text.replace(" \n", "")
        return unwrapped(text).strip()


def _signed_content(data: bytes) -> bytes:
    """What an opaque signature wraps (RFC 5652). It is not checked. A list of certificates has no content."""
    from asn1crypto.cms import ContentInfo  # which is slow to load

    try:
        wrapper = ContentInfo.load(data)
        if wrapper["content_type"].native != "signed_data":
            raise Unreadable("encrypted")
        content = wrapper["content"]["encap_content_info"]["content"].native
    except (ValueError, TypeError):
        raise Unreadable("encrypted or signed, and damaged") from None
    return content if isinstance(content, bytes) else b""


def _joined(texts: list[str]) -> str:
    return "\n\n".join(filter(None, texts))


def _without_repeats(alternatives: list[str]) -> str:
    """The last alternative, which is the one shown, and those paragraphs of the others that say something else."""
    kept = []
    seen: set[tuple[str, ...]] = set()
    for text in reversed(alternatives):
        kept += [paragraph for paragraph in text.split("\n\n") if _is_new(paragraph, seen)]
        words = _words_of(text)
        seen.update(zip(words), pairwise(words))
    return _joined(kept)


def _is_new(paragraph: str, seen: set[tuple[str, ...]]) -> bool:
    """Whether most of a paragraph's pairs of words have not been seen."""
    words = _words_of(paragraph)
    pairs: list[tuple[str, ...]] = list(pairwise(words)) or [tuple(words)]
    repeated = sum(pair in seen for pair in pairs)
    return 2 * repeated < len(pairs)


def _words_of(text: str) -> list[str]:
    """The words, without addresses of links, which plain text spells out and HTML hides."""
    return _WORD.findall(re.sub(r"https?://\S+", " ", text.lower()))
