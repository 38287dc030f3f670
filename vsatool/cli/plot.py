"""--plot: hits on the αω plane of §6."""

import io
import os
import warnings
from typing import Any

import numpy as np

from vsatool.cli.terminal import printable, say
from vsatool.core.arrays import Array
from vsatool.core.errors import VsaError, need
from vsatool.index import Index
from vsatool.search.hits import Hits
from vsatool.store import publish

_FORMATS = ("png", "svg", "pdf")
_MOST_HITS = 30  # more labels than this cannot be read


def draw(index: Index, hits: Hits, title: str, path: str) -> None:
    format_ = os.path.splitext(path)[1][1:].lower()
    if format_ not in _FORMATS:
        raise VsaError(f"--plot {path}: the name must end in .png, .svg or .pdf")
    points = index.plane(hits)[:_MOST_HITS]
    if len(hits) > _MOST_HITS:
        say(f"the plot shows the first {_MOST_HITS} hits", "warning")
    matplotlib = need("matplotlib", "plot", "--plot")
    from matplotlib.figure import Figure

    image = io.BytesIO()
    # Dollar signs in a key are text, not TeX; a glyph that the font lacks is no reason to warn.
    with (
        matplotlib.rc_context({"text.parse_math": False, "svg.fonttype": "none"}),
        warnings.catch_warnings(action="ignore"),
    ):
        figure = Figure(figsize=(9, 6.5), layout="constrained")
        _fill(figure.add_subplot(), points, hits, _short(title, 70))
        figure.savefig(image, format=format_, dpi=120)
    try:
        with publish.saving(path) as write:
            write(image.getvalue())
    except OSError as error:
        raise VsaError(f"{path}: cannot be written: {error.strerror}") from None


def _fill(axes: Any, points: Array, hits: Hits, title: str) -> None:
    names = [_short(label, 30) for label, _, _ in hits.axes]
    for path in points:
        axes.plot(*path.T, color="0.6", linewidth=1, zorder=1)
    marks = [axes.scatter(*points[:, axis].T, marker="os^Dv"[axis % 5], zorder=2) for axis in range(len(names))]
    axes.figure.legend(marks, names, loc="outside lower center", ncols=min(len(names), 5), frameon=False)
    low, high = ("start", "end") if hits.axes[0][1] == "term" else ("low", "high")
    axes.set(title=title, xlabel=f"similarity to α ({low})", ylabel=f"similarity to ω ({high})")
    axes.margins(0.1)
    axes.grid(color="0.92")
    axes.set_axisbelow(True)
    # Labels stand in a column at the side, in the points' own order from the top, so that none covers another.
    anchors = points[np.arange(len(points)), points[:, :, 0].argmax(axis=1)]
    order = np.argsort(-anchors[:, 1], kind="stable")
    leader = {"arrowstyle": "-", "color": "0.75", "linewidth": 0.6, "linestyle": ":", "relpos": (0, 0.5)}
    for place, rank in enumerate(order.tolist()):
        label, height = f"{rank + 1}. {_short(hits[rank].key, 28)}", 1 - (place + 0.5) / len(order)
        axes.annotate(
            label, anchors[rank], (1.03, height), textcoords="axes fraction", va="center", fontsize=9, arrowprops=leader
        )


def _short(text: str, most: int) -> str:
    text = printable(text)
    return text if len(text) <= most else text[: most - 1] + "…"
