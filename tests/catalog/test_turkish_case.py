"""In Turkish the capital of i is İ and that of ı is I. Elsewhere the capital of i is I."""

from itertools import permutations

import pytest

from catalog import tags
from catalog.lookups import autotag_pks, tag_pks
from catalog.models import Collection

ONE_WORD = [
    ("istanbul", "İstanbul", "İSTANBUL"),
    ("ırmak", "Irmak", "IRMAK"),
    ("ışık", "Işık", "IŞIK"),
    ("kızıl ırmak", "Kızıl Irmak", "KIZIL IRMAK"),
    ("ılık içecek", "Ilık içecek", "ILIK İÇECEK"),
    ("india", "India", "INDIA"),
]


@pytest.mark.parametrize("spellings", ONE_WORD)
def test_one_word_in_any_case_and_order_is_one_tag(db, spellings):
    for number, order in enumerate(permutations(spellings)):
        apart, together = (Collection.objects.create(name=f"{way}{number}") for way in "at")
        (tag,) = {tags.get_or_create(apart, name) for name in order}
        assert {apart.tags.find(name) for name in order} == {tag}
        for pks in tag_pks, autotag_pks:
            assert len(set(pks(together, order).values())) == 1
        assert [rows.count() for rows in (apart.tags, together.tags, together.autotags)] == [1, 1, 1]


@pytest.mark.parametrize("order", list(permutations(["kır", "kir", "KIR", "KİR"])))
def test_the_two_letters_stay_apart(collection, order):
    pks = tag_pks(collection, order)
    assert pks["kır"] != pks["kir"] == pks["KİR"]
    assert collection.tags.count() == 2


def test_a_word_in_capitals_takes_the_spelling_that_settles_it(collection):
    capitals, dotless, dotted = (tags.get_or_create(collection, name) for name in ("KIR", "kır", "kir"))
    assert capitals == dotless != dotted
    assert (dotless.name, dotted.name) == ("kır", "kir")


def test_a_query_in_capitals_finds_the_tag(api, films, train):
    tags.rename(films.tags.named("mafia"), "ırmak")
    train("linear")
    asked = [
        api().post("/api/v1/collections/films/suggest/", {"tags": [tag]}).json() for tag in ("ırmak", "IRMAK")
    ]
    assert asked[0] == asked[1]
    assert asked[1]["unknown_tags"] == []
