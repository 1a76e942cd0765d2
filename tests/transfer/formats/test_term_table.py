import pytest

from tests.importing import changes, load, save, stored
from tests.vocabularies import films, tag, term, tree

pytestmark = pytest.mark.django_db


def table(tmp_path, text):
    report = load(save(tmp_path / "terms.csv", text))
    assert changes(load(tmp_path / "terms.csv")) == 0
    return report


def test_links_go_by_label_and_a_broader_term_needs_no_row(tmp_path):
    table(
        tmp_path,
        "Term;Synonyms;Broader term;Related;Scope note;Never suggested;Replaced by\n"
        'cats;felines|cats, domestic;animals;dogs;They purr.;;\ndogs;;"animals; pets";;;x;\n'
        "cats;;pets;;;;\nhounds;;;;;;dogs\nLouvre;;Paris, France;;;;\n",
    )
    assert tree() == {
        **{"cats": ["animals", "pets"], "dogs": ["animals", "pets"], "animals": [], "pets": []},
        **{"Louvre": ["Paris, France"], "Paris, France": []},
    }
    assert [tag(name).name for name in ("cats, domestic", "hounds")] == ["cats", "dogs"]
    assert term("cats").descriptions == {"": "They purr."} and not term("dogs").suggestible


def test_annifs_csv_has_a_label_for_each_language(tmp_path):
    table(tmp_path, "uri,label_fi,label_en,notation\nhttp://x.org/1,kissat,cats,59\n")
    assert (term("cats").labels, films().language) == ({"fi": "kissat", "en": "cats"}, "en")


def test_rows_may_name_their_parents_by_id(tmp_path):
    table(tmp_path, "id,term,parent_id\n1,rivers,\n2,money,\n3,bank,1\n4,bank,2\n")
    assert tree() == {"rivers": [], "money": [], "bank (rivers)": ["rivers"], "bank (money)": ["money"]}


def test_a_plain_list_of_tags(tmp_path):
    table(tmp_path, "tag\ncats\n007\n")
    assert tree() == {"cats": [], "007": []}


@pytest.mark.parametrize("header", ["id,tag", "uri,tag", "item,term", "id,label", "id,name"])
def test_a_table_about_items_is_left_to_them(tmp_path, header):
    table(tmp_path, f"{header}\nhttp://x.org/1,term\n")
    assert len(stored("item")) == 1 and not stored("term")


def test_a_thesaurus_leads_from_a_term_to_the_one_to_use(tmp_path):
    table(tmp_path, "Term,USE\nHounds,Dogs\nDogs,\n")
    assert (tree(), tag("hounds").name) == ({"Dogs": []}, "Dogs")
    load(save(tmp_path / "herbs.csv", "Term,Broader,Use\nMint,Herbs,Tea\n"), into="herbs")
    assert tree("herbs") == {"Mint": ["Herbs"], "Herbs": []}
