from urllib.parse import quote

import pytest

from catalog.models import Collection
from tests.importing import ODD_TAGS

BASE = "/api/v1/collections/films"


@pytest.mark.parametrize("id_", ["007", "photos/2024/a b.jpg", "東京?#%"])
def test_an_item_comes_back_as_it_was_written(api, collection, id_):
    client, url = api("write"), f"{BASE}/items/{quote(id_, safe='')}/"
    assert client.put(url, {"title": "T", "tags": ODD_TAGS, "autotags": {"car": 0.5}}).status_code == 201
    assert client.put(url, {"description": "D"}).status_code == 200
    item = client.get(url).json()
    assert (item["id"], item["title"], item["description"], item["autotags"]) == (id_, "T", "D", {"car": 0.5})
    assert sorted(item["tags"]) == sorted(ODD_TAGS)
    for tag in ODD_TAGS:
        assert [found["id"] for found in client.get(f"{BASE}/items/", {"tag": tag}).json()["results"]] == [
            id_
        ]


@pytest.mark.parametrize("field", ["tag", "Tags", "keywords"])
def test_tags_under_another_name_are_not_dropped_unseen(api, collection, field):
    client, item = api("write"), {"id": "1", field: ["sea"]}
    for reply in client.put(f"{BASE}/items/1/", item), client.post(f"{BASE}/items/", {"items": [item]}):
        assert "did you mean “tags”" in reply.json()["detail"]
    assert not collection.items.exists()


def test_a_batch_with_a_bad_item_stores_nothing(api, collection):
    client = api("write")
    reply = client.post(f"{BASE}/items/", {"items": [{"id": "1"}, {"id": "2", "autotags": {"car": 7}}]})
    assert (reply.status_code, reply["Content-Type"]) == (400, "application/problem+json")
    assert reply.json()["detail"].startswith("items.1.autotags.car")
    assert not collection.items.exists()
    reply = client.post(f"{BASE}/items/", {"items": [{"id": "1"}, {"id": 2}]})
    assert reply.json() == {"added": 2, "changed": 0, "unchanged": 0}


def test_adding_and_removing_keeps_the_counts_right(api, films):
    client = api("write")

    def count(name):
        return {
            row["tag"]: row["count"] for row in client.get(f"{BASE}/tags/", {"q": name}).json()["results"]
        }[name]

    assert "mafia" in client.post(f"{BASE}/items/crime-0/tags/", {"tags": ["Mafia"]}).json()["tags"]
    assert count("mafia") == 17
    assert "mafia" not in client.delete(f"{BASE}/items/crime-1/tags/?tag=mafia").json()["tags"]
    assert client.delete(f"{BASE}/items/crime-2/").status_code == 204
    assert count("mafia") == 15
    assert client.get("/api/v1/collections/").json()["results"][0]["item_count"] == 59


def test_pages_cover_every_item_once(api, films):
    client, url, seen = api(), f"{BASE}/items/?page_size=25", []
    while url:
        page = client.get(url).json()
        seen += [item["id"] for item in page["results"]]
        url = page["next"]
    assert sorted(seen) == sorted(films.items.values_list("external_id", flat=True))


def test_search_ignores_case_and_stays_in_its_collection(api, add_item):
    add_item("a", title="ÆSKE i Øllegård")
    add_item("100%", title="Other")
    add_item("a", title="Æske i Øllegård", to=Collection.objects.create(name="other"))
    for text, ids in [("øllegård æske", ["a"]), ("100%", ["100%"]), ("%", []), ("a", ["a"])]:
        assert [item["id"] for item in api().get(f"{BASE}/items/", {"q": text}).json()["results"]] == ids


@pytest.mark.parametrize("id_", ["..", "a/tags", "two\nlines", "a//b/", "-"])
def test_any_id_can_be_given_as_a_parameter(api, collection, id_):
    client, query = api("write"), f"?id={quote(id_, safe='')}"
    assert client.put(f"{BASE}/items/-/{query}", {"tags": ["a", "b"]}).status_code == 201
    item = client.delete(f"{BASE}/items/-/tags/{query}&tag=a").json()
    assert (item["id"], item["tags"]) == (id_, ["b"])
