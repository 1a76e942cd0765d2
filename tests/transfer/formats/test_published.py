"""Data sets and tools with a layout of their own."""

import bz2
import json
import shutil

import pytest

from catalog.models import Item
from core.errors import Refusal
from tests.importing import changes, load, save, stored

pytestmark = pytest.mark.django_db


def save_lines(path, *objects):
    return save(path, "".join(json.dumps(one) + "\n" for one in objects))


@pytest.fixture
def genome(tmp_path):
    raw = tmp_path / "genome" / "movie_dataset_public_final" / "raw"
    movie = {"title": "Toy Story", "item_id": 1, "avgRating": 3.9, "starring": "", "genres": ["Comedy"]}
    save_lines(raw / "metadata.json", movie)
    save_lines(raw / "tags.json", {"tag": "007", "id": 0}, {"tag": "unused", "id": 1})
    save_lines(raw / "tag_count.json", {"item_id": 1, "tag_id": 0, "num": 3})
    save_lines(raw / "ratings.json", {"item_id": 1, "user_id": 5, "rating": 4.5})
    save_lines(raw / "reviews.json", {"item_id": 1, "txt": "Good."})
    save_lines(raw / "survey_answers.json", {"user_id": 9, "item_id": 1, "tag_id": 0, "score": -1})
    save(raw.parent / "scores" / "tagdl.csv", "tag,item_id\npredicted,1\n")
    return raw


def test_the_tag_genome_zip(tmp_path, genome):
    report = load(shutil.make_archive(tmp_path / "genome", "zip", tmp_path / "genome"))
    details = {"extra": {"avgRating": 3.9}, "popularity": 1, "tags": ["007"], "autotags": {"Comedy": 1}}
    assert stored("item") == [{"id": "1", "title": "Toy Story", **details}]
    assert stored("tag") == [{"name": "007"}, {"name": "unused"}]
    assert stored("item_tag") == [{"item": "1", "tag": "007", "count": 3}]
    assert stored("review") == [{"item": "1", "text": "Good."}]
    assert [(a["rater"], a["tag"], a["score"]) for a in stored("answer")] == [("9", "007", -1)]
    assert [file["file"][-9:] for file in report["unread"]] == ["tagdl.csv"]
    assert changes(load(genome)) == 0


def test_a_tag_genome_file_that_was_saved_as_an_array(genome):
    save(genome / "tag_count.json", json.dumps([{"item_id": 1, "tag_id": 1, "num": 2}], indent=2))
    load(genome)
    assert stored("item_tag") == [{"item": "1", "tag": "unused", "count": 2}]


def test_unknown_items_and_tag_ids_are_bad_rows(genome):
    save_lines(
        genome / "tag_count.json", *({"item_id": i, "tag_id": t, "num": 1} for i, t in [(1, 8), (2, 0)])
    )
    with pytest.raises(Refusal, match=r"line 1: .*no tag with the id 8\n.*line 2: .*no item with the id “2”"):
        load(genome)


def test_movielens(tmp_path):
    save(tmp_path / "movies.csv", 'movieId,title,genres\n1,"Toy, The",Kids|Fun\n2,B,(no genres listed)\n')
    save(tmp_path / "links.csv", "movieId,imdbId,tmdbId\n1,0114709,\n")
    save(tmp_path / "tags.csv", 'userId,movieId,tag,timestamp\n2,1,"a, b",1\n3,1,"A, b",1\n3,2,,1\n')
    save(tmp_path / "ratings.csv", "userId,movieId,rating,timestamp\n1,1,4.0,9\n")
    save(tmp_path / "README.txt", "Each line is like\n\n    userId,movieId,rating,timestamp\n\nand so on.\n")
    load(tmp_path)
    first, second = stored("item")
    assert (first["extra"], first["autotags"]) == ({"imdbId": "0114709"}, {"Kids": 1, "Fun": 1})
    assert second == {"id": "2", "title": "B"}
    assert Item.objects.values_list("user_tags__tag__name", "user_tags__count", "popularity").first() == (
        ("a, b", 2, 1)
    )


