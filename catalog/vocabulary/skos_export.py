"""A collection's tags as SKOS."""

from collections.abc import Iterator
from itertools import chain
from urllib.parse import quote

from pyoxigraph import Literal, NamedNode, RdfFormat, Triple, serialize

from catalog.labels import own_label
from catalog.models import Collection, Link, Relation, Standing, Wording, WordingRole
from catalog.vocabulary.placing import StoredTag, stored_tags
from core.errors import Refusal

PREFIXES = {
    "skos": (SKOS := "http://www.w3.org/2004/02/skos/core#"),
    "dct": (DCT := "http://purl.org/dc/terms/"),
    "owl": (OWL := "http://www.w3.org/2002/07/owl#"),
    "rdf": (RDF := "http://www.w3.org/1999/02/22-rdf-syntax-ns#"),
}
SYNTAXES = {"ttl": RdfFormat.TURTLE, "rdf": RdfFormat.RDF_XML}
PROPERTIES: dict[str, str] = {
    WordingRole.PREFERRED: f"{SKOS}prefLabel",
    WordingRole.SYNONYM: f"{SKOS}altLabel",
    WordingRole.HIDDEN: f"{SKOS}hiddenLabel",
    WordingRole.DESCRIPTION: f"{SKOS}definition",
    WordingRole.NOTATION: f"{SKOS}notation",
    Relation.BROADER: f"{SKOS}broader",
    Relation.RELATED: f"{SKOS}related",
    Relation.SUCCESSOR: f"{DCT}isReplacedBy",
}
# XML has no way to write these.
CONTROLS = dict.fromkeys([*range(9), 11, 12, *range(14, 32), 0xFFFE, 0xFFFF], " ")
Said = dict[int, dict[tuple[str, NamedNode | Literal], None]]  # by tag, in order and without repeats


def as_skos(collection: Collection, syntax: str = "ttl") -> bytes:
    """Every tag that is not blocked. One without a URI gets one from its name."""
    try:
        return serialize(_triples(collection), format=SYNTAXES[syntax], prefixes=PREFIXES) or b""
    except ValueError as error:
        raise Refusal(f"A term has a URI or a language that RDF does not allow: {error}") from error


def _triples(collection: Collection) -> Iterator[Triple]:
    stored = stored_tags(collection)
    scheme = NamedNode(f"urn:tagsite:{quote(collection.name)}")
    shown = {pk: tag for pk, tag in stored.items() if not stored[tag.merged_into_id or pk].blocked}
    nodes = {
        pk: NamedNode(tag.uri or f"{scheme.value}:{quote(tag.name, safe='')}")
        for pk, tag in shown.items()
        if tag.uri or not tag.merged_into_id
    }
    said: Said = {pk: {(f"{RDF}type", NamedNode(f"{SKOS}Concept")): None} for pk in nodes}
    _add_wordings(collection, shown, said)
    below = _add_links(collection, nodes, said)
    for pk, node in nodes.items():
        tag = shown[pk]
        said[pk][f"{SKOS}inScheme", scheme] = None
        if tag.merged_into_id:
            said[pk][f"{DCT}isReplacedBy", nodes[tag.merged_into_id]] = None
        if tag.merged_into_id or tag.standing == Standing.DEPRECATED:
            said[pk][f"{OWL}deprecated", Literal(True)] = None
        elif pk not in below:
            said[pk][f"{SKOS}topConceptOf", scheme] = None
        yield from (Triple(node, NamedNode(verb), value) for verb, value in said[pk])
    yield Triple(scheme, NamedNode(f"{RDF}type"), NamedNode(f"{SKOS}ConceptScheme"))
    yield Triple(scheme, NamedNode(f"{DCT}title"), _text(str(collection), ""))
    if collection.description:  # which holds the credits
        yield Triple(scheme, NamedNode(f"{DCT}description"), _text(collection.description, ""))


def _add_wordings(collection: Collection, shown: dict[int, StoredTag], said: Said) -> None:
    own = collection.language
    rows = Wording.objects.filter(tag__collection=collection).order_by("pk")
    wordings = [row for row in rows.values_list("tag", "role", "language", "text") if row[0] in shown]
    labels: dict[int, dict[str, str]] = {pk: {} for pk in said}
    others = []
    for pk, role, language, text in wordings:
        language = "" if role == WordingRole.NOTATION else language or own
        if pk in said and role == WordingRole.PREFERRED:
            labels[pk][language] = text
        elif pk in said:
            others.append((pk, role, language, text))
        elif role in WordingRole.naming():
            role = WordingRole.SYNONYM if role == WordingRole.PREFERRED else role
            others.append((shown[pk].merged_into_id or pk, role, language, text))
    for pk, by_language in labels.items():
        name = shown[pk].name
        if own in by_language or all(own_label(name, label) != label for label in by_language.values()):
            by_language[own] = own_label(name, by_language.get(own, name))
        said[pk].update(((f"{SKOS}prefLabel", _text(text, code)), None) for code, text in by_language.items())
    former = (
        (t.merged_into_id or t.pk, WordingRole.SYNONYM.value, own, t.name)
        for t in shown.values()
        if t.pk not in said
    )
    for pk, role, language, text in chain(others, former):
        # SKOS does not allow a synonym that is also the preferred label.
        if role not in WordingRole.naming() or text != labels[pk].get(language):
            said[pk][PROPERTIES[role], _text(text, language)] = None


def _add_links(collection: Collection, nodes: dict[int, NamedNode], said: Said) -> set[int]:
    """Returns the tags that have a broader one."""
    links = Link.objects.filter(tag__collection=collection).exclude(relation=Relation.DISTINCT)
    below = set()
    for tag, relation, other in links.order_by("pk").values_list("tag", "relation", "other"):
        if tag in nodes and other in nodes:
            said[tag][PROPERTIES[relation], nodes[other]] = None
            if relation == Relation.BROADER:
                said[other][f"{SKOS}narrower", nodes[tag]] = None
                below.add(tag)
    return below


def _text(text: str, language: str) -> Literal:
    return Literal(text.translate(CONTROLS), language=language or None)
