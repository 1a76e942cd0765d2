"""A collection's vocabulary as a suggester reads it, in training and as it has changed since."""

from collections.abc import Callable, Mapping, Sequence
from zlib import crc32

import numpy as np

from catalog.vocabulary.terms import Term
from recommender.learning.suggesters.glossary import Glossary
from recommender.learning.suggesters.matrices import matrix_of

MOST_LABELS = 30  # of one tag
ENCODED_SYNONYMS = 4
# What each counts for in a tag's vector, beside its name.
SYNONYMS, DESCRIPTIONS, BROADER = 0.8, 0.8, 0.25


def labels_of(term: Term) -> list[str]:
    synonyms = [*term.labels.values(), *(text for _, text in term.synonyms)]
    return list(dict.fromkeys([term.name, *synonyms]))[:MOST_LABELS]


def label_digests(terms: Sequence[Term]) -> np.ndarray:
    """By which a live version notices a new name or synonym."""
    return np.array([crc32("\n".join(labels_of(term)).encode()) for term in terms], dtype=np.int64)


def glossary_of(terms: Sequence[Term]) -> Glossary:
    rows = {term.pk: row for row, term in enumerate(terms)}
    related = [
        {rows[pk]: 1.0 for pk in (*term.broader, *term.narrower, *term.related) if pk in rows}
        for term in terms
    ]
    return Glossary([labels_of(term) for term in terms], matrix_of(related, len(terms)))


def meanings_of(
    terms: Sequence[Term], vocabulary: Mapping[int, Term], encode: Callable[[list[str]], np.ndarray]
) -> np.ndarray:
    """A unit vector for each term, from its name, synonyms, descriptions and broader terms."""
    texts: dict[str, int] = {}
    rows: list[dict[int, float]] = []
    for term in terms:
        parts = [
            (1.0, [term.name]),
            (SYNONYMS, labels_of(term)[1 : 1 + ENCODED_SYNONYMS]),
            (DESCRIPTIONS, list(term.descriptions.values())[:2]),
            (BROADER, [vocabulary[pk].name for pk in term.broader if pk in vocabulary]),
        ]
        rows.append(row := dict[int, float]())
        for weight, wordings in parts:
            for wording in wordings:
                column = texts.setdefault(wording.replace("-", " ").replace("_", " "), len(texts))
                row[column] = row.get(column, 0) + weight / len(wordings)
    vectors = matrix_of(rows, len(texts)) @ encode(list(texts))
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
