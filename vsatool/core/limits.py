"""Limits well above real use. Input past one is refused, never cut. docs/input.md lists them."""

from vsatool.core.errors import VsaError, setting

BINARY_DIM = 1 << 20
DENSE_DIM = 1 << 16
COLUMNS = 10_000
SEPARATORS = 1 << 20  # in a record of CSV, which may have blank cells past its last column
JSON_VALUES = 1 << 21  # in one record; each takes up to 150 bytes once it is decoded
CELL_CHARACTERS = 1 << 24
RECORD_BYTES = 1 << 28  # a line, paragraph, CSV record or one-document file, after decompression
UNPACKED_BYTES = 1 << 28  # of a zip or workbook, unless it is within UNPACKED_RATIO times its own size
UNPACKED_RATIO = 100
MARKUP_BYTES = 1 << 27  # the HTML or XML of one document, unpacked
MARKUP_DEPTH = 4096  # of elements within elements
XML_TAG_BYTES = 1 << 23
MAIL_DEPTH = 64  # of parts and messages within one another
MIME_HEADER_CHARACTERS = 1 << 13  # of a header that describes a part, such as Content-Type
WORKBOOK_BYTES = 1 << 28
SHEET_CELLS = 50_000_000  # from A1 to the last row and column that hold a value
SMALL_SHEET_CELLS = 1 << 23  # the same in HTML or XML, unless the file has more bytes than that
LIBRARY_BYTES = 320 << 20  # of memory for unfolding a workbook or a Parquet file, so that a refusal takes under 500 MB
LIBRARY_RATIO = 12  # or so many times a workbook's unpacked size: a cell of 16 bytes takes calamine up to 150
PARQUET_RATIO = 1000  # as UNPACKED_RATIO, but sorted and sparse columns pack far better than text
EXTRACTION_SECONDS = 120  # for getting the text out of one file or message
EXTRACTION_BYTES = 1 << 32  # of memory, for the same
WORD_CHARACTERS = 1 << 16
RADIUS = 100
BEAGLE_RADIUS = 7
STORAGE_DIM = 1 << 24
HITS = 1_000_000
PROXIMITY_WORDS = 64
CONTEXT_CHARACTERS = 10_000  # on each side, in a concordance
QUERY_DEPTH = 32  # of brackets and NOT
QUERY_PATTERNS = 256  # words with wildcards or typos, each of which takes a pass over the vocabulary
PATTERN_CHARACTERS = 256
PATTERN_WORDS = 50_000  # that fit one pattern, unless it is a prefix
JOBS = 1024
WEIGHT = 1_000_000_000


def check(name: str, value: int | None, low: int, high: int) -> int:
    """The value of the setting `name`, if it is in range."""
    if value is None:
        raise VsaError(f"{setting(name)} must be a number from {low:,} to {high:,}")
    if not low <= value <= high:
        raise VsaError(f"{setting(name)} must be from {low:,} to {high:,}, not {value:,}")
    return value


def check_weight(name: str, weight: float) -> None:
    if not 0 <= weight <= WEIGHT:
        raise VsaError(f"{setting('weight', {name: weight})}: a weight must be from 0 to {WEIGHT:,}")
