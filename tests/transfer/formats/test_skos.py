import gzip

import pytest
from django.core.management import CommandError, call_command

from catalog import tags
from catalog.models import Relation, Standing
from catalog.vocabulary import closing, editing
from catalog.vocabulary.terms import terms_of
from core.errors import Refusal
from tests.importing import ODD_TAGS, changes, everything, load, save
from tests.vocabularies import PREFIXES, THESAURUS, films, load_items, load_turtle, shown, tag, term, tree
from transfer.exporting import export_collection

pytestmark = pytest.mark.django_db
XML = """<?xml version="1.0" encoding="{encoding}"?>{doctype}
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
    xmlns:skos="http://www.w3.org/2004/02/skos/core#" xml:base="http://x.org/" xml:lang="fr">
  <skos:Concept rdf:about="a"><skos:prefLabel>{label}</skos:prefLabel></skos:Concept>
</rdf:RDF>"""


def xml(tmp_path, label, entities="", encoding="utf-8"):
    text = XML.format(encoding=encoding, doctype=entities and f"<!DOCTYPE r [{entities}]>", label=label)
    return save(tmp_path / "terms.xml", text.encode(encoding))


def test_it_reads_all_that_is_said_of_a_term(tmp_path):
    load(save(tmp_path / "terms.ttl.gz", gzip.compress(f"\ufeff{PREFIXES}{THESAURUS}".encode())))
    cats = term("cats")
    assert (cats.uri, cats.labels) == ("http://x.org/cats", {"en": "cats", "de": "Katzen"})
    assert sorted(cats.synonyms) == [("de", "Miezen"), ("en", "catz"), ("en", "felines")]
    assert cats.descriptions == {"en": "They purr."}
    assert (cats.related, term("dogs").related) == ([tag("dogs").pk], [cats.pk])
    assert tree() == {
        **{"animals": [], "cats": ["animals"], "dogs": ["animals"], "pugs": ["dogs"], "pets": []},
        **{"planets": [], "Mercury (planets)": ["planets"], "metals": [], "mercury (metals)": ["metals"]},
    }
    assert tag("hounds") == tag("dogs") and not term("pets").suggestible
    assert changes(load(tmp_path / "terms.ttl.gz")) == 0


def test_labels_in_nodes_of_their_own_and_terms_without_a_uri(tmp_path):
    load_turtle(
        tmp_path,
        """@prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
        :a a skos:Concept; xl:prefLabel [xl:literalForm "ales"]; skos:broader [skos:prefLabel "beer"], :away .
        :b a skos:Concept . :c a skos:Collection; skos:prefLabel "a group"; skos:inScheme :s .""",
    )
    assert tree() == {"ales": ["beer"], "beer": []}


@pytest.mark.parametrize("encoding", ["utf-8", "iso-8859-1", "utf-16"])
def test_rdf_xml_with_its_own_entities(tmp_path, encoding):
    load(xml(tmp_path, "&e; &amp; thé", '<!ENTITY e "café">', encoding))
    assert (term("café & thé").uri, films().language) == ("http://x.org/a", "fr")


def test_an_entity_from_outside_is_not_read(tmp_path):
    other = save(tmp_path / "other.txt", "from outside")
    with pytest.raises(Refusal, match="read as RDF/XML"):
        load(xml(tmp_path, "&e;", f'<!ENTITY e SYSTEM "{other.as_uri()}">'))


def test_deep_nesting_is_refused(tmp_path):
    with pytest.raises(Refusal, match="nest more than 100"):
        load(xml(tmp_path, "<b>" * 200 + "</b>" * 200))


def test_entities_that_swell_are_refused(tmp_path):
    nested = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    with pytest.raises(Refusal, match="amplification"):
        load(xml(tmp_path, "&e9;", f'<!ENTITY e0 "{"a" * 500}">{nested}'))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (':a a skos:Concept; skos:prefLabel "cut', "read as Turtle.* line 6"),
        (f"@prefix l: <x:{'y' * 30_000}> . l:a l:b l:c .", "more than 20,000 characters"),
        (f":a :b {'<<( :a :b ' * 200} :c {')>>' * 200} .", "triples within triples"),
        (":a a owl:Class .", "no SKOS concept"),
        (f':a a skos:Concept; skos:prefLabel "{"x" * 300}" .', "<http://x.org/a>.* at most 255"),
    ],
    ids=["cut short", "long prefix", "nested", "no concept", "long label"],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(Refusal, match=message):
        load_turtle(tmp_path, text)
    assert not films().tags.exists()


def test_a_circle_is_broken_and_named(tmp_path):
    text = ':a skos:prefLabel "a"; skos:broader :b . :b skos:prefLabel "b"; skos:broader :a .'
    assert "above itself, from “b”" in load_turtle(tmp_path, text)["read"][0]["warnings"][0]
    assert tree() == {"a": ["b"], "b": []}


@pytest.mark.parametrize("suffix", ["ttl", "rdf"])
def test_exported_skos_gives_the_same_terms(tmp_path, suffix):
    load_turtle(tmp_path)
    load_items(tmp_path, a=[*ODD_TAGS, '<a href="x"> & \\'])
    tags.rename(tag("pugs"), "pug dogs")
    call_command("export_vocabulary", "films", tmp_path / f"out.{suffix}")
    load(tmp_path / f"out.{suffix}", into="copy")
    assert tree("copy") == tree()
    for name in ("cats", "Mercury (planets)", "pets"):
        ours, theirs = (term(name, collection) for collection in ("films", "copy"))
        assert sorted(ours.synonyms) == sorted(theirs.synonyms)
        assert all(
            getattr(ours, f) == getattr(theirs, f) for f in ("uri", "labels", "descriptions", "suggestible")
        )
    assert [films("copy").tags.named(old).name for old in ("hounds", "pugs")] == ["dogs", "pug dogs"]
    assert changes(load(tmp_path / f"out.{suffix}", into="copy")) == 0
    with pytest.raises(CommandError, match="File exists"):
        call_command("export_vocabulary", "films", tmp_path / f"out.{suffix}")


def test_an_export_of_the_collection_loses_nothing(tmp_path):
    load_turtle(tmp_path)
    closing.close(films())
    load_items(tmp_path, a=["felines", "mercury", "unheard of", "pets", "kittens"])
    closing.map_to(tag("kittens"), tag("cats"), "ann")
    editing.add_wording(tag("dogs"), "synonym", "en", "doggies")
    editing.link(tag("pugs"), Relation.RELATED, tag("cats"))
    editing.describe(tag("animals"), "http://x.org/animals", never_suggested=True, deprecated=False)
    export_collection(films(), tmp_path / "out")
    load(tmp_path / "out", into="copy")
    assert everything("copy") == everything()
    assert films("copy").is_closed and films("copy").tags.named("unheard of").standing == Standing.OUTSIDE
    assert films("copy").tags.named("unheard of").blocked
    assert changes(load(tmp_path / "out")) == 0

    closing.map_to(tag("mercury"), tag("Merkur"), "ann")
    closing.reopen(films())
    assert changes(load(tmp_path / "out")) == 0
    assert shown("a") == ["Mercury (planets)", "cats", "pets", "unheard of"]


def test_a_real_thesaurus(tmp_path, shared_data):
    load(shared_data / "vocabularies/stw.ttl.gz")
    load_items(tmp_path, a=["Angebot", "Arbitrage theory", "Small country model"])
    assert shown("a")[::2] == ["Arbitrage", "Supply"] and "Small country model" not in shown("a")
    assert sum(term.suggestible for term in terms_of(films()).values()) > 6200
