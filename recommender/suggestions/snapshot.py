"""A collection as the suggesters see it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from catalog.models import Collection, ItemTag
from catalog.vocabulary.terms import Term, terms_of
from core.arrays import fingerprint_of, read_numbers, sparse_matrix
from core.progress import Progress
from recommender.learning.model import Arrays, Params
from recommender.learning.registry import SUGGESTERS
from recommender.learning.suggesters.base import Corpus, Items
from recommender.suggestions.blocks import BLOCKS, Vectors, terms_among
from recommender.suggestions.glossary import glossary_of, label_digests
from recommender.versions.files import Trained


@dataclass(frozen=True)
class SuggestionSnapshot:
    corpus: Corpus
    item_ids: np.ndarray
    context: Arrays

    def fingerprint(self) -> str:
        glossary = self.corpus.glossary
        meanings = [glossary.related, *glossary.vectors.values()] if glossary else []
        return fingerprint_of([*self.context.values(), *self.corpus.items.blocks.values(), *meanings])

    def summary(self) -> dict[str, int]:
        items, names = self.corpus.items, self.corpus.names
        columns = {name: len(names[name]) for name in ("tags", "autotags") if name in names}
        return {"items": len(items), **columns, "user-tags on items": int(items.tags.nnz)}

    def train(self, model_class: Any, params: Any, progress: Progress) -> Trained:
        model = model_class.train(self.corpus, params, progress)
        return Trained(model, self.context | {"example_ids": self.item_ids[model.remembered()]})


def reads_vectors(model: str) -> bool:
    return any(issubclass(BLOCKS[name], Vectors) for name in SUGGESTERS[model].model_class().reads)


def take(
    collection: Collection, models: Mapping[str, Params], also: Sequence[str], progress: Progress
) -> SuggestionSnapshot:
    """The tags, the blocks that these models read, and those in `also`."""
    item_ids = np.sort(read_numbers(collection.items.all(), "pk")[0].astype(np.int64))
    tagged = read_numbers(ItemTag.objects.filter(item__collection=collection), "item", "tag")
    tag_ids, tag_names = terms_among(collection.tags.in_use(), tagged[1])
    items = Items(sparse_matrix(item_ids, tag_ids, [*tagged, np.ones(tagged.shape[1])]))
    names: dict[str, Sequence[str]] = {"tags": tag_names}
    context = {"tag_ids": tag_ids}
    classes = {model: SUGGESTERS[model].model_class() for model in models}

    terms, glossary = {}, None
    if any(model_class.reads_glossary for model_class in classes.values()):
        listed = terms_of(collection)
        # The tags in use come first. One that was blocked a moment ago keeps its column.
        terms = {pk: Term(pk, name, "", False) for pk, name in zip(tag_ids.tolist(), tag_names, strict=True)}
        terms |= {pk: term for pk, term in listed.items() if term.suggestible or pk in terms}
        glossary = glossary_of(list(terms.values()))
        context |= {"term_ids": np.array(list(terms), np.int64), "labels": label_digests([*terms.values()])}

    for name, block in BLOCKS.items():
        readers = [its for model, its in models.items() if name in classes[model].reads]
        if readers or name in also:
            if issubclass(block, Vectors):
                reading = block.encode(collection, item_ids, terms, progress)
            else:
                reading = block.read(collection, item_ids, readers)
            items, names[name] = items.replace(**{name: reading.rows}), reading.names
            context |= reading.context
            if glossary and reading.meanings is not None:
                glossary.vectors[name] = reading.meanings
    return SuggestionSnapshot(Corpus(items, names, glossary), item_ids, context)
