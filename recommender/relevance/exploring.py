"""Items like this one, but with more or less of some tags."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from catalog.models import Item, Tag
from core.errors import Refusal
from recommender.learning.relevance.base import UNKNOWN
from recommender.learning.relevance.navigator import Wish
from recommender.relevance.engine import RelevanceEngine
from recommender.relevance.listings import best_rows, rounded

MORE, LESS = 1, -1
MOST_CRITIQUES = 8
TAGS_IN_COMMON = 4
TAGS_OFFERED = 10


@dataclass(frozen=True)
class Critique:
    """A wish for more or less of a tag, in the Movie Tuner's word."""

    tag: Tag
    sign: int

    def __str__(self) -> str:
        return f"{'more' if self.sign == MORE else 'less'} {self.tag}"


@dataclass(frozen=True)
class Match:
    item: Item
    score: float
    similarity: float
    relevance: list[float]  # of each critique's tag
    in_common: list[str]


@dataclass(frozen=True)
class Offer:
    """A tag that is worth asking for more or less of."""

    tag_id: int
    tag: str
    relevance: float


@dataclass(frozen=True)
class Exploration:
    relevance: list[float]  # of each critique's tag, for the item itself
    matches: list[Match]
    offers: list[Offer]


def explore(engine: RelevanceEngine, item: Item, critiques: Sequence[Critique], limit: int) -> Exploration:
    _check(critiques)
    navigator, profile, row = engine.navigator, engine.of_item(item.pk), engine.rows([item.pk])[0]
    wishes = [_wish(engine, item, row, critique) for critique in critiques]
    traits = navigator.traits_of(profile, row)
    similarity = navigator.similarity(traits)
    if row != UNKNOWN:
        similarity[row] = 0
    scores = navigator.match_scores(similarity, wishes)
    rows, items = best_rows(engine, np.where(scores > 0, scores, np.nan), slice(limit))

    names = [engine.names[pk] for pk in engine.genome_tags.tolist()]
    in_common = [
        [names[at] for at in tags] for tags in navigator.in_common(profile, traits, rows, TAGS_IN_COMMON)
    ]
    relevance = np.array([wish.relevance[rows] for wish in wishes]).reshape(len(wishes), len(rows)).T
    figures = [rounded(values, len(rows)) for values in (scores[rows], similarity[rows], relevance)]

    offers = [
        Offer(int(engine.genome_tags[at]), names[at], rounded(profile[at, None], 1)[0])
        for at in navigator.worth_changing(profile, similarity, TAGS_OFFERED)
    ]
    return Exploration(
        relevance=rounded(np.array([wish.own for wish in wishes]), len(wishes)),
        matches=[Match(*fields) for fields in zip(items, *figures, in_common, strict=True)],
        offers=offers,
    )


def check_count(critiques: int) -> None:
    if critiques > MOST_CRITIQUES:
        raise Refusal(f"Ask for more or less of up to {MOST_CRITIQUES} tags at a time.")


def _check(critiques: Sequence[Critique]) -> None:
    check_count(len(critiques))
    tags = [critique.tag for critique in critiques]
    if twice := [tag for tag in tags if tags.count(tag) > 1]:
        raise Refusal(f"“{twice[0]}” is there twice. Ask for either more or less of it, once.")


def _wish(engine: RelevanceEngine, item: Item, row: int, critique: Critique) -> Wish:
    relevance = engine.of_tag(critique.tag.pk)
    own = engine.predict([item.pk], [critique.tag.pk]).relevance[0] if row == UNKNOWN else relevance[row]
    return Wish(relevance, float(own), critique.sign)
