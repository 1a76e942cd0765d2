"""A SKOS vocabulary, as Turtle, N-Triples or RDF/XML. Nothing that it points to is ever fetched."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any
from xml.etree import ElementTree

from pydantic import ValidationError
from pyoxigraph import BlankNode, Literal, NamedNode, Quad, RdfFormat, parse

from catalog.models import LONGEST_URI
from catalog.vocabulary.concepts import URI, Concept
from catalog.vocabulary.graph import closing_circles
from catalog.vocabulary.skos_export import DCT, OWL, RDF, SKOS
from core.errors import Refusal, describe, listed
from transfer.formats.base import ImportOptions, Reading, Records
from transfer.reading.files import File
from transfer.reading.text import is_text, lines, open_text

RDF_SUFFIXES = {".ttl", ".nt", ".n3", ".rdf", ".owl", ".skos"}
SUFFIXES = {*RDF_SUFFIXES, ".xml"}
XL = "http://www.w3.org/2008/05/skos-xl#"
LONGEST_NODE = 20_000  # a long prefix that is used often would swell a small file
DEEPEST = 100  # where things nest by the thousand, the parsers crash or crawl
BASE = "tagsite:/"  # for relative URIs, so that they stay the same wherever the file lies
IS_XML = re.compile(r"\s*<(\?xml|!|[\w:]+\s+[\w:]+\s*=)")
IS_TURTLE = re.compile(r"^\s*@?prefix\s+\S*:\s*<", re.IGNORECASE | re.MULTILINE)
READ = {
    f"{RDF}type": "type",
    "http://www.w3.org/2000/01/rdf-schema#label": "label",
    f"{OWL}deprecated": "deprecated",
    **{DCT + name: name for name in ("isReplacedBy", "replaces")},
    **{XL + name: name for name in ("prefLabel", "altLabel", "hiddenLabel", "literalForm")},
    **{SKOS + name: name for name in ("prefLabel", "altLabel", "hiddenLabel", "definition", "scopeNote")},
    **{SKOS + name: name for name in ("broader", "narrower", "related", "notation", "inScheme")},
}
INVERSES = {"narrower": "broader", "replaces": "isReplacedBy"}
NOT_TERMS = {SKOS + name for name in ("ConceptScheme", "Collection", "OrderedCollection")}

# By subject and property: a URI, or a text with its language.
Graph = dict[str, dict[str, list[Any]]]


def claim(files: list[File], options: ImportOptions) -> Iterator[Reading]:
    for file in files:
        suffix = file.plain_name.suffix
        if file.sheet or suffix not in (*SUFFIXES, "", ".txt") or not is_text(file):
            continue
        with open_text(file) as text:
            start = text.read(2**17)
        is_xml = bool(IS_XML.match(start))
        if suffix in RDF_SUFFIXES:
            is_skos = file.asked_for or SKOS in start
        else:
            is_skos = SKOS in start and (is_xml or bool(IS_TURTLE.search(start)))
        if is_skos:
            reading = Reading(file, f"a SKOS vocabulary, as {'RDF/XML' if is_xml else 'Turtle'}")
            reading.records = partial(_records, reading, is_xml, options)
            yield reading


def _records(reading: Reading, is_xml: bool, options: ImportOptions) -> Records:
    graph = _graph(reading.file, is_xml)
    concepts = {subject: _concept(subject, graph) for subject, said in graph.items() if _is_term(said)}
    if unlabelled := [subject for subject, concept in concepts.items() if not concept["labels"]]:
        reading.notes.append(f"Concepts that have no label, and are not read: {len(unlabelled):,}.")
    concepts = {subject: concept for subject, concept in concepts.items() if concept["labels"]}
    if not concepts:
        raise Refusal(f"{reading.file} has no SKOS concept with a label.")
    links = ((subject, above) for subject, concept in concepts.items() for above in concept["broader"])
    if circles := [min(concepts[subject]["labels"].values()) for subject, _ in closing_circles(links)]:
        reading.warnings.append(f"Left out: links that put a term above itself, from {listed(circles)}.")
    for number, (subject, concept) in enumerate(concepts.items(), 1):
        try:
            Concept.model_validate(concept)
        except ValidationError as error:  # the parser tells no lines, so this names the term instead
            fault = f"<{subject[:200]}>: {describe(error)[:300]}"
            if not options.skip_bad_rows:
                raise Refusal(
                    f"{reading.file}, {fault}. Put it right, or skip it (--skip-bad-rows)."
                ) from error
            reading.notes.append(f"Skipped {fault}.")
        else:
            yield number, "concept", concept


def _graph(file: File, is_xml: bool) -> Graph:
    graph: Graph = defaultdict(lambda: defaultdict(list))
    try:
        for quad in _from_xml(file) if is_xml else _from_turtle(file):
            subject, verb, other = map(_identity, (quad.subject, quad.predicate, value := quad.object))
            if (name := READ.get(verb)) and isinstance(value, Literal):
                graph[subject][name].append((value.language or "", value.value))
            elif name in INVERSES:
                graph[other][INVERSES[name]].append(subject)
            elif name:
                graph[subject][name].append(other)
    except (SyntaxError, LookupError, ValueError, MemoryError) as error:
        raise Refusal(
            f"{file} cannot be read as {'RDF/XML' if is_xml else 'Turtle'}: {str(error)[:300]}"
        ) from error
    return graph


def _from_turtle(file: File) -> Iterator[Quad]:
    if sum(line.count("<<(") for line in lines(file)) > DEEPEST:  # SKOS has no use for them
        raise ValueError(f"it has more than {DEEPEST} triples within triples")
    with open_text(file) as text:
        yield from parse(text, RdfFormat.TURTLE, base_iri=BASE, lenient=True)


def _from_xml(file: File) -> Iterator[Quad]:
    """Expat goes first: it refuses entities from outside and ones that swell, and reads any encoding."""
    _check_depth(file)
    with file.open() as given, tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as plain:
        ElementTree.canonicalize(from_file=given, out=plain)
        plain.seek(0)
        yield from parse(plain, RdfFormat.RDF_XML, base_iri=BASE, lenient=True)


def _check_depth(file: File) -> None:
    depth = 0
    with file.open() as given:
        for event, element in ElementTree.iterparse(given, ("start", "end")):
            depth += 1 if event == "start" else -1
            element.clear()
            if depth > DEEPEST:
                raise ValueError(f"its elements nest more than {DEEPEST} deep")


def _identity(node: Any) -> str:
    text = node.value if isinstance(node, NamedNode) else str(node) if isinstance(node, BlankNode) else ""
    if len(text) > LONGEST_NODE:
        raise ValueError(f"<{text[:60]}…> has more than {LONGEST_NODE:,} characters")
    return text[: LONGEST_URI + 1]  # enough to refuse it as a term's


def _is_term(said: dict[str, list[Any]]) -> bool:
    """Some thesauri take the type away from what they deprecate, and some never state it."""
    types = set(said["type"])
    is_placed = said["inScheme"] or said["broader"] or said["isReplacedBy"]
    is_labelled = said["prefLabel"] or (said["label"] and _is_deprecated(said))
    return f"{SKOS}Concept" in types or (
        bool(is_labelled and (is_placed or not types)) and not types & NOT_TERMS
    )


def _is_deprecated(said: dict[str, list[Any]]) -> bool:
    flags = [value[1].strip().lower() for value in said["deprecated"] if isinstance(value, tuple)]
    return any(flag in ("true", "1") for flag in flags) or bool(said["isReplacedBy"] and not flags)


def _concept(subject: str, graph: Graph) -> dict[str, Any]:
    said = graph[subject]

    def texts(*names: str) -> dict[str, list[str]]:
        found: dict[str, list[str]] = defaultdict(list)
        for value in (value for name in names for value in said[name]):
            # SKOS-XL keeps a label's text in a node of its own.
            for text in [value] if isinstance(value, tuple) else graph.get(value, {}).get("literalForm", ()):
                if isinstance(text, tuple) and text[1].strip() and text[1] not in found[text[0]]:
                    found[text[0]].append(text[1])
        return {language: some for language, some in found.items() if some}

    def links(name: str) -> list[str]:
        nodes = (value for value in dict.fromkeys(said[name]) if isinstance(value, str))
        return [node for node in nodes if URI.fullmatch(node) or graph.get(node, {}).get("prefLabel")]

    preferred, synonyms = texts("prefLabel") or texts("label"), texts("altLabel")
    for language, (_, *others) in preferred.items():
        if others:
            synonyms[language] = synonyms.get(language, []) + others
    return {
        "id" if subject.startswith("_:") else "uri": subject,
        "labels": {language: labels[0] for language, labels in preferred.items()},
        "synonyms": synonyms,
        "hidden": texts("hiddenLabel"),
        "descriptions": {code: "\n".join(some) for code, some in texts("definition", "scopeNote").items()},
        "notation": next((some[0] for some in texts("notation").values()), ""),
        "broader": links("broader"),
        "related": links("related"),
        "successors": links("isReplacedBy"),
        "deprecated": _is_deprecated(said),
    }
