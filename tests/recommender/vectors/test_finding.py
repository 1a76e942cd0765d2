import numpy as np
import pytest
from playwright.sync_api import expect

from catalog import tagging
from catalog.items import ItemRecord, save_items
from catalog.models import Collection
from core.progress import Progress
from recommender.vectors import encoding, finding, index, store, texts
from runs.foreground import run_here
from runs.models import Run

API = "/api/v1/collections/films"


@pytest.fixture
def encoded(films, tiny_encoder):
    save_items(films, [ItemRecord(id="dog", description="A puppy"), ItemRecord(id="bare")])
    run_here(encoding.encoding_run(films))
    return films


def ids(reply):
    assert reply.status_code == 200, reply.content
    return [row["item"] for row in reply.json()["results"]]


def test_the_api_finds_items_by_meaning_and_by_likeness(encoded, api):
    client = api()
    other = Collection.objects.create(name="other")
    save_items(other, [ItemRecord(id="theirs", title="dog")])
    run_here(encoding.encoding_run(other))
    assert ids(client.get(f"{API}/search/?q=dog&limit=1")) == ["dog"]
    assert {id_[:5] for id_ in ids(client.get(f"{API}/search/?q=galaxy+movie&limit=20"))} == {"space"}
    alike = ids(client.get(f"{API}/items/toon-3/nearest/?limit=19"))
    assert set(alike) == {f"toon-{n}" for n in range(20)} - {"toon-3"}
    assert ids(client.get(f"{API}/items/bare/nearest/")) == []
    assert client.get(f"{API}/search/").status_code == 400


def test_before_encoding_it_says_what_to_do(films, api, signed_in, manager, viewer):
    reply = api().get(f"{API}/search/?q=dog")
    assert (reply.status_code, "tagsite encode films" in reply.json()["detail"]) == (409, True)
    assert "An admin can start" in signed_in(viewer).get("/collections/films/meaning/").text
    client = signed_in(manager)
    assert "Encode the items" in client.get("/collections/films/meaning/").text
    assert client.post("/collections/films/encode/").url == Run.objects.get().get_absolute_url()
    assert "being encoded" in client.get("/collections/films/meaning/").text


def test_the_scheduler_follows_changes_and_only_changes(encoded):
    encoding.encode_changed()
    tagging.add_tag(item := encoded.items.with_id("crime-1"), "new", "test")
    encoding.encode_changed()
    assert not Run.objects.active().exists()

    item.title = "dog"
    item.save()
    assert finding.similar_to(item, 1)[0].item.external_id == "dog"
    save_items(encoded, [ItemRecord(id="cat", title="kitten")])
    encoding.encode_changed()
    assert run_here(Run.objects.active().get()).result["encoded"] == 2
    assert [finding.by_meaning(encoded, text, 1)[0].item.external_id for text in ("dog", "cat")] == [
        "crime-1",
        "cat",
    ]


def test_a_deleted_item_is_gone_at_once(encoded):
    tagging.delete_item(encoded.items.with_id("dog"), "test")
    found = finding.by_meaning(encoded, "dog", 3)
    assert len(found) == 3 and "dog" not in [one.item.external_id for one in found]


def test_the_index_finds_nearly_the_exact_top_ten_even_of_vectors_with_no_pattern(
    collection, tiny_encoder, monkeypatch
):
    monkeypatch.setattr(index, "IDS_A_SHARD", 512)
    save_items(collection, [ItemRecord(id=str(n), title=str(n)) for n in range(2000)])
    space = texts.text_space(collection, Progress())
    vectors = np.random.default_rng(0).normal(size=(2050, space.width))
    vectors, queries = np.split(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), [2000])
    store.put(space, [texts.TEXTS.digest(texts.text_of(str(n), "")) for n in range(2000)], vectors)
    assert run_here(encoding.encoding_run(collection)).result["encoded"] == 0
    space.refresh_from_db()
    number = {pk: int(id_) for pk, id_ in collection.items.values_list("pk", "external_id")}
    shared = [
        len({number[pk] for pk in index.nearest(space, query, 10)} & set(np.argsort(vectors @ query)[-10:]))
        for query in queries
    ]
    assert np.mean(shared) >= 9.5


def test_the_pages_lead_from_words_to_meaning_to_similar_items(transactional_db, encoded, open_page, viewer):
    page = open_page("/collections/films/?q=galaxy", viewer)
    page.get_by_role("link", name="by meaning").click()
    page.locator("#results tbody a").first.click()
    expect(page.locator("#similar tbody th")).to_contain_text(["space film"] * 8)
    page.get_by_role("link", name="More like this").click()
    page.get_by_role("link", name="Next").click()
    expect(page.locator("#results tbody tr")).to_have_count(30)
