"""`blend` on texts: names, meanings and examples."""

from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from recommender.learning.encoders.text import TextEncoder
from recommender.learning.model import NotEnoughData
from recommender.learning.suggesters.base import Corpus, Items
from recommender.learning.suggesters.blend import Blend
from recommender.learning.suggesters.blend.reading.terms import Bags
from recommender.learning.suggesters.glossary import Glossary
from recommender.learning.suggesters.matrices import matrix_of
from tests.encoders import write_tiny_encoder

QUICK = {"folds": 2, "width": 16, "epochs": 3, "queries": 600}
THINGS = ["apple", "bridge", "candle", "desert", "engine", "forest", "guitar", "harbour", "island", "jungle"]


class Library:
    """A trained `blend`, asked by name."""

    def __init__(self, train, examples, unused=(), encoder=None, related=()):
        self.encoder = encoder
        used = sorted({tag for _, tags in examples for tag in tags})
        labels = [[name] for name in used] + [label.split("|") for label in unused]
        self.names = [own[0] for own in labels]
        links = [{self.names.index(b): 1 for a, b in related if a == name} for name in self.names]
        glossary = Glossary(labels, matrix_of(links, len(labels)), self.vectors(self.names))
        self.corpus = Corpus(self.items(examples, len(used)), {"tags": used, "autotags": []}, glossary)
        self.model = train(Blend, self.corpus, **QUICK)

    def vectors(self, texts):
        return {"text_vectors": self.encoder.encode(texts)} if self.encoder else {}

    def items(self, examples, width):
        tags = matrix_of([{self.names.index(tag): 1 for tag in tags} for _, tags in examples], width)
        texts = [text for text, _ in examples]
        return Items(
            tags, autotags=csr_array((len(texts), 0), dtype="f4"), texts=texts, **self.vectors(texts)
        )

    def scores(self, text, tags=()):
        columns, scores = self.model.suggest(self.items([(text, tags)], len(self.names)), len(self.names))
        return {self.names[n]: score for n, score in zip(columns[0], scores[0], strict=True) if score >= 0}

    def best(self, text, tags=()):
        return next(iter(self.scores(text, tags)))


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return TextEncoder.open(write_tiny_encoder(tmp_path_factory.mktemp("encoder")))


@pytest.fixture(scope="module")
def library(train, encoder):
    """Titles name their subject, and three items in five have "stock" for no reason."""
    examples = [(f"Notes on the {THINGS[n % 10]}, part {n}", [THINGS[n % 10]]) for n in range(200)]
    for n in np.random.default_rng(0).permutation(200)[:120]:
        examples[n][1].append("stock")
    return Library(train, examples, ["volcano", "dog", "tea|camellia", "cranes (birds)"], encoder)


@pytest.mark.parametrize(
    ("text", "tag"),
    [("Two VOLCANOES", "volcano"), ("Growing camellias", "tea"), ("A crane", "cranes (birds)")],
)
@pytest.mark.parametrize("tags", [[], ["apple"]])
def test_a_tag_that_nothing_carries_is_found_by_its_labels_before_a_common_one(library, text, tag, tags):
    scores = library.scores(text, tags)
    assert next(iter(scores)) == tag
    assert 0.5 < scores[tag] <= 1


def test_a_common_tag_keeps_its_chance_where_it_is_in_no_named_ones_way(library):
    assert library.best("Notes on something, part 3000") == "stock"
    chances = [library.scores(f"Notes on the {THINGS[n % 10]}, part {n}")["stock"] for n in range(200, 220)]
    assert np.mean(chances) == pytest.approx(0.6, abs=0.15)


@pytest.mark.parametrize("examples", [[], [("Some puppy", []), ("A kitten", [])], [("A film", ["film"])]])
def test_meaning_needs_no_tagged_item(train, encoder, examples):
    library = Library(train, examples, ["dog", "cat", "space", "crime"], encoder)
    assert [library.best(text) for text in ("my puppy", "the galaxy", "a mafia")] == ["dog", "space", "crime"]


def test_without_texts_or_tags_the_error_tells_both_ways_on(train):
    with pytest.raises(NotEnoughData, match=r"Tag some items.*titles or descriptions"):
        Library(train, [("", [])], ["dog", "cat"])


@pytest.mark.parametrize(
    ("text", "tag"),
    [
        ("我们用机器学习来预测天气", "机器学习"),
        ("我的猫不吃东西", "猫"),
        ("東京でラーメンを食べました", "ラーメン"),
        ("ฉันชอบกินอาหารไทยมาก", "อาหารไทย"),
        ("도서관에서 책을 읽었다", "도서관"),
        ("मुझे क्रिकेट पसंद है", "क्रिकेट"),
        ("Рассказы о путешествиях", "путешествия"),
        ("Ein Buch über Fahrradreparatur", "Fahrrad"),
        ("A CAFE in town", "café"),
        ("Templates in C++", "c++"),
        ("用Python写爬虫", "python"),
    ],
)
def test_names_are_found_in_any_script_of_a_mixed_collection(train, text, tag):
    others = ["c", "c#", "学校", "天文", "狗", "カレー", "อากาศ", "도시", "किताब", "поезд", "Fahrplan"]
    assert Library(train, [("One", []), (text, [])], [*others, tag]).best(text) == tag


