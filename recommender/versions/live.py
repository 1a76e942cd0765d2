"""The models that this process has in memory, kept while they fit and their collection is not revised."""

import logging
import math
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar
from weakref import WeakValueDictionary

from django.conf import settings

from catalog.models import Collection
from core.errors import NotReady, Refusal
from core.memory import MemoryCache
from recommender.learning.registry import Entry
from recommender.models import ModelSettings, ModelVersion
from recommender.versions import files

logger = logging.getLogger(__name__)

Served = TypeVar("Served")

RETRY_SECONDS = 30  # how long a stand-in serves before the unreadable version is tried again
BYTES_A_TAG = 600  # its name, key and columns, which are not in the version's file


@dataclass(frozen=True)
class _Held(Generic[Served]):
    revision: int
    until: float
    size: int
    trained: files.Trained
    served: Served


_held = MemoryCache[_Held[Any]](settings.MODEL_MEMORY_MB, lambda held: held.size)
_read: WeakValueDictionary[str, files.Trained] = WeakValueDictionary()  # by digest, while something holds it


class LiveModels(Generic[Served]):
    """One family of models. `prepare` joins a version with the collection's tags as they are now."""

    def __init__(
        self,
        family: Mapping[str, Entry],
        noun: str,
        setting: str,
        prepare: Callable[[Collection, ModelVersion, files.Trained], Served],
    ) -> None:
        self.family, self.noun, self.setting, self.prepare = family, noun, setting, prepare
        self._loading = threading.Lock()

    def get(self, collection: Collection, name: str | None = None) -> Served:
        """Without a name: the admin's choice, else the strongest that has been trained."""
        key = (self.setting, collection.pk, name or "")
        if held := self._fresh(key, collection):
            return held.served
        with self._loading:
            held = self._fresh(key, collection) or _held.put(key, self._load(collection, name))
        return held.served

    def trained_names(self, collection: Collection) -> list[str]:
        """In the order in which they answer."""
        live = set(collection.versions.filter(is_live=True).values_list("model", flat=True))
        chosen = ModelSettings.objects.filter(collection=collection).values_list(self.setting, flat=True)
        return [name for name in dict.fromkeys([*chosen, *self.family]) if name in live]

    def _fresh(self, key: tuple[str, int, str], collection: Collection) -> _Held[Served] | None:
        held = _held.get(key)
        return (
            held if held and held.revision == collection.revision and time.monotonic() < held.until else None
        )

    def _load(self, collection: Collection, name: str | None) -> _Held[Served]:
        if name and name not in self.family:
            raise Refusal(f"There is no {self.noun} called “{name}”. Choose from {', '.join(self.family)}.")
        failure = None
        for model in [name] if name else self.trained_names(collection):
            for version in collection.versions.filter(model=model).order_by("-is_live", "-number"):
                try:
                    trained = _read[version.digest] = _read.get(version.digest) or files.read(version)
                except files.Unreadable as error:
                    logger.error("%s: %s", collection.name, error, exc_info=error.__cause__)
                    failure = failure or error
                    continue
                until = time.monotonic() + RETRY_SECONDS if failure else math.inf
                served = self.prepare(collection, version, trained)
                size = version.size + BYTES_A_TAG * (collection.tags.count() + collection.autotags.count())
                return _Held(collection.revision, until, size, trained, served)
        lacking = f"“{name}” has not" if name else f"No {self.noun} has"
        raise failure or NotReady(
            f"{lacking} been trained for this collection yet. An admin can train it in the admin, "
            f"or with `tagsite train {collection.name} {name or next(iter(self.family))}`."
        )
