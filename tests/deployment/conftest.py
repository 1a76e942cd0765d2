import json
import random

import pytest


@pytest.fixture
def items_file(tmp_path):
    """`items_file(n)` is a file of n items, whose tags go together in groups."""

    def write(count):
        chance, path = random.Random(0), tmp_path / f"items-{count}.jsonl"
        with path.open("w") as file:
            for number in range(count):
                group = chance.randrange(40)
                tags = [f"tag-{group}-{tag}" for tag in chance.sample(range(10), 4)]
                print(json.dumps({"id": str(number), "title": f"Item {number}", "tags": tags}), file=file)
        return path

    return write
