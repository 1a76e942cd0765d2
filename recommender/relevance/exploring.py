"""Items like this one, but with more or less of some tags."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from catalog.models import Collection, Item, Tag
from core.errors import Missing, Refusal
from recommender.learning.relevance.evidence import UNKNOWN
from recommender.learning.relevance.navigator import Wish
from recommender.relevance.engine import RelevanceEngine
from recommender.relevance.listings import best_rows, rounded

MORE, LESS = 1, -1
MOST_CRITIQUES = 8
TAGS_IN_COMMON = 4
TAGS_OFFERED = 10
MOST_STEPS = 12
LETTERS = {MORE: "m", LESS: "l"}
SIGNS = {letter: sign for sign, letter in LETTERS.items()}
STEP = re.compile(r"[0-9]{1,18}(\.[ml][0-9]{1,18})*")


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


@dataclass(frozen=True)
class Step:
    """An item, and the tags wanted more (m) or less (l). An address holds them by key: `?step=12.m5.l7`."""

    item: Item
    critiques: Sequence[Critique] = ()

    def __str__(self) -> str:
        return ".".join([str(self.item.pk), *(f"{LETTERS[c.sign]}{c.tag.pk}" for c in self.critiques)])

    def wishing(self, tag: Tag, sign: int | None) -> "Step":
        """With more or less of the tag or, for None, no wish about it."""
        others = [critique for critique in self.critiques if critique.tag != tag]
        return Step(self.item, [*others, Critique(tag, sign)] if sign else others)


def address(steps: Sequence[Step]) -> str:
    return "?" + "&".join(f"step={step}" for step in steps[-MOST_STEPS:])


def read_steps(collection: Collection, texts: Sequence[str]) -> list[Step]:
    """An old link still opens: merged tags are followed, and whatever is blocked or gone is left out."""
    if not all(map(STEP.fullmatch, texts)):
        raise Refusal("This address is damaged. Start again from the Explore tab.")
    parts = [text.split(".") for text in texts[-MOST_STEPS:]]
    check_count(max(map(len, parts)) - 1)
    items = collection.items.in_bulk([int(item) for item, *_ in parts])
    tags = collection.tags.select_related("merged_into").in_bulk(
        {int(critique[1:]) for _, *critiques in parts for critique in critiques}
    )
    if int(parts[-1][0]) not in items:
        raise Missing("There is no such item. It may have been deleted.")
    steps = []
    for item, *critiques in (part for part in parts if int(part[0]) in items):
        step = Step(items[int(item)])
        for critique in critiques:
            if (tag := tags.get(int(critique[1:]))) and not (tag := tag.merged_into or tag).blocked:
                step = step.wishing(tag, SIGNS[critique[0]])
        steps.append(step)
    return steps
