"""A unique name for each term, though labels are shared."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from itertools import chain, count

from catalog.names import LONGEST_NAME, key_of, tidy
from catalog.vocabulary.concepts import Concept, label_in

LONGEST_QUALIFIER = 80


def qualified(label: str, qualifier: str) -> str:
    ending = f" ({tidy(qualifier[:LONGEST_QUALIFIER])})"
    while max(len(label + ending), len(key_of(label + ending))) > LONGEST_NAME:
        label = label[:-1]
    return tidy(label + ending)


def free_name(label: str, qualifiers: Sequence[str], taken: Container[str]) -> str:
    """The first qualified name whose key is not taken."""
    names = (qualified(label, qualifier) for qualifier in chain(qualifiers, map(str, count(2))))
    return next(name for name in names if key_of(name) not in taken)


def own_marks(concept: Concept) -> list[str]:
    """What tells it from every other term, if less readably than a broader term does."""
    marks = [concept.notation, re.split("[/#:]", concept.uri.rstrip("/#"))[-1], concept.id]
    return [mark for mark in marks if mark]


def unique_names(concepts: Sequence[Concept], language: str) -> list[str]:
    """Terms that share a label are all qualified, so that the bare label stands for none of them."""
    names = [label_in(concept.labels, language) for concept in concepts]
    by_reference = {c.uri or c.id: name for c, name in zip(concepts, names, strict=True)}
    sharing = defaultdict(list)
    for number, name in enumerate(names):
        sharing[key_of(name)].append(number)
    live_synonyms = {key_of(text) for c in concepts if not c.deprecated for text in c.wordings}
    taken = set(sharing)
    for key, numbers in sharing.items():
        live = [number for number in numbers if not concepts[number].deprecated]
        if len(numbers) == 1 and (live or key not in live_synonyms):
            continue
        hints = {number: list(_hints(concepts[number], by_reference)) for number in numbers}
        times = Counter(key_of(hint) for some in hints.values() for hint in set(some))
        for number in numbers:
            if live != [number]:
                telling = [h for h in hints[number] if times[key_of(h)] == 1 and key_of(h) != key]
                names[number] = free_name(names[number], telling + own_marks(concepts[number]), taken)
                taken.add(key_of(names[number]))
    return names


def _hints(concept: Concept, by_reference: dict[str, str]) -> Iterator[str]:
    if concept.deprecated:
        yield "deprecated"
    for reference in concept.broader or ():
        if reference in by_reference or not concept.uri:
            yield by_reference.get(reference, reference)
    yield from (concept.labels[code] for code in sorted(concept.labels))
