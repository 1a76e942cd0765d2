"""A collection as the suggesters see it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import QuerySet

from catalog.models import Collection, ItemAutotag, ItemTag
from core.arrays import fingerprint_of, read_numbers, sparse_matrix
from core.progress import Progress
from recommender.learning.suggesters.base import Corpus, Items
from recommender.versions.files import Trained


def text_of(title: str | None, description: str | None) -> str:
    return f"{title or ''}\n{description or ''}" if title or description else ""


@dataclass(frozen=True)
class SuggestionSnapshot:
    corpus: Corpus
    item_ids: np.ndarray
    tag_ids: np.ndarray
    autotag_ids: np.ndarray

    def fingerprint(self) -> str:
        items = self.corpus.items
        return fingerprint_of([self.tag_ids, self.autotag_ids, items.tags, items.autotags, items.texts])

    def summary(self) -> dict[str, int]:
        return {
            "items": len(self.item_ids),
            "tags": len(self.tag_ids),
            "autotags": len(self.autotag_ids),
            "user-tags on items": int(self.corpus.items.tags.nnz),
        }

    def train(self, model_class: Any, params: Any, progress: Progress) -> Trained:
        model = model_class.train(self.corpus, params, progress)
        return Trained(model, {"tag_ids": self.tag_ids, "autotag_ids": self.autotag_ids})


def take(collection: Collection) -> SuggestionSnapshot:
    """Only tags and autotags that some item carries get a column."""
    items = collection.items.all()
    item_ids = np.sort(read_numbers(items, "pk")[0].astype(np.int64))
    described = items.exclude(title="", description="").values_list("pk", "title", "description")
    texts = {pk: text_of(title, description) for pk, title, description in described.iterator()}

    tagged = read_numbers(ItemTag.objects.filter(item__collection=collection), "item", "tag")
    tag_ids, tag_names = _vocabulary(collection.tags.in_use(), tagged[1])
    autotagged = read_numbers(
        ItemAutotag.objects.filter(item__collection=collection), "item", "autotag", "confidence"
    )
    autotag_ids, autotag_names = _vocabulary(collection.autotags.all(), autotagged[1])

    rows = Items(
        tags=sparse_matrix(item_ids, tag_ids, [*tagged, np.ones(tagged.shape[1])]),
        autotags=sparse_matrix(item_ids, autotag_ids, autotagged),
        texts=[texts.get(pk, "") for pk in item_ids.tolist()],
    )
    return SuggestionSnapshot(Corpus(rows, tag_names, autotag_names), item_ids, tag_ids, autotag_ids)


def _vocabulary(terms: QuerySet, carried: np.ndarray) -> tuple[np.ndarray, list[str]]:
    names = dict(terms.values_list("pk", "name"))
    ids = np.intersect1d(list(names), carried).astype(np.int64)
    return ids, [names[pk] for pk in ids.tolist()]
