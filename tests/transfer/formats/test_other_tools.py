"""Exports of other tools, with the names of their real columns and made-up rows."""

import json

import openpyxl
import pytest

from core.errors import Refusal
from tests.importing import everything, load, save, stored

pytestmark = pytest.mark.django_db
BOTH = ["sea", "old town"]

# Each with its one item's id, title and tags, and a column that is kept.
TABLES = {
    "raindrop": (
        "id,title,note,excerpt,url,folder,tags,created,cover,highlights,favorite\n"
        '9,Pier,mine,Text,https://example.org/,Trips,"sea, AC|DC",2024-01-01T00:00:00Z,,,false',
        ("9", "Pier", ["sea", "AC|DC"], "url"),
    ),
    "instapaper": (
        "URL,Title,Selection,Folder,Timestamp,Tags\n"
        'https://example.org/,Pier,,Unread,1,"[""sea"",""old town""]"',
        ("https://example.org/", "Pier", BOTH, "Folder"),
    ),
    "zotero with one tag": (
        'Key,Item Type,Title,Url,Extra,Type,Number,Manual Tags\nAB12,book,Pier,,note,,3,"Beuys, Joseph"',
        ("AB12", "Pier", ["Beuys, Joseph"], "Extra"),
    ),
    "scopus": (
        "Authors,Title,DOI,Link,Abstract,Author Keywords,Index Keywords,EID\n"
        "A,Pier,,,T,sea; old town,Coasts,2-s2",
        ("2-s2", "Pier", BOTH, "Index Keywords"),
    ),
    "web of science": (
        "PT\tAU\tTI\tDE\tID\tAB\tUT\nJ\tA\tPier\tsea; old town\tCOASTS\tT\tWOS:1",
        ("WOS:1", "Pier", BOTH, "ID"),
    ),
    "goodreads": (
        "Book Id,Title,Author,ISBN,My Rating,Bookshelves,Bookshelves with positions,My Review,Private Notes\n"
        '5,Pier,A,"=""0123""",4,"sea, old town","sea (#1), old town (#2)",Good,Lent',
        ("5", "Pier", BOTH, "Private Notes"),
    ),
    "calibre": (
        'author_sort,comments,cover,id,isbn,rating,tags,title,uuid\nA,T,/a.jpg,3,,4,"sea, old town",Pier,u-1',
        ("3", "Pier", BOTH, "rating"),
    ),
    "letterboxd": (
        "Date,Name,Year,Letterboxd URI,Rating,Rewatch,Review,Tags,Watched Date\n"
        '2024-01-02,Pier,1999,https://example.org/a,4.5,,Good,"sea, old town",2024-01-01',
        ("https://example.org/a", "Pier", BOTH, "Review"),
    ),
    "imdb": (
        'Const,Your Rating,Title,URL,Genres\ntt01,8,Pier,https://example.org/,"Drama, War"',
        ("tt01", "Pier", [], "URL"),
    ),
    "discogs": (
        "Catalog#,Artist,Title,Label,Rating,release_id\nX1,A,Pier,Island,5,77",
        ("77", "Pier", [], "Label"),
    ),
    "omeka": (
        'Item Id,Item URI,Dublin Core:Title,Dublin Core:Subject,tags\n4,u,Pier,Coasts,"sea,old town"',
        ("4", "Pier", BOTH, "Dublin Core:Subject"),
    ),
    "dspace in two languages": (
        "id,collection,dc.title[en],dc.title[de],DC.Subject.LCSH[EN_US],dc.subject[],dc.subject.ddc\n"
        '1,1/2,Pier,Mole,"Beuys, Joseph",sea,700',
        ("1", "Pier", ["Beuys, Joseph", "sea"], "dc.title[de]"),
    ),
    "jira": (
        "Title,Issue key,Labels,Labels,Status\nPier,A-1,sea,old town,Done",
        ("A-1", "Pier", BOTH, "Status"),
    ),
    "a flattened list": (
        'id,title,tags/0,tags/1,year\n1,Pier,sea,"Beuys, Joseph",1999',
        ("1", "Pier", ["sea", "Beuys, Joseph"], "year"),
    ),
    "numbered from the second": (
        'id,title,Keyword,Keyword 2,Address 1\n1,Pier,"Beuys, Joseph",sea,Quay',
        ("1", "Pier", ["Beuys, Joseph", "sea"], "Address 1"),
    ),
    "colour labels": ("id,title,Label\n1,Pier,Red", ("1", "Pier", [], "Label")),
    "a score and a user": ("id,title,score,user\n1,Pier,12,ann", ("1", "Pier", [], "score")),
    "a rating beside tags": ("id,user,rating,tags\n1,ann,4,sea;old town", ("1", None, BOTH, "rating")),
    "a row a tag": (
        "url,title,tag,year,weight\nu,Pier,sea,1999,1\nu,Pier,old town,1999,2",
        ("u", "Pier", BOTH, "year"),
    ),
}
NAMED = [{"id": 1, "name": name} for name in BOTH]
OBJECTS = {
    "github issues": (
        [{"number": 3, "title": "Pier", "user": {"login": "a"}, "labels": NAMED, "score": 1.0}],
        ("3", "Pier", BOTH, "user"),
    ),
    "github search": (
        {"total_count": 1, "items": [{"id": 3, "name": "Pier", "html_url": "u", "topics": BOTH}]},
        ("3", "Pier", BOTH, "html_url"),
    ),
    "zotero's api": (
        [{"key": "AB", "version": 1, "data": {"title": "Pier", "extra": "x", "tags": [{"tag": "sea"}]}}],
        ("AB", "Pier", ["sea"], "extra"),
    ),
    "csl": (
        [{"id": "a", "type": "book", "title": "Pier", "issued": {"raw": "1"}, "keyword": "sea, old town"}],
        ("a", "Pier", BOTH, "issued"),
    ),
    "tmdb": (
        [{"id": 1, "title": "Pier", "popularity": 1.5, "keywords": {"keywords": NAMED}}],
        ("1", "Pier", BOTH, "popularity"),
    ),
    "tags by name": (
        [{"id": 1, "status": "0", "tags": {name: {"item_id": "1"} for name in BOTH}}],
        ("1", None, BOTH, "status"),
    ),
    "a nested body": ([{"id": 1, "body": {"blocks": []}, "tags": BOTH}], ("1", None, BOTH, "body")),
    "one string": ([{"id": 1, "year": 0, "tags": "sea; old town"}], ("1", None, BOTH, "year")),
    "numbered keys": ([{"id": 1, "n": 2, "tag1": "sea", "tag2": "old town"}], ("1", None, BOTH, "n")),
}
FILES = {name: ("t.csv", *case) for name, case in TABLES.items()}
FILES |= {name: ("t.json", json.dumps(value), expected) for name, (value, expected) in OBJECTS.items()}


