import json
from io import StringIO
from typing import Annotated

import numpy as np
import pytest
from django.core.management import call_command

from catalog.items import ItemRecord, save_items
from recommender.learning.model import Search
from recommender.learning.registry import MODELS, RELEVANCE_MODELS, Entry
from recommender.learning.relevance.base import Prediction, RelevanceModel, RelevanceParams
from survey.models import Answer, TagLabel


@pytest.fixture
def photos(collection):
    """200 items of six topics. A topic has six tags, of which an item has about four, and an autotag."""
    rng = np.random.default_rng(0)
    records = [
        ItemRecord(
            id=str(n),
            title=f"<b>Photo</b> {n}",
            tags=[f"={n % 6}-{k}" for k in range(6) if rng.random() < 0.7],
            autotags=[f"topic {n % 6}"],
        )
        for n in range(200)
    ]
    save_items(collection, records)
    return collection


@pytest.fixture
def surveyed(photos):
    """With 600 answers, which are high where the item has the tag. Odd tags are subjective and noisier."""
    rng = np.random.default_rng(0)
    items, tags = list(photos.items.order_by("pk")[:60]), list(photos.tags.order_by("pk")[:12])
    raters = [photos.raters.create(external_id=f"secret-rater-{n}") for n in range(10)]
    applied = set(photos.items.values_list("pk", "user_tags__tag"))
    answers = []
    for rater in raters:
        for item in items:
            tag = tags[n := rng.integers(12)]
            score = rng.normal(4.6 if (item.pk, tag.pk) in applied else 1.6 + n // 4, 1.5 if n % 2 else 0.3)
            score = -1 if rng.random() < 0.05 else int(np.clip(round(score), 1, 5))
            answers.append(Answer(rater=rater, item=item, tag=tag, score=score))
    Answer.objects.bulk_create(answers)
    kinds = ["objective", "subjective"]
    TagLabel.objects.bulk_create(
        TagLabel(tag=tag, judge="j", kind=kinds[n % 2]) for n, tag in enumerate(tags)
    )
    return photos


class MemoryParams(RelevanceParams):
    by_tag: bool = True
    bias: Annotated[float, Search(1, 2)] = 0


class Memory(RelevanceModel):
    """Repeats a rater's answer if it has seen it, and otherwise gives the tag's mean."""

    params_type = MemoryParams
    personalises = True
    ablations = {"tags": {"by_tag": False}}

    @classmethod
    def fit(cls, features, answers, params, progress):
        return {}, {**vars(answers.scored()), **params.model_dump()}

    def predict(self, items, tags, raters=None):
        seen = self.weights
        alike = (tags[:, None] == seen["tags"]) | (not seen["by_tag"])
        rating = alike @ seen["scores"] / alike.sum(axis=1) + seen["bias"]
        if raters is not None:
            asked, found = np.nonzero((items[:, None] == seen["items"]) & (raters[:, None] == seen["raters"]))
            rating[asked] = seen["scores"][found]
        return Prediction(rating, (rating - 1) / 4)

    read = None


@pytest.fixture
def memory(monkeypatch):
    class MemoryEntry(Entry):
        def model_class(self):
            return Memory

    for registry in (MODELS, RELEVANCE_MODELS):
        monkeypatch.setitem(registry, "memory", MemoryEntry("", ""))


@pytest.fixture
def command():
    """`command("evaluate films linear")` is its output, parsed if it is JSON."""

    def run(line):
        output = StringIO()
        call_command(*line.split(), stdout=output, stderr=StringIO())
        return json.loads(output.getvalue()) if "--json" in line else output.getvalue()

    return run
