import pytest

from recommender.learning.encoders.choosing import encoder_for, language_of
from recommender.learning.encoders.hub import ENGLISH, MULTILINGUAL

TITLES = [
    "How do I keep bread fresh for longer?",
    "A short history of the northern railways",
    "Sunset over the harbour",
    "Custard without a thermometer",
    "Why does my sauce split when it cools?",
] * 8
GERMAN_TAGS = ["Arbeitsmarkt", "Geldpolitik", "Wirtschaftswachstum", "Steuern und Abgaben", "Außenhandel"]


@pytest.mark.parametrize(
    ("texts", "tags", "expected"),
    [
        (TITLES, ["bread", "history", "food safety"], ENGLISH),
        ([*TITLES, "Die Geschichte der Stadt Berlin"], [], ENGLISH),
        ([f"IMG_{n:04}" for n in range(50)], ["beach", "family holiday"], ENGLISH),
        (["如何烤面包", "猫"], [], MULTILINGUAL),
        (["Le petit prince", "La peste", "Les misérables", "Le rouge et le noir"], [], MULTILINGUAL),
        (TITLES + ["Miten leipä pysyy tuoreena pidempään?"] * 6, [], MULTILINGUAL),
        (TITLES, GERMAN_TAGS, MULTILINGUAL),
    ],
)
def test_the_words_pick_the_encoder(texts, tags, expected):
    assert encoder_for(texts, tags) == expected


def test_the_main_language_is_that_of_most_texts():
    finnish = ["Miten leipä pysyy tuoreena pidempään?"] * 60
    assert [language_of(texts) for texts in (TITLES, TITLES + finnish, [])] == ["en", "fi", "en"]
