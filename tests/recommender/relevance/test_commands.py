import csv
import io

import numpy as np
import openpyxl
import pytest
from django.core.management import CommandError, call_command

from catalog.tags import merge
from recommender.relevance import pair_files
from recommender.relevance.engine import relevance_models


def run(*args):
    out, err = io.StringIO(), io.StringIO()
    call_command(*map(str, args), stdout=out, stderr=err)
    return out.getvalue(), err.getvalue()


@pytest.fixture
def predict(tmp_path):
    def predict_(text, *options, encoding="utf-8"):
        (tmp_path / "pairs.csv").write_bytes(text.encode(encoding))
        out, err = run("predict", "films", tmp_path / "pairs.csv", *options)
        return list(csv.reader(io.StringIO(out))), err

    return predict_


def test_predict_prints_the_same_rows_with_tags_as_given(trained, predict, monkeypatch):
    monkeypatch.setattr(pair_files, "ROWS_AT_ONCE", 2)
    rows, said = predict('item,tag,note\n4,MAFIA,"a, b"\n4,ac/dc,\n4,MAFIA,again\n')
    assert [row[:4] for row in rows] == [
        ["item", "tag", "note", "rating"],
        ["4", "MAFIA", "a, b", "5.0"],
        ["4", "ac/dc", "", "1.0"],
        ["4", "MAFIA", "again", "5.0"],
    ]
    assert (rows[0][4:], float(rows[1][4]) > 0.9, float(rows[2][4]) < 0.1, said) == (
        ["relevance"],
        True,
        True,
        "",
    )


def test_a_guarded_tag_is_found_and_stays_guarded(collection, trained, predict):
    collection.tags.create(name="=1+1")
    assert predict("item,tag\n4,'=1+1\n")[0][1][:2] == ["4", "'=1+1"]


def test_predict_reads_files_as_people_save_them(trained, predict, tmp_path):
    clean = predict("item,tag\n1,mafia\n")[0][1]
    assert predict("My pairs\r\n\r\nMovie ID;Tag\r\n1;mafia\r\n", encoding="utf-16")[0][1] == clean
    book = openpyxl.Workbook()
    book.active.append(["item", "tag"])
    book.active.append([1, "mafia"])
    book.save(tmp_path / "pairs.xlsx")
    assert run("predict", "films", tmp_path / "pairs.xlsx")[0].splitlines()[1] == ",".join(clean)
    assert predict("item,tag,rating\n")[0] == [["item", "tag", "given_rating", "rating", "relevance"]]


def test_predict_names_each_mistake_and_prints_nothing(collection, trained, tmp_path, monkeypatch):
    monkeypatch.setattr(pair_files, "ROWS_AT_ONCE", 2)
    collection.tags.filter(name="space").update(blocked=True)
    mistakes = {
        "": "is empty",
        "1,mafia\n2,mafia\n": "needs one column “item”",
        "item,tag,tag\n1,mafia,funny\n": "needs one column “item”",
        "item,tag\n1,mafia\n1,mafia\n01,mafia\n": "line 4: There is no item with the id “01”",
        "item,tag\n1,mob\n1,space\n": "line 2: There is no tag called “mob”.*\n.*line 3: .*“space”",
        "item,tag\n1,\n": "line 2: There is no tag",
        "item,tag\n1,mafia,extra\n": "line 2: has more cells",
    }
    for text, message in mistakes.items():
        (tmp_path / "pairs.csv").write_text(text)
        out = io.StringIO()
        with pytest.raises(CommandError, match=message):
            call_command("predict", "films", str(tmp_path / "pairs.csv"), stdout=out)
        assert out.getvalue() == ""


def test_predict_says_when_it_knew_less(collection, films, train, predict, add_item):
    with pytest.raises(CommandError, match="tagsite train films genome"):
        predict("item,tag\n1,mafia\n")
    collection.raters.update(simulated=True)
    train()
    add_item("new")
    merge(collection.tags.named("mafia"), collection.tags.create(name="mob"))
    rows, said = predict("item,tag,rater\nnew,funny,\n1,mafia,nobody\n1,mob,\n", "--details")
    assert [row[-1] for row in rows] == ["basis", "new item", "surveyed tag", "surveyed tag"]
    assert rows[2][3:] == rows[3][3:]
    for words in ("item is newer than the model: 1", "their rater: 1", "All of the answers"):
        assert words in said


def test_the_export_is_movielens_s_two_files(collection, trained, tmp_path, add_item):
    add_item("newer than the model")
    trained["Mob 2"].delete()
    collection.items.filter(external_id="20").update(external_id='=1,"a"\nb')
    collection.tags.filter(name="space").update(name="=cmd")
    collection.tags.filter(name="violent").update(blocked=True)
    collection.revise()
    run("export_genome", "films", tmp_path / "out")
    assert (
        tmp_path / "out/genome-tags.csv"
    ).read_text() == 'tagId,tag\n1,"\'=cmd"\n2,"AC/DC"\n3,funny\n4,mafia\n'
    with (tmp_path / "out/genome-scores.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["movieId", "tagId", "relevance"]
    ids = ["1", *map(str, range(3, 20)), '\'=1,"a"\nb']
    assert [row[:2] for row in rows] == [[item, tag] for item in ids for tag in "1234"]
    mafia = relevance_models.get(collection).of_tag(collection.tags.named("mafia").pk)
    assert [float(row[2]) for row in rows[3::4]] == pytest.approx(np.delete(mafia, 1), abs=6e-5)


def test_the_export_writes_over_nothing_unasked(trained, tmp_path):
    theirs = tmp_path / "genome-tags.csv"
    theirs.write_text("theirs")
    with pytest.raises(CommandError, match="--replace"):
        run("export_genome", "films", tmp_path)
    with pytest.raises(CommandError, match="cannot be written"):
        run("export_genome", "films", theirs)
    assert theirs.read_text() == "theirs"
    run("export_genome", "films", tmp_path, "--replace")
    assert sorted(path.name for path in tmp_path.glob("genome*")) == ["genome-scores.csv", "genome-tags.csv"]
    assert theirs.read_text().startswith("tagId")
