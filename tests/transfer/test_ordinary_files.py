"""Small files in the shapes that other tools write. Where `expected.json` has null, a refusal is right."""

import json
from pathlib import Path

import pytest

from core.errors import Refusal
from tests.importing import changes, everything, load, stored

pytestmark = pytest.mark.django_db
FOLDER = Path(__file__).parent / "ordinary-files"
EXPECTED = json.loads((FOLDER / "expected.json").read_text("utf-8"))
CAUSES = {
    "formulas-never-calculated.xlsx": "line 2: keywords: holds a formula that was never calculated",
    "one-row-a-person.csv": "a row for each person and a column for each question.*--questions",
    "repeated-id.csv": r"-ids\).\n.*line 4: the id “1” is “Mountain”, but on line 2 it is “Harbour”",
    "two-unrelated-sheets.xlsx": "sheet Donors has other columns than sheet Photos.*--sheet",
}


@pytest.mark.parametrize("name", [name for name, tags in EXPECTED.items() if tags])
def test_it_is_read_rightly_and_only_once(name):
    load(FOLDER / name)
    assert {item["id"]: sorted(item.get("tags", [])) for item in stored("item")} == EXPECTED[name]
    assert changes(load(FOLDER / name)) == 0


@pytest.mark.parametrize("name", [name for name, tags in EXPECTED.items() if not tags])
def test_it_is_refused_with_its_cause(name):
    with pytest.raises(Refusal, match=CAUSES[name]):
        load(FOLDER / name)
    assert everything() == {}


def test_a_sheet_can_be_chosen():
    report = load(FOLDER / "two-unrelated-sheets.xlsx", sheets=["Photos"])
    assert [item["title"] for item in stored("item")] == ["Harbour", "Beach"]
    assert report["unread"][0]["summary"] == "it was left out"
    with pytest.raises(Refusal, match=r"no sheet called “Fotos”.*“Photos”, “Donors”"):
        load(FOLDER / "two-unrelated-sheets.xlsx", sheets=["Fotos"])


def test_repeated_ids_are_merged_only_on_purpose():
    with pytest.raises(Refusal, match="different titles"):
        load(FOLDER / "repeated-id.csv", skip_bad_rows=True)
    load(FOLDER / "repeated-id.csv", merge_repeated_ids=True)
    first = stored("item")[0]
    assert (first["title"], sorted(first["tags"])) == ("Mountain", ["boats", "rock", "sea", "snow"])


def test_a_shops_variants_lose_no_column():
    load(FOLDER / "shopify.csv")
    item = stored("item")[1]
    assert (item["title"], item["description"]) == ("Beach walk", "A print.")
    assert item["extra"].items() >= {"Vendor": "Shop", "Body (HTML)": "<p>A print.</p>"}.items()
    assert item["extra"]["Option1 Value"] == ["Small", "Large"]


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("pinboard.json", {"title": "Harbour at dawn"}),
        ("dspace.csv", {"title": "Harbour at dawn", "description": "A short study."}),
        ("zotero.csv", {"description": "A short study.", "autotags": {"Coasts": 1, "Surveys": 1}}),
        ("tmdb-objects.csv", {"autotags": {"Drama": 1}}),
        ("label-column.csv", {"extra": {"Label": "Red"}}),
        ("exiftool-title-true.json", {"title": "true"}),
    ],
)
def test_the_other_fields(name, fields):
    load(FOLDER / name)
    assert {field: stored("item")[0].get(field) for field in fields} == fields
