import pytest
from django.core.management import call_command

from catalog import tags
from catalog.vocabulary import closing, editing
from tests.vocabularies import THESAURUS, films, load_items, load_turtle, shown, tag

pytestmark = pytest.mark.django_db


@pytest.fixture
def closed(tmp_path):
    load_turtle(tmp_path)
    load_items(tmp_path, old=["zebras"])
    call_command("vocabulary", "films", "--close")
    return load_items(tmp_path, one=["felines", "kittens", "mercury"], two=["kittens"])


def waiting():
    return [(one.name, one.item_count) for one in closing.unsettled(films())]


def untagged():
    return set(films().items.filter(is_untagged=True).values_list("external_id", flat=True))


def test_tags_outside_it_are_hidden_and_listed(closed):
    assert (shown("one"), untagged()) == (["cats"], {"old", "two"})
    assert waiting() == [("kittens", 2), ("mercury", 1), ("zebras", 1)]
    assert "3. They are hidden until" in closed["outside_vocabulary"][0]


def test_mapping_adding_or_dismissing_settles_them(closed, tmp_path):
    closing.map_to(tag("kittens"), tag("cats"), "ann")
    editing.add_term(films(), "Zebras")
    closing.dismiss(tag("mercury"))
    load_items(tmp_path, later=["kittens", "zebras", "mercury"])
    assert (shown("two"), shown("old"), shown("later")) == (["cats"], ["zebras"], ["cats", "zebras"])
    assert not waiting() and not untagged()


def test_a_new_edition_settles_those_that_it_has(closed, tmp_path):
    load_turtle(tmp_path, THESAURUS + ':z skos:prefLabel "Zebras"@en . :cats skos:altLabel "kittens"@en .')
    assert (shown("two"), shown("old"), waiting(), untagged()) == (
        ["cats"],
        ["Zebras"],
        [("mercury", 1)],
        set(),
    )


def test_opening_it_shows_them_again_but_not_what_was_blocked(closed):
    closing.dismiss(tag("zebras"))
    call_command("vocabulary", "films", "--open")
    assert (shown("one"), untagged()) == (["cats", "kittens", "mercury"], {"old"})


def test_unblocking_one_adds_it(closed):
    tags.set_blocked(tag("kittens"), False)
    assert tag("kittens").standing == "term"


def test_without_a_vocabulary_the_tags_in_use_become_it(tmp_path):
    load_items(tmp_path, one=["cats"])
    assert not waiting()
    closing.close(films())
    load_items(tmp_path, one=["dogs"])
    assert (shown("one"), waiting()) == (["cats"], [("dogs", 1)])


def test_the_api_says_which_tags_wait(closed, api):
    item = api("write").post("/api/v1/collections/films/items/two/tags/", {"tags": ["Hunde", "yaks"]}).json()
    assert (item["tags"], item["waiting_tags"]) == (["dogs"], ["kittens", "yaks"])
    refused = api("write").post("/api/v1/collections/films/items/two/tags/", {"tags": ["mercury"]})
    assert refused.status_code == 400 and "Mercury (planets)" in refused.json()["detail"]
