import random

import pytest
from django.core.management import call_command
from django.db import connection

from catalog import search, tagging, tags
from catalog.items import ItemRecord, save_items
from catalog.models import Collection, Item
from catalog.search import matching, search_items, search_titles

ITEMS = [
    {"id": "spider", "title": "Spider-Man: Far From Home", "tags": ["Super-hero"]},
    {"id": "bat", "title": "Batman & Robin", "description": "Gotham’s well-known caped duo."},
    {"id": "ocean", "title": "Ocean's Eleven", "tags": ["heist", "Las Vegas"]},
    {"id": "leon", "title": "LÉON", "description": "Smørrebrød in Łódź, and die Straße.", "tags": ["Éte"]},
    {"id": "bread", "title": "如何烤面包", "description": "在家用iPhone计时。", "tags": ["烘焙"]},
    {"id": "tokyo", "title": "東京ガイド", "description": "서울과 กรุงเทพมหานคร"},
    {"id": "code", "title": "C++ in 24 hours", "description": "Not C#. #learning 🎓 100%"},
    {"id": "book", "title": "?", "description": "كِتَاب किताब ЁЛКА"},
    {"id": "IMG/007.jpg", "tags": ["heist"]},
]
QUERIES = {
    "spider": ["spiderman", "spider man", "SPIDER-MAN", "home far", "pide", "superhero", "hero spider"],
    "bat spider": ["man"],
    "bat": [
        "batman and robin",
        "batman&robin",
        "atma",
        "gotham's",
        "gotham",
        "wellknown",
        "known",
        "cape rob",
    ],
    "ocean": ["ocean’s", "oceans", "vegas eleven", "las veg", '"eleven"', "heist ocean"],
    "leon": ["Leon", "le\u0301on", "smorrebrod lodz", "strasse", "ete", "ＬＥＯＮ"],
    "bread": ["面包", "烤面包", "包", "何", "iphone", "计时 烘焙", "家用iphone"],
    "tokyo": ["東京", "ｶﾞｲﾄﾞ", "서울", "เทพ"],
    "code": ["c++", "c#", "learning", "🎓", "24"],
    "book": ["?", "كتاب", "किताब", "елка"],
    "IMG/007.jpg": ["IMG/007.jpg"],
    "IMG/007.jpg ocean": ["heist"],
    "": ["包面", "烤包", "otham", "spider robin", "%", "_", "a' OR 'b:*", "NEAR(x y)", "\\", "zz" * 400],
}


@pytest.fixture(autouse=True, params=["by reading", "by the index"])
def way(request, monkeypatch):
    if request.param == "by the index":
        monkeypatch.setattr(search, "FEW_ITEMS", 5)
        monkeypatch.setattr(search, "A_PAGE", 1000)


def save(collection, *records):
    save_items(collection, [ItemRecord(**record) for record in records])


@pytest.fixture
def found(collection):
    save(collection, *ITEMS)
    save(Collection.objects.create(name="other"), *ITEMS)

    def ids(text, find=search_items):
        collection.refresh_from_db()
        return " ".join(sorted(item.external_id for item in find(collection, text)))

    return ids


def test_items_are_found_however_their_words_are_typed(found):
    expected = {query: ids for ids, queries in QUERIES.items() for query in queries}
    assert {query: found(query) for query in expected} == expected


def test_a_search_of_titles_tells_nothing_else(found):
    expected = {"spiderman": "spider", "IMG/007.jpg": "IMG/007.jpg", "heist": "", "gotham": "", "tokyo": ""}
    assert {query: found(query, search_titles) for query in expected} == expected


def test_edits_and_imports_show_at_once(collection, found):
    assert found("ngui") == ""
    save(collection, {"id": "bat", "title": "Penguins"}, {"id": "new", "description": "About a penguin"})
    assert [found(text) for text in ("penguin", "ngui", "robin", "gotham")] == ["bat new", "bat", "", "bat"]
    item = collection.items.get(external_id="ocean")
    item.title = "Casino"
    item.save()
    assert [found(text) for text in ("sino", "eleven")] == ["ocean", ""]
    tagging.delete_item(item, "test")
    assert found("casino") == ""
    if connection.vendor == "sqlite":
        assert not connection.cursor().execute("SELECT * FROM catalog_item_words('casino')").fetchall()


def test_changes_to_tags_show_at_once(collection, found):
    assert found("caper") == ""
    caper = tagging.add_tag(bat := collection.items.get(external_id="bat"), "caper", "test")
    assert found("caper") == "bat"
    tags.rename(caper, "robbery")
    assert found("robbery") == found("caper") == "bat"
    tags.merge(heist := collection.tags.named("heist"), caper)
    assert found("robbery") == found(heist.name) == "IMG/007.jpg bat ocean"
    tags.set_blocked(caper, True)
    assert found("robbery") == found("heist") == ""
    tags.set_blocked(caper, False)
    tagging.remove_tag(bat, caper, "test")
    assert found("robbery") == "IMG/007.jpg ocean"


def test_a_dump_that_is_loaded_can_be_searched(collection, found, tmp_path):
    call_command("dumpdata", "catalog", output=tmp_path / "dump.json")
    Collection.objects.all().delete()
    call_command("loaddata", tmp_path / "dump.json")
    assert found("atma caped") == "bat"


def test_the_admin_searches_every_collection(found):
    assert matching(Item.objects.all(), "heist").count() == 4
    assert matching(Item.objects.filter(collection__name="other"), "spiderman").count() == 1


def test_the_longest_description_can_be_stored(collection, found):
    draw = random.Random(0)
    text = "".join(chr(draw.randrange(0x4E00, 0x9FFF)) for _ in range(1_000_000))
    save(collection, {"id": "long", "title": "x" * 5000, "description": text})
    assert found(text[30_000:30_005]) == found("x" * 200) == "long"


def test_it_finds_what_reading_every_item_would(collection):
    draw = random.Random(0)

    def words(count):
        return ["".join(draw.choices("abcd", k=draw.randint(2, 4))) for _ in range(count)]

    rows = {str(n): (words(3), words(4), words(2)) for n in range(150)}
    for id_, (title, text, names) in rows.items():
        save(collection, {"id": id_, "title": " ".join(title), "description": " ".join(text), "tags": names})
    collection.refresh_from_db()
    for query in (words(1 + n % 3) for n in range(60)):
        expected = [
            id_
            for id_, (title, text, names) in rows.items()
            if all(
                term in " ".join(title) or any(word.startswith(term) for word in text + names)
                for term in query
            )
        ]
        assert [item.external_id for item in search_items(collection, " ".join(query))] == expected