def test_chinese_examples_teach_tags_that_no_text_names(train):
    phrases = {"sport": ["足球比赛", "篮球冠军", "网球选手"], "food": ["红烧牛肉", "清蒸鲈鱼", "麻婆豆腐"]}
    examples = [
        (f"{start}{phrase}的故事", [tag])
        for tag, own in phrases.items()
        for phrase in own
        for start in ("今天", "关于", "我爱")
    ]
    library = Library(train, examples)
    assert [library.best(text) for text in ("昨晚的足球很精彩", "这家店的豆腐好吃")] == ["sport", "food"]


def test_the_end_of_a_long_text_is_read(library):
    assert library.best("Notes on something else. " * 200 + "And a volcano.") == "volcano"


def test_a_tag_gains_from_its_neighbour_in_the_vocabulary(train):
    library = Library(
        train, [("A text", [])], ["aaa", "geology", "volcano"], related=[("volcano", "geology")]
    )
    assert list(library.scores("The volcano")) == ["volcano", "geology", "aaa"]


def test_added_tags_and_synonyms_are_known_without_training(library):
    before, count = library.scores("The apple"), len(library.names)
    added = Glossary.of_names(["pomme", "cat"])
    added.vectors = library.vectors(["pomme", "cat"])
    model = library.model.with_labels(added, np.array([0, count]))
    asked = library.items([("Une pomme", []), ("The cat", []), ("The cat", ["bridge"])], count + 1)
    assert model.suggest(asked, 1).columns.ravel().tolist() == [0, count, count]
    assert library.scores("The apple") == before


def test_tags_that_are_each_used_once_do_not_teach_that_unused_ones_are_right(train):
    rng = np.random.default_rng(0)
    own = ["".join(rng.choice(list("bcdfghklmnprstvz"), 6)) for _ in range(80)]
    library = Library(train, [(f"The {THINGS[n % 10]}", [THINGS[n % 10], own[n]]) for n in range(80)])
    model = library.model.with_labels(Glossary.of_names(["volcano"]), np.array([90]))
    assert model.score(library.items([("The apple", [])], 91))[0, 90] < 0.05


def test_a_stored_item_is_not_its_own_example(library):
    text, tags = library.corpus.items["texts"][0], ["apple"]
    assert 0 in library.model.remembered()[library.model.similar(library.items([(text, [])], 11))]
    assert 0 not in library.model.remembered()[library.model.similar(library.items([(text, tags)], 11))]


def test_saving_batching_and_repeating_change_no_score(library, train):
    texts = [("The island", []), ("", []), ("A puppy in the forest", ["stock"]), ("", ["apple"]), ("…", [])]
    items = library.items(texts * 20, len(library.names))
    scores = library.model.score(items)
    assert ((scores >= 0) & (scores <= 1)).all()
    state = safetensors.numpy.load(safetensors.numpy.save(library.model.save()))
    for array in state.values():
        array.flags.writeable = False
    alone = [Blend.load(state).score(items.take(np.array([row]))) for row in range(95, 100)]
    np.testing.assert_allclose(np.vstack(alone), scores[95:], atol=2e-3)
    again = train(Blend, Corpus.load(library.corpus.save()), **QUICK)
    np.testing.assert_array_equal(again.score(items), scores)


def test_a_few_texts_among_many_items_still_count(train, topics):
    corpus = topics.corpus()
    texts = ["About tag7"] * 2 + [""] * 238
    model = train(Blend, replace(corpus, items=corpus.items.replace(texts=texts)), **QUICK)
    asked = topics.items(np.eye(49)[[40]], np.zeros((1, 25))).replace(texts=["All of tag3"])
    assert 3 in model.suggest(asked, 7).columns
    assert topics.recall(model) > 0.5


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.text(st.characters(codec=None), max_size=12), max_size=4))
def test_any_texts_give_the_same_terms_together_as_alone(texts):
    for text, bag in zip(texts, Bags.of_texts(texts, "en").each(len(texts)), strict=True):
        alone = Bags.of_texts([text], "en")
        assert (bag.keys.tolist(), bag.counts.tolist()) == (alone.keys.tolist(), alone.counts.tolist())


@pytest.mark.parametrize(
    ("text", "phrases"),
    [
        ("豆腐可以冷冻吗", []),
        ("花椒的味道。花椒怎么炒", ["花椒"]),
        ("用 wok 煮米饭", ["wok"]),
        ("My cast iron, and a skillet", ["skillet"]),
        ("", []),
    ],
)
def test_phrases_are_words_that_no_label_covers(train, text, phrases):
    speaker = Library(train, [("One", [])], ["cast-iron", "豆腐"]).model.speaker()
    assert speaker.phrases(text, lambda said: np.zeros(len(said)), 5) == phrases
