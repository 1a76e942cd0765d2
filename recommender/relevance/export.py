"""The genome in the two files that MovieLens publishes its own in."""

from collections.abc import Callable, Iterator

import numpy as np

from catalog.names import key_of
from core.downloads import as_text
from recommender.learning.relevance.evidence import UNKNOWN
from recommender.relevance.engine import RelevanceEngine
from recommender.relevance.listings import PLACES


def tags_file(engine: RelevanceEngine) -> Iterator[bytes]:
    yield b"tagId,tag\n"
    for number, pk in enumerate(engine.genome_tags[_alphabetical(engine)].tolist(), 1):
        yield b"%d,%b\n" % (number, _cell(engine.names[pk]))


def scores_file(engine: RelevanceEngine) -> Iterator[bytes]:
    yield b"movieId,tagId,relevance\n"
    order = _alphabetical(engine)
    endings = [b",%d,%%.%df\n" % (number, PLACES) for number in range(1, len(order) + 1)]
    for external_id, pk in _items(engine):
        item, scores = _cell(external_id), engine.of_item(pk)[order].tolist()
        yield b"".join([item + ending % score for ending, score in zip(endings, scores, strict=True)])


FILES: dict[str, Callable[[RelevanceEngine], Iterator[bytes]]] = {
    "genome-scores.csv": scores_file,
    "genome-tags.csv": tags_file,
}


def _alphabetical(engine: RelevanceEngine) -> np.ndarray:
    return np.argsort([key_of(engine.names[pk]) for pk in engine.genome_tags.tolist()])


def _items(engine: RelevanceEngine) -> list[tuple[str, int]]:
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
