import numpy as np
import pytest

from catalog.lookups import tag_pks
from catalog.vocabulary.duplicates import ENDING, LETTER, MEANING, SPELLING, likely_duplicates
from core.progress import Progress
from recommender.vectors.texts import text_space
from tests.vocabularies import films, load_items, load_turtle


def offered(collection):
    return {(pair.source.name, pair.target.name, pair.reason) for pair in likely_duplicates(collection)}


@pytest.mark.parametrize(
    ("used", "other", "reason"),
    [
        *[("sci-fi", "scifi", SPELLING), ("café", "cafe", SPELLING), ("baby", "babies", ENDING)],
        *[("movie", "movies", ENDING), ("witches", "witch", ENDING), ("horse", "horses", ENDING)],
        *[
            ("colour", "color", LETTER),
            ("business", "busniess", LETTER),
            ("apocalypse", "apocolypse", LETTER),
        ],
    ],
)
def test_the_less_used_of_two_look_alikes_is_offered(collection, add_item, used, other, reason):
    add_item(1, [other, used, "unrelated"])
    add_item(2, [used])
    assert offered(collection) == {(other, used, reason)}


def test_different_things_are_not(collection):
    names = (
        "c|c++|c#|castle|cattle|animals|animation|oscar 1994|oscar 1995|world war i|world war ii|car|care|!|?"
    )
    tag_pks(collection, names.split("|"))
    assert not offered(collection)


def test_a_term_is_kept_and_two_terms_are_never_offered(db, tmp_path):
    load_turtle(
        tmp_path, ':a skos:prefLabel "arm"@en . :b skos:prefLabel "arms"@en . :c skos:prefLabel "legs"@en .'
    )
    load_items(tmp_path, one=["leg"])
    assert offered(films()) == {("leg", "legs", ENDING)}


def test_endings_are_those_of_the_vocabularys_language(db, tmp_path):
    load_turtle(tmp_path, ':a skos:prefLabel "Hund"@de .')
    load_items(tmp_path, one=["Hunden"])
    assert offered(films()) == {("Hunden", "Hund", ENDING)}


def test_near_meanings_need_an_encoder(collection, add_item, tiny_encoder):
    add_item(1, ["puppy", "dog", "galaxy"], title="A title")
    add_item(2, ["dog"])
    assert not offered(collection)
    text_space(collection, Progress())
    assert offered(collection) == {("puppy", "dog", MEANING)}


def test_near_is_judged_by_how_near_the_encoder_puts_any_two_names(collection, monkeypatch):
    names = [letter * 3 for letter in "abcdefghjklmnopqrstuwyz"]
    cosines = np.full((len(names), len(names)), 0.7) + 0.3 * np.eye(len(names))
    cosines[0, 1] = cosines[1, 0] = 0.95
    cosines[2, 3] = cosines[3, 2] = 0.88
    monkeypatch.setattr("recommender.vectors.tag_names.name_vectors", lambda *_: np.linalg.cholesky(cosines))
    tag_pks(collection, names)
    assert offered(collection) == {("bbb", "aaa", MEANING)}
