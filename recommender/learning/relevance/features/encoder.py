"""Turns texts into vectors with a sentence encoder, and remembers them between runs.

`genome` reads a text's start, with the published weights. So it does not share the 8-bit vectors of whole
texts that suggestions and search use.
"""

from collections.abc import Sequence
from hashlib import blake2b
from typing import Any, Protocol

import numpy as np

from core.progress import Progress
from recommender.learning.encoders.hub import ENGLISH, blaming, locate
from recommender.learning.model import Arrays
from recommender.learning.processor import best_device, use_bfloat16
from recommender.learning.relevance.vectors import unit_rows

DEFAULT_ENCODER = ENGLISH
MAX_TOKENS = 128
BATCH = 64
# Kept with the cached vectors: a folder or a name can come to hold other weights.
PROBE = "A sentence whose vector tells one encoder from another."


class Cache(Protocol):
    """Arrays kept between runs, one cache for each collection. A key is safe as a file name."""

    def get(self, key: str) -> Arrays | None:
        """None if there is nothing under the key, or it cannot be read."""

    def put(self, key: str, state: Arrays) -> None:
        """Replaces what was there."""


def embed(texts: Sequence[str], name: str, cache: Cache | None, progress: Progress) -> np.ndarray:
    """A float32 unit vector for each text, and zeros for an empty one."""
    progress.step(0, "Loading the text encoder")
    encoder = _load(name)
    key = f"embeddings-{_digest(name):016x}"
    probe = _encode(encoder, [PROBE])[0]
    known = _remembered(None if cache is None else cache.get(key), probe)

    wanted = {_digest(text): text for text in texts if text}
    # Texts of like length share a batch, so that little of it is padding.
    missing = sorted(wanted.keys() - known.keys(), key=lambda digest: (len(wanted[digest]), digest))
    work = np.cumsum([len(wanted[digest]) for digest in missing])
    for start in range(0, len(missing), BATCH):
        progress.step(work[start] / work[-1], f"Encoding {len(missing):,} texts")
        batch = missing[start : start + BATCH]
        known.update(zip(batch, _encode(encoder, [wanted[digest] for digest in batch]), strict=True))
    progress.log(f"Encoded {len(missing):,} texts; {len(wanted) - len(missing):,} more were cached.")

    if cache is not None and missing:
        vectors = np.array([known[digest] for digest in wanted])
        cache.put(key, {"probe": probe, "digests": np.array(list(wanted)), "vectors": vectors})
    blank = np.zeros_like(probe)
    return np.array([known[_digest(text)] if text else blank for text in texts], dtype=np.float32)


def _load(name: str) -> Any:
    folder = locate(name).path
    import torch

    from recommender.learning.encoders.network import sentence_transformer

    with blaming(name):
        encoder = sentence_transformer(folder, best_device())
    encoder.max_seq_length = min(encoder.max_seq_length or MAX_TOKENS, MAX_TOKENS)
    if use_bfloat16(encoder.device.type):
        encoder.to(torch.bfloat16)
    return encoder


def _encode(encoder: Any, texts: list[str]) -> np.ndarray:
    vectors = encoder.encode(texts, batch_size=BATCH, show_progress_bar=False)
    return unit_rows(vectors).astype(np.float16)


def _remembered(state: Arrays | None, probe: np.ndarray) -> dict[int, np.ndarray]:
    if not state or state["probe"].shape != probe.shape or abs(state["probe"] - probe).max() > 5e-3:
        return {}
    return dict(zip(state["digests"].tolist(), state["vectors"], strict=True))


def _digest(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest()) >> 1
