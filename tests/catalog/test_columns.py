import csv
import io

import pytest
from django.urls import reverse

from catalog.models import Collection
from tests.importing import changes, load, save, stored
from transfer.exporting import export_collection

TABLE = "id,title,tags,Subject,Donor,directedBy,url\n1,Pier,sea,Coasts,=Smith,Jones,https://example.org/1\n"


@pytest.fixture
def item(collection, tmp_path):
    load(save(tmp_path / "t.csv", TABLE), save(tmp_path / "t.json", '{"id": 1, "extra": {"tag": [1971]}}'))
    return collection.items.get()


def download(client, **query):
    return client.get(reverse("download-items", args=["films"]), query).getvalue()


def seen_by(client, item):
    api = client.get(reverse("api-item", args=["films", "1"])).text
    files = download(client) + download(client, rows="items")
    return client.get(item.get_absolute_url()).text + api + files.decode()


def test_only_editors_see_a_column_until_it_is_published(signed_in, viewer, editor, manager, item):
    address = reverse("publish-column", args=["films", item.pk])
    assert not any(text in seen_by(signed_in(viewer), item) for text in ("Smith", "Donor", "Jones"))
    assert "Smith" in signed_in(editor).get(item.get_absolute_url()).text
    assert signed_in(editor).post(address, {"publish": "url"}).status_code == 403
    signed_in(manager).post(address, {"publish": "url"})
    seen = seen_by(signed_in(viewer), item)
    assert (
        'href="https://example.org/1"' in seen
        and '"https://example.org/1"\r\n' in seen
        and "Smith" not in seen
    )
    signed_in(manager).post(address, {"hide": "url"})
    assert "example.org/1" not in seen_by(signed_in(viewer), item)


@pytest.mark.parametrize("rows", ["items", "tags"])
def test_the_columns_come_back_in_a_download_that_imports_as_it_is(signed_in, editor, item, tmp_path, rows):
    content = download(signed_in(editor), rows=rows)
    [row] = csv.DictReader(io.StringIO(content.decode("utf-8-sig")))
    assert (row["Donor"], row["url"], row["tag (kept)"]) == ("'=Smith", "https://example.org/1", "[1971]")
    assert changes(load(save(tmp_path / "d.csv", content))) == 0


@pytest.mark.django_db(transaction=True)
def test_an_export_publishes_columns_only_in_an_empty_collection(collection, item, tmp_path):
    Collection.objects.update(published_columns=["Donor"])
    export_collection(collection, tmp_path / "out")
    load(save(tmp_path / "t.csv", "id,title,Donor\n2,Hill,Secret\n"), into="other")
    for name, published in ("copy", [{"name": "Donor"}]), ("other", []):
        load(tmp_path / "out", into=name)
        assert stored("published_column", name) == published
    assert stored("item", "copy") == stored("item")
