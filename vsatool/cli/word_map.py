"""--plot on a word store: the hits as labelled points, with like words close together."""

from collections.abc import Sequence
from typing import Any

from vsatool.core.arrays import Floats

_LEADER = {"arrowstyle": "-", "color": "0.7", "linewidth": 0.6, "shrinkA": 0}
_LINE_POINTS = 11  # the height of a label
_MOST_LINES_AWAY = 15


def draw_map(axes: Any, points: Floats, labels: Sequence[str], title: str) -> None:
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
        axes.annotate("", point, text.get_position(), textcoords="offset points", arrowprops=_LEADER, in_layout=False)
    return box
