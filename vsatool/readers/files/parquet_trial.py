"""A trial reading of a Parquet file, in an `IsolatedProcess`. A file that passes can be read without that guard."""

import os
from typing import TYPE_CHECKING

from vsatool.core import limits
from vsatool.core.errors import VsaError

if TYPE_CHECKING:
    import pyarrow

_VALUE_BYTES = 8  # what even a null or a boolean takes, once it is a cell


def try_reading(name: str, content: str | bytes, most_bytes: int, block_cells: int, most_block_rows: int) -> None:
    """Decodes every block of the file, which is given by its path or its bytes, and keeps none."""
    os.environ["ARROW_DEFAULT_MEMORY_POOL"] = "system"  # the default one reserves more than the cap at once
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(content if isinstance(content, str) else pyarrow.BufferReader(content))
    width = len(file.schema_arrow)
    _check(name, _VALUE_BYTES * file.metadata.num_rows * width, most_bytes)
    rows = min(max(block_cells // max(width, 1), 1), most_block_rows)
    unfolded_bytes = 0
    for block in file.iter_batches(rows, use_threads=False):
        unfolded_bytes += sum(map(_unfolded_size, block.columns))
        _check(name, unfolded_bytes, most_bytes)


def _unfolded_size(column: "pyarrow.Array") -> int:
    import pyarrow

    if pyarrow.types.is_dictionary(column.type):
        return column.dictionary_decode().nbytes
    return column.nbytes


def _check(name: str, unfolded_bytes: int, most_bytes: int) -> None:
    if unfolded_bytes > most_bytes:
        raise VsaError(
            f"{name}: unfolds past the limit of {limits.UNPACKED_BYTES >> 20} MiB or {limits.PARQUET_RATIO:,} times "
            "its own size; if it is genuine, save it as CSV"
        )
