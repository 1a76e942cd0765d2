import pytest
from django.db import transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from catalog import tags
from catalog.models import Relation, Standing
from catalog.names import key_of
from catalog.tagging import add_tag
from catalog.vocabulary import closing, editing
from catalog.vocabulary.concepts import Concept
from catalog.vocabulary.editions import import_edition
from catalog.vocabulary.graph import closing_circles
from catalog.vocabulary.languages import set_language
from core.errors import Refusal
from tests.importing import changes, load, save
from tests.vocabularies import THESAURUS, films, load_items, load_turtle, shown, tag, term, tree
from transfer.exporting import export_collection

pytestmark = pytest.mark.django_db


def tsv(tmp_path, **labels):
    return load(save(tmp_path / "v.tsv", "".join(f"<x:{uri}>\t{text}\n" for uri, text in labels.items())))


def test_a_renamed_term_keeps_its_items_and_its_old_name_works(tmp_path):
    tsv(tmp_path, a="cars", b="left", c="right")
    load_items(tmp_path, one=["cars", "left"])
    report = tsv(tmp_path, a="automobiles", b="right", c="left")
    assert (report["counts"][0]["changed"], shown("one")) == (3, ["automobiles", "right"])
    assert tag("cars").name == "automobiles"
    tsv(tmp_path, a="cars")
    assert [tag(name).name for name in ("cars", "automobiles")] == ["cars", "cars"]


@pytest.mark.parametrize("name", ["films", "copy"])
def test_what_people_removed_does_not_come_back(tmp_path, name):
    load_turtle(tmp_path)
    for wording in tag("cats").wordings.filter(text__in=["felines", "They purr."]):
        editing.remove_wording(tag("cats"), wording.pk)
    editing.unlink(tag("dogs"), Relation.RELATED, tag("cats"))
    editing.unlink(tag("dogs"), Relation.BROADER, tag("animals"))
    load_items(tmp_path, one=["felines"])
    export_collection(films(), tmp_path / "out")
    assert changes(load(tmp_path / "out")) == 0
    load(tmp_path / "out", into="copy")

    assert changes(load_turtle(tmp_path, into=name)) == 0
    cats = films(name).tags.named("cats")
    assert sorted(cats.wordings.values_list("text", flat=True)) == ["Katzen", "Miezen", "cats", "catz"]
    assert [link.other.name for link in cats.links.all()] == ["animals"]
    assert (tree(name)["dogs"], films(name).tags.named("felines").name) == ([], "felines")

    editing.link(films(name).tags.named("dogs"), Relation.BROADER, films(name).tags.named("animals"))
    load_turtle(tmp_path, THESAURUS.replace("purr", "hiss"), into=name)
    assert tree(name)["dogs"] == ["animals"]
    assert cats.wordings.get(role="description").text == "They hiss."


def test_a_new_term_may_take_a_former_name(tmp_path):
    tsv(tmp_path, a="cars")
    tsv(tmp_path, a="automobiles")
    tsv(tmp_path, a="automobiles", b="cars")
    assert tag("cars").uri == "x:b"


def test_a_term_that_is_renamed_to_a_tag_in_use_takes_it_in(tmp_path):
    tsv(tmp_path, a="cars")
    load_items(tmp_path, one=["cars"], two=["autos"])
    tsv(tmp_path, a="Autos")
    assert shown("one") == shown("two") == ["Autos"] and tag("autos").uri == "x:a"


def test_a_term_of_another_vocabulary_keeps_its_name(tmp_path):
    tsv(tmp_path, a="cars")
    tsv(tmp_path, b="cars")
    assert {name: term(name).uri for name in tree()} == {"cars": "x:a", "cars (b)": "x:b"}
    assert changes(tsv(tmp_path, b="cars")) == 0


@pytest.mark.parametrize("items_first", [True, False])
def test_items_match_by_any_label_and_keep_one_that_is_ambiguous(tmp_path, items_first):
    steps = [
        lambda: load_turtle(tmp_path),
        lambda: load_items(tmp_path, one=["CATS", "felines", "pugs", "Hunde", "hounds", "mercury", "zebras"]),
    ]
    report = [step() for step in (steps[::-1] if items_first else steps)][-1]
    assert shown("one") == ["cats", "dogs", "mercury", "pugs", "zebras"]
    assert report["outside_vocabulary"][1:] == [
        "“mercury” could be “Mercury (planets)” or “mercury (metals)”.",
        "Not found: “zebras”.",
    ]
    with pytest.raises(Refusal, match=r"“mercury \(metals\)” or “Mercury \(planets\)”"):
        add_tag(films().items.get(), "Mercury", "ann")


@pytest.mark.parametrize("items_first", [True, False])
def test_a_foreign_label_among_free_tags_is_only_offered(tmp_path, items_first):
    steps = [
        lambda: load_turtle(tmp_path, THESAURUS + ':poison skos:prefLabel "poison"@en, "Gift"@de .'),
        lambda: load_items(tmp_path, one=["gift", "felines", "dogs"], two=[f"word {n}" for n in range(20)]),
    ]
    report = [step() for step in (steps[::-1] if items_first else steps)][-1]
    assert shown("one") == ["cats", "dogs", "gift"]
    assert "“gift” could be “poison”." in report["outside_vocabulary"]


