"""How far raters disagree, and on what: section 4 of Kotkov, Maslov and Neovius (2021), and more."""

import numpy as np

from catalog.models import Collection, Item, Tag
from survey import statistics
from survey.disagreement.scores import PairScores
from survey.disagreement.shapes import Disagreement, DisputedPair, DisputedTag, Histogram, KindTest, Spread
from survey.labels import tag_kinds
from survey.models import Answer, TagKind
from survey.pairs import FEWEST_PUBLIC_SCORES
from survey.selection import Selection

LAST_SIZE = 10
SD_EDGES = np.arange(0, 3.25, 0.25)  # the scores 1 and 5 give the largest there is, 2.83
LISTED = 10
# Each variance is mixed with so many degrees of freedom of the overall one, so thin evidence ranks mid-list.
PRIOR_WEIGHT = 4
# Three pairs of two scores, or one of four.
FEWEST_COMPARISONS = 3


def selected_table(collection: Collection, selection: Selection) -> PairScores:
    return PairScores(selection.narrow(collection, Answer.objects.counted(collection)))


def disagreement(collection: Collection, table: PairScores, *, sees_raters: bool) -> Disagreement:
    simulated = np.isin(table.rater_keys, list(collection.raters.filter(simulated=True).values_list("pk")))
    report = Disagreement(
        answers=len(table.score) + table.not_sure,
        not_sure=table.not_sure,
        simulated_answers=table.answers_by_rater[simulated].sum(),
        raters=len(table.rater_keys),
        pairs=len(table.sizes),
        multi_rated_pairs=len(table.shared),
        scores_histogram=Histogram(
            bins=[*map(str, range(1, LAST_SIZE)), f"{LAST_SIZE}+"],
            pairs=np.bincount(table.sizes.clip(max=LAST_SIZE), minlength=LAST_SIZE + 1)[1:].tolist(),
        ),
    )
    # A mean over one or two small pairs would show others what only staff may see.
    fewest = 1 if sees_raters else FEWEST_COMPARISONS
    if (table.sizes - 1).sum() >= fewest:
        _add_agreement(report, table)
        _add_kinds(report, table, tag_kinds(collection), fewest)
        report.most_disputed_tags, report.least_disputed_tags = disputed_tags(table)
        report.most_disputed_pairs, report.least_disputed_pairs = disputed_pairs(table)
    return report


def _spread(deviations: np.ndarray) -> Spread:
    # Rounded, so that a deviation on the edge of a bin falls the same way on every machine.
    pairs, _ = np.histogram(deviations.round(9), SD_EDGES)
    return Spread(
        pairs=len(deviations),
        mean_sd=deviations.mean(),
        mean_sd_ci99=statistics.half_width(deviations),
        sd_histogram=Histogram(bins=[f"{edge:g}" for edge in SD_EDGES[:-1]], pairs=pairs.tolist()),
    )


def _add_agreement(report: Disagreement, table: PairScores) -> None:
    spread = _spread(table.deviations)
    report.mean_sd, report.mean_sd_ci99 = spread.mean_sd, spread.mean_sd_ci99
    report.sd_histogram = spread.sd_histogram
    report.mae_floor_mean, report.mae_floor_median = table.error_around_means(), table.error_around_medians()
    matrices = statistics.coincidences(table.counts[table.shared])
    alpha = statistics.ordinal_alpha(matrices)
    report.alpha_ordinal = alpha.value
    report.alpha_ordinal_low99, report.alpha_ordinal_high99 = alpha.low, alpha.high
    whole = matrices.sum(axis=0)
    report.exact_agreement = statistics.agreement(whole, within=0)
    report.agreement_within_one = statistics.agreement(whole, within=1)


def _add_kinds(report: Disagreement, table: PairScores, kinds: dict[int, str], fewest: int) -> None:
    samples = []
    for kind in TagKind.values:
        chosen = np.isin(table.tag[table.shared], [tag for tag in kinds if kinds[tag] == kind])
        if (table.sizes[table.shared][chosen] - 1).sum() >= fewest:
            samples.append(table.deviations[chosen])
            report.by_kind[kind] = _spread(samples[-1])
        else:
            report.by_kind[kind] = Spread(pairs=chosen.sum())
    if len(samples) == 2 and (test := statistics.welch_test(*samples)):
        report.kind_test = KindTest(t=test[0], p=test[1])


def disputed_tags(table: PairScores) -> tuple[list[DisputedTag], list[DisputedTag]]:
    keys, tag = np.unique(table.tag[table.shared], return_inverse=True)
    pairs = np.bincount(tag)
    squares = np.bincount(tag, table.squares[table.shared])
    freedom = np.bincount(tag, table.sizes[table.shared] - 1)
    adjusted = _adjusted(table, squares, freedom)
    most, least = _ends(adjusted, squares, freedom >= FEWEST_COMPARISONS)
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
    most, least = _ends(adjusted, table.squares, table.sizes >= FEWEST_PUBLIC_SCORES)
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


def _ends(values: np.ndarray, squares: np.ndarray, eligible: np.ndarray) -> tuple[list[int], list[int]]:
    """The highest rows and the lowest. None is in both, and none that is unanimous is among the highest."""
    rows = np.flatnonzero(eligible)
    ranked = rows[np.argsort(-values[rows].round(9), kind="stable")]
    most = ranked[squares[ranked] > 0][: min(LISTED, (len(rows) + 1) // 2)]
    return most.tolist(), ranked[~np.isin(ranked, most)][::-1][:LISTED].tolist()
