import json

import pytest
from django.core.management import call_command

from catalog.vocabulary import editing
from tests.importing import load, save
from tests.vocabularies import load_items, load_turtle, shown, tag

SUGGEST = "/api/v1/collections/films/suggest/"


@pytest.fixture(autouse=True)
def trained(db, tmp_path):
    load_turtle(tmp_path)
    load_items(tmp_path, a=["cats", "dogs", "yaks", "pets"], b=["cats", "dogs"], c=["cats"])
    call_command("train", "films", "popular")


def without_scores(answer):
    return [{name: value for name, value in one.items() if name != "score"} for one in answer["suggestions"]]


def test_answers_carry_the_uri_and_the_label_asked_for(api, tmp_path, capsys):
    query = {"tags": ["felines"]}
    answer = api().post(SUGGEST, query).json()
    assert without_scores(answer) == [{"tag": "dogs", "uri": "http://x.org/dogs"}, {"tag": "yaks"}]
    assert answer["unknown_tags"] == []

    in_german = api().post(SUGGEST, query | {"language": "de"}).json()
    assert [one["label"] for one in in_german["suggestions"]] == ["Hunde", "yaks"]
    capsys.readouterr()
    call_command("suggest", "films", str(save(tmp_path / "q.jsonl", json.dumps(query))), "--language", "de")
    assert json.loads(capsys.readouterr().out) == in_german
    stored = api().get("/api/v1/collections/films/items/c/suggestions/?language=de").json()
    assert stored["suggestions"] == in_german["suggestions"]
    assert api().post(SUGGEST, {"language": "no such"}).status_code == 400


def test_a_uri_stands_for_its_term(api, tmp_path):
    unknown = ";".join(f"word {number}" for number in range(40))
    rows = f"id,tags\nd,http://x.org/pugs;<http://x.org/hounds>;http://x.org/Later\ne,{unknown}\n"
    load(save(tmp_path / "i.csv", rows))
    assert shown("d") == ["dogs", "http://x.org/Later", "pugs"]
    load_turtle(tmp_path, ':Later a skos:Concept; skos:prefLabel "later"@en .')
    assert shown("d") == ["dogs", "later", "pugs"]

    found = api().get("/api/v1/collections/films/items/?tag=http://x.org/Later").json()
    assert [item["id"] for item in found["results"]] == ["d"]
    by_uri, by_name = (api().post(SUGGEST, {"tags": [text]}).json() for text in ("http://x.org/cats", "cats"))
    assert by_uri == by_name


def test_a_tag_marked_never_suggested_goes_at_once_but_is_still_understood(api):
    assert api().post(SUGGEST, {}).json()["suggestions"][0]["tag"] == "cats"
    editing.describe(tag("cats"), "", never_suggested=True, deprecated=False)
    assert [one["tag"] for one in api().post(SUGGEST, {}).json()["suggestions"]] == ["dogs", "yaks"]
    assert api().post(SUGGEST, {"tags": ["cats"]}).json()["unknown_tags"] == []
