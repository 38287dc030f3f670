"""--plot: hits on the αω plane of §6, a map on which like words lie close together, or counts as bars."""

import copy
import io
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from vsatool import Hits, Index
from vsatool.cli.terminal import say
from vsatool.core.arrays import Floats
from vsatool.core.errors import VsaError, need
from vsatool.records.breakdown import BLANK, Breakdown
from vsatool.results.cell_text import printable
from vsatool.results.saving import check_place, saving
from vsatool.results.wrapping import clipped

_FORMATS = ("png", "svg", "pdf")
_MOST_HITS = 30  # more labels than this cannot be read
_MOST_BARS = 60  # which fill a page
_BAR_INCHES = 0.22  # a line of text
_FRAME_INCHES = 1.2
_MARKERS = "os^Dv"
_LEGEND_COLUMNS = 5
_LEADER = {"arrowstyle": "-", "color": "0.75", "linewidth": 0.6, "linestyle": ":", "relpos": (0, 0.5)}
_MAP_LEADER = {"arrowstyle": "-", "color": "0.7", "linewidth": 0.6, "shrinkA": 0}
_LINE_POINTS = 11  # the height of a label
_MOST_LINES_AWAY = 15


def draw(index: Index, hits: Hits, title: str, path: str) -> None:
    with _figure(index, path) as figure:
        are_words = index.store.kind in ("te", "space")
        points = index.word_map(hits[:_MOST_HITS]) if are_words else index.plane(hits)[:_MOST_HITS]
        if len(hits) > _MOST_HITS:
            say(f"the plot shows the first {_MOST_HITS} hits", "warning")
        axes = figure.add_subplot()
        if are_words:
            _draw_map(axes, points, [_label(hit.key, 28) for hit in hits[:_MOST_HITS]], _label(title, 70))
        else:
            _draw_points(axes, points, hits)
            _draw_frame(axes, hits, title)
            _draw_labels(axes, points, hits)


def draw_bars(index: Index, tallies: Breakdown, title: str, path: str) -> None:
    """The counts, and beside them any rates."""
    with _figure(index, path) as figure:
        if len(tallies) > _MOST_BARS:
            say(f"the plot shows the {_MOST_BARS} largest counts", "warning")
        tallies = copy.copy(tallies)
        tallies.keep_largest(_MOST_BARS)
        panels: dict[str, Sequence[float]] = {tallies.counted: [tally.total for tally in tallies]}
        if tallies.has_rates:
            panels[f"per million {tallies.unit}"] = [tally.rate or 0 for tally in tallies]
        figure.set_figheight(_FRAME_INCHES + _BAR_INCHES * len(tallies))
        figure.suptitle(_label(title, 70))
        (all_axes,) = figure.subplots(1, len(panels), sharey=True, squeeze=False)
        places = range(len(tallies))
        for axes, (name, lengths) in zip(all_axes, panels.items(), strict=True):
            axes.bar_label(
                axes.barh(places, lengths), [f"{round(length, 1):,.10g}" for length in lengths], padding=3, fontsize=9
            )
            axes.set(xlabel=name, xticks=[], xmargin=0.25)
            axes.spines[["top", "right", "bottom"]].set_visible(False)
        tick_labels = [_label(tally.value or BLANK, 40) for tally in tallies]
        all_axes[0].set_yticks(places, tick_labels)
        all_axes[0].set(ylabel=_label(tallies.by, 28), ylim=(len(tallies) - 0.5, -0.5))


