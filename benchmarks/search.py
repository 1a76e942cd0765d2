"""Search by words and by meaning, in a million made-up items."""

import json
import random
from pathlib import Path
from statistics import fmean
from urllib.parse import urlencode

from benchmarks.api import Sites
from benchmarks.measuring import command, heading, latency, row
from benchmarks.peers.data import Item, read_items
from tests.site import Site

ITEMS, QUICK_ITEMS, QUERIES = 1_000_000, 100_000, 200


def search(data: Path, sites: Sites, quick: bool) -> None:
    count, books = QUICK_ITEMS if quick else ITEMS, read_items(data / "text/books", "train")
    titles = [item["title"] for item in read_items(data / "text/books", "test")][:QUERIES]
    for database, opening in sites:
        with opening as site:
            heading(f"Search in {count:,} items, {database}")
            site.env |= {"PYTHONPATH": str(Path(__file__).parents[1])}
            write_items(site.folder / "items.jsonl", books, count)
            command(site, "import_data", "import_data", "c", "items.jsonl")
            asked = {"topics": [item["title"] for item in books[:5000]], "queries": titles}
            (site.folder / "asked.json").write_text(json.dumps(asked))
            exact = site.ask("__import__('benchmarks.simulating').simulating.simulate('asked.json')")
            command(site, "encode, with the vectors stored", "encode", "c")
            site.serve("web", "--workers=1")
            _time(site, titles, exact)


def _time(site: Site, titles: list[str], exact: list[list[str]]) -> None:
    session, found = site.session(), []
    session.headers["Authorization"] = f"Bearer {site.token}"

    def get(path: str, **query: object) -> list[dict[str, str]]:
        reply = session.get(f"{site.url}/api/v1/collections/c/{path}?{urlencode(query)}", timeout=600)
        reply.raise_for_status()
        return reply.json()["results"]

    for label, queries in word_queries(titles).items():
        latency(f"By words: {label}", lambda text: get("items/", q=text, page_size=30), queries)
    latency("By meaning", lambda title: found.append(get("search/", q=title)), titles)
    shares = (
        len({one["item"] for one in ours} & {*best}) / 10 for ours, best in zip(found, exact, strict=True)
    )
    row("Found of the exact top ten", f"{fmean(shares):.3f}")
    latency("Items like an item", lambda best: get(f"items/{best[0]}/nearest/"), exact)


def word_queries(titles: list[str]) -> dict[str, list[str]]:
    """From titles that no item was made of."""
    draw, split = random.Random(0), [title.split() for title in titles]
    return {
        "one": [draw.choice(words) for words in split],
        "two": [" ".join(draw.choices(words, k=2)) for words in split],
        "a title's first four": [" ".join(words[:4]) for words in split],
        "a part of one": [max(words, key=len)[1:7] for words in split],
    }


def write_items(file: Path, books: list[Item], count: int) -> None:
    """A title is halves of two real ones and, one time in three, a new word. A third have a description."""
    draw, titles = random.Random(0), [item["title"].split() for item in books]
    with file.open("w") as lines:
        for number in range(count):
            first, second = draw.sample(range(len(books)), 2)
            words = titles[first][: len(titles[first]) // 2 + 1] + titles[second][len(titles[second]) // 2 :]
            if number % 3 == 0:
                words.append(draw.choice(words)[:4] + "".join(draw.choices("aeiouklmnrst", k=4)))
            item = {"id": str(number), "title": " ".join(words), "tags": books[first]["tags"]}
            if number % 3 == 1:
                item["description"] = ". ".join(" ".join(title) for title in draw.sample(titles, 3))
            print(json.dumps(item), file=lines)
