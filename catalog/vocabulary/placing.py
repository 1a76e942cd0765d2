"""Which stored tag each term of an edition is, and what it is to be called."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from catalog.models import Collection, Standing, Tag, Wording, WordingRole
from catalog.names import key_of
from catalog.vocabulary.concepts import Concept, label_in
from catalog.vocabulary.naming import free_name, own_marks, unique_names
from core.bulk import insert, update


@dataclass(slots=True, eq=False)
class StoredTag:
    pk: int
    name: str
    key: str
    uri: str
    standing: str
    blocked: bool
    never_suggested: bool
    merged_into_id: int | None

    @property
    def is_loose(self) -> bool:
        """People use it, and it is not of the vocabulary."""
        is_free = self.standing == Standing.FREE and not self.blocked
        return not self.merged_into_id and (is_free or self.standing == Standing.OUTSIDE)


@dataclass(slots=True, eq=False)
class Place:
    concept: Concept
    label: str
    name: str
    tag: StoredTag | None = None
    pk: int = 0  # once it is stored

    @property
    def shares_label(self) -> bool:
        return self.name != self.label


def stored_tags(collection: Collection) -> dict[int, StoredTag]:
    rows = collection.tags.order_by("pk").values_list(*StoredTag.__slots__)
    return {row[0]: StoredTag(*row) for row in rows}


def places_of(concepts: Sequence[Concept], stored: dict[int, StoredTag], language: str) -> list[Place]:
    """By URI. Failing that, a term takes over the tag of its name, unless that has another URI."""
    by_uri = {tag.uri: tag for tag in stored.values() if tag.uri}
    by_key = {tag.key: tag for tag in stored.values()}
    places = [
        Place(concept, label_in(concept.labels, language), name, by_uri.get(concept.uri))
        for concept, name in zip(concepts, unique_names(concepts, language), strict=True)
    ]
    claimed = {place.tag for place in places}
    holders = [(p, holder) for p in places if not p.tag and (holder := by_key.get(key_of(p.name)))]
    for place, tag in sorted(holders, key=lambda pair: bool(pair[1].merged_into_id)):
        if place.concept.uri and tag.merged_into_id and not tag.uri:  # a former name of some tag
            tag = stored[tag.merged_into_id]
        if tag not in claimed and not (tag.uri and place.concept.uri):
            place.tag = tag
            claimed.add(tag)
    return places


def stored_labels(collection: Collection) -> dict[int, dict[str, str]]:
    labels: dict[int, dict[str, str]] = defaultdict(dict)
    rows = Wording.objects.filter(tag__collection=collection, role=WordingRole.PREFERRED, imported=True)
    for pk, language, text in rows.values_list("tag", "language", "text"):
        labels[pk][language] = text
    return labels


def settle_names(
    collection: Collection, places: Sequence[Place], stored: dict[int, StoredTag], old_language: str
) -> list[tuple[int, Place]]:
    """Renames the stored tags whose label has changed, and finds the new terms a name that is free.

    Returns the loose tags that gave up their name, each with the term that it is to be merged into.
    """
    labels = stored_labels(collection)
    moving = []
    for place in places:
        if place.tag and _keeps_name(place, place.tag, labels.get(place.tag.pk), old_language):
            place.name = place.tag.name
        else:
            moving.append(place)
    leaving = {place.tag for place in moving}
    holders = {tag.key: tag for tag in stored.values() if tag not in leaving}
    terms = {place.tag for place in places}
    taken = {*holders, *(key_of(place.name) for place in moving)}
    names, absorbed = {}, []
    for place in moving:
        holder = holders.get(key_of(place.name))
        if holder and place.tag and holder.merged_into_id == place.tag.pk and not holder.uri:
            names[holder] = place.tag.name  # it goes back to a former name
            if place.tag.key in taken:
                names[holder] = free_name(place.tag.name, ["former"], taken)
        elif holder and not place.concept.deprecated and _gives_way(holder, holder in terms):
            names[holder] = free_name(holder.name, ["former"], taken)
            if holder.is_loose:
                absorbed.append((holder.pk, place))
        elif holder:
            place.name = free_name(place.label, own_marks(place.concept), taken)
        taken.add(key_of(place.name))
        if holder in names:
            taken.add(key_of(names[holder]))
        if place.tag and place.tag.name != place.name:
            names[place.tag] = place.name
    # Former names keep working, unless the edition itself says what they mean.
    if names:
        taken.update(key_of(text) for place in places for text in place.concept.wordings)
    former = [place.tag for place in moving if place.tag and place.tag.key not in taken]
    _rename(collection, names, former)
    return absorbed


def _keeps_name(place: Place, tag: StoredTag, labels: dict[str, str] | None, language: str) -> bool:
    """So a name that someone gave by hand lasts until the label itself changes."""
    if tag.merged_into_id:
        return True
    if place.shares_label and tag.key == key_of(place.label):
        return False
    return label_in(labels, language) == place.label if labels else tag.name == place.name


def _gives_way(holder: StoredTag, is_in_edition: bool) -> bool:
    is_retired = bool(holder.merged_into_id) or holder.standing == Standing.DEPRECATED
    return is_retired or (not is_in_edition and holder.standing != Standing.TERM)


def _rename(collection: Collection, names: dict[StoredTag, str], former: list[StoredTag]) -> None:
    update(Tag, {tag.pk: {"key": f" {tag.pk}"} for tag in names})  # two may swap their names
    update(Tag, {tag.pk: {"name": name, "key": key_of(name)} for tag, name in names.items()})
    aliases = [{"name": tag.name, "key": tag.key, "merged_into_id": tag.pk} for tag in former]
    insert(Tag, aliases, shared={"collection_id": collection.pk})
