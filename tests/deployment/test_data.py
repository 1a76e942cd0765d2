"""Data through real processes: at odd addresses, and moved to another database."""

import json
from urllib.parse import quote

import pytest
import requests

pytestmark = [pytest.mark.slow, pytest.mark.own_site]


def test_an_item_whose_id_ends_like_a_sub_address(sqlite_site):
    site = sqlite_site
    site.ask("Collection.objects.create(name='films').pk")
    site.serve("web", "--workers=1")

    def call(method, path, body=None):
        address, token = f"{site.url}/api/v1/collections/films/items/{path}", f"Bearer {site.token}"
        return requests.request(method, address, json=body, headers={"Authorization": token}, timeout=120)

    for id_ in "a", "a/tags", "a/suggestions", "東京/b/similar":
        path = f"{quote(id_, safe='')}/"
        assert call("PUT", path, {"title": id_}).status_code == 201
        assert call("POST", f"{path}tags/", {"tags": [id_]}).json()["id"] == id_
        assert call("GET", path).json()["tags"] == [id_]
    assert call("DELETE", "a%2Ftags/").status_code == 204
    assert call("POST", "a/tags/", {"tags": ["b"]}).json()["tags"] == ["a", "b"]


def test_ids_of_deleted_rows_are_not_used_again_after_a_move(sqlite_site, postgres):
    site = sqlite_site
    (site.folder / "items.jsonl").write_text(json.dumps({"id": "1", "tags": ["kept", "deleted"]}))
    site.run("import_data", "films", "items.jsonl")
    delete = "__import__('catalog.tags').tags.delete(Tag.objects.get(name='deleted'))"
    last, _ = site.ask(f"[Tag.objects.get(name='deleted').pk, {delete}]")
    excluded = ["--exclude=contenttypes", "--exclude=auth.permission"]
    for target in postgres.new_database(), f"sqlite:///{site.folder}/back.sqlite3":
        site.run("dumpdata", "--natural-foreign", *excluded, "--output=all.jsonl", "--format=jsonl")
        site.env["DATABASE_URL"] = target
        site.run("migrate")
        site.run("loaddata", "all.jsonl")
        new = "Tag.objects.create(name='new', collection=Collection.objects.get())"
        fresh, _ = site.ask(f"[(tag := {new}).pk, tag.delete()]")
        assert fresh > last
        last = fresh
