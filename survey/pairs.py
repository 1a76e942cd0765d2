"""What raters said about an item and a tag, as far as a viewer may see it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Count

from catalog.models import Collection
from survey.models import NOT_SURE, SCALE, Answer

# With fewer, someone who knows that a person took part could tell what they answered.
FEWEST_PUBLIC_SCORES = 3


@dataclass
class PairAnswers:
    counts: list[int] = field(default_factory=lambda: [0] * len(SCALE))  # of the scores 1 to 5
    not_sure: int = 0
    simulated: bool = False  # some or all of them are; say so wherever they show

    @property
    def scores(self) -> int:
        return sum(self.counts)

    @property
    def mean(self) -> float | None:
        total = sum(score * count for score, count in zip(SCALE, self.counts, strict=True))
        return total / self.scores if self.scores else None


def visible_answers(
    collection: Collection,
    *,
    sees_raters: bool,
    items: Iterable[int] | None = None,
    tags: Iterable[int] | None = None,
) -> dict[tuple[int, int], PairAnswers]:
    """By the primary keys of item and tag, in one query. Name the items, the tags, or both."""
    chosen: dict[str, Any] = {"item__in": items, "tag__in": tags}
    rows = (
        Answer.objects.counted(collection)
        .filter(**{lookup: keys for lookup, keys in chosen.items() if keys is not None})
        .values_list("item", "tag", "score", "rater__simulated")
        .annotate(Count("pk"))
    )
    pairs: dict[tuple[int, int], PairAnswers] = {}
    for item, tag, score, simulated, count in rows:
        pair = pairs.setdefault((item, tag), PairAnswers())
        pair.simulated |= simulated
        if score == NOT_SURE:
            pair.not_sure += count
        else:
            pair.counts[score - 1] += count
    return {key: pair for key, pair in pairs.items() if sees_raters or pair.scores >= FEWEST_PUBLIC_SCORES}
