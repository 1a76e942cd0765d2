"""One data set on one database: commands, then API calls, then pages."""

import csv
import gzip
import json
import sqlite3
import statistics
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import quote

import requests

from benchmarks.measuring import command, heading, latency, row, timed
from tests.deployment.rater import Rater, open_study
from tests.site import Site

REPEATS = 40
ITEMS = "list(Item.objects.popular_first().values('pk', 'external_id', 'title')[:2000])"
TAGS = f"list(Tag.objects.order_by('-item_count').values('pk', 'name')[:{REPEATS}])"
REPORTS = "list(Run.objects.top_level().filter(kind='evaluate').values_list('pk', flat=True))"


def time_all(site: Site, title: str, source: Path, quick: bool) -> None:
    heading(title)
    command(site, "--help", "--help")
    seconds = command(site, "import_data", "import_data", "c", source)
    if source.is_file():
        raw = timed(lambda: _raw_inserts(source, site.folder / "raw.sqlite3"))[0]
        row("Raw `sqlite3` inserts", f"{raw:.1f} s; the import takes {seconds / raw:.1f}× that")
    items, tags = site.ask(ITEMS), site.ask(TAGS)
    surveyed = site.ask("Answer.objects.exists()")
    _commands(site, items, quick)
    if surveyed:
        _relevance_commands(site, items, tags, quick)

    site.serve("web", "--workers=1")  # one process, so that only the first request loads a model
    session = _staff_session(site)

    def get(path: str) -> None:
        session.get(site.url + path, timeout=600, allow_redirects=False).raise_for_status()

    for label, paths in _reads(items, tags, site.ask(REPORTS), surveyed).items():
        latency(label, get, paths)
    row("Download: every item's tags", f"{timed(lambda: get('/collections/c/items.csv'))[0]:.1f} s")
    _writes(site, items, tags, surveyed)
    _queued_run(site)


def _raw_inserts(source: Path, file: Path) -> None:
    """The floor: the same items and tags into indexed tables, with no checks, in one transaction."""
    with closing(sqlite3.connect(file)) as db, db, gzip.open(source) as lines:
        db.executescript(
            "CREATE TABLE item (id INTEGER PRIMARY KEY, name TEXT UNIQUE);"
            "CREATE TABLE use (item INTEGER, tag INTEGER, UNIQUE (item, tag)); CREATE INDEX tags ON use (tag)"
        )
        numbers: dict[tuple[str, str], int] = {}
        for pk, record in enumerate(map(json.loads, lines)):
            db.execute("INSERT INTO item VALUES (?, ?)", (pk, record["id"]))
            terms = [(kind, name) for kind in ("tags", "autotags") for name in record.get(kind, ())]
            uses = [(pk, numbers.setdefault(term, len(numbers))) for term in terms]
            db.executemany("INSERT OR IGNORE INTO use VALUES (?, ?)", uses)


def _commands(site: Site, items: list[Any], quick: bool) -> None:
    for model in ["linear"] if quick else ["linear", "blend"]:
        command(site, f"train {model}", "train", "c", model)
    queries = site.folder / "queries.jsonl"
    queries.write_text("".join(json.dumps({"item": item["external_id"]}) + "\n" for item in items))
    command(site, f"suggest ({len(items):,} items)", "suggest", "c", queries)
    row("Suggestions that are tags with at most ten uses", f"{_rare_share(site, queries):.1%}")
    command(site, "evaluate linear", "evaluate", "c", "linear")
    command(site, "tune linear (two trials of two folds)", "tune", "c", "linear", "--trials=2", "--folds=2")
    command(site, "export_data", "export_data", "c", "export")


def _rare_share(site: Site, queries: Path) -> float:
    rare = set(site.ask("list(Tag.objects.filter(item_count__lte=10).values_list('name', flat=True))"))
    answers = map(json.loads, site.run("suggest", "c", queries).splitlines())
    return statistics.mean(one["tag"] in rare for answer in answers for one in answer["suggestions"])


def _relevance_commands(site: Site, items: list[Any], tags: list[Any], quick: bool) -> None:
    command(site, "disagreement", "disagreement", "c")
    for model in ["tagdl"] if quick else ["tagdl", "genome"]:
        command(site, f"train {model}", "train", "c", model)
    with (site.folder / "pairs.csv").open("w", newline="") as file:
        pairs = [(item["external_id"], tag["name"]) for item in items for tag in tags]
        csv.writer(file).writerows([("item", "tag"), *pairs])
    command(site, f"predict ({len(pairs):,} pairs)", "predict", "c", "pairs.csv")
    command(site, "export_genome", "export_genome", "c", "genome")
    command(site, "evaluate average", "evaluate", "c", "average")


