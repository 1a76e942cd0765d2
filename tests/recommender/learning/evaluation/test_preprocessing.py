import numpy as np
import pytest
from scipy.sparse import csr_array

from recommender.learning.evaluation.preprocessing import Preprocessing, preprocess
from recommender.learning.suggesters.base import Corpus, Items

TAGS = ["sea", "Canon", "2009", "007", "sky"]
ITEMS = [["sea", "sky"], ["sea", "sky"], ["sea", "Canon", "2009"], ["007", "sea", "sky"], ["2009"]]


def left(**steps):
    tags = csr_array(np.array([np.isin(TAGS, item) for item in ITEMS], np.float32))
    autotags = csr_array(np.array([[1, 1], [1, 0], [1, 0], [0, 0], [1, 1]], np.float32))
    whole = Corpus(
        Items(tags, autotags=autotags, texts=list("abcde")), {"tags": TAGS, "autotags": ["water", "blue"]}
    )
    corpus, rows = preprocess(whole, Preprocessing(**steps), 0, str.casefold)
    for row, text, has in zip(rows, corpus.items["texts"], corpus.items.tags.toarray(), strict=True):
        assert text == "abcde"[row]
        assert set(np.array(corpus.names["tags"])[has > 0]) == set(ITEMS[row]) & set(corpus.names["tags"])
    return "".join(corpus.items["texts"]), corpus.names["tags"], corpus.names["autotags"]


@pytest.mark.parametrize(
    ("steps", "items", "tags"),
    [
        ({}, "abcde", TAGS),
        ({"drop_repeats": True}, "acde", TAGS),
        ({"drop_years": True, "stop_tags": ["CANON"]}, "abcde", ["sea", "007", "sky"]),
        ({"max_tags": 2}, "abcde", ["sea", "sky"]),
        ({"max_tags": 2, "min_tags": 2}, "abd", ["sea", "sky"]),
        ({"min_autotags": 2}, "ae", TAGS),
        ({"max_autotags": 1, "min_autotags": 2}, "", TAGS),
        ({"thesis_preprocessing": True, "min_tags": 2, "min_autotags": 0}, "ad", ["sea", "007", "sky"]),
        ({"stop_tags": TAGS}, "abcde", []),
    ],
)
def test_each_step(steps, items, tags):
    assert left(**steps)[:2] == (items, tags)


def test_the_most_used_autotags_stay():
    assert left(max_autotags=1)[2] == ["water"]


def test_the_sample_is_drawn_from_what_the_other_steps_leave():
    items = left(sample=2, min_tags=3)[0]
    assert items == "cd"
    assert len(left(sample=3)[0]) == 3
