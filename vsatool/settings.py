"""What a build is told. Each field is the command-line option of the same name, and is checked here."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from dataclasses import field as default

from vsatool import limits
from vsatool.algebra import make_space
from vsatool.errors import VsaError, choose
from vsatool.inputs.sources import check_encoding

KINDS = ("number", "date", "category", "text", "document", "id")
SCALES = ("linear", "log", "rank")
CELL_VECTORS = ("full", "paper", "elemental")
UNITS = ("file", "paragraph", "line")
PRUNINGS = ("top", "cfr")
# Dimension and radius, as in the TE paper's comparison; for LSA, as in Landauer and Dumais.
MODELS = {"ri": (2000, 5), "permutation": (2000, 5), "beagle": (2048, 2), "lsa": (300, 0)}

Progress = Callable[[str, int, int | None], None]  # the stage, the work done, and the whole if it is known


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """How a build runs. None of this changes a store's bytes."""

    jobs: int | None = None
    scheduler: str | None = None
    wait: bool = False
    force: bool = False
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None:
            limits.check("--jobs", self.jobs, 1, limits.JOBS)


@dataclass(frozen=True, kw_only=True)
class Settings:
    encoding: str | None = None

    def __post_init__(self) -> None:
        check_encoding(self.encoding)


@dataclass(frozen=True, kw_only=True)
class ReadingSettings(Settings):
    """For input that is a table."""

    delimiter: str | None = None
    header_row: int | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        limits.check("--header-row", self.header_row or 0, 0, 1000)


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

            choose("--stem", self.stem, Stemmer.algorithms())


@dataclass(frozen=True, kw_only=True)
class TextSettings(ReadingSettings):
    unit: str | None = None
    stop_words: str | None = None  # english, none or a file; None leaves it to the model
    id_field: str | None = None
    text_field: Sequence[str] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.unit:
            choose("--unit", self.unit, UNITS)
        _listed(self, "text_field")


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
        _listed(self, "ignore")
        choose("--cell-vectors", self.cell_vectors, CELL_VECTORS)
        choose("--date-order", self.date_order or "dmy", ("dmy", "mdy"))
        choose("--decimal", self.decimal or "point", ("point", "comma"))
        for kind in self.type.values():
            choose("--type", kind, KINDS)
        for scale in self.scale.values():
            choose("--scale", scale, SCALES)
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
            limits.check("--max-count", self.max_count, 1, 1 << 62)


@dataclass(frozen=True, kw_only=True)
class WordSettings(TextSettings):
    min_count: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        limits.check("--min-count", self.min_count, 1, 1 << 62)


@dataclass(frozen=True, kw_only=True)
class TeSettings(WordSettings):
    radius: int = 3
    storage_dim: int | None = None
    prune: str | None = None  # top, if there is a storage_dim
    cfr_threshold: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        limits.check("--radius", self.radius, 1, limits.RADIUS)
        if self.storage_dim is None:
            if self.prune:
                raise VsaError("--prune needs --storage-dim, which says how many pairs to keep")
        elif limits.check("--storage-dim", self.storage_dim, 2, limits.STORAGE_DIM) % 2:
            raise VsaError(f"--storage-dim must be even, as a pair takes two places; try {self.storage_dim + 1}")
        else:
            object.__setattr__(self, "prune", choose("--prune", self.prune or "top", PRUNINGS))
        if self.cfr_threshold is not None and not (self.prune == "cfr" and 0 <= self.cfr_threshold < math.inf):
            raise VsaError("--cfr-threshold needs --prune cfr, and must be a number from 0 up")


@dataclass(frozen=True, kw_only=True)
class SpaceSettings(WordSettings):
    model: str
    dim: int | None = None  # None takes the model's own, and so for the radius
    radius: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        choose("--model", self.model, MODELS)
        if self.model == "lsa" and self.radius is not None:
            raise VsaError("--radius does not apply to lsa, whose context is the document; see --unit")
        if self.model != "lsa":
            limits.check("--radius", self.reach, 1, limits.BEAGLE_RADIUS if self.model == "beagle" else limits.RADIUS)
        limits.check("--dim", self.size, {"lsa": 1, "beagle": 64}.get(self.model, 8), limits.DENSE_DIM)
        if self.model == "beagle" and self.size % 2:
            raise VsaError(f"--dim must be even for beagle; the nearest is {self.size + 1}")

    @property
    def size(self) -> int:
        return MODELS[self.model][0] if self.dim is None else self.dim

    @property
    def reach(self) -> int:
        return MODELS[self.model][1] if self.radius is None else self.radius


def _listed(settings: Settings, name: str) -> None:
    """Lets one string stand for a list of one, and not for a list of letters."""
    if isinstance(value := getattr(settings, name), str):
        object.__setattr__(settings, name, (value,))