def _staff_session(site: Site) -> requests.Session:
    site.ask("[(u := User.objects.get()).set_password('benchmark'), u.save()]")
    session, url = requests.Session(), f"{site.url}/accounts/login/"
    token = session.get(url).cookies["csrftoken"]
    session.post(url, {"username": "admin", "password": "benchmark", "csrfmiddlewaretoken": token})
    session.headers["Authorization"] = f"Bearer {site.token}"
    if "sessionid" not in session.cookies:
        raise RuntimeError("The benchmark could not sign in")
    return session


def _reads(items: list[Any], tags: list[Any], reports: list[int], surveyed: bool) -> dict[str, list[str]]:
    page, api = "/collections/c", "/api/v1/collections/c"
    items = items[:: max(1, len(items) // REPEATS)]
    names = [quote(tag["name"], safe="") for tag in tags]
    words = [quote((item["title"] or item["external_id"]).split()[0]) for item in items]
    reads = {
        "API: an item's suggestions": [f"{api}/items/{item['external_id']}/suggestions/" for item in items],
        "API: 100 items": [f"{api}/items/?page={number % 2 + 1}" for number in range(REPEATS)],
        "Page: items": [f"{page}/?page={number % 5 + 1}" for number in range(REPEATS)],
        "Page: untagged items": [f"{page}/?untagged=1"] * 10,
        "Page: search": [f"{page}/?q={word}" for word in words],
        "Page: an item": [f"{page}/items/{item['pk']}/" for item in items],
        "Page: tags": [f"{page}/tags/?q={name[:1]}" for name in names],
        "Page: a tag": [f"{page}/tags/{tag['pk']}/" for tag in tags],
        "Page: completion": [f"{page}/completions/?tag={quote(tag['name'][:3])}" for tag in tags],
        "Page: playground": [f"{page}/playground/?tag={name}&tag={names[0]}" for name in names],
        "Page: models": [f"{page}/models/"] * 10,
        "Page: reports": [f"{page}/reports/"] * 10,
        "Page: a report": [f"{page}/reports/{pk}/" for pk in reports] * 10,
        "API: a report": [f"{api}/reports/{pk}/" for pk in reports] * 10,
        "Page: survey": [f"{page}/survey/"] * 10,
        "Admin: items": ["/admin/catalog/item/"] * 10,
        "Admin: tags": ["/admin/catalog/tag/"] * 10,
        "Admin: runs": ["/admin/runs/run/"] * 10,
        "Admin: answers": ["/admin/survey/answer/"] * 10,
    }
    if surveyed:
        wishes = zip(items, names, strict=False)
        reads |= {
            "API: an item's relevance": [f"{api}/items/{item['external_id']}/relevance/" for item in items],
            "API: items for a tag": [f"{api}/tags/{name}/items/" for name in names],
            "API: similar items": [f"{api}/items/{i['external_id']}/similar/?more={n}" for i, n in wishes],
            "API: disagreement": [f"{api}/disagreement/"] * 5,
            "Page: explore": [f"{page}/explore/?step={item['pk']}.l{tags[0]['pk']}" for item in items],
            "Page: disagreement": [f"{page}/disagreement/"] * 5,
            "Page: tag labels": [f"{page}/survey/labels/"] * 10,
        }
    return reads


def _writes(site: Site, items: list[Any], tags: list[Any], surveyed: bool) -> None:
    def post(path: str, body: Any) -> None:
        site.call(f"c/{path}/", body).raise_for_status()

    batch = {"queries": [{"item": item["external_id"]} for item in items[:200]]}
    latency("API: a batch of 200", lambda _: post("suggest/batch", batch), range(10))
    if surveyed:
        pairs = {"pairs": [{"item": item["external_id"], "tag": tags[0]["name"]} for item in items[:200]]}
        latency("API: relevance of 200 pairs", lambda _: post("relevance", pairs), range(10))
    names = [tag["name"] for tag in tags[:5]]
    new = [{"items": [{"id": f"new-{at}-{n}", "tags": names} for n in range(200)]} for at in range(10)]
    latency("API: write 200 items", lambda body: post("items", body), new)
    verdict = {"tag": tags[0]["name"], "accepted": True}
    latency(
        "API: accept", lambda item: post(f"items/{item['external_id']}/feedback", verdict), items[:REPEATS]
    )
    rater = Rater(site.url + open_study(site, "c", REPEATS + 1))
    latency("Page: saving an answer", rater.answer, [3] * REPEATS)


def _queued_run(site: Site) -> None:
    site.start("worker")
    site.ended(site.train("c", "popular"))  # until the worker is up
    row("API: train linear on a worker", f"{timed(lambda: site.ended(site.train('c', 'linear')))[0]:.1f} s")
