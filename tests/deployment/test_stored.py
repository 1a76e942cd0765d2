"""What users stored must keep opening.

Each folder in `stored/` holds a tiny made-up site as one release left it: its database, files and export, and
what it answered. If a change fails here, migrate or read the older form; never write a folder anew.
"""

import csv
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

pytestmark = pytest.mark.own_site


@pytest.fixture(params=sorted((Path(__file__).parent / "stored").iterdir()), ids=lambda folder: folder.name)
def stored(request):
    return request.param


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def assert_holds_all_of(old_export, site):
    """A later export may have more fields, but has every old record and value."""
    site.run("export_data", "films", "export")
    for file in old_export.glob("*.jsonl"):
        old, new = (records(path.read_text()) for path in (file, site.folder / "export" / file.name))
        assert len(new) == len(old), file.name
        for record in old:
            assert any(record.items() <= other.items() for other in new), record


def test_a_stored_site_opens_whole_and_answers_as_it_did(sqlite_site, stored):
    site, home = sqlite_site, sqlite_site.folder / "home"
    shutil.copytree(stored / "files", home / "files")
    with closing(sqlite3.connect(home / "tagsite.sqlite3")) as database:
        database.executescript((stored / "database.sql").read_text())
    assert_holds_all_of(stored / "export", site)
    assert site.ask("Item.objects.filter(is_untagged=True, user_tags__tag__blocked=False).count()") == 0

    answers = records(site.run("suggest", "films", stored / "queries.jsonl"))
    for new, old in zip(answers, records((stored / "suggestions.jsonl").read_text()), strict=True):
        assert new["suggestions"] == [pytest.approx(one, abs=1e-4) for one in old["suggestions"]]

    old = list(csv.DictReader((stored / "predictions.csv").read_text().splitlines()))
    (site.folder / "pairs.csv").write_text(
        "item,tag\n" + "".join(f"{row['item']},{row['tag']}\n" for row in old)
    )
    new = csv.DictReader(site.run("predict", "films", "pairs.csv").splitlines())
    assert [float(row["relevance"]) for row in new] == pytest.approx(
        [float(row["relevance"]) for row in old], abs=1e-3
    )


def test_a_stored_export_imports_whole(site, stored):
    site.run("import_data", "films", stored / "export")
    assert_holds_all_of(stored / "export", site)


def test_every_change_to_a_table_has_its_migration(sqlite_site):
    assert "No changes detected" in sqlite_site.run("makemigrations", "--check", "--dry-run")
