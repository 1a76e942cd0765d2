"""Whatever changes an item's tags keeps the list of untagged items right."""

import pytest

from catalog import tagging, tags
from catalog.items import ItemRecord, save_items
from catalog.search import untagged
from tests.importing import load, save


@pytest.fixture
def bare(collection, add_item):
    for id_, names in {"none": [], "a": ["a"], "both": ["a", "b"], "c": ["c"]}.items():
        add_item(id_, names)
    return lambda: set(untagged(collection.items.all()).values_list("external_id", flat=True))


def test_adding_and_removing(collection, bare):
    assert bare() == {"none"}
    tagging.add_tag(collection.items.with_id("none"), "a", "someone")
    for id_ in "a", "both":
        tagging.remove_tag(collection.items.with_id(id_), collection.tags.named("a"))
    assert bare() == {"a"}


def test_blocking_merging_and_deleting(collection, bare):
    named = collection.tags.named
    tags.set_blocked(named("a"), True)
    assert bare() == {"none", "a"}
    tags.merge(named("c"), named("a"))
    assert bare() == {"none", "a", "c"}
    tags.merge(named("a"), named("b"))
    assert bare() == {"none"}
    tags.delete(named("b"))
    assert bare() == {"none", "a", "both", "c"}


def test_writing_through_the_api(collection, bare):
    tags.set_blocked(collection.tags.named("c"), True)
    given = {"none": ["b"], "a": [], "new": ["b"], "new bare": [], "new blocked": ["c"]}
    save_items(collection, [ItemRecord(id=id_, tags=names) for id_, names in given.items()])
    assert bare() == {"c", "new bare", "new blocked"}


def test_importing(collection, bare, tmp_path):
    tags.set_blocked(collection.tags.named("c"), True)
    load(
        save(tmp_path / "items.csv", "id,tags\nnew,b\nnew bare,\nnew blocked,c\n"),
        save(tmp_path / "uses.csv", "item,tag\nnone,b\nby row,b\n"),
    )
    assert bare() == {"c", "new bare", "new blocked"}
