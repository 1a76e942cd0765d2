"""Tags that are likely one and the same. Look-alikes meet in a dictionary, so few pairs are compared."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import NamedTuple

import numpy as np
import Stemmer
from django.conf import settings
from rapidfuzz.distance import OSA

from catalog.labels import base_of
from catalog.models import Collection, Link, Standing
from catalog.names import search_form

MOST_TAGS, MOST_VECTORS = 60_000, 5000  # the most used ones
SHORTEST_MISSPELT, LONGEST_MISSPELT = 6, 40  # shorter words are mostly a letter from another word
SHORTEST_MISTYPED = 8  # with one letter in place of another, as “castle” is not “cattle”
LEAST_COSINE = 0.85
LEAST_LEAD = 0.75  # of the way from the typical cosine to 1
FEWEST_SAMPLED, MOST_SAMPLED = 20, 200  # names, to learn what is typical
WORD = re.compile(r"[^\s\-_.,:;/'’\"()!?]+")  # “c++” is not “c”
PLURAL = re.compile(r"(?<=..)(?:(ies?)|(?<=[sxzho])es?|(?<!s)s)$")  # also what a singular has of its plural
DIGITS = re.compile(r"\d+|\b[ivx]+\b")
SPELLING, ENDING, LETTER, MEANING = "Spacing or accents", "Plural or ending", "One letter", "Near in meaning"


class Entry(NamedTuple):
    pk: int
    name: str
    item_count: int
    standing: str
    uri: str


@dataclass(frozen=True)
class Pair:
    source: Entry  # the one to give up
    target: Entry
    reason: str


def likely_duplicates(collection: Collection) -> list[Pair]:
    """The surest kinds first, and within each the most used."""
    tags = collection.tags.in_use().order_by("-item_count", "key").values_list(*Entry._fields)
    entries = [Entry(*row) for row in tags[:MOST_TAGS]]
    if all(entry.uri for entry in entries):
        return []
    links = Link.objects.filter(tag__collection=collection).values_list("tag", "other")
    seen = set(map(frozenset, links))  # whoever linked two tags has told them apart
    pairs = []
    for reason, found in _by_reason(collection, entries):
        for first, second in sorted(found, key=lambda pair: (pair[1], pair[0])):
            target, source = sorted((entries[first], entries[second]), key=_rank)
            both = frozenset((source.pk, target.pk))
            if not source.uri and both not in seen and _numbers(source) == _numbers(target):
                seen.add(both)
                pairs.append(Pair(source, target, reason))
    return pairs


def _rank(entry: Entry) -> tuple[bool, bool, int]:
    return not entry.uri, entry.standing != Standing.TERM, -entry.item_count


def _numbers(entry: Entry) -> list[str]:
    return DIGITS.findall(entry.name.lower())


def _by_reason(collection: Collection, entries: list[Entry]) -> Iterator[tuple[str, set[tuple[int, int]]]]:
    words = [WORD.findall(search_form(entry.name)) for entry in entries]
    stems = _stemmer(collection.language)
    yield SPELLING, _sharing(["".join(some)] for some in words)
    yield ENDING, _sharing(["".join(stems(some))] for some in words)
    yield LETTER, _one_letter_apart([" ".join(some) for some in words])
    yield MEANING, _near_in_meaning(collection, [entry.name for entry in entries[:MOST_VECTORS]])


def _stemmer(language: str) -> Callable[[list[str]], list[str]]:
    if base_of(language) in ("", "en"):  # whose stemmer also joins “animals” and “animation”
        return lambda words: [PLURAL.sub(lambda ending: "y" if ending[1] else "", word) for word in words]
    try:
        return Stemmer.Stemmer(base_of(language)).stemWords
    except KeyError:
        return list


def _sharing(forms: Iterable[Iterable[str]]) -> set[tuple[int, int]]:
    """Each entry with the first one that has any of its forms."""
    first: dict[str, int] = {}
    pairs = ((first.setdefault(form, at), at) for at, some in enumerate(forms) for form in some if form)
    return {pair for pair in pairs if pair[0] != pair[1]}


def _one_letter_apart(texts: Sequence[str]) -> set[tuple[int, int]]:
    """One letter more, another in its place, or two swapped. People seldom get the first one wrong."""

    def forms(text: str) -> Iterator[str]:
        if SHORTEST_MISSPELT - 1 <= len(text) <= LONGEST_MISSPELT:
            yield text
        if SHORTEST_MISSPELT <= len(text) <= LONGEST_MISSPELT:
            yield from (text[:at] + text[at + 1 :] for at in range(1, len(text)) if text[at - 1] != " ")

    def is_slip(first: str, second: str) -> bool:
        is_other_word = len(first) == len(second) < SHORTEST_MISTYPED and sorted(first) != sorted(second)
        return not is_other_word and OSA.distance(first, second) == 1

    return {(a, b) for a, b in _sharing(map(forms, texts)) if is_slip(texts[a], texts[b])}


def _near_in_meaning(collection: Collection, names: list[str]) -> set[tuple[int, int]]:
    """Each with its nearest among those that are used more."""
    vectors = resolve_name(settings.NAME_VECTORS)(collection, names)
    if vectors is None:
        return set()
    pairs, least = set(), _least_cosine(vectors)
    for start in range(0, len(names), 1000):
        cosines = np.tril(vectors[start : start + 1000] @ vectors.T, start - 1)
        for row in np.flatnonzero(cosines.max(axis=1) >= least):
            pairs.add((int(cosines[row].argmax()), start + int(row)))
    return pairs


def _least_cosine(vectors: np.ndarray) -> float:
    """Some encoders put any two words at 0.7, and “sauce” and “soup” above 0.85."""
    sample = vectors[vectors.any(axis=1)][:MOST_SAMPLED]
    if len(sample) < FEWEST_SAMPLED:
        return LEAST_COSINE
    typical = float(np.median(sample @ sample.T))
    return max(LEAST_COSINE, typical + LEAST_LEAD * (1 - typical))


def look_alikes(collection: Collection, names: Iterable[str]) -> dict[str, list[Entry]]:
    """For each name, the current terms that differ from it only in spacing, accents or endings."""
    stems = _stemmer(collection.language)

    def form(name: str) -> str:
        return "".join(stems(WORD.findall(search_form(name))))

    wanted, found = {name: form(name) for name in names}, defaultdict(list)
    terms = collection.tags.in_use().filter(standing=Standing.TERM).order_by("-item_count", "key")
    for row in terms.values_list(*Entry._fields)[: MOST_TAGS if wanted else 0]:
        found[form(row[1])].append(Entry(*row))
    return {name: found[its][:3] if its else [] for name, its in wanted.items()}
