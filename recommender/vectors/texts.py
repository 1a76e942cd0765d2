"""Text as a kind of content: which encoder reads a collection's, and its vectors."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db.models import QuerySet

from catalog.models import Collection, Item
from core.bulk import where_in
from core.errors import NotReady
from core.memory import MemoryCache
from core.progress import Progress
from recommender.learning.encoders.choosing import encoder_for
from recommender.learning.encoders.converting import converted
from recommender.learning.encoders.hub import EncoderUnavailable, locate
from recommender.learning.encoders.text import TextEncoder
from recommender.learning.processor import best_device
from recommender.models import ModelSettings, Space, StoredEncoder
from recommender.vectors import store

TEXT = "text"
NO_ENCODER = "none"
SAMPLE = 300
FEW = 100  # texts, which are not worth the wait for torch and a GPU

_encoders = MemoryCache[TextEncoder](settings.MODEL_MEMORY_MB, lambda encoder: encoder.nbytes)
_loading = threading.Lock()  # or the first few requests would each load their own


def text_of(title: str | None, description: str | None) -> str:
    return f"{title or ''}\n{description or ''}" if title or description else ""


def text_space(collection: Collection, progress: Progress) -> Space | None:
    """Gets the collection's encoder ready. Where it cannot be had, says why, and records the lack."""
    name = encoder_named_for(collection)
    if name == NO_ENCODER:
        collection.spaces.filter(kind=TEXT).delete()
        return None
    is_only_a_vocabulary = not collection.items.exists() and collection.tags.exists()
    if not is_only_a_vocabulary and not _described(collection.items.all()).exists():
        return None
    name = name or _suitable(collection)
    progress.step(0, "Getting the text encoder ready")
    try:
        encoder = _stored_encoder(name, progress)
    except EncoderUnavailable as error:
        # Another machine may have stored it.
        if space := collection.spaces.filter(kind=TEXT, name=name).order_by("-chosen").first():
            return store.choose_space(collection, TEXT, space.encoder, name, space.width)
        error.report(progress)
        return None
    progress.fact("encoder", name)
    return store.choose_space(collection, TEXT, encoder.key, name, encoder.width)


def encoder_named_for(collection: Collection) -> str:
    """By its admin or for the whole site. Empty where the text decides."""
    chosen = ModelSettings.objects.filter(collection=collection).values_list("text_encoder", flat=True)
    return chosen.first() or settings.TEXT_ENCODER


def text_vectors(space: Space, texts: Sequence[str], progress: Progress) -> np.ndarray:
    """Of any texts, such as tags' names. What is missing is encoded here, and stored."""
    return store.vectors_of(space, texts, progress)


def text_encoder(key: str) -> TextEncoder:
    """From the site's storage, so a web process needs neither the network nor torch."""
    if encoder := _encoders.get(key):
        return encoder
    with _loading:
        return _encoders.get_or_make(key, partial(_read_encoder, key))


def _read_encoder(key: str) -> TextEncoder:
    try:
        with default_storage.open(StoredEncoder.objects.get(key=key).file) as file:
            return TextEncoder(file.read())
    except (StoredEncoder.DoesNotExist, FileNotFoundError) as error:
        raise NotReady("The text encoder is missing from storage. `tagsite encode` puts it back.") from error


def _stored_encoder(name: str, progress: Progress) -> StoredEncoder:
    path = converted(name, progress)
    known = StoredEncoder.objects.filter(key=path.stem).first()
    if known and default_storage.exists(known.file):
        return known
    with path.open("rb") as file:  # The row comes after the file, so that half a file is never read.
        saved = default_storage.save(f"encoders/{path.name}", File(file))
    facts = {"file": saved, "width": TextEncoder.open(path).width}
    return StoredEncoder.objects.update_or_create(key=path.stem, defaults=facts)[0]


def _described(items: QuerySet[Item]) -> QuerySet[Item]:
    return items.exclude(title="", description="")


def _texts(items: QuerySet[Item]) -> dict[int, str]:
    rows = _described(items).order_by("pk").values_list("pk", "title", "description")
    return {pk: text_of(title, description) for pk, title, description in rows}


def _suitable(collection: Collection) -> str:
    texts = _sample(_described(collection.items.all()), "title", "description")
    return encoder_for(texts, _sample(collection.tags.in_use(), "name"))


def _sample(rows: QuerySet, *fields: str) -> list[str]:
    """Evenly spread, and the same each time."""
    pks = list(rows.order_by("pk").values_list("pk", flat=True))
    chosen = where_in(rows.values_list("pk", *fields), "pk", pks[:: len(pks) // SAMPLE + 1])
    return [" ".join(texts) for _, *texts in sorted(chosen)]


def _bulk_encoder(space: Space, count: int, progress: Progress) -> Callable[[Sequence[str]], np.ndarray]:
    encoder = text_encoder(space.encoder)
    if count > FEW and (device := best_device()) != "cpu":
        from recommender.learning.encoders.network import TorchNetwork

        try:
            network = TorchNetwork(locate(space.name).path, device)
        except (EncoderUnavailable, OSError) as error:
            progress.log(f"{error} Encoding on the CPU instead.")
        else:
            progress.fact("device", device)
            return partial(encoder.encode, network=network.run)
    return partial(_on_every_core, encoder)


def _on_every_core(encoder: TextEncoder, texts: Sequence[str]) -> np.ndarray:
    if len(texts) == 1:
        return encoder.encode(texts)
    from joblib import cpu_count

    with ThreadPoolExecutor(cpu_count()) as pool:
        return np.concatenate(list(pool.map(lambda text: encoder.encode([text]), texts)))


TEXTS = store.Kind(
    plural="texts",
    space=text_space,
    contents=_texts,
    digest=lambda text: store.digest_of(text.encode(errors="replace")),
    encoder=_bulk_encoder,
    query=lambda space, text: text_encoder(space.encoder).encode([text])[0],
)
