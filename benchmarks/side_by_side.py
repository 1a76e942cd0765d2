"""Our models and API beside Omikuji, Annif and the plain implementations, in one run."""

import json
import time
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.preprocessing import MultiLabelBinarizer

from benchmarks.load import Load, load
from benchmarks.measuring import heading, row, timed
from benchmarks.peers.annif import Annif, serve_annif
from benchmarks.peers.data import read_items, withhold
from benchmarks.peers.omikuji import time_omikuji
from core.progress import Progress
from recommender.learning.registry import SUGGESTERS
from recommender.learning.suggesters.base import Corpus, Items, Suggester
from tests.site import Site

ROUNDS, SECONDS = 5, 3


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


def _queries(dataset: Path) -> list[dict[str, Any]]:
    return [{**item, "tags": withhold(item["tags"], 0.5)[0]} for item in read_items(dataset, "test")]


def _arrays(dataset: Path) -> tuple[Corpus, Items]:
    train = read_items(dataset, "train")
    records = train + _queries(dataset)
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


def api(dataset: Path, sites: Iterable[tuple[str, AbstractContextManager[Site]]], quick: bool) -> None:
    heading(f"`POST suggest/` on {dataset.name}: two web workers, four connections")
    bodies = [json.dumps(query).encode() for query in _queries(dataset)]
    with serve_annif(dataset) as annif:
        for database, new_site in sites:
            with new_site as site:
                site.run("import_data", "c", dataset / "train.jsonl.gz")
                site.serve("web", "--workers=2")
                for model in ["linear"] if quick else ["linear", "blend"]:
                    site.run("train", "c", model)
                    row(f"`{model}`, {database}", _beside(annif, site, bodies))


def _beside(annif: Annif, site: Site, bodies: list[bytes]) -> str:
    """The two take turns, since a machine's speed drifts from one minute to the next."""
    url, headers = f"{site.url}/api/v1/collections/c/suggest/", {"Authorization": f"Bearer {site.token}"}
    load(url, bodies, headers, SECONDS)  # to warm up, as Annif is
    rounds = [(load(url, bodies, headers, SECONDS), annif.load(SECONDS)) for _ in range(ROUNDS)]
    ours, theirs = zip(*rounds, strict=True)
    ratios = [one.per_second / other.per_second for one, other in rounds]
    spread = f"{min(ratios):.1f} to {max(ratios):.1f}"
    return f"{_describe(ours)}; Annif {_describe(theirs)}; {median(ratios):.1f}× ({spread})"


def _describe(loads: Sequence[Load]) -> str:
    if failed := sum(one.failed for one in loads):
        raise RuntimeError(f"{failed} requests failed")
    tails = [one.p99_ms for one in loads]
    rate = median(one.per_second for one in loads)
    return f"{rate:,.0f} a second, p99 {median(tails):.1f} ms (at worst {max(tails):.1f})"
