"""Similar items with more or less of some tags, after Vig, Sen and Riedl's Movie Tuner (2011)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, vstack

from recommender.learning.model import Arrays, pack_sparse, unpack_sparse
from recommender.learning.relevance.vectors import unit_rows
from recommender.learning.suggesters.base import best

TRAITS = 100  # kept for each item
ROWS_AT_ONCE = 1024
BEST_KNOWN = 3000  # the items on which tags are compared with each other
NEIGHBOURS = 100
SATIATION = 3  # a change of a third of the scale meets a wish by 63%
LEAST_CHANGE = 0.05  # of relevance; less would not be noticed


@dataclass(frozen=True)
class Wish:
    relevance: np.ndarray  # of a tag, for each item
    own: float  # and for the item to start from
    sign: int  # 1 for more, -1 for less


def fit_navigator(genome: np.ndarray, tag_uses: np.ndarray, item_evidence: np.ndarray) -> Arrays:
    """`tag_uses` counts each tag's applications, and `item_evidence` all that is known of each item."""
    fame = (np.log(2 + item_evidence) / np.log(2 + item_evidence.max())).astype(np.float32)
    parts = [slice(start, start + ROWS_AT_ONCE) for start in range(0, len(genome), ROWS_AT_ONCE)]

    # Famous items score high on all praise. Only what exceeds the usual for its fame sets an item apart.
    means, centred = genome.mean(axis=0, dtype=np.float64), fame - fame.mean()
    slopes = sum(centred[part] @ (genome[part] - means) for part in parts) / (centred @ centred + 1)
    usual = np.array([means - slopes * fame.mean(), slopes], np.float32)

    # As in the paper, a tag counts more if people apply it often and it fits few items.
    popularity, rarity = np.log(2 + tag_uses), np.log(1 + 1 / means.clip(0.01))
    known = np.argsort(-fame, kind="stable")[:BEST_KNOWN]
    profiles = genome[known].astype(np.float32)
    synonyms = _synonyms(_excess(profiles, fame[known], usual))
    weights = (np.sqrt(popularity * rarity / synonyms) * _specificity(profiles)).astype(np.float32)
    traits = vstack([_traits(genome[part], fame[part], usual, weights) for part in parts], format="csr")
    familiarity = (popularity * means).astype(np.float32)
    state = {"fame": fame, "usual": usual, "weights": weights, "familiarity": familiarity}
    return state | pack_sparse("traits", traits)


def _excess(profiles: np.ndarray, fame: np.ndarray, usual: np.ndarray) -> np.ndarray:
    return profiles - usual[0] - fame[:, None] * usual[1]


def _traits(profiles: np.ndarray, fame: np.ndarray, usual: np.ndarray, weights: np.ndarray) -> csr_array:
    """Each item's strongest tags. A tag has to be both unusual for the item's fame, and relevant."""
    strengths = _excess(profiles, fame, usual).clip(0) * np.square(profiles, dtype=np.float32) * weights
    return csr_array(np.where(strengths >= best(strengths, TRAITS)[1][:, -1:], strengths, 0))


def _standard_columns(values: np.ndarray) -> np.ndarray:
    """A row for each column, such that the product of two is their correlation."""
    return unit_rows((values - values.mean(axis=0)).T)


def _synonyms(excess: np.ndarray) -> np.ndarray:
    """About how many tags say the same as each, so that ten kinds of award do not count ten times."""
    tags = _standard_columns(excess)
    blocks = np.split(tags, range(ROWS_AT_ONCE, len(tags), ROWS_AT_ONCE))
    return np.concatenate([((block @ tags.T).clip(0) ** 4).sum(axis=1) for block in blocks]).clip(1)


def _specificity(profiles: np.ndarray) -> np.ndarray:
    """Low for a tag, such as "great movie", that only rises and falls with all the others."""
    overall = _standard_columns(profiles.mean(axis=1, keepdims=True))[0]
    return 1 - 0.9 * (_standard_columns(profiles) @ overall).clip(0) ** 2


class Navigator:
    """Sees only `places` of the genome's tags. A profile is an item's relevance for each of those."""

    def __init__(self, state: Arrays, genome: np.ndarray, places: np.ndarray) -> None:
        self.genome, self.places, self.fame = genome, places, state["fame"]
        self.usual, self.weights, self.familiarity = (
            state[name][..., places] for name in ("usual", "weights", "familiarity")
        )
        self.traits: csr_array = csr_array(unit_rows(unpack_sparse("traits", state)[:, places]))
        self.is_flat = not self.traits.nnz  # no item stands out in any tag

    def traits_of(self, profile: np.ndarray, row: int) -> np.ndarray:
        """`row` is -1 for an item that the genome lacks."""
        if row >= 0 or self.is_flat:
            return self.traits[[row]].toarray()[0]
        least_fame = self.fame.min(keepdims=True)
        return unit_rows(_traits(profile[None], least_fame, self.usual, self.weights).toarray())[0]

    def similarity(self, traits: np.ndarray) -> np.ndarray:
        return self.traits @ traits

    def match_scores(self, similarity: np.ndarray, wishes: Sequence[Wish]) -> np.ndarray:
        """Zero for an item that fails any wish. Obscure items are held back: their scores are guesses."""
        scores = similarity * np.sqrt(self.fame)
        for wish in wishes:
            change = wish.sign * (wish.relevance - wish.own)
            change[change < min(LEAST_CHANGE, _room(wish) / 2)] = 0
            scores *= (1 - np.exp(-SATIATION * change)) ** (1 / len(wishes))
        return scores

    def in_common(self, profile: np.ndarray, traits: np.ndarray, rows: np.ndarray, most: int) -> list[list]:
        """For each row, the tags that are strong in both items and add most to their similarity."""
        strong = np.minimum(self._profiles(rows), profile)
        shared = self.traits[rows].toarray() * traits * strong**4 * (strong > 0.5)
        return [
            top[row[top] > 0].tolist() for row, top in zip(shared, np.argsort(-shared)[:, :most], strict=True)
        ]

    def worth_changing(self, profile: np.ndarray, similarity: np.ndarray, most: int) -> list[int]:
        """Familiar tags in which the item's neighbours differ, and that do not repeat each other."""
        nearby = self._profiles(best(self.match_scores(similarity, [])[None], NEIGHBOURS)[0][0])
        presence, tags = np.maximum(nearby.mean(axis=0), profile), _standard_columns(nearby)
        worth = nearby.std(axis=0, dtype=np.float64) * np.sqrt(self.familiarity * presence)
        chosen: list[int] = []
        while len(chosen) < most and worth.max(initial=0) > 0:
            chosen.append(tag := int(worth.argmax()))
            worth *= 1 - (tags @ tags[tag]).clip(0, 1) ** 2
            worth[tag] = 0
        return sorted(chosen, key=lambda tag: -profile[tag])

    def _profiles(self, rows: np.ndarray) -> np.ndarray:
        return self.genome[rows][:, self.places].astype(np.float32)


def _room(wish: Wish) -> float:
    """How far the scale goes on in the wished direction."""
    return 1 - wish.own if wish.sign > 0 else wish.own
