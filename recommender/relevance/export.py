"""The genome in the two files that MovieLens publishes its own in."""

from collections.abc import Callable, Iterator

import numpy as np

from catalog.names import key_of
from recommender.learning.relevance.base import UNKNOWN
from recommender.relevance.engine import Engine
from recommender.relevance.listings import PLACES
from tagsite.downloads import as_text

STEPS = 10**PLACES


def tags_file(engine: Engine) -> Iterator[bytes]:
    yield b"tagId,tag\n"
    for number, pk in enumerate(engine.genome_tags[_alphabetical(engine)].tolist(), 1):
        yield b"%d,%b\n" % (number, _cell(engine.names[pk]))


def scores_file(engine: Engine) -> Iterator[bytes]:
    """An item's lines differ from the next one's only in its id and the digits, so the rest is made once."""
    yield b"movieId,tagId,relevance\n"
    order = _alphabetical(engine)
    if not len(order):
        return
    digits = np.array([f"{step / STEPS:.{PLACES}f}" for step in range(STEPS + 1)], "S")
    width = digits.itemsize
    blank = b"".join(b"\n,%d,%b" % (number, bytes(width)) for number in range(1, len(order) + 1))
    lines = np.frombuffer(blank, np.uint8).copy()
    gaps = np.flatnonzero(lines == 0)  # where the digits go
    for external_id, pk in _items(engine):
        steps = np.rint(engine.of_item(pk)[order] * STEPS).astype(np.intp)
        lines[gaps] = digits[steps].view(np.uint8)
        yield lines.tobytes().replace(b"\n", b"\n" + _cell(external_id))[1:] + b"\n"


FILES: dict[str, Callable[[Engine], Iterator[bytes]]] = {
    "genome-scores.csv": scores_file,
    "genome-tags.csv": tags_file,
}


def _alphabetical(engine: Engine) -> np.ndarray:
    return np.argsort([key_of(engine.names[pk]) for pk in engine.genome_tags.tolist()])


def _items(engine: Engine) -> list[tuple[str, int]]:
    """Those that the model was trained with, ids that are numbers in their order."""
    items = list(engine.collection.items.values_list("external_id", "pk"))
    rows = engine.rows([pk for _, pk in items])
    known = [item for item, row in zip(items, rows.tolist(), strict=True) if row != UNKNOWN]
    return sorted(known, key=lambda item: (len(item[0]), item[0]))


def _cell(text: str) -> bytes:
    """Bare if it is a plain word or number, as in MovieLens's files."""
    if text.replace(" ", "").isalnum():
        return text.encode()
    return b'"%b"' % as_text(text).replace('"', '""').encode()
