"""What `build_te` and `build_space` are told."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import Stemmer

from vsatool.analysis.terms import NO_STEMS
from vsatool.core import limits
from vsatool.core.errors import VsaError, choose, setting
from vsatool.readers.settings import TextSettings


class ModelSizes(NamedTuple):
    dim: int  # by default
    radius: int  # by default; 0 if the model has no context window
    least_dim: int
    most_radius: int = limits.RADIUS


PRUNINGS = ("top", "cfr")
# The defaults are those of the TE paper's comparison; for LSA, those of Landauer and Dumais.
MODELS = {
    "ri": ModelSizes(dim=2000, radius=5, least_dim=8),
    "permutation": ModelSizes(dim=2000, radius=5, least_dim=8),
    "beagle": ModelSizes(dim=2048, radius=2, least_dim=64, most_radius=limits.BEAGLE_RADIUS),
    "lsa": ModelSizes(dim=300, radius=0, least_dim=1),
}


@dataclass(frozen=True, kw_only=True)
class WordSettings(TextSettings):
    min_count: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        limits.check("min_count", self.min_count, 1, 1 << 62)


@dataclass(frozen=True, kw_only=True)
class TeSettings(WordSettings):
    radius: int = 3  # R, of the context window
    equal_weights: bool = False  # equation 1, whose cells are true counts, in place of equation 2
    storage_dim: int | None = None  # D_SV of §3.4; None keeps every pair
    prune: str | None = None  # top, if there is a storage_dim
    cfr_threshold: float | None = None  # None is 1 over the number of pairs that fit
    order: int = 2  # of the memory tensors: 3 keeps triples as well as pairs
    stem: str | None = None  # the language by whose stems the default measure pools words, or none. None is english

    def __post_init__(self) -> None:
        super().__post_init__()
        limits.check("radius", self.radius, 1, limits.RADIUS)
        limits.check("order", self.order, 2, 3)
        if self.stem is not None:
            object.__setattr__(self, "stem", choose("stem", self.stem, [NO_STEMS, *Stemmer.algorithms()]))
        if (dim := self.storage_dim) is not None:
            if limits.check("storage_dim", dim, 2, limits.STORAGE_DIM) % 2:
                raise VsaError(f"{setting('storage_dim')} must be even, as a pair takes two places; try {dim + 1}")
            object.__setattr__(self, "prune", choose("prune", self.prune or "top", PRUNINGS))
        elif self.prune:
            raise VsaError(f"{setting('prune')} needs {setting('storage_dim')}, which says how many pairs to keep")
        if self.equal_weights and self.prune == "cfr":
            raise VsaError(
                f"{setting('equal_weights')} gives true counts, which {setting('prune', 'cfr')} would spoil; "
                f"use {setting('prune', 'top')}"
            )
        if self.cfr_threshold is not None and (self.prune != "cfr" or not 0 <= self.cfr_threshold < math.inf):
            needed = setting("prune", "cfr")
            raise VsaError(f"{setting('cfr_threshold')} needs {needed}, and must be a number from 0 up")

    @property
    def capacity(self) -> int | None:
        """How many (T CF) pairs a word keeps, as each takes two dimensions. None is all."""
        return None if self.storage_dim is None else self.storage_dim // 2


@dataclass(frozen=True, kw_only=True)
class SpaceSettings(WordSettings):
    model: str
    dim: int | None = None  # None takes the model's default
    radius: int | None = None  # None takes the model's default
    seed: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        sizes = MODELS[choose("model", self.model, MODELS)]
        if self.model != "lsa":
            limits.check("radius", self.effective_radius, 1, sizes.most_radius)
        elif self.radius is not None:
            raise VsaError(
                f"{setting('radius')} does not apply to lsa, whose context is the document; see {setting('unit')}"
            )
        dim = limits.check("dim", self.effective_dim, sizes.least_dim, limits.DENSE_DIM)
        if self.model == "beagle" and dim % 2:
            raise VsaError(f"{setting('dim')} must be even for beagle; the nearest is {dim + 1}")

    @property
    def effective_dim(self) -> int:
        return MODELS[self.model].dim if self.dim is None else self.dim

    @property
    def effective_radius(self) -> int:
        return MODELS[self.model].radius if self.radius is None else self.radius
