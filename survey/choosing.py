"""Which pairs a rater is asked about. The work grows with their picks, never with the collection."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import timedelta
from itertools import chain

from django.db.models import Count
from django.utils import timezone

from catalog.models import ItemAutotag, ItemTag
from survey.models import Answer, AnswerQuerySet, Question, QuestionPriority, Role, Sitting, Study

Pair = tuple[int, int]  # the primary keys of an item and a tag

# A question that has waited longer no longer holds its place among a pair's raters.
HOLD = timedelta(minutes=10)
LIKELY = 0.5


class Chooser:
    """Make one while holding the study's lock, so that two raters cannot take a pair's last place."""

    def __init__(self, sitting: Sitting) -> None:
        study = sitting.study
        items = list(sitting.picked.values_list("pk", flat=True))
        tags = dict(study.tags.in_use().values_list("key", "pk"))
        self.wanted, self.tags = study.raters_per_pair, set(tags.values())

        # Questions first: one that turns into an answer meanwhile is then not missed.
        waiting = Question.objects.filter(item__in=items, role=Role.REGULAR)
        recent = waiting.filter(sitting__study=study, assigned__gt=timezone.now() - HOLD)
        held = {key: (item, tag) for key, item, tag in recent.values_list("pk", "item", "tag")}
        self.held = Counter(held.values())
        self.taken = set(waiting.filter(sitting__rater=sitting.rater_id).values_list("item", "tag"))
        own = Answer.objects.filter(rater=sitting.rater_id, role=Role.REGULAR)
        self.taken.update(own.values_list("item", "tag"))
        scores = _filling(study).filter(item__in=items)
        by_pair = scores.exclude(question_number__in=held).values_list("item", "tag").annotate(Count("pk"))
        self.scores = Counter({(item, tag): count for item, tag, count in by_pair})
        self.places = self.scores + self.held

        hints = QuestionPriority.objects.filter(item__in=items)
        self.likely = _applied(items, tags) | set(
            hints.filter(likelihood__gte=LIKELY).values_list("item", "tag")
        )
        urgent = hints.order_by("-priority").values_list("item", "tag") if study.ask_by_priority else []
        started = sorted(_shuffled(self.places), key=lambda pair: -self.places[pair])
        self.started = self._by_likelihood(started, started)
        self.urgent = self._open(urgent)
        self.fresh = self._by_likelihood(_shuffled(self.likely), _every_pair(items, self.tags))

    def next_pair(self) -> Pair | None:
        """A pair that others have started, else one that the model wants, else a new one."""
        side = random.choice([1, -1])  # a coin, since taking turns would give the answers away
        return self._take(chain(*self.started[::side], self.urgent, *self.fresh[::side]))

    def held_pair(self) -> Pair | None:
        """For a rater with nothing else to do: a pair whose last places are promised, but not yet filled."""
        unfilled = (pair for pair in self.held if self._is_new(pair) and self.scores[pair] < self.wanted)
        return self._take(iter(sorted(_shuffled(unfilled), key=lambda pair: self.places[pair])))

    def _take(self, pairs: Iterator[Pair]) -> Pair | None:
        if pair := next(pairs, None):
            self.taken.add(pair)
        return pair

    def _is_new(self, pair: Pair) -> bool:
        return pair[1] in self.tags and pair not in self.taken

    def _open(self, pairs: Iterable[Pair]) -> Iterator[Pair]:
        return (pair for pair in pairs if self._is_new(pair) and self.places[pair] < self.wanted)

    def _by_likelihood(self, likely: Iterable[Pair], unlikely: Iterable[Pair]) -> list[Iterator[Pair]]:
        return [
            self._open(pair for pair in likely if pair in self.likely),
            self._open(pair for pair in unlikely if pair not in self.likely),
        ]


def has_questions(study: Study) -> bool:
    """It can lose them while open: its collection is made private, or its tags are blocked."""
    return study.shown_items.exists() and study.tags.in_use().exists()


def has_work(study: Study) -> bool:
    """Whether any pair still lacks raters."""
    most_filled = study.answers.count() // study.raters_per_pair
    tags, items = study.tags.in_use(), study.shown_items
    pairs = tags.count() * items.order_by()[: most_filled + 1].count()
    if pairs > most_filled:
        return True
    by_pair = _filling(study).filter(item__in=items, tag__in=tags).values("item", "tag")
    return pairs > by_pair.annotate(scores=Count("pk")).filter(scores__gte=study.raters_per_pair).count()


def _filling(study: Study) -> AnswerQuerySet:
    """The answers that take one of a pair's places."""
    return Answer.objects.counted(study.collection).real().scored().filter(study=study)


def _applied(items: list[int], tags: dict[str, int]) -> set[Pair]:
    """The pairs in which the item has the tag, or an autotag of the same name."""
    autotags = ItemAutotag.objects.filter(item__in=items, confidence__gte=LIKELY)
    return {
        *ItemTag.objects.filter(item__in=items).values_list("item", "tag"),
        *((item, tags[key]) for item, key in autotags.values_list("item", "autotag__key") if key in tags),
    }


def _shuffled(values: Iterable) -> list:
    listed = list(values)
    random.shuffle(listed)
    return listed


def _every_pair(items: Iterable[int], tags: Iterable[int]) -> Iterator[Pair]:
    """In a random order, without listing them."""
    rows, columns = _shuffled(items), _shuffled(tags)
    for shift in range(len(columns)):
        for row, item in enumerate(rows):
            yield item, columns[(row + shift) % len(columns)]
