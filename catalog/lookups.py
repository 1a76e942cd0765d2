"""From the ids and names in records to primary keys. Look up for each batch: tags get merged meanwhile."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import transaction
from django.db.models import BigIntegerField, QuerySet
from django.db.models.functions import Coalesce

from catalog.labels import terms_meant
from catalog.models import Collection, Standing, Tag
from catalog.names import key_of, turkish_keys, turkish_matches
from core.bulk import upsert, where_in
from core.errors import Missing


def stored_items(collection: Collection, ids: Iterable[str]) -> dict[str, int]:
    """Leaves out the ids that are not stored."""
    return dict(where_in(collection.items.values_list("external_id", "pk"), "external_id", ids))


def item_pks(collection: Collection, ids: Iterable[str]) -> dict[str, int]:
    wanted = set(ids)
    found = stored_items(collection, wanted)
    if len(found) < len(wanted):
        raise Missing(f"There is no item with the id “{min(wanted - found.keys())}”.")
    return found


@transaction.atomic
def tag_pks(collection: Collection, names: Iterable[str]) -> dict[str, int]:
    """An old name or a synonym gives the tag that it stands for, and a blocked tag stays so.

    Any other name makes a new tag, even one that several terms share. In a closed collection that tag
    waits, blocked, for someone to map or add it.
    """
    collection.lock()
    own_or_merged = Coalesce("merged_into", "pk", output_field=BigIntegerField())
    return _term_pks(collection, collection.tags.values_list("key", own_or_merged), names)


def item_and_tag_pks(collection: Collection, records: Sequence[Any]) -> list[tuple[int, int]]:
    """A pair for each record, from its `item` and `tag`."""
    items = item_pks(collection, (record.item for record in records))
    tags = tag_pks(collection, (record.tag for record in records))
    return [(items[record.item], tags[record.tag]) for record in records]


def autotag_pks(collection: Collection, names: Iterable[str]) -> dict[str, int]:
    """Creates the autotags that are new."""
    return _term_pks(collection, collection.autotags.values_list("key", "pk"), names)


def _term_pks(collection: Collection, pks: QuerySet[Any, Any], names: Iterable[str]) -> dict[str, int]:
    keys = {name: key_of(name) for name in dict.fromkeys(names)}
    found = dict(where_in(pks, "key", keys.values()))
    terms = pks.model.objects.filter(collection=collection)
    if pks.model is Tag:
        found |= terms_meant(collection, (key for key in keys.values() if key not in found))
    same_words = _same_words(collection, terms, keys, found)
    new: dict[str, dict[str, Any]] = {}
    for name, key in keys.items():
        if key not in found and key not in same_words:  # the first spelling is the one that is shown
            new.setdefault(key, {"collection_id": collection.pk, "key": key, "name": name})
    if new and pks.model is Tag and Collection.objects.filter(pk=collection.pk, is_closed=True).exists():
        new = {key: row | {"standing": Standing.OUTSIDE.value, "blocked": True} for key, row in new.items()}
    upsert(terms, ["key"], new.values())
    found.update(where_in(pks, "key", [*new, *same_words.values()]))
    return {name: found[same_words.get(key, key)] for name, key in keys.items()}


def _same_words(
    collection: Collection, terms: QuerySet[Any], keys: dict[str, str], found: dict[str, int]
) -> dict[str, str]:
    """The key to use instead, for new keys that are a known Turkish word in another case."""
    places = {place for name, key in keys.items() if key not in found for place in turkish_keys(name)}
    if not places:
        return {}
    stored = dict(where_in(terms.values_list("key", "name"), "key", places))
    names = {name: key for name, key in keys.items() if key in stored or key not in found}
    matches = turkish_matches(names, stored)
    for name, key in names.items():
        old = matches.get(key, "")
        # “KIR” is now known to be “kır”, and takes that spelling, which leaves room for “kir”.
        if old in stored and name.count("I") < stored[old].count("I"):
            terms.filter(key=old).update(name=name, key=key)
            matches = {given: key if meant == old else meant for given, meant in matches.items()} | {old: key}
            collection.revise()
    return matches
