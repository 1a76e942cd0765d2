import numpy as np
import pytest
from scipy.sparse import csr_array

from core.progress import Progress
from recommender.learning.suggesters.base import Corpus, Items


class Topics:
    """Items of eight topics. A topic has six tags and three autotags; the last column of each is unused."""

    @staticmethod
    def items(tags, autotags):
        tags, autotags = (csr_array(np.asarray(matrix, dtype=np.float32)) for matrix in (tags, autotags))
        return Items(
            tags, autotags=autotags, texts=[""] * tags.shape[0], text_vectors=np.zeros((tags.shape[0], 0))
        )

    @classmethod
    def corpus_of(cls, tags, autotags):
        items = cls.items(tags, autotags)
        tag_names = [f"tag{n}" for n in range(items.tags.shape[1])]
        return Corpus(
            items, {"tags": tag_names, "autotags": [f"auto{n}" for n in range(items["autotags"].shape[1])]}
        )

    @staticmethod
    def draw(count, seed=0):
        rng = np.random.default_rng(seed)
        topic = rng.integers(8, size=(count, 1))
        tags = rng.random((count, 49)) < np.where(np.arange(49) // 6 == topic, 0.7, 0.01)
        autotags = rng.random((count, 25)) < np.where(np.arange(25) // 3 == topic, 0.8, 0.03)
        tags[:, -1] = autotags[:, -1] = False
        return tags, autotags * rng.uniform(0.5, 1, autotags.shape)

    @classmethod
    def corpus(cls, count=240):
        return cls.corpus_of(*cls.draw(count))

    @classmethod
    def queries(cls, count=20):
        return cls.items(*cls.draw(count, seed=1))

    @classmethod
    def recall(cls, model, keep=0.5):
        """Recall@5 on new items that keep about this share of their tags. Chance is near 0.1."""
        tags, autotags = cls.draw(200, seed=2)
        kept = tags & (np.random.default_rng(3).random(tags.shape) < keep)
        items, withheld = cls.items(kept, autotags), tags & ~kept
        return np.take_along_axis(withheld, model.suggest(items, 5).columns, axis=1).sum() / withheld.sum()


class Recorder(Progress):
    def __init__(self):
        self.steps, self.lines, self.curves, self.facts = [], [], {}, {}

    def step(self, done, message=""):
        self.steps.append(done)

    def log(self, message):
        self.lines.append(message)

    def curve(self, name, x, y):
        self.curves.setdefault(name, []).append(y)

    def fact(self, name, value):
        self.facts[name] = value


@pytest.fixture(scope="session")
def topics():
    return Topics


@pytest.fixture
def recorder():
    return Recorder()


@pytest.fixture(scope="session")
def train():
    def train(model_class, corpus, progress=None, **params):
        return model_class.train(corpus, model_class.params_type(**params), progress or Progress())

    return train
