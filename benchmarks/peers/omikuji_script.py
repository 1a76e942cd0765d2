"""Times Omikuji's fit and batch scoring on a data set, and prints those and its recall as JSON.

Only Omikuji's own calls are on the clock: preparing its input and filtering its output are not.
"""

import argparse
import json
import os
import random
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from time import perf_counter
from typing import Any

import omikuji

from benchmarks.peers.data import Item, read_items, withhold

KEPT_SHARES = (0.5, 0.1, 0)
LIMIT = 10

Features = list[tuple[int, float]]


class Columns:
    """A tag's number is both its label and its feature; autotags are the features after those."""

    def __init__(self, items: list[Item]) -> None:
        self.names = sorted({tag for item in items for tag in item["tags"]})
        self.tags = {tag: number for number, tag in enumerate(self.names)}
        autotags = sorted({autotag for item in items for autotag in item["autotags"]})
        self.autotags = {autotag: number for number, autotag in enumerate(autotags, len(self.tags))}

    def features(self, item: Item, kept: list[str]) -> Features:
        numbers = {self.tags[tag] for tag in kept if tag in self.tags}
        numbers |= {self.autotags[autotag] for autotag in item["autotags"] if autotag in self.autotags}
        return [(number, 1.0) for number in sorted(numbers)]


def masked_examples(items: list[Item], columns: Columns) -> str:
    """Omikuji's training file. Each item comes once, keeping a random share of its tags to find the rest."""
    rng, lines = random.Random(0), []
    for item in items:
        kept, withheld = withhold(rng.sample(item["tags"], len(item["tags"])), rng.choice(KEPT_SHARES))
        labels = ",".join(str(columns.tags[tag]) for tag in withheld)
        features = " ".join(f"{number}:{value}" for number, value in columns.features(item, kept))
        if labels and features:
            lines.append(f"{labels} {features}\n")
    return f"{len(lines)} {len(columns.tags) + len(columns.autotags)} {len(columns.tags)}\n{''.join(lines)}"


def timed_fit(examples: str) -> tuple[omikuji.Model, float]:
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(examples)
        file.flush()
        start = perf_counter()
        model = omikuji.Model.train_on_data(file.name)
        return model, perf_counter() - start


def items_per_second(model: omikuji.Model, queries: list[Features], callers: int) -> float:
    def score_every_nth(first: int) -> list[Any]:
        return [model.predict(features, top_k=LIMIT) for features in queries[first::callers]]

    with ThreadPoolExecutor(callers) as pool:
        start = perf_counter()
        list(pool.map(score_every_nth, range(callers)))
        return len(queries) / (perf_counter() - start)


def recall(model: omikuji.Model, columns: Columns, items: list[Item], kept_share: float) -> dict[int, float]:
    """Micro-averaged, at 3 and at 10."""
    hits, wanted = {3: 0, LIMIT: 0}, 0
    for item in items:
        kept, withheld = withhold(item["tags"], kept_share)
        ranked = model.predict(columns.features(item, kept), top_k=LIMIT + len(kept))
        found = [columns.names[label] for label, _ in ranked if columns.names[label] not in kept]
        wanted += len(withheld)
        for cut in hits:
            hits[cut] += len(set(found[:cut]) & set(withheld))
    return {cut: count / wanted for cut, count in hits.items()}


def measure(dataset: Path) -> dict[str, Any]:
    train, test = read_items(dataset, "train"), read_items(dataset, "test")
    columns = Columns(train)
    model, fit_seconds = timed_fit(masked_examples(train, columns))
    model.densify_weights()  # Omikuji's own way to predict faster
    recalls = {share: recall(model, columns, test, share) for share in KEPT_SHARES}  # also warms it up
    queries = [columns.features(item, withhold(item["tags"], 0.5)[0]) for item in test]
    # It has no batch call, so it gets the better of one calling thread and one a core.
    speed = max(items_per_second(model, queries, callers) for callers in {1, os.cpu_count() or 1})
    return {
        "version": omikuji.__version__,
        "train_items": len(train),
        "test_items": len(test),
        "fit_seconds": fit_seconds,
        "items_per_second": speed,
        "recall": recalls,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, help="a folder with train.jsonl.gz and test.jsonl.gz")
    dataset = parser.parse_args().dataset
    # Omikuji's native code logs to standard output, which is for the result alone.
    with os.fdopen(os.dup(sys.stdout.fileno()), "w") as output:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        print(json.dumps(measure(dataset)), file=output)


if __name__ == "__main__":
    main()
