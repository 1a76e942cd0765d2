"""Every change to an item's tags leaves a record, and an export keeps it."""

import pytest

from catalog import tagging, tags
from catalog.changes import Edit, change_tags
from catalog.history import history_of
from catalog.models import Batch, Change, Collection, How
from core.errors import Missing
from recommender.review.verdicts import Verdict, give_verdict
from tests.importing import changes, everything, load, save
from transfer.exporting import export_collection

BASE = "/api/v1/collections/films"


def story(collection, id_):
    entries = history_of([collection.items.with_id(id_).pk])
    return [(entry.action, entry.tag_name, entry.batch.how, entry.batch.by) for entry in entries]


def carried(collection, id_):
    return {use.tag.name: use.count for use in collection.items.with_id(id_).user_tags.all()}


def remove(collection, id_, name):
    tagging.remove_tag(collection.items.with_id(id_), collection.tags.named(name), "ann")


def guess(collection, id_, name):
    batch = Batch(collection=collection, how=How.MACHINE, by="ann", model="linear", version=2)
    edit = Edit(collection.items.with_id(id_).pk, tags.get_or_create(collection, name).pk, score=0.9)
    return change_tags(batch, [edit])


@pytest.fixture
def imported(collection, tmp_path):
    load(path := save(tmp_path / "items.csv", "id,tags\n1,sea;sand\n2,sea;boat\n3,\n"))
    return path


def test_an_import_is_one_row_until_a_tag_of_it_is_removed(collection, imported):
    load(imported)
    assert (collection.batches.count(), Change.objects.count()) == (1, 0)
    remove(collection, "1", "sea")
    assert story(collection, "1") == [
        ("added", "sand", "import", ""),
        ("added", "sea", "import", ""),
        ("removed", "sea", "hand", "ann"),
    ]


def test_the_api_records_its_caller(api, collection):
    client = api("write")
    client.put(f"{BASE}/items/1/", {"tags": ["a"]})
    client.post(f"{BASE}/items/1/tags/", {"tags": ["a", "b"]})
    client.post(f"{BASE}/items/1/tags/", {"tags": ["b"]})
    client.delete(f"{BASE}/items/1/tags/?tag=b")
    assert story(collection, "1") == [
        ("added", "a", "api", "token:test"),
        ("added", "b", "hand", "token:test"),
        ("counted", "a", "hand", "token:test"),
        ("removed", "b", "hand", "token:test"),
    ]
    client.delete(f"{BASE}/items/1/")
    last = Change.objects.last()
    assert (last.item, last.item_name, last.tag_name, last.batch.how) == (None, "1", "a", "item deletion")


def test_an_accepted_suggestion_names_its_version_and_score(collection, imported):
    collection.versions.create(model="linear", number=3, size=0)
    item = collection.items.with_id("3")
    give_verdict(item, Verdict(tag="sea", accepted=True, model="linear", version=3, score=0.7), "ann")
    (entry,) = history_of([item.pk])
    batch = entry.batch
    assert (batch.how, batch.by, batch.model, batch.version, entry.score) == (
        "suggestion",
        "ann",
        "linear",
        3,
        0.7,
    )


def test_only_a_person_confirms_a_machines_tag(collection, imported, tmp_path):
    guess(collection, "3", "sea")
    item = collection.items.with_id("3")
    load(save(tmp_path / "back.csv", "id,tags\n3,sea\n"))
    tags.merge(collection.tags.named("sea"), collection.tags.named("boat"))
    assert not item.user_tags.get().is_confirmed
    tagging.add_tag(item, "sea", "bob")
    assert (item.user_tags.get().is_confirmed, carried(collection, "3")) == (True, {"boat": 1})
    assert story(collection, "3")[-1] == ("confirmed", "boat", "hand", "bob")


def test_a_merge_records_what_both_tags_were(collection, imported):
    tagging.add_tag(collection.items.with_id("2"), "sea", "bob")
    tags.merge(collection.tags.named("sea"), collection.tags.named("boat"), "ann")
    merge = collection.batches.get(how=How.MERGE, by="ann", details__tag="sea", details__into="boat")
    assert {
        (c.item_name, c.tag_name, c.action): c.before and (c.before["count"], list(c.before["taggers"]))
        for c in merge.changes.all()
    } == {
        ("1", "sea", "removed"): (1, []),
        ("1", "boat", "added"): None,
        ("2", "sea", "removed"): (2, ["bob"]),
        ("2", "boat", "counted"): (1, []),
    }


