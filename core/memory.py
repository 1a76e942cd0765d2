"""What a process keeps to save time, bounded by the memory that it takes."""

import threading
from collections.abc import Callable, Hashable
from operator import itemgetter
from typing import Generic, TypeVar

from cachetools import LRUCache

Value = TypeVar("Value")

ENTRY_BYTES = 500  # the cache's own records of one entry, and a short key


class MemoryCache(Generic[Value]):
    """Drops what was used least. Threads may share it. Keys must be short: for a text, use its digest."""

    def __init__(self, megabytes: float, bytes_of: Callable[[Value], int]) -> None:
        self._bytes_of = bytes_of
        self._entries: LRUCache[Hashable, tuple[Value, float]] = LRUCache(megabytes * 2**20, itemgetter(1))
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Value | None:
        with self._lock:
            entry = self._entries.get(key)
        return None if entry is None else entry[0]

    def put(self, key: Hashable, value: Value) -> Value:
        """A value that is larger than the whole cache stays alone, or it would be made again for each use."""
        size = min(self._bytes_of(value) + ENTRY_BYTES, self._entries.maxsize)
        with self._lock:
            self._entries[key] = value, size
        return value

    def get_or_make(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """Threads that miss at the same moment each make the value."""
        found = self.get(key)
        return self.put(key, make()) if found is None else found
