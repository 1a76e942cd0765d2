import orjson
import pytest

from tests.importing import changes, load, save
from transfer.exporting import export_collection


@pytest.mark.django_db(transaction=True)
def test_huge_and_tiny_numbers_come_out_as_they_went_in(collection, tmp_path):
    extra = {"mass": 5.97e24, "more": [-1.7e308, 5e-324, 2**63 - 1, {"deep": 1e20}]}
    load(path := save(tmp_path / "i.jsonl", orjson.dumps({"id": "earth", "extra": extra})))
    assert changes(load(path)) == 0
    export_collection(collection, tmp_path / "out")
    assert orjson.loads((tmp_path / "out/items.jsonl").read_bytes())["extra"] == extra
