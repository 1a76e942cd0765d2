"""Features that count answers: the pair's own, its item's, its tag's, its neighbours' and a rater's."""

import numpy as np
from scipy.sparse import csr_array

from recommender.learning.relevance.evidence import NOT_SURE, Answers
from recommender.learning.relevance.tables import PairTable, expanded
from recommender.learning.relevance.vectors import centred, compact, neighbours, sparse

NEAREST, CENTROID_RANK = 30, 64
# Added to the number of a cell's answers, and of a row's, so that a share of very few says little.
FEW, MANY = 1, 15


class Tallies:
    """Vectors give the likeness of items and of tags; `asked` says which of them can be neighbours."""

    def __init__(self, items: np.ndarray, tags: np.ndarray, asked: Answers) -> None:
        self.shape = len(items), len(tags)
        self.items, self.tags = (centred(vectors[:, :CENTROID_RANK]) for vectors in (items, tags))
        self.near_items = neighbours(centred(items), np.unique(asked.items), NEAREST).power(3)
        self.near_tags = neighbours(centred(tags), np.unique(asked.tags), NEAREST).power(3)

    def tables(self, answers: Answers) -> dict[str, PairTable]:
        counts = _counts(answers.items, answers.tags, answers.scores, self.shape)
        tables = _of_cells("pair", counts) | _of_rows("item", counts)
        by_tag = _of_rows("tag", {score: csr_array(count.T) for score, count in counts.items()})
        tables |= {name: table.transposed() for name, table in by_tag.items()}
        scored = answers.scored()
        # High and low are tallied apart, since no answers at all is not the same as mixed ones.
        for name, points in {"high": scored.scores - 1, "low": 5 - scored.scores}.items():
            weights = sparse(points, scored.items, scored.tags, self.shape).arcsinh()
            weights.eliminate_zeros()
            by_tag = csr_array(weights.T)
            tables |= {
                f"near_tags.{name}": PairTable.product(weights, self.near_tags),
                f"near_items.{name}": PairTable.product(self.near_items, by_tag),
                f"like_items.{name}": PairTable.product(self.items, compact(by_tag @ expanded(self.items))),
                f"like_tags.{name}": PairTable.product(compact(weights @ expanded(self.tags)), self.tags),
            }
        return tables


def rater_tallies(answers: Answers, raters: int, tags: int) -> dict[str, PairTable]:
    """With raters in the place of items."""
    counts = _counts(answers.raters, answers.tags, answers.scores, (raters, tags))
    return _of_rows("rater", counts) | _of_cells("tag", counts)


def answer_counts(tables: dict[str, PairTable], items: np.ndarray, tags: np.ndarray) -> np.ndarray:
    """How many answers each pair has; none if `tables` holds no tallies."""
    table = tables.get("pair.answers")
    return np.expm1(table.at(items, tags)) if table else np.zeros(len(items), np.float32)


def _counts(
    rows: np.ndarray, tags: np.ndarray, scores: np.ndarray, shape: tuple[int, int]
) -> dict[int, csr_array]:
    return {s: sparse(1, rows[scores == s], tags[scores == s], shape) for s in (NOT_SURE, 1, 2, 3, 4, 5)}


def _of_cells(name: str, counts: dict[int, csr_array]) -> dict[str, PairTable]:
    """Each score's share of a cell's answers."""
    total: csr_array = sum(counts.values())
    damping = total.copy()
    damping.data = 1 / (damping.data + FEW)
    shares = {f"{name}.share{score}": PairTable.of_sparse(count * damping) for score, count in counts.items()}
    return shares | {f"{name}.answers": PairTable.of_sparse(total.log1p())}


def _of_rows(name: str, counts: dict[int, csr_array]) -> dict[str, PairTable]:
    """How far each score's share of a row's answers is from its share of all answers."""
    sums = np.array([count.sum(axis=1) for count in counts.values()])
    totals = sums.sum(axis=0)
    unusual = (sums - sums.sum(axis=1, keepdims=True) / totals.sum() * totals) / (totals + MANY)
    columns = {f"{name}.share{score}": share for score, share in zip(counts, unusual, strict=True)}
    columns[f"{name}.answers"] = np.log1p(totals)
    return {name: PairTable.of_items(column, counts[1].shape[1]) for name, column in columns.items()}
