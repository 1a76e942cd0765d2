import gzip
import io
import zipfile

import pytest

from core.errors import Refusal
from tests.importing import everything, load, save
from transfer.reading.json_objects import read_json_lines
from transfer.reading.text import LONGEST_LINE


def zipped(name, content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("items.csv", "id,title\n1,a\n")
        archive.writestr(name, content)
    return packed.getvalue()


REFUSED = {
    "up.zip": (lambda: zipped("../x.csv", "id\n1\n"), "outside itself"),
    "root.zip": (lambda: zipped("/x.csv", "id\n1\n"), "outside itself"),
    "drive.zip": (lambda: zipped("C:\\x.csv", "id\n1\n"), "outside itself"),
    "bomb.zip": (lambda: zipped("x.csv", b"\n" * 2**26), "expands"),
    "bomb.xlsx": (lambda: zipped("xl/sharedStrings.xml", b" " * 2**26), "expands"),
    "bomb.jsonl.gz": (lambda: gzip.compress(b"\n" * 2**20) * 1000, "expands"),
    "cut.jsonl.gz": (lambda: gzip.compress(b'{"id": 1}\n' * 100)[:-9], "cannot be read"),
    "text.zip": (lambda: "id\n1\n", "damaged"),
    "other.xlsx": (lambda: zipped("x", ""), "cannot be read as an Excel workbook"),
    "long.jsonl": (lambda: '{"id": 1}\n{"id": "' + "x" * LONGEST_LINE, "line 2: a line can have at most"),
    "deep.json": (lambda: "[" * 100_000 + "]", "not valid JSON"),
    "cut.json": (lambda: '[{"id": 1},\n', "cut short"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_damaged_and_absurd_files_are_refused(db, tmp_path, name):
    content, message = REFUSED[name]
    with pytest.raises(Refusal, match=message):
        load(save(tmp_path / name, content()))
    assert everything() == {}


def test_json_lines_of_queries_stop_at_a_bad_line(tmp_path):
    queries = read_json_lines(save(tmp_path / "q.jsonl", '\ufeff{}\n\n{"tags": []}\n3\n'))
    assert [next(queries), next(queries)] == [(1, {}), (3, {"tags": []})]
    with pytest.raises(Refusal, match="line 4"):
        next(queries)
