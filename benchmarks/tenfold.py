"""The movies with ten times the reviews, star ratings and answers."""

import gzip
import json
import shutil
from pathlib import Path

GROWN = ("reviews", "ratings", "survey_answers")


def write_tenfold(movies: Path, folder: Path) -> Path:
    """Each copy has its own people, and goes to other movies, so that the pairs grow too."""
    shutil.copytree(movies, folder, copy_function=shutil.copyfile)
    folder.chmod(0o755)
    for name in GROWN:
        with gzip.open(movies / f"{name}.json.gz") as lines:
            rows = [json.loads(line) for line in lines]
        items = sorted({row["item_id"] for row in rows})
        place = {item: number for number, item in enumerate(items)}
        with gzip.open(folder / f"{name}.json.gz", "wt", compresslevel=1) as file:
            for copy in range(10):
                for row in rows:
                    moved = {**row, "item_id": items[(place[row["item_id"]] + copy) % len(items)]}
                    if "user_id" in row:
                        moved["user_id"] += copy * 10_000_000
                    print(json.dumps(moved), file=file)
    return folder
