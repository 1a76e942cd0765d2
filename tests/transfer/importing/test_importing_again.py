import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from catalog import tags
from catalog.items import ItemRecord, save_items
from catalog.models import Collection, ItemTag
from catalog.tagging import add_tag
from core.bulk import Counts
from core.errors import NotReady, Refusal
from recommender.review.verdicts import Verdict, give_verdict
from tests.importing import ODD_TAGS, changes, everything, load, save, stored
from transfer.exporting import export_collection
from transfer.formats.base import ImportOptions
from transfer.importing import spool
from transfer.importing.importer import import_files
from transfer.reading.files import file_at


@pytest.fixture
def counted(tmp_path, collection, monkeypatch):
    monkeypatch.setattr(spool, "BATCH_RECORDS", 2)
    path = save(tmp_path / "t.csv", "item,tag,count\n1,a,2\n2,c,1\n3,d,1\n1,b,3\n")
    load(path)
    return path


def test_nothing_changes_after_renames_merges_blocks_and_tagging(collection, counted):
    tags.merge(collection.tags.named("a"), collection.tags.named("b"))
    tags.rename(collection.tags.named("c"), "sea")
    tags.set_blocked(collection.tags.named("d"), True)
    add_tag(collection.items.with_id("1"), "b", "ann")
    add_tag(collection.items.with_id("2"), "new", "ann")
    before = everything()
    assert changes(load(counted)) == 0
    assert everything() == before
    assert ItemTag.objects.get(tag__name="b").count == 6


def test_counts_replace_and_absent_fields_stay(tmp_path, collection, counted):
    load(save(tmp_path / "a.jsonl", '{"id": 1, "title": "Été", "extra": {"a": 1}}'))
    load(save(tmp_path / "b.jsonl", '{"id": 1, "extra": {"b": 2}}'), save(counted, "item,tag,count\n1,A,5\n"))
    item = collection.items.with_id("1")
    assert (item.title, item.title_key, item.extra) == ("Été", " ete ", {"a": 1, "b": 2})
    assert item.user_tags.get(tag__name="a").count == 5


def test_an_interrupted_import_shows_and_completes_on_retry(tmp_path, collection, monkeypatch):
    monkeypatch.setattr(spool, "BATCH_RECORDS", 2)
    path = save(tmp_path / "t.csv", "id,tags\n" + "".join(f"{n},a\n" for n in range(5)))

    def stop_once_writing(done, message):
        if collection.items.exists():
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        import_files(collection, [file_at(path, None)], ImportOptions(), stop_once_writing)
    with pytest.raises(NotReady):
        export_collection(collection, tmp_path / "out")
    assert changes(load(path)) == 3
    collection.refresh_from_db()
    assert (collection.import_unfinished, collection.item_count, collection.tags.get().item_count) == (
        False,
        5,
        5,
    )


def test_saving_items_keeps_the_counts(collection):
    records = [ItemRecord(id=7, tags=["A", "a"], autotags=["x"])]
    assert [save_items(collection, records), save_items(collection, records)] == [Counts(1), Counts(0, 0, 1)]
    assert save_items(collection, [ItemRecord(id="7", autotags={"x": 0.5})]) == Counts(changed=1)
    collection.refresh_from_db()
    assert (collection.item_count, collection.tags.get().item_count) == (1, 1)


@pytest.mark.django_db(transaction=True)
def test_an_export_holds_what_people_did(tmp_path, collection, counted):
    load(save(tmp_path / "a.csv", "rater,item,tag,score\nann,1,a,4\nann,1,b,2\n"))
    tags.merge(collection.tags.named("a"), collection.tags.named("b"))
    tags.set_blocked(collection.tags.named("d"), True)
    collection.versions.create(model="linear", number=3, size=0)
    give_verdict(
        collection.items.with_id("2"), Verdict(tag="b", accepted=True, model="linear", version=3), "ann"
    )
    give_verdict(
        collection.items.with_id("3"), Verdict(tag="b", accepted=False, model="linear", version=3), "ann"
    )
    export_collection(collection, tmp_path / "out")
    load(tmp_path / "out", into="copy")
    assert everything("copy") == everything()
    assert {"feedback", "application", "item_tag", "answer"} <= everything().keys()
    assert changes(load(tmp_path / "out")) == 0
    with pytest.raises(Refusal, match="not an empty folder"):
        export_collection(collection, tmp_path / "out")
    (tmp_path / "out" / "items.jsonl").unlink()
    with pytest.raises(Refusal, match=r"lists items\.jsonl"):
        load(tmp_path / "out")


texts = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=6)
names = texts.filter(str.strip) | st.sampled_from(ODD_TAGS)
items = st.fixed_dictionaries(
    {"id": names},
    optional={
        "title": texts,
        "tags": st.lists(names, max_size=4),
        "autotags": st.dictionaries(names, st.floats(0, 1), max_size=3),
    },
)


@settings(max_examples=20)
@given(st.lists(items, min_size=1, max_size=5))
def test_any_collection_survives_the_round_trip(db, records):
    Collection.objects.all().delete()
    with tempfile.TemporaryDirectory() as name:
        path = save(Path(name) / "i.jsonl", "\n".join(json.dumps(r, ensure_ascii=False) for r in records))
        load(path)
        assert changes(load(path)) == 0
        export_collection(Collection.objects.get(), Path(name) / "out")
        load(Path(name) / "out", into="copy")
    assert stored("item")
    assert everything("copy") == everything()
