"""Replays a collection's survey, to see whether asking by priority beats asking at random.

    python -m benchmarks.replay_survey COLLECTION

A fifth of the answers is held out. Both orders start from the same random answers, take the same number
more in each round from those that are left, "not sure" included, and retrain `genome`.
"""

import argparse
import os
from collections.abc import Callable, Iterator

import django
import numpy as np

from core.progress import Progress
from recommender.learning.relevance.evidence import Answers
from recommender.learning.relevance.features import Features
from recommender.learning.relevance.genome import Genome, GenomeParams

Order = Callable[[Genome, Answers], np.ndarray]


def as_they_come(model: Genome, left: Answers) -> np.ndarray:
    return np.arange(len(left))


def by_priority(model: Genome, left: Answers) -> np.ndarray:
    """A pair is asked once a round; its priority is then out of date."""
    first = np.zeros(len(left), bool)
    first[np.unique(left.pairs()[2], return_index=True)[1]] = True
    return np.argsort(-model.priorities(left.items, left.tags) * first, kind="stable")


def replay(
    features: Features, pool: Answers, test: Answers, order: Order, sizes: list[int], params: GenomeParams
) -> Iterator[tuple[float, float]]:
    """MAE and RMSE at each size after the first. `pool` is in random order."""
    asked = np.arange(len(pool)) < sizes[0]
    model = Genome.train(features, pool.take(asked), params, Progress())
    for size in sizes[1:]:
        left = np.flatnonzero(~asked)
        asked[left[order(model, pool.take(left))[: size - asked.sum()]]] = True
        model = Genome.train(features, pool.take(asked), params, Progress())
        guess = model.predict(test.items, test.tags)
        yield (
            abs(guess.rating - test.scores).mean(),
            np.mean((1 + 4 * guess.relevance - test.scores) ** 2) ** 0.5,
        )


def compare(features: Features, answers: Answers, params: GenomeParams, seeds: int, rounds: int) -> None:
    sizes = [len(answers) // 16 * number for number in range(1, rounds + 2)]
    errors = []
    for seed in range(seeds):
        places = np.random.default_rng(seed).permutation(len(answers))
        test, pool = map(answers.take, np.split(places, [len(answers) // 5]))
        seeded = params.model_copy(update={"seed": seed})
        errors.append(
            [
                list(replay(features, pool, test.scored(), order, sizes, seeded))
                for order in (as_they_come, by_priority)
            ]
        )
    print(f"{'Answers':>8} {'':5} {'Random':>7} {'Priority':>9}  Priority less random, by seed")
    for size, by_metric in zip(sizes[1:], np.transpose(errors, (2, 3, 1, 0)), strict=True):
        for metric, (random, chosen) in zip(("MAE", "RMSE"), by_metric, strict=True):
            gaps = " ".join(f"{gap:+.3f}" for gap in chosen - random)
            print(f"{size:8,} {metric:5} {random.mean():7.3f} {chosen.mean():9.3f}  {gaps}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("collection", help="the name of a collection with survey answers")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--rounds", type=int, default=3, choices=range(1, 12))
    options = parser.parse_args()

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tagsite.settings")
    django.setup()
    from catalog.models import Collection
    from recommender.relevance.snapshot import take

    snapshot = take(Collection.objects.get(name=options.collection))
    params = GenomeParams(networks=3)
    compare(snapshot.features([params], Progress()), snapshot.answers, params, options.seeds, options.rounds)


if __name__ == "__main__":
    main()
