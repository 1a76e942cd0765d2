"""The most and least disputed tags and pairs."""

import numpy as np

from catalog.models import Item, Tag
from survey.disagreement.scores import PairScores
from survey.disagreement.shapes import DisputedPair, DisputedTag
from survey.pairs import FEWEST_PUBLIC_SCORES

LISTED = 10
# Each variance is mixed with so many degrees of freedom of the overall one, so thin evidence ranks mid-list.
PRIOR_WEIGHT = 4
# Three pairs of two scores, or one of four.
FEWEST_COMPARISONS = 3


def disputed_tags(table: PairScores) -> tuple[list[DisputedTag], list[DisputedTag]]:
    keys, tag = np.unique(table.tag[table.shared], return_inverse=True)
    pairs = np.bincount(tag)
    squares = np.bincount(tag, table.squares[table.shared])
    freedom = np.bincount(tag, table.sizes[table.shared] - 1)
    adjusted = _adjusted(table, squares, freedom)
    most, least = _ends(adjusted, freedom >= FEWEST_COMPARISONS)
    tags = Tag.objects.in_bulk(keys[most + least].tolist())

    def show(row: int) -> DisputedTag:
        return DisputedTag(
            key=keys[row],
            tag=tags[keys[row]].name,
            pairs=pairs[row],
            scores=freedom[row] + pairs[row],
            sd=np.sqrt(squares[row] / freedom[row]),
            adjusted_sd=adjusted[row],
        )

    return [show(row) for row in most], [show(row) for row in least]


def disputed_pairs(table: PairScores) -> tuple[list[DisputedPair], list[DisputedPair]]:
    adjusted = _adjusted(table, table.squares, table.sizes - 1)
    most, least = _ends(adjusted, table.sizes >= FEWEST_PUBLIC_SCORES)
    items = Item.objects.only("external_id", "title").in_bulk(table.item[most + least].tolist())
    tags = Tag.objects.in_bulk(table.tag[most + least].tolist())

    def show(row: int) -> DisputedPair:
        item = items[table.item[row]]
        return DisputedPair(
            item_key=item.pk,
            item=item.external_id,
            title=str(item),
            tag=tags[table.tag[row]].name,
            counts=table.counts[row].tolist(),
            sd=np.sqrt(table.squares[row] / (table.sizes[row] - 1)),
            adjusted_sd=adjusted[row],
        )

    return [show(row) for row in most], [show(row) for row in least]


def _adjusted(table: PairScores, squares: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    overall = table.squares.sum() / (table.sizes - 1).sum()
    return np.sqrt((squares + PRIOR_WEIGHT * overall) / (freedom + PRIOR_WEIGHT))


def _ends(values: np.ndarray, eligible: np.ndarray) -> tuple[list[int], list[int]]:
    """The highest rows and the lowest. None is in both."""
    rows = np.flatnonzero(eligible)
    upper, lower = np.array_split(rows[np.argsort(-values[rows].round(9), kind="stable")], 2)
    return upper[:LISTED].tolist(), lower[::-1][:LISTED].tolist()
