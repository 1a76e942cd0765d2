import pytest

from core.errors import Refusal
from tests.importing import everything, load, save, stored
from transfer.reading import text

pytestmark = pytest.mark.django_db

WESTERN = [
    "Café",
    "Æske Øllegård",
    "ÉTÉ",
    "ação",
    "þýðing",
    "Škoda",
    "« été »",
    "¿Qué?",
    "„Maß“",
    "£5",
    "2 m³",
]
EASTERN = {
    "cp932": ["東京", "さくら", "カメラ", "映画", "富士山", "ラーメン"],
    "gbk": ["北京", "电影", "长城", "风景", "上海", "美食"],
    "cp949": ["서울", "영화", "고양이", "사진", "풍경", "여행"],
}


@pytest.mark.parametrize("tag", WESTERN)
def test_a_tiny_windows_file_is_right(tmp_path, tag):
    load(save(tmp_path / "t.csv", f"item,tag\n1,{tag}\n".encode("cp1252")))
    assert stored("tag") == [{"name": tag}]


@pytest.mark.parametrize("encoding", EASTERN)
def test_an_east_asian_spreadsheet_is_right(tmp_path, encoding):
    rows = "".join(f"1,{tag}\n" for tag in EASTERN[encoding])
    load(save(tmp_path / "t.csv", f"item,tag\n{rows}".encode(encoding)))
    assert [tag["name"] for tag in stored("tag")] == EASTERN[encoding]


@pytest.mark.parametrize(
    ("name", "start", "end"),
    [("t.csv", "id,title\n1,Café\n", "2,Amélie\n"), ("t.json", '[\n{"id": "é"},\n', '{"id": "è"}]')],
)
def test_a_change_of_encoding_further_down_is_refused(tmp_path, monkeypatch, name, start, end):
    monkeypatch.setattr(text, "SAMPLE_BYTES", len(start.encode("utf-8-sig")))
    with pytest.raises(Refusal, match=r"line 3: .* not in the encoding .* UTF-8"):
        load(save(tmp_path / name, start.encode("utf-8-sig") + end.encode("cp1252")), skip_bad_rows=True)
    assert everything() == {}


def test_a_file_that_starts_plain_is_utf_8(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "SAMPLE_BYTES", 2000)
    rows = "".join(f"{n},some text in plain English\n" for n in range(100))
    report = load(save(tmp_path / "t.csv", f"id,title\n{rows}last,東京\n"))
    assert stored("item")[-1]["title"] == "東京" and "UTF-8" in report["read"][0]["summary"]
