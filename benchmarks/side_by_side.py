"""Our models beside Omikuji and the plain implementations, in one run."""

import time
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.preprocessing import MultiLabelBinarizer

from benchmarks.measuring import heading, row, timed
from benchmarks.peers.data import half_tagged, read_items
from benchmarks.peers.omikuji import time_omikuji
from core.progress import Progress
from recommender.learning.registry import SUGGESTERS
from recommender.learning.suggesters.base import Corpus, Items, Suggester


class EpochWatch(Progress):
    """From an epoch's first step to its loss, which is all that the plain port's epoch holds."""

    started = seconds = 0.0

    def step(self, done: float, message: str = "") -> None:
        if not self.started and "epoch" in message:
            self.started = time.perf_counter()

    def curve(self, name: str, x: float, y: float) -> None:
        if name == "loss":
            self.seconds = time.perf_counter() - self.started


def models(dataset: Path) -> None:
    from benchmarks.plain import PlainHybrid, PlainNeuMF

    heading(f"Models on {dataset.name}")
    corpus, queries = _arrays(dataset)
    omikuji = time_omikuji(dataset)
    row("Omikuji", f"fit {omikuji['fit_seconds']:.2f} s; {omikuji['items_per_second']:,.0f} items a second")
    for name in ("linear", "blend"):
        seconds, model = _fit(name, corpus)
        rate = len(queries) / min(timed(lambda model=model: model.suggest(queries, 10))[0] for _ in range(3))
        row(f"Fit `{name}`", f"{seconds:.2f} s, {omikuji['fit_seconds'] / seconds:.1f}× Omikuji's speed")
        row(
            f"Batch `{name}`",
            f"{rate:,.0f} items a second, {rate / omikuji['items_per_second']:.1f}× Omikuji",
        )
    _compare("Fit `hybrid`", _fit("hybrid", corpus)[0], timed(lambda: PlainHybrid(corpus.items))[0])

    plain = PlainNeuMF(corpus.items)
    watch = EpochWatch()
    seconds, model = _fit("neumf", corpus, watch, preset="thesis", epochs=1)
    _compare("`neumf`, the thesis's preset: an epoch", watch.seconds, timed(plain.epoch)[0])
    row("The whole one-epoch fit, with validation and folding in", f"{seconds:.2f} s")
    theirs = timed(lambda: plain.score(np.arange(len(queries))))[0]
    _compare(f"`neumf`: rank {len(queries):,} items", timed(lambda: model.suggest(queries, 10))[0], theirs)


def _compare(work: str, ours: float, plain: float) -> None:
    row(work, f"{ours:.2f} s against a plain {plain:.2f} s: {plain / ours:.1f}×")


def _arrays(dataset: Path) -> tuple[Corpus, Items]:
    train = read_items(dataset, "train")
    records = train + half_tagged(dataset)
    coders = {field: MultiLabelBinarizer(sparse_output=True) for field in ("tags", "autotags")}
    tags, autotags = (
        csr_array(coder.fit_transform([record[field] for record in records]), dtype=np.float32)
        for field, coder in coders.items()
    )
    items, rows = Items(tags, autotags=autotags, texts=[""] * len(records)), np.arange(len(records))
    names = {field: list(coder.classes_) for field, coder in coders.items()}
    return Corpus(items.take(rows[: len(train)]), names), items.take(rows[len(train) :])


def _fit(
    name: str, corpus: Corpus, progress: Progress | None = None, **params: Any
) -> tuple[float, Suggester]:
    model_class = SUGGESTERS[name].model_class()
    settings = model_class.params_type(**params)
    # A small fit first, so that importing its libraries is not timed, as it is not for the peers.
    model_class.train(
        Corpus(corpus.items.take(np.arange(100)), corpus.names),
        settings,
        Progress(),
    )
    return timed(lambda: model_class.train(corpus, settings, progress or Progress()))
