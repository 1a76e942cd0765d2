"""Vectors, kept by content and encoder, so that nothing is encoded twice."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from pkgutil import resolve_name
from typing import Any, Generic, TypeVar

import numpy as np
from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from catalog.models import Collection, Item
from core.bulk import where_in
from core.progress import Progress
from recommender.models import Space, Vector

STORED_AT_ONCE = 256
READ_AT_ONCE = 20_000
SPACES_KEPT = 2  # of a kind: the one in use, and the one before, which live models may still read

Content = TypeVar("Content")


@dataclass(frozen=True)
class Kind(Generic[Content]):
    """Something about an item that an encoder reads. `VECTOR_KINDS` in the settings lists them."""

    plural: str
    # Picks the encoder and gets it ready. None if there is nothing to read, or nothing to read it with.
    space: Callable[[Collection, Progress], Space | None]
    # By item, in order, leaving out those that have none. Keep it light: a picture's name, not its pixels.
    contents: Callable[[QuerySet[Item]], Mapping[int, Content]]
    digest: Callable[[Content], int]
    # Told how many there are to do. What it returns gives a unit vector for each content.
    encoder: Callable[[Space, int, Progress], Callable[[Sequence[Content]], np.ndarray]]
    # A vector for words that someone searches by. Web processes call it, so it should need no torch.
    query: Callable[[Space, str], np.ndarray]


def kind_named(name: str) -> Kind[Any]:
    return resolve_name(settings.VECTOR_KINDS[name])


def digest_of(content: bytes) -> int:
    return int.from_bytes(blake2b(content, digest_size=8).digest(), signed=True)


def current_space(collection: Collection, kind: str) -> Space | None:
    return collection.spaces.filter(kind=kind).order_by("-chosen").first()


@transaction.atomic
def choose_space(collection: Collection, kind: str, encoder: str, name: str, width: int) -> Space:
    """From now on, this encoder reads this kind of content."""
    before = current_space(collection, kind)
    if before and (before.encoder, before.name) == (encoder, name):
        return before
    space, _ = collection.spaces.update_or_create(
        kind=kind,
        encoder=encoder,
        defaults={"name": name, "width": width, "chosen": timezone.now(), "changes_seen": 0},
    )
    for old in collection.spaces.filter(kind=kind).order_by("-chosen")[SPACES_KEPT:]:
        old.delete()
    return space


def lacking(space: Space, digests: Iterable[int]) -> set[int]:
    wanted = set(digests)
    return wanted.difference(where_in(space.vectors.values_list("digest", flat=True), "digest", wanted))


def stored(space: Space, digests: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """A float32 row for each digest, zeros where there is none, and which were found."""
    vectors, found = np.zeros((len(digests), space.width), dtype=np.float32), np.zeros(len(digests), bool)
    for start in range(0, len(digests), READ_AT_ONCE):
        part = digests[start : start + READ_AT_ONCE]
        known = dict(where_in(space.vectors.values_list("digest", "values"), "digest", part))
        rows = [row for row, digest in enumerate(part, start) if digest in known]
        values = b"".join(known[digests[row]] for row in rows)
        vectors[rows], found[rows] = np.frombuffer(values, "<f2").reshape(-1, space.width), True
    return vectors, found


def encode_missing(space: Space, contents: Iterable[Any], progress: Progress) -> int:
    """Returns how many it encoded. They are stored as it goes, so a restart loses little."""
    kind = kind_named(space.kind)
    by_digest = {kind.digest(content): content for content in contents}
    missing = sorted(lacking(space, by_digest))  # an order with no pattern, so the time left is right
    if not missing:
        return 0
    encode = kind.encoder(space, len(missing), progress)
    for start in range(0, len(missing), STORED_AT_ONCE):
        progress.step(start / len(missing), f"Encoding {len(missing):,} {kind.plural}")
        digests = missing[start : start + STORED_AT_ONCE]
        put(space, digests, encode([by_digest[digest] for digest in digests]))
    return len(missing)


def put(space: Space, digests: Sequence[int], vectors: np.ndarray) -> None:
    rows = [
        Vector(space_id=space.pk, digest=digest, values=vector.tobytes())
        for digest, vector in sorted(zip(digests, vectors.astype("<f2"), strict=True), key=lambda row: row[0])
    ]  # in one order, so that two workers with the same contents cannot deadlock
    Vector.objects.bulk_create(rows, ignore_conflicts=True)


def vectors_of(space: Space, contents: Sequence[Any], progress: Progress) -> np.ndarray:
    """A float32 unit vector for each content. What is missing is encoded here, and stored."""
    kind = kind_named(space.kind)
    if count := encode_missing(space, contents, progress):
        progress.log(f"Encoded {count:,} {kind.plural}.")
    return stored(space, [kind.digest(content) for content in contents])[0]
