"""What `index_table` and `index_corpus` are told."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from dataclasses import field as default

from vsatool.algebra import make_space
from vsatool.core import limits
from vsatool.core.errors import VsaError, choose
from vsatool.readers.settings import ReadingSettings, TextSettings, allow_one_string

KINDS = ("number", "date", "category", "text", "document", "id")
SCALES = ("linear", "log", "rank")
CELL_VECTORS = ("full", "paper", "elemental")


@dataclass(frozen=True, kw_only=True)
class GradedSettings(ReadingSettings):
    field: str = "binary"
    dim: int = 1024
    seed: int = 0
    vectors_only: bool = False
    stem: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        make_space(self.field, self.dim, self.seed)
        if self.stem:
            import Stemmer

            choose("stem", self.stem, Stemmer.algorithms())


@dataclass(frozen=True, kw_only=True)
class TableSettings(GradedSettings):
    key: str | None = None
    ignore: Sequence[str] = ()
    type: Mapping[str, str] = default(default_factory=dict)
    same_scale: Sequence[Sequence[str]] = ()
    scale: Mapping[str, str] = default(default_factory=dict)
    weight: Mapping[str, float] = default(default_factory=dict)
    cell_vectors: str = "full"
    date_order: str | None = None
    decimal: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        allow_one_string(self, "ignore")
        choose("cell_vectors", self.cell_vectors, CELL_VECTORS)
        choose("date_order", self.date_order or "dmy", ("dmy", "mdy"))
        choose("decimal", self.decimal or "point", ("point", "comma"))
        for kind in self.type.values():
            choose("type", kind, KINDS)
        for scale in self.scale.values():
            choose("scale", scale, SCALES)
        for name, weight in self.weight.items():
            if not 0 <= weight <= 1e9:
                raise VsaError(f"--weight {name}={weight}: a weight must be from 0 to 1e9")


@dataclass(frozen=True, kw_only=True)
class CorpusSettings(GradedSettings, TextSettings):
    max_count: int | None = None
    positions: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.max_count is not None:
            limits.check("max_count", self.max_count, 1, 1 << 62)
