"""A new kind of evidence is one block and one line in a list."""

import numpy as np
import pytest

from recommender.learning.registry import MODELS, SUGGESTERS, Entry
from recommender.learning.suggesters.base import DenseSuggester
from recommender.suggestions.blocks import BLOCKS, Block, Reading


def one_hot(titles, count):
    return np.eye(count, dtype=np.float32)[[int(title.split()[-1]) % count for title in titles]]


class Shelves(Block):
    """A dense block. A photo's number, at the end of its title, tells its topic."""

    @staticmethod
    def read(collection, item_ids, params):
        titles = collection.items.order_by("pk").values_list("title", flat=True)
        return Reading(one_hot(titles, 6), context={"shelves": np.array([6])})

    def rows(self, subjects):
        return one_hot([subject.text for subject in subjects], self.context["shelves"].item())


class ByShelf(DenseSuggester):
    reads = ("shelves",)

    def __init__(self, counts):
        self.counts = counts

    @classmethod
    def fit(cls, corpus, params, progress):
        return cls(corpus.items["shelves"].T @ corpus.items.tags)

    def score(self, items):
        return items["shelves"] @ self.counts

    def save(self):
        return vars(self)

    @classmethod
    def load(cls, state):
        return cls(**state)


class ByShelfEntry(Entry):
    def model_class(self):
        return ByShelf


@pytest.fixture(autouse=True)
def listed(monkeypatch):
    monkeypatch.setitem(BLOCKS, "shelves", Shelves)
    for registry in SUGGESTERS, MODELS:
        monkeypatch.setitem(registry, "shelf", ByShelfEntry("", "By shelf"))


def suggested(api, **query):
    reply = api().post("/api/v1/collections/films/suggest/", query)
    return [suggestion["tag"] for suggestion in reply.json()["suggestions"]]


def test_a_model_is_trained_and_served_from_its_block_alone(photos, train, api, monkeypatch):
    for other in "autotags", "texts":
        monkeypatch.setitem(BLOCKS, other, None)
    train("shelf")
    assert sorted(suggested(api, title="Photo 1000", limit=6)) == [f"=4-{n}" for n in range(6)]
    photos.items.get(external_id="153").user_tags.all().delete()
    assert suggested(api, item="153", limit=1)[0].startswith("=3")


def test_other_models_never_touch_it(photos, train, api, monkeypatch):
    monkeypatch.setitem(BLOCKS, "shelves", None)
    train("linear")
    assert suggested(api, autotags=["topic 2"])[0].startswith("=2")


@pytest.mark.parametrize("option", ["", "--train-on-kept"])
def test_a_report_compares_it_with_the_others(photos, command, option):
    models = command(f"evaluate films shelf linear --json {option}")["figures"]["models"]
    assert (
        models["shelf"]["p0"]["recall_at_10"]["low"] > 0.95 > models["popular"]["p0"]["recall_at_10"]["high"]
    )
