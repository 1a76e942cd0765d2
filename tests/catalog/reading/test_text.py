import pytest

from catalog.reading import text
from tagsite.errors import Refusal
from tests.importing import everything, load, save, stored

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
OTHERS = {
    "shift_jis": ["東京", "さくら", "カメラ", "映画"],
    "gbk": ["北京", "电影"],
    "big5": ["風景"],
    "cp949": ["서울"],
    "cp1251": ["Москва", "дом"],
    "cp1250": ["miłość"],
    "mac_roman": ["Café", "Dürer", "Straße", "crème", "Málaga"],
    "cp850": ["Café", "Dürer"],
}


@pytest.mark.parametrize("tag", WESTERN)
def test_a_tiny_windows_file_is_right(tmp_path, tag):
    load(save(tmp_path / "t.csv", f"item,tag\n1,{tag}\n".encode("cp1252")))
    assert stored("tag") == [{"name": tag}]


@pytest.mark.parametrize(("encoding", "tag"), [(name, tag) for name in OTHERS for tag in OTHERS[name]])
def test_another_encoding_is_named_as_the_cause(tmp_path, encoding, tag):
    path = save(tmp_path / "t.csv", f"item,tag\n1,plain\n2,{tag}\n".encode(encoding))
    with pytest.raises(Refusal, match=r"line 3: .* encoding other than .* UTF-8"):
        load(path, skip_bad_rows=True)
    assert everything() == {}


def test_a_json_array_is_checked_too(tmp_path):
    with pytest.raises(Refusal, match=r"line 2: .* encoding other than"):
        load(save(tmp_path / "t.json", '[{"id": 1},\n{"id": 2, "title": "Москва"}]'.encode("cp1251")))


def test_files_that_were_joined_across_encodings_are_refused(tmp_path):
    with pytest.raises(Refusal, match="encoding other than"):
        load(save(tmp_path / "t.csv", "id,title\n1,Café\n".encode("cp1252") + "2,Amélie\n".encode()))


def test_a_file_that_starts_plain_is_utf_8(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "SAMPLE_BYTES", 2000)
    rows = "".join(f"{n},some text in plain English\n" for n in range(100))
    report = load(save(tmp_path / "t.csv", f"id,title\n{rows}last,東京\n"))
    assert stored("item")[-1]["title"] == "東京" and "UTF-8" in report["read"][0]["summary"]
