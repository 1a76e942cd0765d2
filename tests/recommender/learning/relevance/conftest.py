"""A small made-up collection whose true relevance is known."""

from dataclasses import dataclass

import numpy as np
import pytest
from scipy.sparse import csr_array

from core.progress import Progress
from recommender.learning.relevance.evidence import Answers, Evidence
from recommender.learning.relevance.features import compute_features
from recommender.learning.relevance.genome import GenomeParams

THEMES = ["space", "romance", "horror", "cowboy"]
ITEMS, TAGS, RATERS = 160, 16, 12


@dataclass(frozen=True)
class World:
    """An item has one theme, and so has a tag. The last 20 items and the last 2 tags are never rated."""

    evidence: Evidence
    applies: np.ndarray  # items by tags
    answers: Answers
    held_out: Answers


@pytest.fixture(scope="session")
def world():
    random = np.random.default_rng(0)
    theme = np.arange(ITEMS) % 4
    names = [f"{THEMES[tag % 4]} kind{tag}" for tag in range(TAGS)]
    applies = theme[:, None] == np.arange(TAGS) % 4

    def some(where, chance):
        return csr_array((where & (random.random(where.shape) < chance)).astype(np.float32))

    evidence = Evidence(
        titles=[f"Film {item} ({1950 + item % 60})" for item in range(ITEMS)],
        descriptions=[f"A story of {THEMES[own]}." if random.random() < 0.7 else "" for own in theme],
        extras=[
            {"avgRating": random.uniform(2, 4.5), "directedBy": f"D{item % 20}"} for item in range(ITEMS)
        ],
        tag_names=names,
        applications=some(applies, 0.4),
        autotag_names=[f"genre {number}" for number in range(4)],
        autotags=some(theme[:, None] == np.arange(4), 0.8),
        stars=some(theme[:, None] == np.arange(40) % 4, 0.5) * 4,
        reviews=[(item, f"So much {names[tag]}!") for item, tag in np.argwhere(applies)[::3]],
    )
    items, tags, raters = np.unravel_index(
        random.permutation((ITEMS - 20) * (TAGS - 2) * RATERS)[:1800], (ITEMS - 20, TAGS - 2, RATERS)
    )
    generosity = np.where(raters % 2, 0.7, -0.7)
    scores = np.rint(2 + 2.3 * applies[items, tags] + generosity + random.normal(0, 0.4, len(items)))
    scores = np.where(random.random(len(items)) < 0.05, -1, scores.clip(1, 5).astype(int))
    answers = Answers(items, tags, 100 + 7 * raters, scores)
    return World(
        evidence, applies, answers.take(np.arange(1200)), answers.take(np.arange(1200, 1800)).scored()
    )


@pytest.fixture(scope="session")
def features(world):
    return compute_features(world.evidence, [GenomeParams(use_encoder=False)], None, Progress())