@pytest.mark.parametrize("tool", FILES)
def test_an_export_gives_its_item(tmp_path, tool):
    name, text, (id_, title, tags, kept) = FILES[tool]
    load(save(tmp_path / name, text))
    [item] = stored("item")
    assert (item["id"], item.get("title"), item.get("tags", [])) == (id_, title, tags)
    assert kept in item["extra"] and "weight" not in item["extra"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.csv", "id,tags,phone,year\n1,a,555,1999\n"),
        ("t.json", '{"id": 1, "tags": ["a"], "phone": "555", "year": "1999"}'),
        ("e.csv", "SourceFile,Subject,GPS:phone,year\n1,a,555,1999\n"),
    ],
)
def test_a_column_can_be_discarded(tmp_path, name, text):
    load(save(tmp_path / name, text), columns={"": {"phone": ""}})
    assert stored("item") == [{"id": "1", "tags": ["a"], "extra": {"year": "1999"}}]


def test_a_label_alone_is_the_tag(tmp_path):
    load(save(tmp_path / "t.csv", "id,label\n1,cat\n"))
    assert stored("item") == [{"id": "1", "tags": ["cat"]}]


def test_an_object_without_its_id_does_not_go_by_its_url(tmp_path):
    with pytest.raises(Refusal, match="line 2: id"):
        load(save(tmp_path / "t.jsonl", '{"id": 1, "url": "a"}\n{"url": "b"}\n'))


