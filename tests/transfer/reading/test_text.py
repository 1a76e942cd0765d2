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
    "Škoda",
    "« été »",
    "¿Qué?",
    "„Maß“",
    "£5",
    "2 m³",
    "città",
    "poichè",
    "Þórsmörk",
]
OTHERS = {
    "cp1250": ["řeka", "město", "příroda", "loď", "západ slunce", "večeře"],
    "cp1251": ["море", "лодка", "город", "закат", "река", "природа"],
    "cp1253": ["θάλασσα", "βάρκα", "πόλη", "ποτάμι", "φαγητό", "λιμάνι"],
    "cp1254": ["ırmak", "güneş", "dağ", "şehir", "balıkçı", "çiçek"],
    "cp1255": ["ים", "סירה", "עיר", "שקיעה", "נהר", "אוכל"],
    "cp1256": ["البحر", "قارب", "مدينة", "غروب", "نهر", "طعام"],
    "cp932": ["東京", "さくら", "カメラ", "映画", "富士山", "ラーメン"],
    "gbk": ["北京", "电影", "长城", "风景", "上海", "美食"],
    "cp949": ["서울", "영화", "고양이", "사진", "풍경", "여행"],
}


@pytest.mark.parametrize("tag", WESTERN)
def test_a_tiny_windows_file_is_right(tmp_path, tag):
    load(save(tmp_path / "t.csv", f"item,tag\n1,{tag}\n".encode("cp1252")))
    assert stored("tag") == [{"name": tag}]


@pytest.mark.parametrize(
    ("tag", "encoding"), [("2 m³", "windows-1252"), ("Café", "mac-roman"), ("é", "utf8")]
)
def test_the_encoding_can_be_named(tmp_path, tag, encoding):
    load(save(tmp_path / "t.csv", f"item,tag\n1,{tag}\n".encode(encoding)), encodings={"": encoding})
    assert stored("tag") == [{"name": tag}]


@pytest.mark.parametrize(
    ("encoding", "message"),
    [("zlib", "not an encoding"), ("utf-8", "line 2: .* not in the"), ("utf-16", "utf-16")],
)
def test_a_wrong_encoding_is_refused(tmp_path, encoding, message):
    with pytest.raises(Refusal, match=message):
        load(save(tmp_path / "t.csv", "item,tag\n1,Café\n".encode("cp1252")), encodings={"": encoding})


def test_names_from_several_western_languages(tmp_path):
    titles = ["Léon", "Amélie", "Ma mère", "Mädchen", "Göteborg"]
    rows = "".join(f"{n},{title}\n" for n, title in enumerate(titles))
    load(save(tmp_path / "t.csv", f"id,title\n{rows}".encode("cp1252")))
    assert [item["title"] for item in stored("item")] == titles


@pytest.mark.parametrize("encoding", OTHERS)
def test_a_spreadsheet_in_another_code_page_is_right(tmp_path, encoding):
    rows = "".join(f"1,{tag}\n" for tag in OTHERS[encoding])
    load(save(tmp_path / "t.csv", f"item,tag\n{rows}".encode(encoding)))
    assert [tag["name"] for tag in stored("tag")] == OTHERS[encoding]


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


@pytest.mark.parametrize("rows", [5, 60])
def test_turkish_is_not_taken_for_icelandic(tmp_path, rows):
    titles = ["Şafakta liman", "Sahilde yürüyüş", "Eski değirmen", "Kış yolu", "Pazar günü"]
    tags = ["kayık", "deniz", "ırmak", "şehir", "dağ"]
    lines = "".join(f"{n};{titles[n % 5]};{tags[n % 5]}, {tags[(n + 2) % 5]}\n" for n in range(rows))
    load(save(tmp_path / "t.csv", f"id;title;tags\n{lines}".encode("cp1254")))
    assert {tag["name"] for tag in stored("tag")} == set(tags)
