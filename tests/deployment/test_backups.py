"""The steps in docs/deployment.md, as they are written there."""

import shutil

import pytest

from tests.docs import blocks, run_script

pytestmark = [pytest.mark.slow, pytest.mark.own_site]

COUNTS = "[model.objects.count() for model in (Item, ItemTag, Answer, Token, ModelVersion, Run)]"


def follow(site, words, **variables):
    (steps,) = [block for block in blocks("docs/deployment.md", "console") if words in block]
    run_script(steps, site, **variables)


def state(site):
    (site.folder / "query.jsonl").write_text('{"item": "toy-story"}')
    return site.ask(COUNTS), site.run("suggest", "sample", "query.jsonl")


def stocked(site):
    site.run("prepare")
    site.run("create_token", "kept")
    return state(site)


def test_backing_up_sqlite_and_moving_the_backup_to_postgres(sqlite_site, postgres):
    site, before = sqlite_site, stocked(sqlite_site)
    follow(site, "VACUUM INTO")
    shutil.rmtree(site.env["TAGSITE_HOME"])
    site.env["TAGSITE_HOME"] = str(site.folder / "backup")
    assert state(site) == before

    follow(site, "dumpdata", NEW_DATABASE_URL=(url := postgres.new_database()))
    site.env["DATABASE_URL"] = url
    assert state(site) == before
    assert "version 2" in site.run("train", "sample", "linear")


def test_backing_up_postgres(postgres_site, postgres):
    site, before = postgres_site, stocked(postgres_site)
    follow(site, "pg_dump", NEW_DATABASE_URL=(url := postgres.new_database()))
    shutil.rmtree(site.folder / "home/files")
    (site.folder / "backup-files").rename(site.folder / "home/files")
    site.env["DATABASE_URL"] = url
    assert state(site) == before
