"""The sample's survey: an open study to try, and simulated answers so that no page is empty."""

import random
from collections import defaultdict
from collections.abc import Iterator

from django.db import transaction

from catalog.models import Collection, ItemAutotag, ItemTag
from catalog.search import search_tags
from survey.labels import tag_kinds
from survey.models import NOT_SURE, Answer, Rater, Study, TagKind

RATERS, PAIRS = 60, 2400
RATERS_PER_PAIR = {1: 45, 2: 20, 3: 20, 4: 8, 5: 4, 8: 3}  # and how often
NOISE = {TagKind.SUBJECTIVE.value: 0.95, TagKind.OBJECTIVE.value: 0.55}
NOT_SURE_SHARE = 0.06
CONSENT = """This is a sample study, here to show how a survey works. Nobody is doing research with it.

Your answers are stored on this site, and its staff can see them. Others see only sums over three or more \
raters. You can stop at any time."""


@transaction.atomic
def add_sample_study(collection: Collection) -> Study:
    """Returns the open study. Load the items and the tags' kinds first. A second call adds nothing."""
    study, is_new = collection.studies.get_or_create(
        name="try-it",
        defaults={
            "title": "How well do these tags fit?",
            "status": Study.Status.OPEN,
            "listed": True,
            "consent": CONSENT,
            "questions_per_rater": 18,
            "attention_checks": 1,
            "repeats": 1,
        },
    )
    if is_new:
        tags = list(search_tags(collection).values_list("pk", flat=True))
        study.tags.set(tags)
        simulation = collection.studies.create(
            name="simulated", title="Simulated answers", status=Study.Status.CLOSED
        )
        raters = Rater.objects.bulk_create(
            Rater(collection=collection, external_id=f"simulated-{number + 1:02}", simulated=True)
            for number in range(RATERS)
        )
        Answer.objects.bulk_create(_simulate(simulation, raters, tags))
    return study


def _simulate(study: Study, raters: list[Rater], tags: list[int]) -> Iterator[Answer]:
    chance, kinds = random.Random(0), tag_kinds(study.collection)
    biases = {rater.pk: chance.gauss(0, 0.3) for rater in raters}
    truth = _Truth(study.collection)
    applied = [(item, tag) for item, own in truth.tags.items() for tag in own]
    others = [(item, tag) for item in truth.tags for tag in tags if tag not in truth.tags[item]]
    for pool in (applied, others):
        for item, tag in chance.sample(pool, min(len(pool), PAIRS // 2)):
            relevance, noise = truth.relevance(item, tag), NOISE[kinds.get(tag, TagKind.OBJECTIVE)]
            (size,) = chance.choices(list(RATERS_PER_PAIR), list(RATERS_PER_PAIR.values()))
            for rater in chance.sample(raters, size):
                score = min(5, max(1, round(chance.gauss(relevance + biases[rater.pk], noise))))
                score = NOT_SURE if chance.random() < NOT_SURE_SHARE else score
                yield Answer(rater=rater, item_id=item, tag_id=tag, score=score, study=study)


class _Truth:
    """What the simulated raters answer around."""

    def __init__(self, collection: Collection) -> None:
        self.tags: dict[int, list[int]] = defaultdict(list)  # strongest first, as the sample lists them
        self.carriers: dict[int, list[int]] = defaultdict(list)
        self.traits: dict[int, set[object]] = defaultdict(set)
        uses = ItemTag.objects.filter(item__collection=collection).order_by("item", "-count", "pk")
        for item, tag in uses.values_list("item", "tag"):
            self.tags[item].append(tag)
            self.carriers[tag].append(item)
            self.traits[item].add(tag)
        for item, name in ItemAutotag.objects.filter(item__collection=collection).values_list(
            "item", "autotag__key"
        ):
            self.traits[item].add(name)

    def relevance(self, item: int, tag: int) -> float:
        """High for an item's own tags. Another fits as far as the items that have it are like this one."""
        own = self.tags[item]
        if tag in own:
            return 5.2 - 1.5 * own.index(tag) / len(own)
        carriers, traits = self.carriers[tag], self.traits[item]
        shared = sum(len(self.traits[other] & traits) for other in carriers)
        return min(3.6, 0.6 + 8 * shared / (len(traits) * max(1, len(carriers))))
