"""The nearest items to a vector.

Every item is compared, in 8 bits a number. That needs no building beyond a copy, finds nearly the exact
answer whatever the vectors are like, and is quick for millions. The copy is cut into shards by item id,
so an edit rewrites one. They are files, which the web processes of a machine map into the same memory.
"""

import io
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from hashlib import sha256
from typing import Any

import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction

from core import storage
from core.arrays import read_numbers
from core.errors import NotReady
from core.memory import MemoryCache
from recommender.models import Space
from recommender.vectors import store
from runs.ownership import site_mark

IDS_A_SHARD = 2**15
MAPPED_MB = 4096
LEAST_SHARD_BYTES = 2**20  # as counted, since each holds a file descriptor too

# A space's shards stay or go together: a search reads them all, and would push out each before its next use.
_mapped = MemoryCache[dict[str, np.ndarray]](
    MAPPED_MB, lambda shards: sum(max(shard.nbytes, LEAST_SHARD_BYTES) for shard in shards.values())
)


class Block:
    """The items of one shard, as they are now."""

    def __init__(self, contents: Mapping[int, Any], kind: store.Kind[Any]) -> None:
        self.pks = np.array(list(contents), dtype=np.int64)
        self.digests = [kind.digest(content) for content in contents.values()]
        self.fingerprint = sha256(self.pks.tobytes() + np.array(self.digests).tobytes()).hexdigest()[:32]


def blocks(space: Space) -> Iterator[Block]:
    kind, items = store.kind_named(space.kind), space.collection.items.all()
    for start in np.unique(read_numbers(items, "pk")[0].astype(np.int64) // IDS_A_SHARD) * IDS_A_SHARD:
        if contents := kind.contents(items.filter(pk__gte=int(start), pk__lt=int(start) + IDS_A_SHARD)):
            yield Block(contents, kind)


def folder_of(space: Space) -> str:
    return f"vectors/{site_mark()}-{space.pk}-{space.encoder}"


def write_shard(space: Space, block: Block) -> str:
    """Returns its file's name."""
    vectors, _ = store.stored(space, block.digests)
    kept = vectors.any(axis=1)
    shard = np.empty(kept.sum(), dtype=[("pk", "<i8"), ("vector", "i1", space.width)])
    shard["pk"], shard["vector"] = block.pks[kept], _in_8_bits(vectors[kept])
    np.save(file := io.BytesIO(), shard)
    return default_storage.save(f"{folder_of(space)}/{block.fingerprint}.npy", ContentFile(file.getvalue()))


def nearest(space: Space, vector: np.ndarray, count: int) -> dict[int, float]:
    """Cosines by item's primary key, the nearest first."""
    import simsimd

    try:
        shards = [shard for shard in _shards(space).values() if len(shard)]
    except FileNotFoundError as error:
        raise NotReady("The index is missing from storage. `tagsite encode` writes it again.") from error
    if not shards or not vector.any():
        return {}
    query = _in_8_bits(vector[None])
    pks, distances = [], []
    for shard in shards:
        own = np.asarray(simsimd.cdist(query, shard["vector"], "cosine", out_dtype="float32"))[0]
        best = np.argpartition(own, min(count, len(own)) - 1)[:count]
        pks += shard["pk"][best].tolist()
        distances += own[best].tolist()
    return {pk: 1 - distance for distance, pk in sorted(zip(distances, pks, strict=True))[:count]}


def delete_shards(instance: Space, **_: Any) -> None:
    transaction.on_commit(partial(storage.delete_folder, folder_of(instance)), robust=True)


def _shards(space: Space) -> dict[str, np.ndarray]:
    """By file name. Those that an edit has replaced are let go."""
    held, names = _mapped.get(space.pk) or {}, list(space.shards.values())
    if list(held) == names:
        return held
    return _mapped.put(space.pk, {name: held[name] if name in held else _opened(name) for name in names})


def _opened(name: str) -> np.ndarray:
    with ExitStack() as stack:
        return np.load(storage.on_disk(name, stack), mmap_mode="r")


def _in_8_bits(vectors: np.ndarray) -> np.ndarray:
    """Each row has a scale of its own, which a cosine ignores."""
    return np.rint(vectors * (127 / np.abs(vectors).max(axis=1, keepdims=True))).astype(np.int8)
