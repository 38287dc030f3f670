"""--batch: a query on each line of a file. A long batch runs on every core."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import click

from vsatool import Index
from vsatool.cli.batch_lines import LineParser
from vsatool.cli.options import Search, hit_rows, location_rows
from vsatool.cli.terminal import Remark, remarks_on, say
from vsatool.core.errors import Damaged, NotFound, VsaError
from vsatool.core.parallel import cores, ordered_map
from vsatool.readers.files.shards import read_lines
from vsatool.results.rows import Chunk, Output, Rows

_LINES_PER_TASK = 32
_LEAST_LINES_PER_PROCESS = 256  # which make a process worth its start
_FLAGS_THAT_CHANGE_COLUMNS = ("--explain", "--measure")


class _Line(NamedTuple):
    number: int
    name: str  # its id, or else the query itself
    query: str


class _Reply(NamedTuple):
    """The answers to some lines."""

    chunk: Chunk
    any_found: bool
    remarks: list[tuple[int, Remark]]  # each with its line's number


@dataclass(frozen=True)
class _Answerer:
    """Prints nothing and changes nothing, so another process may run it."""

    search: Search
    index: Index
    parser: LineParser
    output: Output
    waits: bool  # whether the hits are held until the batch has ended
    counts: bool  # whether each answer is a `Breakdown`

    def __call__(self, lines: Sequence[_Line]) -> _Reply:
        answers = []
        remarks = []
        for line in lines:
            try:
                request = self.parser.parse(line.query)
                hits = self.search(self.index, request.terms, request.arguments)
            except Damaged:
                raise
            except VsaError as error:
                label = "nothing found" if isinstance(error, NotFound) else "error"
                remarks.append((line.number, Remark(error.message.marked, label)))
            else:
                answers.append((line.name, hits))
                remarks += [(line.number, remark) for remark in remarks_on(hits)]
        answers = [(name, found) for name, found in answers if found]
        return _Reply(self.output.chunk(self._rows(answers), self.waits), bool(answers), remarks)

    def _rows(self, answers: Sequence[tuple[str, Any]]) -> Rows:
        if self.output.format == "grep":
            return location_rows(self.index.locate([hit for _, hits in answers for hit in hits]))
        if not self.counts:
            return hit_rows(answers, self.output, name_queries=True)
        return Rows.of_records([record for name, tallies in answers for record in tallies.rows(name).records()])


def run_batch(
    path: str,
    search: Search,
    index: Index,
    arguments: Mapping[str, Any],
    line_options: Sequence[click.Parameter],
    output: Output,
) -> bool:
    """Goes on past a query that finds nothing or is at fault; a fault still ends in an error, after the rest."""
    lines = _read(path)
    # The kinds of the columns that a line names decide the output's columns.
    names_columns = index.store.kind == "table" and click.get_current_context().info_name == "proximity"
    columns_may_differ = names_columns or any(map(_may_change_columns, lines))
    waits = output.format == "table" or (columns_may_differ and output.format in ("tsv", "csv"))
    parser = LineParser(line_options, arguments, names_columns)
    answerer = _Answerer(search, index, parser, output, waits, counts="by" in arguments)
    for note in index.locate([]).notes if output.format == "grep" else ():
        say(note, "warning")
    any_found = False
    errors = Counter[str]()

    def chunks(replies: Iterable[_Reply]) -> Iterator[Chunk]:
        nonlocal any_found
        for reply in replies:
            for number, remark in reply.remarks:
                if remark.label == "error":
                    errors[remark.text] += 1
                if errors[remark.text] <= 1:  # a fault in the options would repeat on every line
                    say(f"{path}, line {number}: {remark.text}", remark.label)
            any_found |= reply.any_found
            yield reply.chunk

    with _replies(answerer, lines) as replies:
        output.write_chunks(chunks(replies))
    if errors:
        raise VsaError(f"{path}: {errors.total():,} of {len(lines):,} queries could not be run")
    return any_found


def _read(path: str) -> list[_Line]:
    lines = []
    for number, text in enumerate(read_lines(path), 1):
        name, _tab, query = text.strip().partition("\t")
        if name:
            lines.append(_Line(number, name.strip(), query.strip() or name))
    if not lines:
        raise VsaError(f"{path}: holds no queries")
    return lines


def _may_change_columns(line: _Line) -> bool:
    return any(flag in line.query for flag in _FLAGS_THAT_CHANGE_COLUMNS)


@contextmanager
def _replies(answerer: _Answerer, lines: Sequence[_Line]) -> Iterator[Iterator[_Reply]]:
    """In the lines' order. A query is mostly Python, so threads would only take turns; forks share the mapped store."""
    starts = range(0, len(lines), _LINES_PER_TASK)
    tasks = (lines[start : start + _LINES_PER_TASK] for start in starts)
    processes = min(cores(), len(lines) // _LEAST_LINES_PER_PROCESS)
    if processes <= 1:
        yield map(answerer, tasks)
        return

    from vsatool.core.forks import forked_pool  # slow to import

    with forked_pool(processes, answerer) as executor:
        yield ordered_map(executor, answerer, tasks, ahead=4 * processes)
