"""A data set is a folder of train.jsonl.gz and test.jsonl.gz: item records with `tags` and `autotags`."""

import gzip
import json
from pathlib import Path
from typing import Any

Item = dict[str, Any]


def read_items(dataset: Path, part: str) -> list[Item]:
    with gzip.open(dataset / f"{part}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def withhold(tags: list[str], kept_share: float) -> tuple[list[str], list[str]]:
    """The tags that a query keeps, and the rest, which are to be found."""
    count = max(1, int(len(tags) * kept_share)) if kept_share else 0
    return tags[:count], tags[count:]


def half_tagged(dataset: Path) -> list[Item]:
    """The test items as queries."""
    return [{**item, "tags": withhold(item["tags"], 0.5)[0]} for item in read_items(dataset, "test")]