def test_movielens_links_that_were_saved_as_numbers(tmp_path):
    load(save(tmp_path / "links.csv", "movieId,imdbId,tmdbId\n1,0114709,862.0\n"))
    assert stored("item") == [{"id": "1", "extra": {"imdbId": "0114709", "tmdbId": "862"}}]
    with pytest.raises(Refusal, match=r"line 2: .*saved as a number"):
        load(save(tmp_path / "links.csv", "movieId,imdbId,tmdbId\n1.0,0114709,862\n"))


def test_older_movielens_and_the_older_survey(tmp_path):
    save(tmp_path / "movies.dat", "1::Amélie::Comedy|Romance\n".encode("cp1252"))
    save(tmp_path / "ratings.dat", "7::1::5::978300760\n")
    save(tmp_path / "survey.txt", '5\t0\t1\t"quirky"\t4\n6\t0\t1\tNA\t-1\n')
    load(tmp_path)
    assert stored("item")[0]["title"] == "Amélie"
    assert stored("star_rating") == [{"item": "1", "user": "7", "stars": 5}]
    assert [(a["tag"], a["score"]) for a in stored("answer")] == [('"quirky"', 4), ("NA", -1)]


@pytest.mark.parametrize(("width", "id_at", "tags_at"), [(25, 1, 10), (23, 0, 8)])
@pytest.mark.parametrize("most", [None, 2])
@pytest.mark.parametrize(("quote", "end"), [("", "\n"), ('"', "\r\n"), ("", "\t\n")])
def test_yfcc(tmp_path, width, id_at, tags_at, most, quote, end):
    def line(*cells):
        return "\t".join(quote + cell + quote for cell in cells) + end

    def photo(id_, tags):
        return line(*({id_at: id_, tags_at: tags}.get(at, "") for at in range(width)))

    photos = photo("11", "new+york,c%2B%2B,a%2Cb,%E6%9D%B1%E4%BA%AC") + photo("12", "") + photo("13", "x")
    guesses = line("12", "") + line("13", "sky:0.6") + line("11", "dune:0.51,fog:0.86")
    autotags = save(tmp_path / "yfcc100m_autotags", guesses)
    load(autotags, save(tmp_path / "yfcc100m_dataset.bz2", bz2.compress(photos.encode())), max_items=most)
    expected = [
        {"id": "11", "tags": ["new york", "c++", "a,b", "東京"], "autotags": {"dune": 0.51, "fog": 0.86}},
        {"id": "12"},
        {"id": "13", "tags": ["x"], "autotags": {"sky": 0.6}},
    ]
    assert stored("item") == expected[:most]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("e.csv", 'SourceFile,Keywords,Subject\na.jpg,x,"x, 1.50"\nb.jpg,2024,\n'),
        ("e.csv", 'SourceFile,IPTC:Keywords,XMP-dc:Subject\na.jpg,x,"x, 1.50"\nb.jpg,2024,\n'),
        (
            "e.json",
            '[{\n"SourceFile": "a.jpg", "Keywords": "x", "XMP:Subject": ["x", 1.50]},\n'
            '{"SourceFile": "b.jpg", "IPTC": {"Keywords": 2024}}]',
        ),
    ],
)
def test_exiftool(tmp_path, name, text):
    load(save(tmp_path / name, text))
    assert stored("item") == [{"id": "a.jpg", "tags": ["x", "1.50"]}, {"id": "b.jpg", "tags": ["2024"]}]


def test_exiftools_real_csv_and_json_agree(shared_data):
    load(shared_data / "exiftool" / "exiftool.csv")
    load(shared_data / "exiftool" / "exiftool.json", into="other")
    assert stored("item") == stored("item", "other")
    assert "Æske Øllegård" in stored("item")[-1]["tags"]
