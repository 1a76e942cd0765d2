"""Why each tag is suggested, and which phrases of a text might be new tags."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from catalog.models import ItemTag
from catalog.names import key_of
from catalog.vocabulary.terms import terms_of
from recommender.suggestions.blocks import Subject
from recommender.suggestions.engine import SuggestionEngine
from recommender.suggestions.glossary import labels_of

MOST_INPUTS = 50
SHOWN = 3  # of each kind of reason
LEAST_SHARE = 0.05  # of the score; a smaller fall is noise
NEW_TAGS = 5


def add_reasons(
    engine: SuggestionEngine, subject: Subject, answer: dict[str, Any], *, weigh_inputs: bool = True
) -> None:
    """Gives each suggestion its `reasons`. Weighing the inputs takes an answer for each of them."""
    suggestions = answer["suggestions"]
    columns = [engine.tags.by_key[key_of(suggestion["tag"])] for suggestion in suggestions]
    words = _words(engine, subject, [own[0] for own in columns])
    similar = _similar_items(engine, subject, [engine.tags.ids[own[0]] for own in columns])
    inputs = _inputs(engine, subject, suggestions, columns) if weigh_inputs else [[] for _ in columns]
    for suggestion, *reasons in zip(suggestions, words, similar, inputs, strict=True):
        suggestion["reasons"] = dict(zip(("words", "similar_items", "inputs"), reasons, strict=True))


def new_tags(engine: SuggestionEngine, subject: Subject) -> list[str]:
    """None where the collection is closed to its vocabulary, and none that is a tag already, even blocked."""
    speaker = engine.model.speaker()
    if not speaker or not subject.text or engine.collection.is_closed:
        return []
    block = engine.blocks.get("text_vectors")

    def closeness(phrases: list[str]) -> np.ndarray:
        if block is None:
            return np.zeros(len(phrases))
        vectors = np.asarray(block.rows([subject, *(Subject(text=phrase) for phrase in phrases)]))
        return vectors[1:] @ vectors[0]

    phrases = {key_of(phrase): phrase for phrase in speaker.phrases(subject.text, closeness, 2 * NEW_TAGS)}
    taken = {*engine.collection.tags.filter(key__in=phrases).values_list("key", flat=True)}
    taken.update(map(key_of, subject.tags))
    return [phrase for key, phrase in phrases.items() if key not in taken][:NEW_TAGS]


def _words(engine: SuggestionEngine, subject: Subject, columns: list[int]) -> list[list[str]]:
    speaker = engine.model.speaker()
    if not speaker or not subject.text:
        return [[] for _ in columns]
    pks = [engine.tags.ids[column] or 0 for column in columns]
    labels = {pk: labels_of(term) for pk, term in terms_of(engine.collection, pks).items()}
    return speaker.matched(
        subject.text, [(n, labels.get(pk, [])) for n, pk in zip(columns, pks, strict=True)]
    )


def _similar_items(engine: SuggestionEngine, subject: Subject, tags: list[int | None]) -> list[list[Any]]:
    """Those that still exist, and still have the tag."""
    ranks = {pk: rank for rank, pk in enumerate(engine.similar(subject)) if pk != subject.pk}
    uses = ItemTag.objects.filter(item__in=ranks, tag__in=tags)
    rows = uses.values_list("item", "tag", "item__external_id", "item__title")
    found: dict[int | None, list[dict[str, Any]]] = defaultdict(list)
    for pk, tag, external_id, title in sorted(rows, key=lambda row: ranks[row[0]]):
        found[tag].append({"id": external_id, "title": title, "pk": pk})
    return [found[tag][:SHOWN] for tag in tags]


def _inputs(
    engine: SuggestionEngine, subject: Subject, suggestions: list[dict[str, Any]], columns: list[list[int]]
) -> list[list[dict[str, Any]]]:
    """The inputs without which each score falls most, strongest first."""
    inputs = _each_left_out(subject)[:MOST_INPUTS]
    others = np.delete(np.arange(len(engine.tags.names)), [column for own in columns for column in own])
    scores = list(engine.best([subject, *(without for _, _, without in inputs)], len(columns) or 1, others))
    found = []
    for suggestion in suggestions:
        whole, *partial = (each.get(suggestion["tag"], 0.0) for each in scores)
        reasons: list[dict[str, Any]] = [
            {"name": name, "kind": kind, "gain": round(whole - score, 6)}
            for (name, kind, _), score in zip(inputs, partial, strict=True)
            if whole - score > LEAST_SHARE * abs(whole)
        ]
        found.append(sorted(reasons, key=lambda reason: -reason["gain"])[:SHOWN])
    return found


def _each_left_out(subject: Subject) -> list[tuple[str, str, Subject]]:
    inputs = [("the text", "text", replace(subject, text=""))] if subject.text else []
    for name in subject.tags[:MOST_INPUTS]:
        inputs.append((name, "tag", replace(subject, tags=[tag for tag in subject.tags if tag != name])))
    for name in list(subject.autotags)[:MOST_INPUTS]:
        others = {other: value for other, value in subject.autotags.items() if other != name}
        inputs.append((name, "autotag", replace(subject, autotags=others)))
    return inputs
