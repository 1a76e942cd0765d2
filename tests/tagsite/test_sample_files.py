import csv
import json
from collections import Counter
from importlib.resources import files

SAMPLE = files("tagsite") / "sample"
FILMS = [json.loads(line) for line in (SAMPLE / "films.jsonl").read_text("utf-8").splitlines()]
USES = Counter(tag for film in FILMS for tag in film["tags"])


def test_films_are_distinct_and_complete():
    assert len({film["id"] for film in FILMS}) == len(FILMS) >= 200
    for film in FILMS:
        assert film["title"] and film["description"] and film["autotags"]
        assert 8 <= len(set(film["tags"])) == len(film["tags"]) <= 14, film["id"]


def test_every_tag_is_common_enough_to_learn():
    assert [tag for tag, uses in USES.items() if uses < 3] == []


def test_every_tag_has_one_kind():
    labels = list(csv.DictReader((SAMPLE / "tag-kinds.csv").read_text("utf-8").splitlines()))
    assert sorted(label["tag"] for label in labels) == sorted(USES)
    assert {label["kind"] for label in labels} == {"subjective", "objective"}
