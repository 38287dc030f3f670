"""--by: counts under each value of a field, printed and perhaps drawn."""

from typing import TYPE_CHECKING

from vsatool.cli.terminal import remarks_on, say
from vsatool.results.rows import Output

if TYPE_CHECKING:
    from vsatool import Index
    from vsatool.records.breakdown import Breakdown


def write_breakdown(index: "Index", tallies: "Breakdown", title: str, plot: str | None, output: Output) -> bool:
    """Returns whether anything was counted."""
    for remark in remarks_on(tallies):
        say(remark.text, remark.label)
    if plot is not None and tallies:
        from vsatool.cli.plots import draw_bars  # slow to import

        draw_bars(index, tallies, title, plot)
    output.write(tallies.rows() if tallies or output.path else tallies.rows().only([]))
    return bool(tallies)