@pytest.mark.parametrize("name", ["Keyword", "Tag"])
def test_a_column_of_single_tags_is_split_only_when_told(tmp_path, name):
    path = save(tmp_path / "t.csv", f"id,{name}\n1,a;b\n")
    assert "“a;b” (line 2)" in load(path)["read"][0]["warnings"][0]
    load(path, into="told", separators={"": ";"})
    assert [stored("item", into)[0]["tags"] for into in ("films", "told")] == [["a;b"], ["a", "b"]]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("1,funny\n2,slow\n", {"columns": {"": {"1": "item", "funny": "tag"}}}),
        ("1,funny\n2,slow\n", {"columns": {"": {"column 1": "id", "column 2": "tags"}}}),
        ("Nr,Wort\n1,funny\n2,slow\n", {"columns": {"": {"Nr": "item", "Wort": "tag"}}}),
        ("0,1\n1,funny\n2,slow\n", {"columns": {"": {"0": "item", "1": "tag"}}}),
    ],
)
def test_a_first_row_of_data_is_not_taken_for_a_header(tmp_path, text, options):
    load(save(tmp_path / "t.csv", text), **options)
    assert stored("item") == [{"id": "1", "tags": ["funny"]}, {"id": "2", "tags": ["slow"]}]


def test_a_first_row_that_could_be_either_is_asked_about(tmp_path):
    path, columns = save(tmp_path / "t.csv", "pier,funny\nhill,slow\n"), {"": {"pier": "id", "funny": "tags"}}
    with pytest.raises(Refusal, match="could be a header or data"):
        load(path, columns=columns)
    load(path, columns=columns, headers={"": False})
    load(path, into="other", columns=columns, headers={"": True})
    assert (len(stored("item")), len(stored("item", "other"))) == (2, 1)


def test_a_genomes_scores_are_named_for_what_they_are(tmp_path):
    with pytest.raises(Refusal, match="a tag genome's scores, which a model computed"):
        load(save(tmp_path / "genome-scores.csv", "movieId,tagId,relevance\n1,1,0.029\n"))


@pytest.mark.parametrize(
    "confirmed", [{"accept_suggestions": True}, {"columns": {"": {"suggestion": "tag"}}}]
)
def test_suggestions_become_tags_only_once_confirmed(tmp_path, confirmed):
    path = save(tmp_path / "s.csv", "item,title,rank,suggestion,score\n1,Pier,1,sea,0.61\n")
    with pytest.raises(Refusal, match=r"a download of suggestions.*--accept-suggestions"):
        load(path)
    assert everything() == {}
    load(path, **confirmed)
    assert stored("item") == [{"id": "1", "title": "Pier", "tags": ["sea"]}]


@pytest.mark.parametrize(
    ("name", "text", "tags"),
    [
        ("e.csv", 'SourceFile,Title,Subject,Keywords\na,-,-,"1,000, b;c"\n', ["1,000", "b;c"]),
        ("e.csv", "SourceFile,Subject\na,AC|DC\n", ["AC|DC"]),
        ("e.csv", 'SourceFile,Subject\na,"x,\xa0y"\n', ["x", "y"]),
        ("e.csv", "SourceFile,Subject\na,x;y\n", ["x", "y"]),
        (
            "e.csv",
            "SourceFile,Subject,HierarchicalSubject,TagsList,XPKeywords\n"
            'a,AC/DC,"Places|Paris, Music|AC/DC","Music/AC/DC, People/Ann","sea;Doe, J"\n',
            ["AC/DC", "sea", "Doe, J", "Paris", "Ann"],
        ),
        (
            "e.json",
            '[{"SourceFile": "a", "Title": "-", "Subject": "Doe, J", "XPKeywords": "x;y"},'
            '{"SourceFile": "b", "Subject": ["x", true]}]',
            ["Doe, J", "x", "y"],
        ),
    ],
)
def test_exiftools_keywords(tmp_path, name, text, tags):
    load(save(tmp_path / name, text))
    assert stored("item")[0] == {"id": "a", "tags": tags}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("columns.json", {"id": {"0": 7}, "title": {"0": "Pier"}, "tags": {"0": ["a, b"]}}),
        ("index.json", {"0": {"id": 7, "title": "Pier", "tags": ["a, b"]}}),
        ("omeka.json", [{"@id": "x", "o:id": 7, "o:title": "Pier", "dcterms:subject": [{"@value": "a, b"}]}]),
        ("linked.json", [{"@id": "7", "name": "Pier", "keywords": ["a, b"]}]),
        ("long.json", [{"SourceFile": "7", "Title": {"val": "Pier"}, "Subject": {"val": ["a, b"]}}]),
        ("pocket.csv", 'title,url,time_added,tags,status\nPier,7,1,"a, b",unread'),
        ("singular.csv", "id,title,tag\n7,Pier,\"['a, b']\""),
    ],
)
def test_further_ways_to_write_one_item(tmp_path, name, content):
    load(save(tmp_path / name, content if isinstance(content, str) else json.dumps(content)))
    assert [(item["id"], item["title"], item["tags"]) for item in stored("item")] == [("7", "Pier", ["a, b"])]


