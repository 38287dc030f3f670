"""What a word store's header holds, beyond the keys of every store."""

from msgspec import Struct

from vsatool.store.reader import Contents


class TextContents(Contents, frozen=True, kw_only=True):
    """A store that was built from text. A TE store has no other keys."""

    documents: int
    tokens: int
    unit: str  # what was taken as one document
    rare_words: int  # distinct words that were left out for occurring less than `min_count` times


class SpaceContents(Contents, frozen=True, kw_only=True):
    """A store with one dense vector for each word. An imported store has no other keys."""

    field: str  # binary, real or complex
    dim: int


class BuiltSpaceContents(SpaceContents, frozen=True, kw_only=True):
    """Dense vectors that were built from text, so with the keys of `TextContents` too."""

    documents: int
    tokens: int
    unit: str
    rare_words: int


class WordStoreSettings(Struct, frozen=True, kw_only=True):
    """The settings of a build that matter when asking. The defaults describe an imported store, which records none."""

    model: str | None = None  # only `build_space` records one
    min_count: int = 1
    stop_words: str | None = None  # as it was given; a TE store leaves its stop list unbound only if it was
    stop_list: tuple[str, ...] = ()
    radius: int | None = None
    equal_weights: bool = False  # of a TE store
    storage_dim: int | None = None  # only a pruned TE store has one

    @property
    def unbound(self) -> tuple[str, ...]:
        """The stop words that a TE store has left out."""
        return self.stop_list if self.stop_words and self.model is None else ()
