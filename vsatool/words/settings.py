"""What `build_te` and `build_space` are told."""

import math
from dataclasses import dataclass

from vsatool.core import limits
from vsatool.core.errors import VsaError, choose
from vsatool.readers.settings import TextSettings

PRUNINGS = ("top", "cfr")
# Dimension and radius, as in the TE paper's comparison; for LSA, as in Landauer and Dumais.
MODELS = {"ri": (2000, 5), "permutation": (2000, 5), "beagle": (2048, 2), "lsa": (300, 0)}


@dataclass(frozen=True, kw_only=True)
class WordSettings(TextSettings):
    min_count: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        limits.check("min_count", self.min_count, 1, 1 << 62)


@dataclass(frozen=True, kw_only=True)
class TeSettings(WordSettings):
    radius: int = 3
    storage_dim: int | None = None
    prune: str | None = None  # top, if there is a storage_dim
    cfr_threshold: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        limits.check("radius", self.radius, 1, limits.RADIUS)
        if self.storage_dim is None:
            if self.prune:
                raise VsaError("--prune needs --storage-dim, which says how many pairs to keep")
        elif limits.check("storage_dim", self.storage_dim, 2, limits.STORAGE_DIM) % 2:
            raise VsaError(f"--storage-dim must be even, as a pair takes two places; try {self.storage_dim + 1}")
        else:
            object.__setattr__(self, "prune", choose("prune", self.prune or "top", PRUNINGS))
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
        choose("model", self.model, MODELS)
        if self.model == "lsa" and self.radius is not None:
            raise VsaError("--radius does not apply to lsa, whose context is the document; see --unit")
        if self.model != "lsa":
            limits.check("radius", self.reach, 1, limits.BEAGLE_RADIUS if self.model == "beagle" else limits.RADIUS)
        limits.check("dim", self.size, {"lsa": 1, "beagle": 64}.get(self.model, 8), limits.DENSE_DIM)
        if self.model == "beagle" and self.size % 2:
            raise VsaError(f"--dim must be even for beagle; the nearest is {self.size + 1}")

    @property
    def size(self) -> int:
        return MODELS[self.model][0] if self.dim is None else self.dim

    @property
    def reach(self) -> int:
        return MODELS[self.model][1] if self.radius is None else self.radius