@pytest.mark.parametrize(
    "content",
    ["id,tags\n1,sea\n", "item,tag\n1,sea\n", "item,tag,count\n1,sea,4\n", "item,tag,tagger\n1,sea,bob\n"],
)
def test_a_tag_removed_by_hand_does_not_come_back_with_its_file(collection, tmp_path, content):
    load(path := save(tmp_path / "t.csv", content))
    remove(collection, "1", "sea")
    report = load(path)
    assert (carried(collection, "1"), changes(report)) == ({}, 0)
    assert sum(row["skipped"] for row in report["counts"]) == 1
    assert collection.items.get().is_untagged

    tags.merge(collection.tags.named("sea"), tags.get_or_create(collection, "ocean"))
    load(path)
    assert guess(collection, "1", "ocean").left_off
    assert carried(collection, "1") == {}


def test_a_person_or_a_program_can_put_a_removed_tag_back(api, collection, imported):
    for id_ in "12":
        remove(collection, id_, "sea")
    tagging.add_tag(collection.items.with_id("1"), "sea", "bob")
    api("write").put(f"{BASE}/items/2/", {"tags": ["sea"]})
    assert collection.tags.named("sea").item_count == 2


def test_an_edit_follows_a_merge_and_is_refused_after_a_deletion(collection, imported):
    item, sea, sand = collection.items.with_id("3"), *map(collection.tags.named, ["sea", "sand"])
    edits = [Edit(item.pk, tag.pk) for tag in (sea, sand)]
    tags.merge(sea, collection.tags.named("boat"))
    tags.delete(sand)
    batch = Batch(collection=collection, how=How.HAND)
    change_tags(batch, edits[:1])
    assert carried(collection, "3") == {"boat": 1}
    with pytest.raises(Missing):
        change_tags(batch, edits[1:])
    with pytest.raises(Missing):
        change_tags(Batch(collection=Collection.objects.create(name="other"), how=How.HAND), edits[:1])


def test_the_history_survives_an_export(collection, imported, tmp_path):
    load(save(tmp_path / "who.csv", "item,tag,tagger,applied_at\n1,sand,bob,2020-01-02 03:04\n4,x,bob,\n"))
    tagging.add_tag(collection.items.with_id("2"), "sea", "bob")
    remove(collection, "1", "sea")
    guess(collection, "3", "sand")
    tagging.add_tag(collection.items.with_id("3"), "gone", "bob")
    tags.merge(collection.tags.named("sea"), collection.tags.named("boat"), "ann")
    tags.rename(collection.tags.named("boat"), "ship")
    tags.delete(collection.tags.named("gone"), "ann")
    tagging.delete_item(collection.items.with_id("4"), "ann")
    export_collection(collection, tmp_path / "out")

    load(tmp_path / "out", into="copy")
    copy = Collection.objects.get(name="copy")
    assert everything("copy", history=True) == everything(history=True)
    assert [story(copy, id_) for id_ in "123"] == [story(collection, id_) for id_ in "123"]
    assert not copy.items.with_id("3").user_tags.get().is_confirmed
    assert copy.items.with_id("1").applications.get().applied_at.isoformat() == "2020-01-02T03:04:00+00:00"
    assert [changes(load(tmp_path / "out", into=name)) for name in ("films", "copy")] == [0, 0]
    load(imported, into="copy")
    assert carried(copy, "1") == {"sand": 1}


def test_a_tag_taken_off_and_put_back_in_one_call_starts_afresh(collection, imported):
    item, sea = collection.items.with_id("1"), collection.tags.named("sea")
    batch = Batch(collection=collection, how=How.HAND)
    change_tags(batch, [Edit(item.pk, sea.pk, taggers={"ann": None, "bob": None})])
    change_tags(batch, [Edit(item.pk, sea.pk, remove=True), Edit(item.pk, sea.pk, taggers={"cy": None})])
    assert carried(collection, "1") == {"sea": 1, "sand": 1}
    assert [one.tagger for one in sea.applications.all()] == ["cy"]
    assert collection.tags.named("sea").item_count == 2
    removal, addition = list(Change.objects.order_by("pk"))[-2:]
    assert (removal.action, removal.before["count"]) == ("removed", 3)
    assert (addition.action, addition.before) == ("added", None)
