"""Where someone has been in the explorer, as the address holds it: `?step=12.m5.l7&step=40`.

A step is an item, and the tags wanted more (m) or less (l), all by primary key. The last is the present one.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from catalog.models import Collection, Item, Tag
from core.errors import Missing, Refusal
from recommender.relevance.exploring import LESS, MORE, Critique, check_count

MOST_STEPS = 12
LETTERS = {MORE: "m", LESS: "l"}
SIGNS = {letter: sign for sign, letter in LETTERS.items()}
STEP = re.compile(r"[0-9]{1,18}(\.[ml][0-9]{1,18})*")


@dataclass(frozen=True)
class Step:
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
