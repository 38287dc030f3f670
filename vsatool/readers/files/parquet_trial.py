"""A trial reading of a Parquet file, in an `IsolatedProcess`. A file that passes can be read without that guard."""

import os

from vsatool.core import limits
from vsatool.core.errors import VsaError

_VALUE_BYTES = 8  # what even a null or a boolean takes, once it is a cell
_BLOCK_CELLS, _MOST_BLOCK_ROWS = 1 << 19, 1 << 16  # as in the real reading of a part of the usual size


def try_reading(name: str, content: str | bytes, stored_size: int) -> None:
    """Decodes every block of the file, which is given by its path or its bytes, and keeps none."""
    os.environ["ARROW_DEFAULT_MEMORY_POOL"] = "system"  # the default one reserves more than the cap at once
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(content if isinstance(content, str) else pyarrow.BufferReader(content))
    width = max(len(file.schema_arrow), 1)
    least_bytes = _VALUE_BYTES * file.metadata.num_rows * width
    unfolded_bytes = 0
    for block in file.iter_batches(min(max(_BLOCK_CELLS // width, 1), _MOST_BLOCK_ROWS), use_threads=False):
        for column in block.columns:
            is_coded = pyarrow.types.is_dictionary(column.type)
            unfolded_bytes += column.dictionary_decode().nbytes if is_coded else column.nbytes
        if max(least_bytes, unfolded_bytes) > max(limits.UNPACKED_BYTES, limits.PARQUET_RATIO * stored_size):
            raise VsaError(
                f"{name}: unfolds past the limit of {limits.UNPACKED_BYTES >> 20} MiB or {limits.PARQUET_RATIO:,} "
                "times its own size; if it is genuine, save it as CSV"
            )
