"""Predictions for pairs as users name them: `tagsite predict` and the API."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from django.db.models import BigIntegerField, QuerySet
from django.db.models.functions import Coalesce

from catalog.models import Collection, Tag
from catalog.names import key_of, turkish_key
from core.errors import Missing
from recommender.learning.relevance.base import Prediction
from recommender.learning.relevance.evidence import UNKNOWN
from recommender.relevance.engine import KEYS_AT_ONCE, RelevanceEngine

FAULTS_NAMED = 5


@dataclass(frozen=True)
class Predicted:
    prediction: Prediction
    bases: list[str]
    personalised: np.ndarray


def predict_named(
    engine: RelevanceEngine,
    items: Sequence[str],
    tags: Sequence[str],
    raters: Sequence[str],
    place_of: Callable[[int], str],
) -> Predicted:
    """A rater may be "". `place_of` says where a pair stands in the input, for a refusal."""
    collection = engine.collection
    item_ids = _keys(collection.items.values_list("external_id", "pk"), "external_id", items)
    tag_ids = _tag_keys(collection, tags)
    if len(faults := np.flatnonzero((item_ids == UNKNOWN) | (tag_ids == UNKNOWN))):
        reasons = [
            f"{place_of(at)}: {_no_item(items[at]) if item_ids[at] == UNKNOWN else _no_tag(tags[at])}"
            for at in faults[:FAULTS_NAMED].tolist()
        ]
        more = [f"There are {len(faults):,} such pairs."] if len(faults) > FAULTS_NAMED else []
        raise Missing("\n".join(reasons + more))
    # What the model learnt about someone who has since withdrawn or been excluded is not given out.
    standing = collection.raters.filter(excluded=False, has_withdrawn=False)
    standing = standing.exclude(exclusions__withdrawal_waits=True)
    rater_ids = _keys(standing.values_list("external_id", "pk"), "external_id", raters)
    personalised = engine.knows_raters(rater_ids)
    prediction = engine.predict(item_ids, tag_ids, rater_ids if personalised.any() else None)
    return Predicted(prediction, engine.bases(item_ids, tag_ids), personalised)


def usable_tag(collection: Collection, name: str) -> Tag:
    tag = collection.tags.find(name)
    if tag is None or tag.blocked:
        raise Missing(_no_tag(name))
    return tag


def _tag_keys(collection: Collection, names: Sequence[str]) -> np.ndarray:
    usable = collection.tags.in_use() | collection.tags.filter(merged_into__blocked=False)
    current = usable.values_list("key", Coalesce("merged_into", "pk", output_field=BigIntegerField()))
    found = _keys(current, "key", [key_of(name) for name in names])
    unknown = np.flatnonzero(found == UNKNOWN).tolist()
    found[unknown] = _keys(current, "key", [turkish_key(names[at]) for at in unknown])
    return found


def _keys(named: QuerySet, field: str, names: Sequence[str]) -> np.ndarray:
    """`named` gives the field and a primary key."""
    distinct = [name for name in set(names) if name and "\0" not in name]
    found: dict[str, int] = {}
    for start in range(0, len(distinct), KEYS_AT_ONCE):
        found.update(named.filter(**{f"{field}__in": distinct[start : start + KEYS_AT_ONCE]}))
    return np.array([found.get(name, UNKNOWN) for name in names], np.int64)


def _no_item(name: str) -> str:
    return f"There is no item with the id “{name}”."


def _no_tag(name: str) -> str:
    return f"There is no tag called “{name}”, or it is blocked."
