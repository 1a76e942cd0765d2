"""`POST suggest/` under load, on two web workers."""

import json
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.load import CONNECTIONS, Load, load
from benchmarks.measuring import heading, row
from benchmarks.peers.annif import ENSEMBLE, OMIKUJI, serve_annif
from benchmarks.peers.data import Item, half_tagged, read_items
from tests.site import Site

Sites = Iterable[tuple[str, AbstractContextManager[Site]]]

ROUNDS, SECONDS = 5, 3
TITLES_A_ROUND = 20_000
COLLECTIONS, ITEMS_IN_EACH = 100, 1000


def tags(data: Path, sites: Sites, quick: bool) -> None:
    heading("From tags and autotags, on tate: four connections")
    dataset = data / "suggest/tate"
    queries = half_tagged(dataset)
    with serve_annif(OMIKUJI, read_items(dataset, "train"), _autotags) as annif:
        theirs = partial(annif.load, [*map(_autotags, queries)], SECONDS)
        for database, site in _serving(sites, dataset):
            for model in ["linear"] if quick else ["linear", "blend"]:
                site.run("train", "c", model)
                row(f"`{model}`, {database}", _beside(partial(_load, site, queries), "Annif", theirs))


def titles(data: Path, sites: Sites, quick: bool) -> None:
    heading("From a title never seen before, on cooking")
    dataset, model = data / "text/cooking", "linear" if quick else "blend"
    unseen = _new_titles(read_items(dataset, "test"))

    def ours(site: Site, connections: int) -> Load:
        done = _load(site, [{"title": title} for title in islice(unseen, TITLES_A_ROUND)], connections)
        if done.requests > TITLES_A_ROUND:
            raise RuntimeError("Some titles were sent twice")
        return done

    with serve_annif(ENSEMBLE, read_items(dataset, "train"), lambda item: item["title"]) as annif:

        def theirs(connections: int) -> Load:
            return annif.load(islice(unseen, TITLES_A_ROUND), SECONDS, connections)

        for database, site in _serving(sites, dataset):
            site.run("train", "c", model)
            for count in (4, 64):
                figures = _beside(partial(ours, site, count), "Annif", partial(theirs, count))
                row(f"`{model}`, {database}, {count} connections", figures)


def collections(data: Path, sites: Sites, quick: bool) -> None:
    heading(f"{COLLECTIONS} collections in turn, each of {ITEMS_IN_EACH:,} items of tate: four connections")
    dataset, names = data / "suggest/tate", [f"c{number}" for number in range(COLLECTIONS)]
    items, queries = read_items(dataset, "train")[:ITEMS_IN_EACH], half_tagged(dataset)
    for database, new_site in sites:
        with new_site as site:
            (site.folder / "items.jsonl").write_text("\n".join(map(json.dumps, items)))
            stock = "call_command('import_data', name, 'items.jsonl'); call_command('train', name, 'linear')"
            site.run(
                "shell",
                "-c",
                f"from django.core.management import call_command\nfor name in {names}: {stock}",
            )
            site.serve("web", "--workers=2")
            many, one = (partial(_load, site, queries, collections=asked) for asked in (names, names[:1]))
            many()  # each process loads every model
            row(f"`linear`, {database}", _beside(many, "one collection", one))


PARTS = {"api": tags, "titles": titles, "collections": collections}


def _autotags(item: Item) -> str:
    return " ".join(item["autotags"])


def _new_titles(items: list[Item]) -> Iterator[str]:
    """Half of one title and half of another, and none twice, so that no cache can help."""
    chance, seen = random.Random(0), {item["title"] for item in items}
    words = [item["title"].split() for item in items]
    while True:
        first, second = chance.sample(words, 2)
        if (title := " ".join(first[: len(first) // 2] + second[len(second) // 2 :])) not in seen:
            seen.add(title)
            yield title


def _serving(sites: Sites, dataset: Path) -> Iterator[tuple[str, Site]]:
    for database, new_site in sites:
        with new_site as site:
            site.run("import_data", "c", dataset / "train.jsonl.gz")
            site.serve("web", "--workers=2")
            yield database, site


def _load(
    site: Site, queries: Sequence[Any], connections: int = CONNECTIONS, collections: Sequence[str] = ("c",)
) -> Load:
    bodies = [json.dumps(query).encode() for query in queries]
    paths = [f"/api/v1/collections/{name}/suggest/" for name in collections]
    return load(site.url, bodies, {"Authorization": f"Bearer {site.token}"}, SECONDS, connections, paths)


def _beside(ours: Callable[[], Load], name: str, theirs: Callable[[], Load]) -> str:
    """The two take turns, since a machine's speed drifts from one minute to the next."""
    ours()  # to warm up
    rounds = [(ours(), theirs()) for _ in range(ROUNDS)]
    ratios = [one.per_second / other.per_second for one, other in rounds]
    first, second = map(_describe, zip(*rounds, strict=True))
    return (
        f"{first}; {name} {second}; {median(ratios):.2f}× the rate ({min(ratios):.2f} to {max(ratios):.2f})"
    )


def _describe(loads: Sequence[Load]) -> str:
    if failed := sum(one.failed for one in loads):
        raise RuntimeError(f"{failed} requests failed")
    tails = [one.p99_ms for one in loads]
    rate = median(one.per_second for one in loads)
    return f"{rate:,.0f} a second, p99 {median(tails):.1f} ms (at worst {max(tails):.1f})"
