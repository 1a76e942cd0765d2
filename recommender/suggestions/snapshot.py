"""A collection as the suggesters see it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from catalog.models import Collection, ItemTag
from core.arrays import fingerprint_of, read_numbers, sparse_matrix
from core.progress import Progress
from recommender.learning.model import Arrays, Params
from recommender.learning.registry import SUGGESTERS
from recommender.learning.suggesters.base import Corpus, Items
from recommender.suggestions.blocks import BLOCKS, terms_among
from recommender.versions.files import Trained


@dataclass(frozen=True)
class SuggestionSnapshot:
    corpus: Corpus
    item_ids: np.ndarray
    context: Arrays

    def fingerprint(self) -> str:
        return fingerprint_of([*self.context.values(), *self.corpus.items.blocks.values()])

    def summary(self) -> dict[str, int]:
        items, names = self.corpus.items, self.corpus.names
        columns = {name: len(names[name]) for name in ("tags", "autotags") if name in names}
        return {"items": len(items), **columns, "user-tags on items": int(items.tags.nnz)}

    def train(self, model_class: Any, params: Any, progress: Progress) -> Trained:
        return Trained(model_class.train(self.corpus, params, progress), self.context)


def take(
    collection: Collection, models: Mapping[str, Params], also: Sequence[str] = ()
) -> SuggestionSnapshot:
    """The tags, the blocks that these models read, and those in `also`."""
    item_ids = np.sort(read_numbers(collection.items.all(), "pk")[0].astype(np.int64))
    tagged = read_numbers(ItemTag.objects.filter(item__collection=collection), "item", "tag")
    tag_ids, tag_names = terms_among(collection.tags.in_use(), tagged[1])
    items = Items(sparse_matrix(item_ids, tag_ids, [*tagged, np.ones(tagged.shape[1])]))
    names: dict[str, Sequence[str]] = {"tags": tag_names}
    context = {"tag_ids": tag_ids}
    for name, block in BLOCKS.items():
        readers = [its for model, its in models.items() if name in SUGGESTERS[model].model_class().reads]
        if readers or name in also:
            reading = block.read(collection, item_ids, readers)
            items, names[name] = items.replace(**{name: reading.rows}), reading.names
            context |= reading.context
    return SuggestionSnapshot(Corpus(items, names), item_ids, context)
