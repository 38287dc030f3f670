"""The header of delimited text or of a sheet: the best split of its first rows, and what the user is told of it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from vsatool.core.errors import VsaError, first_few, setting, shown
from vsatool.readers.batching import check_width
from vsatool.readers.layout.evidence import NO_HEADER
from vsatool.readers.layout.rows import Body, Row, is_usual_name, usual_width
from vsatool.readers.layout.splits import NEAR_TIE, Scorer, Split, leaves_out_row_names

_SAMPLE_ROWS = 200
_COMMENT_ROWS = 2000
_MOST_UNITS = 40  # in a note


def sample(rows: Iterable[Row], header_row: int | None = None) -> list[Row]:
    """The first rows that are not blank, from the header on if its line is given."""
    first_line = header_row or 0
    wanted = (row for row in rows if row.first_line >= first_line and row.filled)
    rows = []
    while more := list(islice(wanted, _SAMPLE_ROWS)):
        rows += more
        if not rows[-1].starts_with_hash or len(rows) >= _COMMENT_ROWS:  # a long preamble must not fill the sample
            break
    return rows


def find_header(
    name: str, noun: str, rows: list[Row], header_row: int | None, like_prose: bool = False, row_names: bool = False
) -> tuple[Split, list[str]]:
    """The best split of a `sample` of the rows of the source `name`, counted in `noun`s, and what it guesses or skips.

    `header_row` is the header's line, or 0 for a table with none. `like_prose` says that a space follows every
    separator, so that the rows may be sentences in one column. `row_names` says that the header may leave out the
    first column, as R's does.
    """
    if not rows and header_row:
        raise VsaError(f"{name}: has no {noun} {header_row}; check {setting('header_row')}")
    if not rows:
        raise VsaError(f"{name}: the file is empty")
    width = usual_width(rows)
    check_width(name, max(width, rows[0].width))
    if header_row == 0:
        return Split([], rows[0], [""] * width, has_header=False), []
    if header_row:
        has_row_names = row_names and leaves_out_row_names(rows[0], rows[1:])
        split = Split([], rows[0], [""] * has_row_names + rows[0].cells)
        return split, list(_guesses(split, [], noun))
    best, *others = Scorer(rows, like_prose, row_names).ranked_splits()
    for rival in others:
        if round(rival.cost - best.cost, 6) < NEAR_TIE and rival.outcome != best.outcome:
            raise VsaError(f"{name}, {noun} {_doubt_between(best, rival)}")
    if upper := table_among(best.titles, len(rows) - len(best.titles)):
        raise VsaError(
            f"{name}, {noun} {best.top.first_line}: a second table starts, below that of {noun} {upper.first_line}; "
            f"put each in a file of its own, or give {setting('header_row', best.top.first_line)} for the second"
        )
    return best, list(_guesses(best, others, noun))


def table_among(margin: Sequence[Row], table_size: int) -> Row | None:
    """The header of a table among titles or notes. Two columns are rather details, unless they rival the table."""
    blocks: list[list[Row]] = []
    for row in margin:
        above = blocks[-1][-1] if blocks else None
        if above and above.touches(row) and above.filled == row.filled:
            blocks[-1].append(row)
        else:
            blocks.append([row])
    for top, *rows in blocks:
        is_long = 2 * len(rows) >= table_size
        is_large = top.filled > 2 or (top.filled == 2 and is_long)
        is_marked = top.starts_with_hash or top.key.endswith(":")
        is_headed = len(rows) > 1 and top.may_be_names and not is_marked
        if is_large and is_headed and Body(rows, top.width).quantities:
            return top
    return None


def _doubt_between(best: Split, rival: Split) -> str:
    """The line on which two splits part, both readings of it, and the setting that picks each."""
    upper, lower = sorted([best, rival], key=lambda split: (len(split.titles), split.data_line))
    line = upper.top.first_line
    as_header = setting("header_row", line)
    if len(upper.titles) < len(lower.titles):
        as_title = setting("header_row", lower.top.first_line)
        purpose = f"{setting('delimiter', 'tab')} for one column" if len(upper.names) == 1 else "for the header"
        return f"{line}: could be a title or the header; give {as_title} for a title, or {as_header} {purpose}"
    if not upper.has_header:
        return (
            f"{line}: holds values where column names should be; "
            f"give {setting('header_row', 0)} if there is no header, or {as_header} if this is it"
        )
    second = [*lower.lower_names, *lower.descriptions][-1].first_line
    return (
        f"{second}: looks like a second header row, of names or units; give {setting('header_row', second)} "
        f"if it holds the names, delete it if it holds units, or give {as_header} if it is data"
    )


def _guesses(split: Split, others: list[Split], noun: str) -> Iterator[str]:
    top, titles = split.top, split.titles
    settled = setting("header_row", top.first_line)
    overridden = f"{setting('header_row')} overrides this"
    if not all(row.text.startswith("sep=") for row in titles):
        first, last = titles[0].first_line, titles[-1].last_line
        extent = f" ({noun}s {first} to {last})" if len(titles) > 1 else ""
        yield f"skipped the title {shown(titles[0].text)} above the header{extent}; {overridden}"
    if not split.has_header:
        yield f"found no header, and named the columns 'column 1' and so on; {settled} overrides this"
        return
    if len(split.names) > top.width:
        yield "took the first cell of each row for its name"
    if split.is_in_comment:
        yield f"took the names from the comment on {noun} {top.first_line}; {overridden}"
    for row in split.lower_names:
        yield f"read {noun} {row.first_line} as a further row of names; {settled} reads it as data"
    for row in split.descriptions:
        described = [f"{name} {shown(cell)}" for name, cell in zip(split.names, row.cells, strict=False) if cell]
        listed = first_few(described, _MOST_UNITS)
        yield f"skipped {noun} {row.first_line}, of units or labels ({listed}); {settled} reads it as data"
    # Perhaps little speaks for the header but that most tables have one: neither its types nor a known word.
    costs_as_data = [rival.cost for rival in others if not rival.has_header and rival.top == top]
    may_be_data = any(cost - split.cost < NO_HEADER + NEAR_TIE for cost in costs_as_data)
    if may_be_data and not any(map(is_usual_name, split.names)):
        yield (
            f"took {noun} {top.first_line} ({shown(top.text)}) for the header, though it is like the rows; "
            f"{setting('header_row', 0)} reads it as data"
        )
