import sys
from types import SimpleNamespace

from tests.importing import load, save, stored
from transfer.formats import registry
from transfer.formats.base import Reading


def test_a_binary_format_takes_one_module_and_one_line(db, tmp_path, monkeypatch):
    def records(file):
        with file.open() as stream:
            yield from ((1, "item", {"id": byte}) for byte in stream.read())

    def claim(files, options):
        ours = [file for file in files if file.plain_name.suffix == ".ids"]
        return [Reading(file, "an id a byte", lambda file=file: records(file)) for file in ours]

    monkeypatch.setitem(sys.modules, "transfer.formats.ids", SimpleNamespace(claim=claim, SUFFIXES={".ids"}))
    monkeypatch.setattr(registry, "FORMATS", [*registry.FORMATS, "ids"])
    save(tmp_path / "folder" / "a.ids", bytes([0, 1]))
    save(tmp_path / "folder" / "b.csv", "id\n2\n")
    load(tmp_path / "folder")
    assert sorted(item["id"] for item in stored("item")) == ["0", "1", "2"]
