"""What was verified once and can never change, kept by its hash for as long as a command or a server runs."""

from collections.abc import Hashable
from contextlib import suppress
from threading import Lock
from typing import TYPE_CHECKING, Any

from cachetools import LRUCache

if TYPE_CHECKING:
    from mlflow import MlflowClient

_MOST_BYTES = 300_000_000
_USUAL_BYTES = 10_000


class Cache:
    def __init__(self) -> None:
        self._kept: LRUCache[Hashable, tuple[Any, int]] = LRUCache(_MOST_BYTES, lambda entry: entry[1])
        self._lock = Lock()
        self.making = Lock()
        """Held while something is made for the cache, so that two visitors do not both wait for a printer."""
        self.client: MlflowClient | None = None
        """One whose store has been checked."""

    def get(self, key: Hashable) -> Any:
        with self._lock:
            return self._kept.get(key, (None, 0))[0]

    def put(self, key: Hashable, value: object, size: int = _USUAL_BYTES) -> None:
        # A value that is larger than the whole cache is not kept.
        with self._lock, suppress(ValueError):
            self._kept[key] = (value, size)
