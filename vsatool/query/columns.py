"""Finding the column that a user means."""

from collections.abc import Iterable

from vsatool.analysis.tokens import name_key
from vsatool.core.errors import VsaError, closest, shown

_NAMES_LISTED = 8


class ColumnNames:
    """Case, spaces and underscores make no difference, unless two columns differ only in those."""

    def __init__(self, names: Iterable[str] = (), with_words: Iterable[str] = (), caveat: str = "") -> None:
        """`caveat` ends the error for an unknown name, where a column that the user knows of may have been dropped."""
        self._caveat = caveat
        self.names = list(names)
        self.with_words = frozenset(with_words)  # those that can be searched word by word
        self._by_key = {name_key(name): name for name in reversed(self.names)}
        self._exact = frozenset(self.names)

    def find(self, typed: str) -> str | None:
        if typed in self._exact:
            return typed
        return self._by_key.get(name_key(typed))

    def require(self, typed: str, asker: str) -> str:
        """`asker` is the setting or command that named the column, for the error."""
        name = self.find(typed)
        if name is not None:
            return name
        listed = ", ".join(map(shown, self.names[:_NAMES_LISTED]))
        hint = closest(typed, self.names) or self._caveat or f"; there is {listed}"
        raise VsaError(f"{asker}: there is no column {shown(typed)}{hint}")
