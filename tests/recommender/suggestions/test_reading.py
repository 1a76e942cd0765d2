"""Suggestions from text and a vocabulary, as users get them."""

import json

import pytest
from playwright.sync_api import expect

from catalog import tags
from catalog.models import Wording
from recommender.training import training_run
from recommender.vectors import encoding
from runs.foreground import run_here
from tests.importing import load, save

SUGGEST = "/api/v1/collections/films/suggest/"
QUICK = {"folds": 2, "width": 16, "epochs": 3, "queries": 300}


@pytest.fixture
def ask(api):
    client = api()
    return lambda **query: client.post(SUGGEST, query).json()


def names(answer):
    return [suggestion["tag"] for suggestion in answer["suggestions"]]


def import_terms(tmp_path, *labels):
    lines = "".join(f"<http://example.org/{label}>\t{label}\n" for label in labels)
    load(save(tmp_path / "terms.tsv", lines.encode()))


def test_a_vocabulary_and_untagged_items_are_enough(collection, add_item, tiny_encoder, tmp_path, ask):
    import_terms(tmp_path, "dog", "cat", "space")
    add_item("1", title="My puppy")
    run_here(training_run(collection, "blend"))
    assert names(ask(item="1"))[0] == "dog"
    assert names(ask(title="A kitten"))[0] == "cat"


def test_changes_to_the_vocabulary_need_no_training(tiny_encoder, films, train, tmp_path, ask):
    train("blend", **QUICK)
    import_terms(tmp_path, "volcano", "dog")
    assert names(ask(title="Two volcanoes"))[0] == "volcano"
    assert names(ask(title="puppy")).index("dog") < names(ask(title="puppy", limit=50)).index("volcano")
    assert "volcano" not in names(answer := ask(title="Two volcanoes", tags=["Volcano"]))
    assert answer["unknown_tags"] == []

    Wording.objects.create(tag=films.tags.named("pixar"), role="synonym", text="Luxo", key="luxo")
    tags.set_blocked(films.tags.named("volcano"), True)
    assert names(answer := ask(title="Luxo and the volcano"))[0] == "pixar"
    assert ("volcano" in names(answer), answer["version"]) == (False, 1)


def test_a_description_tells_what_a_tag_means(collection, add_item, tiny_encoder, tmp_path, ask):
    import_terms(tmp_path, "q1", "q2")
    for name, text in ("q1", "dog"), ("q2", "cat"):
        Wording.objects.create(tag=collection.tags.named(name), role="description", text=text)
    add_item("1", title="Anything")
    run_here(training_run(collection, "blend"))
    assert [names(ask(title=title))[0] for title in ("puppy", "kitten")] == ["q1", "q2"]


def test_workers_share_the_encoding_before_the_training(tiny_encoder, films, train, monkeypatch):
    monkeypatch.setattr(encoding, "FEW", 10)
    monkeypatch.setattr(encoding, "SLICE", 40)
    assert [child.result for child in train("blend", **QUICK).children.order_by("pk")] == [
        {"encoded": 40},
        {"encoded": 20},
    ]
    assert not train("blend", **QUICK).children.exists()
    assert not train("linear").children.exists()


def test_without_its_encoder_it_reads_words_and_tells_what_it_lacks(films, train, settings, tmp_path, ask):
    settings.TEXT_ENCODER = str(tmp_path / "missing")
    train("blend", **QUICK)
    assert "text encoder" in films.versions.get().facts["lacks"][0]
    assert "mafia" in names(ask(title="A crime story", limit=5))


def test_reasons_are_the_words_and_the_similar_items_that_still_have_the_tag(films, train, ask):
    train("blend", **QUICK)

    def reasons(**query):
        return {one["tag"]: one["reasons"] for one in ask(explain=True, **query)["suggestions"]}

    assert "reasons" not in ask(title="crime")["suggestions"][0]
    mafia = reasons(title="Crime film 7, on the Mafias")["mafia"]
    assert mafia["words"] == ["Mafias"]
    assert mafia["similar_items"][0] == {"id": "crime-7", "title": "crime film 7"}
    assert [one["kind"] for one in mafia["inputs"]] == ["text"]
    films.items.with_id("crime-7").delete()
    assert "crime-7" not in json.dumps(reasons(title="Crime film 7, on the Mafias"))
    assert reasons(tags=["pixar"])["toys"]["similar_items"][0]["id"].startswith("toon")
    assert "limit" in ask(explain=True, limit=51)["detail"]


def test_phrases_are_proposed_only_where_they_could_be_new_tags(films, train, ask):
    train("blend", **QUICK)
    text = "The bank robbery: a film of gangsters, and of a bank robbery in Marseille"
    assert "new_tags" not in ask(title=text)
    assert ask(title=text, new_tags=True)["new_tags"] == ["bank robbery", "Marseille"]
    tags.set_blocked(tags.get_or_create(films, "marseille"), True)
    assert ask(title=text, new_tags=True)["new_tags"] == ["bank robbery"]
    type(films).objects.update(is_closed=True)
    films.revise()
    assert ask(title=text, new_tags=True)["new_tags"] == []


def test_an_items_page_says_why_and_adds_a_phrase(transactional_db, train, add_item, open_page, editor):
    train("blend", **QUICK)
    page = open_page(add_item("new", title="crime film 3: <b>mafia</b> heist").get_absolute_url(), editor)
    row = page.get_by_role("row").filter(has=page.get_by_role("button", name="Accept mafia"))
    why = row.locator("+ tr")
    expect(why).to_contain_text("Words: mafia")
    assert why.get_by_role("cell").bounding_box()["width"] > 0.9 * row.bounding_box()["width"]
    expect(why.get_by_role("link", name="crime film 3", exact=True)).to_be_visible()
    page.get_by_role("button", name="Add heist as a new tag").click()
    expect(page.locator("#user-tags")).to_contain_text("heist")
    expect(page.get_by_role("button", name="Add heist as a new tag")).to_have_count(0)


def test_reasons_leave_a_tags_name_whole_on_a_phone(transactional_db, train, add_item, open_page, editor):
    train("blend", **QUICK)
    item = add_item("new", title="crime film 3 of a gangster")
    page = open_page(item.get_absolute_url(), editor)
    page.set_viewport_size({"width": 375, "height": 700})
    for address in (page.url, page.url.split("items/")[0] + f"playground/?text={item.title}"):
        page.goto(address)
        expect(page.locator("tr.why").first).to_be_visible()
        assert page.get_by_role("rowheader").filter(has_text="gangster").first.bounding_box()["width"] > 90
