"""Cells that are merged down over several rows. A workbook keeps the value in the first row, but shows it for all."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence

from vsatool.readers.batches.batch import Cells
from vsatool.readers.batches.cells import compacted
from vsatool.readers.workbooks.markup import Merge


def merged_records(merges: Iterable[Merge], rows: Sequence[int], header: Sequence[str]) -> dict[int, list[slice]]:
    """For each column, from 0, the runs of records that share a cell. `rows` are the records' numbers in the sheet."""
    runs: dict[int, list[slice]] = defaultdict(list)
    for merge in sorted(merges):
        column = merge.first.column - 1
        if not 0 <= column < len(header) or _is_side_note(merge, header[column]):
            continue
        start = bisect_left(rows, merge.first.row)
        stop = bisect_left(rows, merge.last.row + 1)
        if stop - start < 2 or rows[start] != merge.first.row:  # the latter starts in the header, or in a blank row
            continue
        overlaps = column in runs and start < runs[column][-1].stop  # as only a damaged file does
        if not overlaps:
            runs[column].append(slice(start, stop))
    return runs


def _is_side_note(merge: Merge, column_name: str) -> bool:
    """A box of several columns under no name stands beside the rows, and says nothing of each."""
    return merge.last.column > merge.first.column and not column_name


def filled_down(cells: Cells, runs: Iterable[slice]) -> Cells:
    """The column in which each run of records holds the cell of its first."""
    codes = cells.codes.copy()
    for run in runs:
        codes[run] = codes[run.start]
    return compacted(cells._replace(codes=codes))
