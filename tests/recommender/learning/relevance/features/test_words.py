import numpy as np

from core.progress import Progress
from recommender.learning.relevance.features import words
from recommender.learning.relevance.features.words import count_words


def test_counts_whole_phrases_with_and_without_stemming():
    tags = ["time travel", "Sci-Fi", "sci fi", "zombie", "art", "?!", "東京"]
    texts = [
        (1, "TIME  travel, time travelling; sci-fi time"),
        (1, "travel"),
        (0, "Zombies party in 東京"),
        (0, ""),
    ]
    counts = count_words(texts, 3, tags, Progress())
    assert counts.mentions.toarray().tolist() == [[0, 0, 0, 0, 0, 0, 1], [1, 1, 1, 0, 0, 0, 0], [0] * 7]
    assert counts.stemmed_mentions.toarray().tolist() == [
        [0, 0, 0, 1, 0, 0, 1],
        [2, 1, 1, 0, 0, 0, 0],
        [0] * 7,
    ]
    assert counts.stems.sum(axis=1).tolist() == [4, 8, 0]


def test_agrees_with_plain_counting_over_many_chunks(monkeypatch):
    monkeypatch.setattr(words, "TEXTS_AT_ONCE", 7)
    random = np.random.default_rng(0)
    tags = [" ".join(random.choice(list("bcd"), random.integers(1, 5))) for _ in range(30)]
    texts = [
        (n % 5, [*random.choice(list("bcdf"), random.integers(12)), f"new{n}"][::-1]) for n in range(100)
    ]
    expected = np.zeros((5, 30))
    for item, text in texts:
        for tag, phrase in enumerate(map(str.split, tags)):
            expected[item, tag] += sum(text[at : at + len(phrase)] == phrase for at in range(len(text)))
    counts = count_words(((item, " ".join(text)) for item, text in texts), 5, tags, Progress())
    np.testing.assert_array_equal(counts.mentions.toarray(), expected)
    assert counts.stems.sum() == sum(len(text) for _, text in texts)
