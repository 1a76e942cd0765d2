"""Arrays that outlast a run, such as text embeddings. They are in storage, where every worker finds them."""

import logging
from dataclasses import dataclass

import safetensors.numpy
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction

from catalog.models import Collection
from core.storage import delete_folder
from recommender.learning.model import Arrays
from recommender.versions.files import to_bytes
from runs.ownership import site_mark

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class StorageCache:
    """Whatever goes wrong with it costs time, and never a run."""

    collection_pk: int

    @property
    def folder(self) -> str:
        return f"cache/{site_mark()}-{self.collection_pk}"

    def get(self, key: str) -> Arrays | None:
        try:
            with default_storage.open(self._path(key)) as file:
                return safetensors.numpy.load(file.read())
        except Exception:  # each storage has its own errors, and so has safetensors
            return None

    def put(self, key: str, state: Arrays) -> None:
        path = self._path(key)
        try:
            default_storage.delete(path)
            if (saved := default_storage.save(path, ContentFile(to_bytes(state)))) != path:
                default_storage.delete(saved)  # another worker was first
        except Exception:
            logger.warning("%s could not be stored.", path, exc_info=True)

    def _path(self, key: str) -> str:
        return f"{self.folder}/{key}.safetensors"


def delete_cache(instance: Collection, **_: object) -> None:
    folder = StorageCache(instance.pk).folder  # now, as deleting clears the primary key
    transaction.on_commit(lambda: delete_folder(folder), robust=True)
