import zipfile

import openpyxl
import pytest

from core.errors import Refusal
from tests.importing import load, stored

pytestmark = pytest.mark.django_db


def workbook(path, rows, merged=(), edits=()):
    """`edits` replace text in the sheet's XML, to give what other programs write."""
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(path)
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            for old, new in edits:
                content = content.replace(b"<v />", b"<v></v>").replace(old, new)
            archive.writestr(name, content)
    return path


def test_merged_titles_headers_and_ids(tmp_path):
    rows = [["Our photos"], ["id", "title", "Keyword"], [1, "Pier", "a", "b"], [None, None, "c"], [2, "Lost"]]
    load(workbook(tmp_path / "b.xlsx", rows, ["A1:D1", "C2:D2", "A3:A4", "B3:B4", "B5:D5"]))
    assert stored("item") == [
        {"id": "1", "title": "Pier", "tags": ["a", "b", "c"]},
        {"id": "2", "title": "Lost"},
    ]


def test_cells_beyond_the_header_are_kept(tmp_path):
    load(workbook(tmp_path / "b.xlsx", [["id", "tags"], [1, "a", "lent"]]))
    assert stored("item") == [{"id": "1", "tags": ["a"], "extra": {"column 3": "lent"}}]


@pytest.mark.parametrize(("result", "tags"), [(b"<v>sea</v>", ["sea"]), (b"<v></v>", [])])
def test_a_formula_gives_its_stored_result(tmp_path, result, tags):
    edits = [(b'<c r="B2">', b'<c r="B2" t="str">'), (b"<v></v>", result)]
    load(workbook(tmp_path / "b.xlsx", [["id", "tags"], [1, "=C2"]], edits=edits))
    assert stored("item")[0].get("tags", []) == tags


def test_a_zero_that_stands_in_for_a_result_is_no_tag(tmp_path):
    with pytest.raises(Refusal, match="never calculated"):
        load(workbook(tmp_path / "b.xlsx", [["id", "tags"], [1, "=C2"]], edits=[(b"<v></v>", b"<v>0</v>")]))


@pytest.mark.parametrize(
    ("second", "count"), [([["id", "title"], [2, "B"]], 2), ([["id", "tags"], [1, "a"]], 1)]
)
def test_sheets_that_continue_or_complete_the_first_are_read(tmp_path, second, count):
    book = openpyxl.load_workbook(workbook(tmp_path / "b.xlsx", [["id", "title"], [1, "A"]]))
    sheet = book.create_sheet()
    for row in second:
        sheet.append(row)
    book.save(tmp_path / "b.xlsx")
    assert len(load(tmp_path / "b.xlsx")["read"]) == 2
    assert len(stored("item")) == count
