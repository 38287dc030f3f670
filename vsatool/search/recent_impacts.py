"""The impacts of the words that were last asked for."""

from collections import OrderedDict
from threading import Lock

from vsatool.kernels.ranking import Impacts

_MOST_KEPT = 1 << 22  # at 12 bytes each
_COST_OF_AN_ENTRY = 64  # in impacts


class RecentImpacts:
    """Bounded by size, since one word may be in every document. A key goes by its identity, and need have no hash."""

    def __init__(self) -> None:
        self._entries: OrderedDict[int, tuple[object, Impacts]] = OrderedDict()  # a held key's id is not used again
        self._size = 0
        self._lock = Lock()

    def get(self, key: object) -> Impacts | None:
        with self._lock:
            if id(key) not in self._entries:
                return None
            self._entries.move_to_end(id(key))
            _key, impacts = self._entries[id(key)]
            return impacts

    def add(self, key: object, impacts: Impacts) -> None:
        with self._lock:
            if id(key) in self._entries:
                return
            self._entries[id(key)] = key, impacts
            self._size += _cost(impacts)
            while self._size > _MOST_KEPT:
                _id, (_key, oldest) = self._entries.popitem(last=False)
                self._size -= _cost(oldest)


def _cost(impacts: Impacts) -> int:
    return len(impacts.documents) + _COST_OF_AN_ENTRY
