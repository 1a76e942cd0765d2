"""Suggestions from text alone, beside Annif's ensemble: quality and time to train."""

import gzip
import json
from pathlib import Path
from statistics import mean

from benchmarks.api import Sites
from benchmarks.measuring import command, heading, row
from benchmarks.peers.annif import Examples, ensemble_quality
from benchmarks.peers.data import Item, read_items
from tests.site import Site

# A data set, how many of its first items are learnt from, and its language for Annif's stemmer.
CASES = [
    ("cooking", 150, "english"),
    ("cooking", None, "english"),
    ("librarian", None, "finnish"),
    ("books", None, "english"),
]


def indexing(data: Path, sites: Sites, quick: bool) -> None:
    """The database does not matter here, so only the first is used."""
    _, new_site = next(iter(sites))
    with new_site as site:
        for name, first, language in CASES[: 1 if quick else None]:
            heading(f"From text, on {name}: {first or 'all'} items")
            dataset = data / "text" / name
            train, test = read_items(dataset, "train"), read_items(dataset, "test")
            vocabulary = _vocabulary(dataset, train)
            f1 = _ours(site, f"{name}-{first}", vocabulary, train[:first], test)
            row("`blend`: F1@5", f"{f1:.3f}")
            seconds, f1 = ensemble_quality(_examples(train[:first]), _examples(test), vocabulary, language)
            row("Annif: load the vocabulary and train", f"{seconds:.1f} s")
            row("Annif: F1@5", f"{f1:.3f}")


def _vocabulary(dataset: Path, train: list[Item]) -> list[str]:
    if not (file := dataset / "vocabulary.tsv.gz").exists():
        return sorted({tag for item in train for tag in item["tags"]})
    with gzip.open(file, "rt", encoding="utf-8") as lines:
        return [line.rstrip("\n").split("\t")[1] for line in lines]


def _examples(items: list[Item]) -> Examples:
    return [(f"{item.get('title', '')} {item.get('description', '')}", item["tags"]) for item in items]


def _ours(site: Site, name: str, vocabulary: list[str], train: list[Item], test: list[Item]) -> float:
    files = {
        "terms.tsv": [f"<urn:tag:{number}>\t{label}" for number, label in enumerate(vocabulary)],
        "train.jsonl": [json.dumps(item) for item in train],
        "test.jsonl": [json.dumps({**item, "tags": []}) for item in test],
    }
    for file, lines in files.items():
        (site.folder / file).write_text("\n".join(lines), encoding="utf-8")
    command(site, "import", "import_data", name, "terms.tsv", "train.jsonl")
    command(site, "train `blend`, encoding included", "train", name, "blend")
    answers = map(json.loads, site.run("suggest", name, "test.jsonl", "--limit=5").splitlines())
    found = ({one["tag"].casefold() for one in answer["suggestions"]} for answer in answers)
    wanted = ({tag.casefold() for tag in item["tags"]} for item in test)
    return mean(2 * len(ours & true) / (5 + len(true)) for ours, true in zip(found, wanted, strict=True))
