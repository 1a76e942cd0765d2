"""A small thesaurus, for the tests of vocabularies."""

import json

from catalog.models import Collection
from catalog.vocabulary.terms import terms_of
from tests.importing import load, save

PREFIXES = """
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix dct: <http://purl.org/dc/terms/> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix : <http://x.org/> .
"""
THESAURUS = """
:scheme a skos:ConceptScheme; skos:prefLabel "Things"@en .
:animals a skos:Concept; skos:prefLabel "animals"@en, "Tiere"@de; skos:narrower :dogs .
:cats a skos:Concept; skos:prefLabel "cats"@en, "Katzen"@de; skos:broader :animals; skos:related :dogs;
    skos:altLabel "felines"@en, "Miezen"@de; skos:hiddenLabel "catz"@en; skos:definition "They purr."@en .
:dogs a skos:Concept; skos:prefLabel "dogs"@en, "Hunde"@de .
:pugs a skos:Concept; skos:prefLabel "pugs"@en, "Möpse"@de; skos:broader :dogs .
:planets a skos:Concept; skos:prefLabel "planets"@en, "Planeten"@de .
:metals a skos:Concept; skos:prefLabel "metals"@en, "Metalle"@de; skos:notation "M1" .
:planet a skos:Concept; skos:prefLabel "Mercury"@en, "Merkur"@de; skos:broader :planets .
:metal a skos:Concept; skos:prefLabel "mercury"@en, "Quecksilber"@de; skos:broader :metals .
:hounds a skos:Concept; skos:prefLabel "hounds"@en; owl:deprecated true; dct:isReplacedBy :dogs .
:pets a skos:Concept; skos:prefLabel "pets"@en; owl:deprecated true; dct:isReplacedBy :dogs, :cats .
"""


def load_turtle(folder, text=THESAURUS, **options):
    return load(save(folder / "terms.ttl", PREFIXES + text), **options)


def load_items(folder, **tags_by_id):
    lines = "".join(json.dumps({"id": id_, "tags": tags}) + "\n" for id_, tags in tags_by_id.items())
    return load(save(folder / "items.jsonl", lines))


def films(name="films"):
    return Collection.objects.get(name=name)


def tag(name):
    return films().tags.named(name)


def shown(item):
    return sorted(use.tag.name for use in films().items.with_id(item).user_tags.shown())


def tree(name="films"):
    """Each tag in use, with its broader ones."""
    terms = terms_of(films(name))
    return {term.name: sorted(terms[pk].name for pk in term.broader) for term in terms.values()}


def term(name, collection="films"):
    return next(term for term in terms_of(films(collection)).values() if term.name == name)
