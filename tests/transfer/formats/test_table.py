import datetime
import gzip

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from catalog.models import Collection
from catalog.names import key_of, tidy
from core.downloads import csv_chunks
from core.errors import Refusal
from tests.importing import ODD_TAGS, everything, load, save, stored

pytestmark = pytest.mark.django_db

CLEAN = 'id,title,tags\n007,Café,"a|Beuys, Joseph"\n7,Two,"Dürer, Albrecht"\n'
ITEMS = [
    {"id": "007", "title": "Café", "tags": ["a", "Beuys, Joseph"]},
    {"id": "7", "title": "Two", "tags": ["Dürer, Albrecht"]},
]
SAVED_AS = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace('",', '"\t').encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "decomposed": CLEAN.replace("é", "e\u0301").replace("ü", "u\u0308"),
    "fenced": f"```csv\n{CLEAN}```\n",
    "old mac": CLEAN.replace("\n", "\r"),
    "title and blank rows": "Our films,,\n\n" + CLEAN.replace("\n7", "\n,,\n \n7"),
    "semicolons": 'sep=;\nmovieId;TITLE ;Keywords\n007;Café;"a; Beuys, Joseph"\n7;Two;Dürer, Albrecht\n',
    "tabs": "Keywords\tshelf\tItem ID\tName\na|Beuys, Joseph\tx\t007\tCafé\nDürer, Albrecht\t\t7\tTwo\n",
    "an archive's names": CLEAN.replace("id,title,tags", "Accession No.,Object title,Subject terms"),
    "a row a tag": 'item,title,tag\n007,Café,a\n7,Two,"Dürer, Albrecht"\n007,,"Beuys, Joseph"\n',
    "pandas": "id,title,tags\n007,Café,\"['a', 'Beuys, Joseph']\"\n7,Two,\"['Dürer, Albrecht']\"\n",
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_table_as_people_save_it_equals_the_clean_one(tmp_path, way):
    load(save(tmp_path / "items.csv", SAVED_AS[way]))
    assert [(item["id"], item["title"], sorted(item["tags"])) for item in stored("item")] == [
        (item["id"], item["title"], sorted(item["tags"])) for item in ITEMS
    ]


def test_windows_letters_far_down_a_packed_file(tmp_path):
    text = "id,title\n" + "".join(f"{n},{'x' * 900}\n" for n in range(300)) + "last,Æske\n"
    load(save(tmp_path / "ITEMS.CSV.GZ", gzip.compress(text.encode("cp1252"))))
    assert stored("item")[-1] == {"id": "last", "title": "Æske"}


def test_scores_and_decimal_commas(tmp_path):
    items = save(tmp_path / "i.csv", "id;autotags\n1;car:0,93|medium:paper\n")
    answers = "user_id;movieId;Tag;Score\na;1;x;4\nb;1;x;4,0\nc;1;x;4.0\nd;1;x;Not sure\n"
    load(save(tmp_path / "a.csv", answers), items, save(tmp_path / "r.csv", "user;item;rating\nu;1;3,5\n"))
    assert [answer["score"] for answer in stored("answer")] == [4, 4, 4, -1]
    assert stored("item")[0]["autotags"] == {"car": 0.93, "medium:paper": 1}
    assert stored("star_rating")[0]["stars"] == 3.5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rater,item,tag\na,1,x\n", "looks like survey answers, but none of .* is “score”"),
        ("id,Schlagworte\n1,a\n", "none of its other columns, “Schlagworte”, is known"),
        ("id,title,Title\n1,a,b\n", "could each be “title”"),
        ("id,tags\n1,a,b\n2,c\n", "line 2: has more cells"),
        ('id,title\n1,"never closed\n2,b\n', "line 2: a quote"),
        ("id,title\n4.34E+09,a\n", "saved as a number"),
        ("item,tag\n1,#NAME?\n", "line 2: tag: holds the spreadsheet error"),
        ("rater,item,tag,score,answered_at\na,1,x,4,01/02/2024\n", "year first"),
        ("1,funny\n2,slow\n", "Add a header"),
        ('item,tag,count\n1,a,"1,000"\n', "could be 1 or 1000"),
        ("id,tags\n" + '1,"a,b"\n' * 11 + '2,"c,;)"\n', "line 13 has “;”"),
        ("id,tags\n1," + "x" * 256, "line 2: .*at most 255 characters"),
        ("id,title\n1,Café au lait\0\n" + "2,plain\n" * 30, "NUL"),
        ("id,title\n", "nothing to import"),
        ("", "empty"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(Refusal, match=message):
        load(save(tmp_path / "t.csv", text))
    assert everything() == {}


def test_a_correction_for_a_column_that_is_not_there_is_refused(tmp_path):
    path = save(tmp_path / "i.csv", "id,Schlagwörter\n1,a\n")
    with pytest.raises(Refusal, match=r"no column called “Schlagworte”.*“Schlagwörter”"):
        load(path, columns={"": {"Schlagworte": "tags"}})


def test_columns_can_be_corrected(tmp_path):
    path = save(tmp_path / "t.csv", "Nr;Wort 1;Wort 2;Name\n1;a;b;Ann\n")
    load(path, columns={"": {"Nr": "id", "Wort 1": "tags", "Wort 2": "tags", "Name": ""}})
    assert stored("item") == [{"id": "1", "tags": ["a", "b"]}]


def test_a_workbook_with_a_sheet_for_each_kind(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Our films"], [], ["ID", "Keywords"], [7, "|".join(ODD_TAGS)]]:
        book.active.append(row)
    book.active["A4"].number_format = "000"
    answers = book.create_sheet("Answers")
    answers.append(["rater", "item", "tag", "score"])
    answers.append([12, "007", 1984, 4.0])
    answers.append([12, "007", datetime.date(2001, 9, 11), 4])
    book.create_sheet("Notes").append(["Ask about the rest"])
    book.save(tmp_path / "b.xlsx")
    report = load(tmp_path / "b.xlsx", skip_bad_rows=True)
    assert stored("item") == [{"id": "007", "tags": ODD_TAGS}]
    assert [(a["rater"], a["tag"], a["score"]) for a in stored("answer")] == [("12", "1984", 4)]
    assert "turned it into the date" in report["bad_rows"][0]["reason"]
    assert report["unread"][0]["file"].endswith("sheet Notes")


names = st.text(st.sampled_from("ab=+-@'\" ,;|\t\né東0."), max_size=8).map(tidy).filter(bool)


@settings(max_examples=25)
@given(st.lists(names | st.sampled_from(ODD_TAGS), min_size=1, max_size=6, unique_by=key_of))
def test_our_own_downloads_import_back(tmp_path, tags):
    Collection.objects.all().delete()
    text = "\ufeff" + "".join(csv_chunks(["item", "tag"], [("=1", tag) for tag in tags]))
    load(save(tmp_path / "t.csv", text))
    assert stored("item") == [{"id": "=1", "tags": tags}]


def test_a_time_may_be_na_but_not_a_count_of_days(tmp_path):
    items, header = save(tmp_path / "i.csv", "id\n1\n"), "rater,item,tag,score,seconds,answered_at\n"
    with pytest.raises(Refusal, match=r"line 2: answered_at: .* saved as a number"):
        load(items, save(tmp_path / "a.csv", header + "r,1,x,4,2,45365.41\n"))
    load(items, save(tmp_path / "a.csv", header + "r,1,NA,4,NA,NA\n"))
    [answer] = stored("answer")
    assert (answer["tag"], answer.get("seconds"), answer.get("answered_at")) == ("NA", None, None)
