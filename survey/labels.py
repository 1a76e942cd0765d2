"""Whether a tag is subjective or objective, and how far its judges agree."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations, count
from typing import Any

import numpy as np

from catalog.models import Collection
from survey.models import TagKind, TagLabel
from survey.statistics import Estimate, cohens_kappa

Labels = dict[str, str]  # a tag's kind, by judge


def judge_name(collection: Collection, user: Any) -> str:
    """The account's name when it first came to label. Labels that a file gave that name are its own."""
    judges, name = collection.judges, user.get_username()
    if judge := judges.filter(user=user).first():
        return judge.name
    free = judges.filter(user=None)
    if judge := free.filter(awaits=name).first() or free.filter(name=name, awaits="").first():
        judges.filter(pk=judge.pk).update(user=user, awaits="")
        return judge.name
    # A renamed account may have left its labels under this name.
    taken = set(judges.values_list("name", flat=True))
    names = (f"{name} ({number})" if number > 1 else name for number in count(1))
    unused = next(one for one in names if one not in taken)
    return judges.get_or_create(user=user, defaults={"name": unused})[0].name


def labels_by_tag(collection: Collection) -> dict[int, Labels]:
    labels: dict[int, Labels] = defaultdict(dict)
    rows = TagLabel.objects.filter(tag__collection=collection, tag__blocked=False)
    for tag, judge, kind in rows.values_list("tag", "judge", "kind"):
        labels[tag][judge] = kind
    return dict(labels)


def kind_of(labels: Labels) -> str | None:
    """What was settled, or else what all its judges say, though there be only one."""
    kinds = set(labels.values())
    return kinds.pop() if len(kinds) == 1 else labels.get(TagLabel.SETTLED)


def tag_kinds(collection: Collection) -> dict[int, str]:
    """By the tag's primary key. A tag with no label, or with an unsettled difference, is absent."""
    return {tag: kind for tag, labels in labels_by_tag(collection).items() if (kind := kind_of(labels))}


@dataclass(frozen=True)
class JudgeAgreement:
    judges: tuple[str, str]
    tags: int
    same: float
    kappa: Estimate


def judge_agreements(labels: dict[int, Labels]) -> list[JudgeAgreement]:
    """For each two judges, on their own labels of the tags that both have labelled."""
    kinds = TagKind.values
    tables: dict[tuple[str, str], np.ndarray] = defaultdict(lambda: np.zeros((len(kinds), len(kinds))))
    for given in labels.values():
        for first, second in combinations(sorted(given.keys() - {TagLabel.SETTLED}), 2):
            tables[first, second][kinds.index(given[first]), kinds.index(given[second])] += 1
    return [
        JudgeAgreement(judges, int(table.sum()), float(table.trace() / table.sum()), cohens_kappa(table))
        for judges, table in sorted(tables.items())
    ]