@contextmanager
def _figure(index: Index, path: str) -> Iterator[Any]:
    """An empty figure, which is then saved."""
    _, suffix = os.path.splitext(path)
    format_ = suffix.removeprefix(".").lower()
    if format_ not in _FORMATS:
        raise VsaError(f"--plot {path}: the name must end in .png, .svg or .pdf")
    check_place(path, [index.store.path])
    if os.path.isfile(path) and os.path.getsize(path) and b"Matplotlib" not in Path(path).read_bytes():
        raise VsaError(f"{path}: exists and is not an earlier plot; name another file, or remove it first")
    matplotlib = need("matplotlib", "plot", "--plot")
    from matplotlib.figure import Figure

    image = io.BytesIO()
    # Dollar signs in a key are text, not TeX; a glyph that the font lacks is no reason to warn.
    with (
        matplotlib.rc_context({"text.parse_math": False, "svg.fonttype": "none"}),
        warnings.catch_warnings(action="ignore"),
    ):
        figure = Figure(figsize=(9, 6.5), layout="constrained")
        yield figure
        figure.savefig(image, format=format_, dpi=120)
    with saving(path, [index.store.path]) as write:
        write(image.getvalue())


def _draw_points(axes: Any, points: Floats, hits: Hits) -> None:
    """`points` is (hits, words or columns, 2). Each word or column has its marker, and a line joins a hit's points."""
    for hit_points in points:
        axes.plot(*hit_points.T, color="0.6", linewidth=1, zorder=1)
    handles = []
    for axis_points, marker in zip(points.swapaxes(0, 1), cycle(_MARKERS), strict=False):
        handles.append(axes.scatter(*axis_points.T, marker=marker, zorder=2))
    names = [_label(label, 30) for label, _role, _name in hits.axes]
    columns = min(len(names), _LEGEND_COLUMNS)
    axes.figure.legend(handles, names, loc="outside lower center", ncols=columns, frameon=False)


def _draw_frame(axes: Any, hits: Hits, title: str) -> None:
    _, role, _ = hits.axes[0]
    alpha, omega = ("start", "end") if role == "term" else ("low", "high")
    axes.set(title=_label(title, 70), xlabel=f"similarity to α ({alpha})", ylabel=f"similarity to ω ({omega})")
    axes.margins(0.1)
    axes.grid(color="0.92")
    axes.set_axisbelow(True)


def _draw_labels(axes: Any, points: Floats, hits: Hits) -> None:
    """Labels stand in a column at the side, in the points' own order from the top, so that none covers another."""
    rightmost = points[:, :, 0].argmax(axis=1)
    anchors = points[np.arange(len(points)), rightmost]
    from_the_top = np.argsort(-anchors[:, 1], kind="stable")
    for slot, hit in enumerate(from_the_top.tolist()):
        label = f"{hit + 1}. {_label(hits[hit].key, 28)}"
        height = 1 - (slot + 0.5) / len(points)
        axes.annotate(
            label, anchors[hit], (1.03, height), textcoords="axes fraction", va="center", fontsize=9, arrowprops=_LEADER
        )


def _label(text: str, longest: int) -> str:
    return clipped(printable(text), longest)


def _draw_map(axes: Any, points: Floats, labels: Sequence[str], title: str) -> None:
    axes.scatter(*points.T, s=18, zorder=2)
    axes.set(title=title, xticks=[], yticks=[], xlabel="like words lie close together; the axes have no meaning")
    axes.set_aspect("equal", adjustable="datalim")
    axes.margins(0.15)
    axes.figure.draw_without_rendering()  # which settles the layout, so that labels can be measured
    taken: list[Any] = []
    for point, label in zip(points, labels, strict=True):
        taken.append(_place_label(axes, point, label, taken))


def _place_label(axes: Any, point: Floats, label: str, taken: list[Any]) -> Any:
    """Puts a label beside its point, or on the nearest line above or below that is free. Returns the box it takes."""
    text = axes.annotate(label, point, (5, 0), textcoords="offset points", va="center", fontsize=9, in_layout=False)
    for lines in sorted(range(-_MOST_LINES_AWAY, _MOST_LINES_AWAY + 1), key=abs):
        text.set_position((5, lines * _LINE_POINTS))
        box = text.get_window_extent()
        if not box.count_overlaps(taken):
            break
    if lines:
        axes.annotate(
            "", point, text.get_position(), textcoords="offset points", arrowprops=_MAP_LEADER, in_layout=False
        )
    return box