def test_a_name_wins_over_a_qualified_term_and_a_synonym(tmp_path):
    load_turtle(
        tmp_path, ':a skos:prefLabel "bank" . :b skos:prefLabel "bank (rivers)"; skos:altLabel "bank" .'
    )
    load_items(tmp_path, one=["bank"])
    assert shown("one") == ["bank"]


def test_a_label_that_comes_to_be_shared_stands_for_neither(tmp_path):
    tsv(tmp_path, a="bank")
    load_items(tmp_path, one=["bank"])
    tsv(tmp_path, a="bank", b="bank")
    assert shown("one") == ["bank (a)"]
    with pytest.raises(Refusal, match="could be"):
        tag("bank")


def test_items_follow_one_successor_and_wait_among_several(tmp_path):
    load_turtle(tmp_path, ':hounds skos:prefLabel "hounds"@en . :pets skos:prefLabel "pets"@en .')
    load_items(tmp_path, one=["hounds"], two=["pets"])
    load_turtle(tmp_path)
    assert (shown("one"), shown("two")) == (["dogs"], ["pets"])
    assert {one.name for one in closing.candidates(films(), [tag("pets")])[tag("pets").pk]} == {
        "cats",
        "dogs",
    }
    with pytest.raises(Refusal, match=r"deprecated\. Use “cats” or “dogs”"):
        add_tag(films().items.with_id("one"), "pets", "ann")


def test_an_edition_replaces_its_own_words_and_links_but_not_peoples(tmp_path):
    load_turtle(tmp_path)
    tags.rename(tag("pugs"), "pug dogs")
    tags.set_blocked(tag("planets"), True)
    editing.add_wording(tag("cats"), "synonym", "en", "moggies")
    editing.link(tag("cats"), Relation.BROADER, tag("metals"))
    assert changes(load_turtle(tmp_path)) == 0
    load_turtle(tmp_path, THESAURUS.replace('"felines"@en, ', "").replace("skos:broader :animals;", ""))
    assert (tree()["cats"], tree()["pug dogs"]) == (["metals"], ["dogs"]) and tag("planets").blocked
    assert films().tags.find("felines") is None and tag("moggies").name == "cats"


def test_a_list_of_labels_leaves_synonyms_and_links_alone(tmp_path):
    load_turtle(tmp_path)
    load(save(tmp_path / "v.tsv", "<http://x.org/cats>\thouse cats\n"))
    assert tree()["house cats"] == ["animals"] and tag("felines") == tag("Katzen") == tag("house cats")


def test_names_are_in_the_language_of_the_tags_that_are_there_until_it_is_changed(tmp_path):
    load_items(tmp_path, one=["Katzen", "Merkur"])
    load_turtle(tmp_path)
    assert shown("one") == ["Katzen", "Merkur"]
    set_language(films(), "en")
    assert shown("one") == ["Mercury (planets)", "cats"] and tag("Katzen").name == "cats"
    assert changes(load_turtle(tmp_path)) == 0
    set_language(films(), "de")
    assert shown("one") == ["Katzen", "Merkur"]
    with pytest.raises(Refusal, match="No term has a label in “fi”"):
        set_language(films(), "fi")


WORDS, URIS = (
    st.sampled_from(["a", "A", "b", "c", "a (1)", "d"]),
    st.sampled_from([f"x:{n}" for n in range(5)]),
)
SAID = st.fixed_dictionaries(
    {
        "labels": st.fixed_dictionaries({"en": WORDS}),
        "synonyms": st.fixed_dictionaries({"en": st.lists(WORDS, max_size=1)}),
        "broader": st.lists(URIS, max_size=2),
        "successors": st.lists(URIS, max_size=2),
        "deprecated": st.sampled_from([False, False, True]),
    }
)


@settings(max_examples=40)
@given(editions=st.lists(st.dictionaries(URIS, SAID, min_size=1), min_size=2, max_size=3), free=WORDS)
def test_any_run_of_editions_keeps_each_uri_with_its_items(collection, editions, free):
    with transaction.atomic():
        add_tag(collection.items.create(external_id="free"), free, "ann")
        for edition in editions:
            for _ in range(2):
                counts = import_edition(
                    collection, [Concept(uri=uri, **said) for uri, said in edition.items()]
                )
            assert counts.added == 0
            for one in collection.tags.in_use().filter(standing=Standing.TERM, item_count=0):
                add_tag(collection.items.get_or_create(external_id=one.uri)[0], one.name, "ann")
            stored = list(collection.tags.all())
            assert {*edition} <= {one.uri for one in stored}
            assert all(one.key == key_of(one.name) for one in stored)
            assert not any(one.merged_into and one.merged_into.merged_into for one in stored)
            assert not closing_circles((name, above) for name, some in tree().items() for above in some)
            for item in collection.items.exclude(external_id="free"):
                own = collection.tags.get(uri=item.external_id)
                assert shown(item.external_id) == [(own.merged_into or own).name]
            assert len(shown("free")) == 1
        transaction.set_rollback(True)
