"""The header of delimited text or of a sheet: the best split of its first rows, and what the user is told of it."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from vsatool.core.errors import VsaError, setting, shown
from vsatool.readers.batching import check_width
from vsatool.readers.layout.evidence import NO_HEADER, table_among
from vsatool.readers.layout.rows import Row, is_usual_name, usual_width
from vsatool.readers.layout.splits import NEAR_TIE, Split, leaves_out_row_names, ranked_splits

_SAMPLE_ROWS = 200
_COMMENT_ROWS = 2000
_MOST_UNITS = 40  # in a note


class TableHeader(NamedTuple):
    names: tuple[str, ...]  # as typed, so perhaps blank or repeated
    data_line: int  # the first line below the header
    guesses: tuple[str, ...] = ()  # what was skipped or assumed
    typed: tuple[str, ...] = ()  # the header's own row, which a long table may repeat

    def notes(self, label: str) -> list[str]:
        return [f"{label}: {guess}" for guess in self.guesses]


def sample(rows: Iterable[Row], header_row: int | None) -> list[Row]:
    """The first rows that are not blank, from the header on if its line is given."""
    first_line = header_row or 0
    wanted = (row for row in rows if row.first_line >= first_line and any(row.cells))
    rows = list(islice(wanted, _SAMPLE_ROWS))
    while rows and rows[-1].starts_with_hash and len(rows) < _COMMENT_ROWS:  # a long preamble must not fill the sample
        more = list(islice(wanted, _SAMPLE_ROWS))
        if not more:
            break
        rows += more
    return rows


def find_header(
    name: str, noun: str, rows: list[Row], header_row: int | None, like_prose: bool = False, row_names: bool = False
) -> TableHeader:
    """The header of the source `name`, from a `sample` of its rows, which are counted in `noun`s.

    `header_row` is the header's line, or 0 for a table with none. `like_prose` says that a space follows every
    separator, so that the rows may be sentences in one column. `row_names` says that the header may leave out the
    first column, as R's does.
    """
    if not rows and header_row:
        raise VsaError(f"{name}: has no {noun} {header_row}; check {setting('header_row')}")
    if not rows:
        raise VsaError(f"{name}: the file is empty")
    width = usual_width(rows)
    check_width(name, max(width, len(rows[0].cells)))
    if header_row == 0:
        return TableHeader(("",) * width, 1)
    if header_row:
        has_row_names = row_names and leaves_out_row_names(rows[0], rows[1:])
        names = [""] * has_row_names + rows[0].cells
        return _header_of(Split([], rows[0], names), noun)
    best, *others = ranked_splits(rows, like_prose, row_names)
    for rival in others:
        if rival.cost - best.cost < NEAR_TIE and rival.outcome != best.outcome:
            raise VsaError(f"{name}, {noun} {_doubt_between(best, rival)}")
    if upper := table_among(best.titles, len(rows) - len(best.titles)):
        raise VsaError(
            f"{name}, {noun} {best.top.first_line}: a second table starts, below that of {noun} {upper.first_line}; "
            f"put each in a file of its own, or give {setting('header_row', best.top.first_line)} for the second"
        )
    header = _header_of(best, noun)
    if _may_be_data(best, others):
        doubt = (
            f"took {noun} {best.top.first_line} ({shown(best.top.text)}) for the header, though it is like the rows; "
            f"{setting('header_row', 0)} reads it as data"
        )
        return header._replace(guesses=(*header.guesses, doubt))
    return header


def _may_be_data(best: Split, others: list[Split]) -> bool:
    """Whether little speaks for the header but that most tables have one: neither its types nor a known word."""
    rivals = [split for split in others if not split.has_header and split.top == best.top]
    if not rivals or rivals[0].cost - best.cost >= NO_HEADER + NEAR_TIE:
        return False
    return not any(map(is_usual_name, best.names))


def _doubt_between(best: Split, rival: Split) -> str:
    """The line on which two splits part, both readings of it, and the setting that picks each."""
    upper, lower = sorted([best, rival], key=lambda split: (len(split.titles), split.data_line))
    line = upper.top.first_line
    if len(upper.titles) < len(lower.titles):
        as_title = setting("header_row", lower.top.first_line)
        as_header = setting("header_row", line)
        if len(upper.names) == 1:
            return (
                f"{line}: could be a title or the header of one column; "
                f"give {as_title} for a title, or {as_header} {setting('delimiter', 'tab')} for one column"
            )
        return f"{line}: could be a title or the header; give {as_title} for a title, or {as_header} for the header"
    if not upper.has_header:
        return (
            f"{line}: holds values where column names should be; "
            f"give {setting('header_row', 0)} if there is no header, or {setting('header_row', line)} if this is it"
        )
    second = lower.subheaders[-1].first_line
    return (
        f"{second}: looks like a second header row, of names or units; "
        f"give {setting('header_row', second)} if it holds the names, delete it if it holds units, "
        f"or give {setting('header_row', line)} if it is data"
    )


def _header_of(split: Split, noun: str) -> TableHeader:
    top = split.top
    guesses = list(_title_note(split.titles, noun))
    settled = setting("header_row", top.first_line)
    if not split.has_header:
        guesses.append(f"found no header, and named the columns 'column 1' and so on; {settled} overrides this")
        return TableHeader(tuple(split.names), split.data_line, tuple(guesses))
    if len(split.names) > len(top.cells):
        guesses.append("took the first cell of each row for its name")
    if split.is_in_comment:
        guesses.append(
            f"took the names from the comment on {noun} {top.first_line}; {setting('header_row')} overrides this"
        )
    for row in split.lower_names:
        guesses.append(f"read {noun} {row.first_line} as a further row of names; {settled} reads it as data")
    for row in split.descriptions:
        listed = _listed(split.names, row)
        guesses.append(f"skipped {noun} {row.first_line}, of units or labels ({listed}); {settled} reads it as data")
    return TableHeader(tuple(split.names), split.data_line, tuple(guesses), tuple(top.cells))


def _listed(names: list[str], row: Row) -> str:
    described = [f"{name} {shown(cell)}" for name, cell in zip(names, row.cells, strict=False) if cell]
    listed = ", ".join(described[:_MOST_UNITS])
    return f"{listed} and more" if len(described) > _MOST_UNITS else listed


def _title_note(titles: list[Row], noun: str) -> tuple[str, ...]:
    if not titles:
        return ()
    title = shown(titles[0].text)
    if len(titles) == 1 and titles[0].text.startswith("sep="):
        return ()
    first, last = titles[0].first_line, titles[-1].last_line
    extent = f" ({noun}s {first} to {last})" if len(titles) > 1 else ""
    return (f"skipped the title {title} above the header{extent}; {setting('header_row')} overrides this",)
