import pytest

from catalog.models import Collection
from catalog.vocabulary.terms import terms_of
from core.errors import Refusal
from tests.importing import changes, everything, load, save, stored
from transfer.exporting import export_collection

pytestmark = pytest.mark.django_db
TSV = '<http://x.org/1>\tcats\n<http://x.org/2>\t"Weird" Al, singer\t78.4\n\n<http://x.org/3>\tdogs\r\n'


def test_terms_become_tags_that_items_match_by_label(tmp_path):
    load(save(tmp_path / "items.jsonl", '{"id": "1", "tags": ["Cats"]}'), save(tmp_path / "v.tsv", TSV))
    terms = terms_of(Collection.objects.get()).values()
    assert [(term.uri[-1], term.name) for term in terms] == [
        ("1", "cats"),
        ("2", '"Weird" Al, singer'),
        ("3", "dogs"),
    ]
    assert stored("item") == [{"id": "1", "tags": ["cats"]}]
    assert changes(load(tmp_path / "v.tsv")) == 0


def test_a_line_without_a_label_is_named(tmp_path):
    with pytest.raises(Refusal, match="line 5: a line needs a URI"):
        load(save(tmp_path / "v.tsv", TSV + "<http://x.org/4>\n"))


def test_it_survives_an_export(tmp_path):
    load(save(tmp_path / "v.tsv", TSV))
    export_collection(Collection.objects.get(), tmp_path / "out")
    load(tmp_path / "out", into="copy")
    assert everything("copy") == everything()
    assert len(stored("term", "copy")) == 3
