import pytest
from django.apps import apps
from django.db import connection

from catalog import deleting, tagging, tags
from catalog.items import ItemRecord, save_items
from catalog.models import Collection, Item
from core.errors import Missing
from survey.models import Answer
from tests.importing import everything, load, save

pytestmark = pytest.mark.django_db(transaction=True)


def row_counts():
    ours = [model for name in ("catalog", "survey") for model in apps.get_app_config(name).get_models(True)]
    return {model: model._base_manager.count() for model in ours}


def test_a_collection_goes_at_once_and_its_rows_in_short_turns(signed_in, staff, tmp_path, monkeypatch):
    items = save(tmp_path / "i.csv", "id,tags\n" + "".join(f"{n},a;b;c\n" for n in range(12)))
    answers = save(tmp_path / "a.csv", "rater,item,tag,score\nann,1,a,4\n")
    load(items, answers, into="kept")
    kept, counts = everything("kept", history=True), row_counts()
    load(items, answers)
    films = Collection.objects.get(name="films")
    tagging.add_tag(films.items.first(), "d", "ann")
    tags.merge(films.tags.named("a"), films.tags.named("b"))
    Answer.objects.of(films).update(study=films.studies.create(name="study"))

    monkeypatch.setattr(deleting, "SECONDS_AT_ONCE", 0)
    client = signed_in(staff)
    assert client.post(f"/admin/catalog/collection/{films.pk}/delete/", {"post": "yes"}).status_code == 302
    assert Item.objects.filter(collection=films).count() == 12
    assert client.get("/collections/films/").status_code == 404
    assert f"/collection/{films.pk}/" not in client.get("/admin/catalog/collection/").text
    with pytest.raises(Missing):
        save_items(films, [ItemRecord(id="late")])
    Collection.objects.create(name="films").delete()  # the name is free

    deleted = []

    def count_rows(execute, sql, params, many, context):
        result = execute(sql, params, many, context)
        deleted.append(context["cursor"].rowcount if sql.startswith("DELETE") else 0)
        return result

    monkeypatch.setattr(deleting, "SECONDS_AT_ONCE", 600)
    monkeypatch.setattr(deleting, "ROWS_AT_ONCE", 5)
    with connection.execute_wrapper(count_rows):
        deleting.clear_deleted()
    assert max(deleted) == 5
    assert (row_counts(), everything("kept", history=True)) == (counts, kept)


def test_a_small_collection_needs_no_scheduler(films):
    deleting.delete_collection(films)
    assert not Collection._base_manager.exists()
