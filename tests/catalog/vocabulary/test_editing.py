import pytest

from catalog import tags
from catalog.models import Relation
from catalog.search import search_items, search_tags
from catalog.vocabulary import editing
from catalog.vocabulary.terms import terms_of
from core.errors import Refusal
from tests.importing import changes
from tests.vocabularies import films, load_items, load_turtle, shown, tag, term, tree


@pytest.fixture(autouse=True)
def thesaurus(db, tmp_path):
    load_turtle(tmp_path)
    load_items(tmp_path, one=["pugs", "cats"], two=["animals"], three=["planets", "moggies"])


@pytest.mark.parametrize("above", ["animals", "dogs", "pugs"])
def test_a_circle_is_refused(above):
    with pytest.raises(Refusal, match=r"itself|already below"):
        editing.link(tag("animals"), Relation.BROADER, tag(above))


def test_a_merged_term_hands_on_its_words_and_links(tmp_path):
    tags.merge(tag("cats"), tag("pugs"))
    assert (tree()["pugs"], term("dogs").related) == (["animals", "dogs"], [tag("pugs").pk])
    assert tag("felines") == tag("Katzen") == tag("pugs") and ("en", "cats") in term("pugs").synonyms
    assert terms_of(films(), [tag("pugs").pk]) == {tag("pugs").pk: term("pugs")}
    load_turtle(tmp_path)
    assert shown("one") == ["pugs"] and "cats" not in tree()


def test_a_merge_makes_no_circle():
    tags.merge(tag("animals"), tag("pugs"))
    assert (tree()["pugs"], tree()["dogs"], tree()["cats"]) == (["dogs"], [], ["pugs"])


def test_a_term_merged_into_a_free_tag_lives_on_under_that_name(tmp_path):
    tags.merge(tag("cats"), tag("moggies"))
    assert changes(load_turtle(tmp_path)) == 0
    assert (term("moggies").uri, tree()["moggies"]) == ("http://x.org/cats", ["animals"])


def test_deleting_a_term_lifts_those_below_it():
    tags.delete(tag("dogs"))
    assert tree()["pugs"] == ["animals"] and films().tags.find("Hunde") is None


def test_no_name_or_synonym_is_taken_from_another_term():
    for name, message in [("felines", "belongs to the tag “cats”"), ("mercury", "could be")]:
        with pytest.raises(Refusal, match=message):
            tags.rename(tag("dogs"), name)
    with pytest.raises(Refusal, match="Merge the two"):
        editing.add_wording(tag("cats"), "synonym", "", "moggies")
    with pytest.raises(Refusal, match="URI of “dogs”"):
        editing.describe(tag("cats"), "http://x.org/dogs", False, False)


def test_items_are_filtered_by_a_tag_with_its_narrower_ones(api):
    def ids(query):
        return [
            item["id"] for item in api().get(f"/api/v1/collections/films/items/?{query}").json()["results"]
        ]

    assert ids("tag=animals") == ["two"]
    assert ids("tag=Tiere&narrower=true") == ["one", "two"]


def test_searches_know_synonyms():
    assert [one.name for one in search_tags(films(), "FELIN")] == ["cats"]
    assert [one.external_id for one in search_items(films(), "felines")] == ["one"]


def test_the_list_of_tags_has_uris_and_labels(api):
    tags.rename(tag("pugs"), "pug dogs")

    def found(q, language):
        return (
            api().get("/api/v1/collections/films/tags/", {"q": q, "language": language}).json()["results"][0]
        )

    assert found("cats", "de-AT") == {
        "tag": "cats",
        "count": 1,
        "uri": "http://x.org/cats",
        "label": "Katzen",
    }
    assert found("moggies", "de") == {"tag": "moggies", "count": 1, "label": "moggies"}
    assert [found(q, "en")["label"] for q in ("Merkur", "pug")] == ["Mercury", "pug dogs"]
