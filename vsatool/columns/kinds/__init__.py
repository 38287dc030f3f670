"""A module for each kind of column: `date.py` has `DateColumn`, a subclass of `columns.column.Column`.

Nothing lists the modules, so a new one is found without any other change. A query imports only those that it needs.
"""

import importlib
from functools import cache

from vsatool.columns.column import Column

_VARIANTS = {"label": "category", "path": "text", "latitude": "place", "longitude": "place"}  # and their modules


@cache
def kind_names() -> tuple[str, ...]:
    import pkgutil

    modules = [module.name for module in pkgutil.iter_modules(__path__)]
    return tuple(sorted([*modules, *_VARIANTS]))


def column_class(kind: str) -> type[Column]:
    module = importlib.import_module(f"{__name__}.{_VARIANTS.get(kind, kind)}")
    return getattr(module, f"{kind.capitalize()}Column")


@cache
def kinds_by_precedence() -> dict[str, type[Column]]:
    classes = {kind: column_class(kind) for kind in kind_names()}
    return dict(sorted(classes.items(), key=lambda entry: entry[1].PRECEDENCE))