def test_nameless_columns_after_single_tags_are_asked_about(tmp_path):
    path = save(tmp_path / "t.csv", "id,tags,\n1,a,b\n2,c,d\n")
    with pytest.raises(Refusal, match="may hold more of “tags”"):
        load(path)
    load(path, columns={"": {"column 3": "tags", "tags": "tags"}})
    assert [item["tags"] for item in stored("item")] == [["a", "b"], ["c", "d"]]


def test_a_repeated_decimal_id_in_a_workbook_without_titles_is_asked_about(tmp_path):
    book = openpyxl.Workbook()
    for row in ["id", "tags"], [1994.1, "a"], [1994.10, "b"]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(Refusal, match=r"lines 2 and 3 have the id 1994\.1,"):
        load(tmp_path / "t.xlsx")
    load(tmp_path / "t.xlsx", merge_repeated_ids=True)
    assert [item["tags"] for item in stored("item")] == [["a", "b"]]


@pytest.mark.parametrize(
    ("name", "text", "tags"),
    [
        ("t.csv", "id,Keyword\n1,a; b\n2,c; d", [["a", "b"], ["c", "d"]]),
        ("t.csv", "id,tag\n1,<a><b>\n2,<c><d>", [["a", "b"], ["c", "d"]]),
        ("t.jsonl", '{"id": 1, "tag": "a, b"}\n{"id": 2, "tag": "c, d"}', [["a", "b"], ["c", "d"]]),
        ("t.csv", 'id,tag\n1,"Klee, Paul"\n2,"Dix, Otto"', [["Klee, Paul"], ["Dix, Otto"]]),
        ("t.csv", "id,tag\n1,a; b\n1,c; d", [["a; b", "c; d"]]),
        ("t.csv", "id,title,Tags (comma separated)\n1,A,a", [["a"]]),
        ("t.csv", "id,tag1,tag2\n1,a,b\n2,c,NA", [["a", "b"], ["c"]]),
        ("t.csv", "id,tag1,tag2\n1,a,\n2,c,NA", [["a"], ["c", "NA"]]),
        (
            "t.csv",
            'SourceFile,Keywords\na,"A|C, b"\nb,A|C\nc,"A|C, d"',
            [["A|C", "b"], ["A|C"], ["A|C", "d"]],
        ),
    ],
)
def test_the_cells_show_what_a_name_leaves_open(tmp_path, name, text, tags):
    load(save(tmp_path / name, text))
    assert [item["tags"] for item in stored("item")] == tags


def test_a_heading_across_a_sheet_is_no_item_and_any_format_keeps_a_zero(tmp_path):
    book = openpyxl.Workbook()
    for row in ["id", "tags"], ["Paintings"], [1994.1, "a"], [1994.1, "b"]:
        book.active.append(row)
    book.active.merge_cells("A2:B2")
    book.active["A4"].number_format = "#.00_ "
    book.save(tmp_path / "t.xlsx")
    load(tmp_path / "t.xlsx")
    assert [item["id"] for item in stored("item")] == ["1994.1", "1994.10"]
