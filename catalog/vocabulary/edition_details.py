"""Stores an edition's labels and links in place of the last edition's. What people changed stays so."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from catalog.models import Collection, Link, Relation, Removal, Wording, WordingRole
from catalog.names import key_of, tidy
from catalog.vocabulary.concepts import Concept
from catalog.vocabulary.graph import closing_circles
from catalog.vocabulary.placing import Place, StoredTag
from core.bulk import Row, among, insert

# Plain text, as an enum's member is slow to look up.
PREFERRED, SYNONYM, HIDDEN, DESCRIPTION, NOTATION = WordingRole.values
BROADER, RELATED, SUCCESSOR, DISTINCT = Relation.values
SINGLE = (PREFERRED, DESCRIPTION, NOTATION)  # one for each language


def wording_row(tag: int, role: str, language: str, text: str, imported: bool) -> Row:
    row = {"tag_id": tag, "role": role, "language": language, "text": text, "imported": imported}
    return row | {"key": Wording.key_for(role, text)}


def write_wordings(collection: Collection, places: Sequence[Place]) -> set[int]:
    """Returns the tags that changed."""
    concepts = {place.pk: place.concept for place in places}
    wanted = dict.fromkeys((pk, *wording) for pk in concepts for wording in _wordings(concepts[pk]))
    rows = Wording.objects.filter(tag__collection=collection)
    gone, by_hand = {}, set()
    for pk, imported, tag, role, language, text in rows.values_list(
        "pk", "imported", "tag", "role", "language", "text"
    ):
        if (tag, role, language, text) in wanted:
            del wanted[tag, role, language, text]
        elif not imported:
            by_hand.add((tag, role, language))
        elif tag in concepts and _speaks_of(concepts[tag], role, language):
            gone[pk] = tag
    removals = Removal.objects.filter(tag__collection=collection, other=None)
    for removed in removals.values_list("tag", "kind", "language", "text"):
        wanted.pop(removed, None)
    new = [row for row in wanted if row[1] not in SINGLE or row[:3] not in by_hand]
    among(Wording.objects.all(), "pk", gone).delete()
    insert(Wording, [wording_row(*row, imported=True) for row in new])
    return {*gone.values(), *(row[0] for row in new)}


def _wordings(concept: Concept) -> Iterator[tuple[str, str, str]]:
    for language, label in concept.labels.items():
        yield PREFERRED, language, label
    for role, lists in ((SYNONYM, concept.synonyms), (HIDDEN, concept.hidden)):
        for language, texts in (lists or {}).items():
            yield from ((role, language, text) for text in map(tidy, texts) if text)
    for language, text in (concept.descriptions or {}).items():
        if text.strip():
            yield DESCRIPTION, language, text.strip()
    if concept.notation:
        yield NOTATION, "", concept.notation


def _speaks_of(concept: Concept, role: str, language: str) -> bool:
    if role == PREFERRED:
        return language in concept.labels or not language
    given = {SYNONYM: concept.synonyms, HIDDEN: concept.hidden, DESCRIPTION: concept.descriptions}
    return given.get(role, concept.notation) is not None


class References:
    """Finds the tag that an edition means by a URI, an id or a label. A merged one stands for its target."""

    def __init__(self, places: Sequence[Place], stored: dict[int, StoredTag]) -> None:
        self.places, self.stored = places, stored
        self.by_id = {tag.uri: tag.pk for tag in stored.values() if tag.uri}
        self.by_id |= {place.concept.id: place.pk for place in places if place.concept.id}
        self.by_key: dict[str, int] = {}

    def all(self, references: Iterable[str] | None) -> list[int]:
        found = (self.by_id.get(text) or self._labelled(text) for text in references or ())
        return [self.current(pk) for pk in found if pk]

    def current(self, pk: int) -> int:
        return self.stored[pk].merged_into_id or pk

    def _labelled(self, text: str) -> int | None:
        if not self.by_key:
            sharing = defaultdict(set)
            for place in self.places:
                for label in place.concept.labels.values():
                    sharing[key_of(label)].add(place.pk)
            self.by_key = {key: min(pks) for key, pks in sharing.items() if len(pks) == 1}
            self.by_key |= {tag.key: tag.pk for tag in self.stored.values()}
        return self.by_key.get(key_of(text))


def write_links(collection: Collection, places: Sequence[Place], references: References) -> set[int]:
    """Returns the tags that changed. A link that would put a term above itself is left out."""
    wanted = dict.fromkeys(
        link for place in places for link in _links(place, references) if link[0] != link[2]
    )
    spoken_of = {
        BROADER: {p.pk for p in places if p.concept.broader is not None},
        RELATED: {p.pk for p in places if p.concept.related is not None},
        SUCCESSOR: {
            p.pk for p in places if p.concept.successors is not None or p.concept.deprecated is False
        },
    }
    rows = Link.objects.filter(tag__collection=collection).order_by("pk")
    gone, tree = {}, []
    for pk, imported, tag, relation, other in rows.values_list("pk", "imported", "tag", "relation", "other"):
        ends = {tag, other} if relation == RELATED else {tag}
        if (tag, relation, other) not in wanted and imported and spoken_of.get(relation, set()) & ends:
            gone[pk] = tag
        else:
            wanted.pop((tag, relation, other), None)
            if relation == BROADER:
                tree.append((tag, other))
    removals = Removal.objects.filter(tag__collection=collection, other__isnull=False)
    for tag, relation, other in removals.values_list("tag", "kind", "other"):
        wanted.pop((references.current(tag), relation, references.current(other)), None)
    for tag, other in closing_circles(tree + [(a, b) for a, relation, b in wanted if relation == BROADER]):
        wanted.pop((tag, BROADER, other), None)
    among(Link.objects.all(), "pk", gone).delete()
    insert(Link, [{"tag_id": a, "relation": how, "other_id": b, "imported": True} for a, how, b in wanted])
    return {*gone.values(), *(link[0] for link in wanted)}


def _links(place: Place, references: References) -> Iterator[tuple[int, str, int]]:
    concept, pk = place.concept, references.current(place.pk)
    if concept.deprecated and pk != place.pk:
        return  # its successor has a place of its own in the tree
    yield from ((pk, BROADER, other) for other in references.all(concept.broader))
    yield from ((other, BROADER, pk) for other in references.all(concept.narrower))
    for other in references.all(concept.related):
        yield from ((pk, RELATED, other), (other, RELATED, pk))
    if concept.deprecated:
        yield from ((pk, SUCCESSOR, other) for other in references.all(concept.successors))
