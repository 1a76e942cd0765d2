import csv
import io
import json
import random
import sys

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from catalog.models import Collection
from core.errors import Refusal
from tests.importing import load, save, stored
from transfer.formats.lists import SEPARATORS, ListRule, rule_for

WORDS = [
    "sea",
    "c++",
    "C#",
    "007",
    "9/11",
    "AC/DC",
    "boring!",
    "Æske",
    "東京",
    "لغة",
    "rock'n'roll",
    "a_b",
    "x.y",
]
PHRASES = [*WORDS, "old town", "Mercury (planet)", "[untitled] work", "R&D", '12" single', "NA"]
WITH_COMMAS = [*PHRASES, "Beuys, Joseph", "1,000"]
ANYTHING = [
    *WITH_COMMAS,
    "a;b",
    "AC|DC",
    "back\\slash",
    "{x}",
    "<b>",
    "#1",
    "NULL",
    'it\'s "so"',
    "]",
    "None",
]


def in_quotes(tag):
    return '"' + tag.replace("\\", "\\\\").replace('"', '\\"') + '"'


def postgres(tags):
    is_odd = lambda tag: tag == "NULL" or set(tag) & set(' ,{}"\\')  # noqa: E731
    return "{" + ",".join(in_quotes(tag) if is_odd(tag) else tag for tag in tags) + "}"


def r_vector(tags):
    return tags[0] if len(tags) == 1 else f"c({', '.join(map(in_quotes, tags))})" if tags else "character(0)"


def quoted_commas(tags):
    text = io.StringIO()
    csv.writer(text).writerow(tags)
    return text.getvalue().strip()


# Each way to write a list, with the tags that it can hold.
SHAPES = {
    "json": (json.dumps, ANYTHING),
    "json objects": (lambda tags: json.dumps([{"id": 1, "name": tag} for tag in tags]), ANYTHING),
    "python": (repr, ANYTHING),
    "python objects": (lambda tags: repr([{"tag": tag, "type": None} for tag in tags]), ANYTHING),
    "python tuple": (lambda tags: repr(tuple(tags)), ANYTHING),
    "python set": (lambda tags: "{" + repr(tags)[1:-1] + "}" if tags else "set()", ANYTHING),
    "numpy": (lambda tags: np.array2string(np.array(tags), max_line_width=30), ANYTHING),
    "numpy repr": (lambda tags: repr(np.array(tags, dtype=object)), ANYTHING),
    "numpy scalars": (lambda tags: repr(list(np.array(tags))), ANYTHING),
    "r": (r_vector, [tag for tag in ANYTHING if tag not in ("NA", "NULL", "None")]),
    "postgres": (postgres, ANYTHING),
    "java": (lambda tags: f"[{', '.join(tags)}]", [*WORDS, "old town"]),
    "angles": (lambda tags: "".join(f"<{tag}>" for tag in tags), WITH_COMMAS),
    "escaped angles": (lambda tags: "".join(f"&lt;{tag}&gt;" for tag in tags), WORDS),
    "hashtags": (lambda tags: " ".join(f"#{tag}" for tag in tags), WORDS),
    "frozen set": (lambda tags: repr(frozenset(tags)), ANYTHING),
    "wiki links": (lambda tags: " ".join(f"[[{tag}]]" for tag in tags), [*WORDS, "Beuys, Joseph"]),
    "brackets in a row": (lambda tags: "".join(f"[{tag}]" for tag in tags), [*WORDS, "old town"]),
    "lines": ("\r\n".join, WITH_COMMAS),
    "bullets": (lambda tags: "\n".join(f"- {tag}" for tag in tags), ANYTHING),
    "double bars": ("||".join, WITH_COMMAS),
    "bars all round": (lambda tags: f"|{'|'.join(tags)}|", [*WITH_COMMAS, "a;b"]),
    "semicolons": ("; ".join, WITH_COMMAS),
    "commas": (", ".join, [*PHRASES, "Mercury (planet, inner)"]),
    "escaped commas": (lambda tags: ", ".join(tag.replace(",", "\\,") for tag in tags), WITH_COMMAS),
    "quoted commas": (quoted_commas, WITH_COMMAS),
    **{f"commas {mark}": (mark.join, PHRASES) for mark in "，、،"},
}


