"""Brings a collection's tags into line with an edition of a vocabulary. No item loses a tag by it."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

from django.conf import settings
from django.db import transaction

from catalog import tags
from catalog.counts import mark_untagged
from catalog.labels import base_of, terms_meant
from catalog.models import Collection, Item, Standing, Tag
from catalog.names import checked_name, key_of
from catalog.vocabulary.concepts import URI, Concept, combined
from catalog.vocabulary.edition_details import References, write_links, write_wordings
from catalog.vocabulary.graph import reached
from catalog.vocabulary.placing import Place, StoredTag, places_of, settle_names, stored_tags
from core.bulk import Counts, Row, among, insert, update


@transaction.atomic
def import_edition(collection: Collection, concepts: Sequence[Concept], by: str = "") -> Counts:
    """Terms that the edition does not mention are left as they are, and so is what people have added."""
    collection.lock()
    collection.refresh_from_db(fields=["language"])
    stored, old_language = stored_tags(collection), collection.language
    collection.language = old_language or _likeliest_language(concepts, stored)
    collection.save(update_fields=["language"])
    concepts = combined(concepts, collection.language)
    concepts += _only_mentioned(concepts, stored)
    places = places_of(concepts, stored, collection.language)
    absorbed = settle_names(collection, places, stored, old_language)
    changed = _write_tags(collection, places)
    changed |= write_wordings(collection, places)
    for pk, place in absorbed:
        merge_pks(pk, place.pk, by)
    changed |= _follow_successors(collection, places, by)
    changed |= write_links(collection, places, References(places, stored_tags(collection)))
    absorb_synonyms(collection, by)
    collection.revise()
    known = [place.pk for place in places if place.tag]
    changes = len(changed.intersection(known))
    return Counts(len(places) - len(known), changes, len(known) - changes)


def _likeliest_language(concepts: Sequence[Concept], stored: dict[int, StoredTag]) -> str:
    """That of the tags which are there, else the site's if it has nearly all labels, else the fullest."""
    keys = {tag.key for tag in stored.values()}
    labels = [pair for concept in concepts for pair in concept.labels.items()]
    used = Counter(code for code, label in labels if key_of(label) in keys)
    given = Counter(code for code, _ in labels)
    most, site = max(given.values(), default=0), base_of(settings.LANGUAGE_CODE)

    def fitness(code: str) -> tuple[int, bool, int]:
        return used[code], base_of(code) == site and given[code] >= 0.9 * most, given[code]

    return max(sorted(code for code in given if 2 * given[code] >= most), key=fitness, default="")


def _only_mentioned(concepts: Sequence[Concept], stored: dict[int, StoredTag]) -> list[Concept]:
    """A table may name a broader term that has no row of its own."""
    lists = (links for c in concepts for links in (c.broader, c.narrower, c.related, c.successors) if links)
    ids = {concept.uri or concept.id for concept in concepts}
    wanted = {key_of(text): text for text in chain(*lists) if text not in ids and not URI.fullmatch(text)}
    if not wanted:
        return []
    known = {key_of(label) for concept in concepts for label in concept.labels.values()}
    known.update(tag.key for tag in stored.values() if not tag.is_loose)
    return [Concept(labels={"": text}) for key, text in wanted.items() if key not in known and _is_name(text)]


def _is_name(text: str) -> bool:
    try:
        return bool(checked_name(text))
    except ValueError:
        return False


def _write_tags(collection: Collection, places: Sequence[Place]) -> set[int]:
    """Gives each place its `pk`. Returns the tags that changed."""
    new = [{"name": p.name, "key": key_of(p.name), **_columns(p)} for p in places if not p.tag]
    insert(Tag, new, shared={"collection_id": collection.pk})
    pks = dict(collection.tags.values_list("key", "pk"))
    changes = {}
    for place in places:
        place.pk = place.tag.pk if place.tag else pks[key_of(place.name)]
        if place.tag:
            change = {name: to for name, to in _columns(place).items() if to != getattr(place.tag, name)}
            if change or place.name != place.tag.name:
                changes[place.pk] = change
    update(Tag, changes)
    if released := [pk for pk, change in changes.items() if "blocked" in change]:
        mark_untagged(among(Item.objects.all(), "user_tags__tag", released))
    return set(changes)


def _columns(place: Place) -> Row:
    concept, standing = place.concept, place.tag and place.tag.standing
    deprecated = standing == Standing.DEPRECATED if concept.deprecated is None else concept.deprecated
    columns: Row = {"standing": Standing.DEPRECATED.value if deprecated else Standing.TERM.value}
    if concept.uri:
        columns["uri"] = concept.uri
    if concept.never_suggested is not None:
        columns["never_suggested"] = concept.never_suggested
    if standing == Standing.OUTSIDE:
        columns["blocked"] = False
    return columns


def _follow_successors(collection: Collection, places: Sequence[Place], by: str) -> set[int]:
    """A deprecated term with one successor is merged into it. Among several, people have to choose."""
    retired = [place for place in places if place.concept.deprecated and place.concept.successors]
    if not retired:
        return set()
    stored = stored_tags(collection)
    references = References(places, stored)
    onward = {place.pk: references.all(place.concept.successors) for place in retired}
    new, merged = {}, set()
    for place in retired:
        heirs = [stored[pk] for pk in reached([place.pk], onward) if pk not in onward]
        if len(heirs) == 1 and not heirs[0].blocked and not stored[place.pk].merged_into_id:
            if place.tag:
                merge_pks(place.pk, heirs[0].pk, by)
                merged.add(place.pk)
            else:  # nothing refers to it yet
                new[place.pk] = {"merged_into_id": heirs[0].pk}
    update(Tag, new)
    return merged


def absorb_synonyms(collection: Collection, by: str = "") -> None:
    """Merges each tag that is not of the vocabulary into the one term that has its name as a label."""
    loose = {tag.key: tag.pk for tag in stored_tags(collection).values() if tag.is_loose}
    for key, term in terms_meant(collection, loose).items():
        merge_pks(loose[key], term, by)


def merge_pks(source: int, target: int, by: str) -> None:
    found = Tag.objects.select_related("collection", "merged_into").in_bulk([source, target])
    into = found[target].merged_into or found[target]
    if not into.blocked and into.pk != source and not found[source].merged_into_id:
        tags.merge(found[source], into, by)
