"""What `index_table` and `index_corpus` are told."""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from vsatool.algebra import make_space
from vsatool.analysis.roles import role_names
from vsatool.analysis.terms import NO_STEMS
from vsatool.columns.encoding import STYLES
from vsatool.columns.graded import SCALES
from vsatool.columns.kinds import kind_names
from vsatool.core import limits
from vsatool.core.errors import choose
from vsatool.readers.settings import ReadingSettings, TextSettings, allow_one_string

_USUAL_VECTOR_BYTES = 512
_MOST_SHRINK = 1024


@dataclass(frozen=True, kw_only=True)
class RecordSettings(ReadingSettings):
    field: str = "binary"
    dim: int = 1024
    seed: int = 0
    vectors_only: bool = False
    stem: str | None = None  # None is English, but not for proximity
    ignore: Sequence[str] = ()
    type: Mapping[str, str] = dataclasses.field(default_factory=dict)
    role: Mapping[str, str] = dataclasses.field(default_factory=dict)
    date_order: str | None = None
    decimal: str | None = None
    missing: Mapping[str, str] = dataclasses.field(default_factory=dict)  # numbers with spaces between them, or none
    latest_year: int | None = None
    meaning: bool = False
    encoder: str | None = None  # a name on the Hugging Face hub, or a folder; it implies `meaning`

    def __post_init__(self) -> None:
        super().__post_init__()
        make_space(self.field, self.dim, self.seed)
        allow_one_string(self, "ignore")
        if self.encoder is not None:
            object.__setattr__(self, "encoder", os.fspath(self.encoder))
            object.__setattr__(self, "meaning", True)
        if self.stem:
            import Stemmer

            choose("stem", self.stem, [NO_STEMS, *Stemmer.algorithms()])
        for kind in self.type.values():
            choose("type", kind, kind_names())
        for role in self.role.values():
            choose("role", role, role_names())
        if self.date_order:
            choose("date_order", self.date_order, ("dmy", "mdy", "ymd"))
        if self.decimal:
            choose("decimal", self.decimal, ("point", "comma"))
        if self.latest_year is not None:
            limits.check("latest_year", self.latest_year, 100, 9999)

    @property
    def segment_shrink(self) -> int:
        """How many times smaller than usual a segment must be for its vectors to be held at once."""
        vector_bytes = make_space(self.field, self.dim, self.seed).vector_bytes
        return min(max(vector_bytes // _USUAL_VECTOR_BYTES, 1), _MOST_SHRINK)

    def named_columns(self) -> dict[str, list[str]]:
        """The columns that each setting speaks of, but for `ignore`."""
        return {name: list(value) for name, value in vars(self).items() if isinstance(value, Mapping)}


@dataclass(frozen=True, kw_only=True)
class TableSettings(RecordSettings):
    key: str | None = None
    same_scale: Sequence[Sequence[str]] = ()
    scale: Mapping[str, str] = dataclasses.field(default_factory=dict)
    weight: Mapping[str, float] = dataclasses.field(default_factory=dict)
    cell_vectors: str = "full"

    def __post_init__(self) -> None:
        super().__post_init__()
        choose("cell_vectors", self.cell_vectors, STYLES)
        for scale in self.scale.values():
            choose("scale", scale, SCALES)
        for name, weight in self.weight.items():
            limits.check_weight(name, weight)

    def named_columns(self) -> dict[str, list[str]]:
        return {
            **super().named_columns(),
            "key": [] if self.key is None else [self.key],
            "same_scale": [name for group in self.same_scale for name in group],
        }


@dataclass(frozen=True, kw_only=True)
class CorpusSettings(RecordSettings, TextSettings):
    max_count: int | None = None
    positions: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.max_count is not None:
            limits.check("max_count", self.max_count, 1, 1 << 62)