@pytest.mark.parametrize("shape", SHAPES)
def test_random_lists_are_read_back_in_each_shape(db, tmp_path, shape):
    write, pool = SHAPES[shape]
    for seed in range(4):
        chance = random.Random(seed)
        lists = [chance.sample(pool, size) for size in [3, 2, *chance.choices(range(7), k=25)]]
        text = io.StringIO()
        csv.writer(text).writerows([("id", "tags"), *enumerate(map(write, lists))])
        Collection.objects.all().delete()
        load(save(tmp_path / "t.csv", text.getvalue()))
        assert [sorted(item.get("tags", [])) for item in stored("item")] == list(map(sorted, lists))


def read(*cells):
    rule = rule_for("here", enumerate(cells, 2))
    return [rule.tags(cell) for cell in cells]


@pytest.mark.parametrize(
    ("cells", "tags"),
    [
        (["[untitled]", "[draft]"], [["[untitled]"], ["[draft]"]]),
        (["[untitled]; sea", "{x}", "<html>"], [["[untitled]", "sea"], ["{x}"], ["<html>"]]),
        (["[draft], [old]", "sea"], [["[draft]", "[old]"], ["sea"]]),
        (["[sic, really]", "a, b", "c"], [["[sic, really]"], ["a", "b"], ["c"]]),
        (['["a"]', "[untitled]"], [["a"], ["[untitled]"]]),
        (["{sea}", "{sand}"], [["sea"], ["sand"]]),
        (["'a', 'b, c'", "'d'"], [["a", "b, c"], ["d"]]),
        (["'70s, rockin'", "a, b"], [["'70s", "rockin'"], ["a", "b"]]),
        (["<html>", "<body>"], [["<html>"], ["<body>"]]),
        (["#metoo; politics", "#1; C#"], [["#metoo", "politics"], ["#1", "C#"]]),
        (["#ff0000, #00ff00"], [["#ff0000", "#00ff00"]]),
        (["#sea, #sand", "#a#b", "river"], [["sea", "sand"], ["a", "b"], ["river"]]),
        (["AC|DC||rock", "a||b", "Beuys, J"], [["AC|DC", "rock"], ["a", "b"], ["Beuys, J"]]),
        (["a|b", "c|d", "e||f"], [["a", "b"], ["c", "d"], ["e", "f"]]),
        (["a, b,\nc", "d, e"], [["a", "b", "c"], ["d", "e"]]),
        (["a; b\nc", "d"], [["a", "b", "c"], ["d"]]),
        (["Salt &amp; pepper, tea"], [["Salt & pepper", "tea"]]),
        ([":(, :), sea"], [[":(", ":)", "sea"]]),
        (["['a', nan, None, 1984]", "nan", "b, c"], [["a", "1984"], [], ["b", "c"]]),
        (["[1984, 'a']", "[nan, 'b']", "[nan]", 'c(NA, "c")'], [["1984", "a"], ["b"], [], ["c"]]),
        (['{"10": "a", "12": "b"}'], [["a", "b"]]),
        (["[draft] [old]", "[sic]"], [["[draft] [old]"], ["[sic]"]]),
        (["AC|DC, rock", "a, b", "c, d"], [["AC|DC", "rock"], ["a", "b"], ["c", "d"]]),
        (["tl;dr, news", "a, b", "c, d"], [["tl;dr", "news"], ["a", "b"], ["c", "d"]]),
        (["AC|DC; rock", "a; b", "c; d"], [["AC|DC", "rock"], ["a", "b"], ["c", "d"]]),
        (["art|Dix, Otto", "Klee, Paul", "Arp, Hans"], [["art", "Dix, Otto"], ["Klee, Paul"], ["Arp, Hans"]]),
        (["art\nDix, O", "Klee, P", "Arp, H"], [["art", "Dix, O"], ["Klee, P"], ["Arp, H"]]),
        (["1,000 islands, sea", "2,4-D"], [["1,000 islands", "sea"], ["2,4-D"]]),
        (["'nuts, seeds', gift", "tea, “a, b”"], [["nuts, seeds", "gift"], ["tea", "a, b"]]),
        (["1999,2000", "a,b"], [["1999", "2000"], ["a", "b"]]),
        (["a\vb, c", "d\u2028e"], [["a", "b, c"], ["d", "e"]]),
        (["<a> <b>", "<c>"], [["a", "b"], ["c"]]),
        (["[sea, 'old town']", "[a]"], [["sea", "old town"], ["a"]]),
        (["ARRAY['a','b']", "[b'c' b'd']"], [["a", "b"], ["c", "d"]]),
        (['{"totalCount": 1, "edges": [{"node": {"name": "a"}}]}'], [["a"]]),
        (['{"genre": ["a"], "mood": [{"tag": {"name": "b"}}]}'], [["a", "b"]]),
        (["[1984, 2001]", "[7]", "[]"], [["1984", "2001"], ["7"], []]),
        (['{a,NULL,"NULL"}', "NULL", r"\N"], [["a", "NULL"], [], []]),
        (["old town", "old mill", "river"], [["old town"], ["old mill"], ["river"]]),
        (['("Weird Al") Yankovic; sea'], [['("Weird Al") Yankovic', "sea"]]),
    ],
)
def test_a_column_has_one_rule(cells, tags):
    assert read(*cells) == tags


@pytest.mark.parametrize(
    "cells",
    [
        ["['a' 'b']", "['a' 'b' ... 'z']"],
        ['["a"]', '["a", "b'],
        ["<a><b>", "<a><b"],
        ["#a #b", "#old town #sea"],
        ['[{"id": 1}]'],
    ],
)
def test_a_damaged_list_is_no_tag(cells):
    with pytest.raises(ValueError, match=r"cut short|neither a text"):
        read(*cells)


def test_words_that_may_be_several_tags_are_asked_about():
    with pytest.raises(Refusal, match="could be one tag or several"):
        read("boats sea light", "sand sea", "boats sport")
    with pytest.raises(Refusal, match="could be one tag or several"):
        read('sea "old town"', "river")
    assert ListRule("space").tags('sea "old town"') == ["sea", "old town"]


def test_a_broken_line_among_commas_is_asked_about():
    with pytest.raises(Refusal, match="line 2 has line breaks"):
        read("a, b\nc", "d, e", "f, g")


def test_autotags_keep_their_confidences():
    rule = ListRule(",")
    for cell in ['[{"Name": "car", "Confidence": 0.5}]', '{"car": 0.5}', "[('car', 0.5)]"]:
        assert rule.autotags(cell) == {"car": 0.5}
    assert rule.autotags("['car:0.5']") == {"car": "0.5"}


PIECES = [
    *"[]{}()<>#\"'\\,;|:\n\0 a1，",
    "c(",
    "array(",
    "np.str_(",
    "NULL",
    '"name"',
    "&#0;",
    "\\x",
    "\\N{",
    "1e999",
]


@settings(max_examples=300)
@given(st.lists(st.lists(st.sampled_from(PIECES), min_size=1).map("".join), max_size=3))
@example(["[" * 5000 + "'a'" + "]" * 5000, "[('a'," * 2000 + ")]" * 2000])
@example(["['" + "9" * (sys.get_int_max_str_digits() + 1) + "']"])
def test_any_cell_gives_texts_or_a_reason(cells):
    cells = [cell.strip() for cell in cells if cell.strip()]
    try:
        rules = [rule_for("here", enumerate(cells)), *map(ListRule, SEPARATORS)]
    except Refusal:
        return
    for rule in rules:
        for cell in cells:
            try:
                names = [*rule.tags(cell), *rule.autotags(cell)]
            except ValueError as error:
                assert "cut short" in str(error) or "neither a text" in str(error)
            else:
                assert all(isinstance(name, str) and name.strip() for name in names)
