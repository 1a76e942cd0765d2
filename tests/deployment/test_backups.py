"""The steps in docs/deployment.md, as they are written there."""

import shutil

import pytest

from tests.docs import blocks, run_script

pytestmark = [pytest.mark.slow, pytest.mark.own_site]

COUNTS = "[model.objects.count() for model in (Item, ItemTag, Answer, Token, ModelVersion, Run)]"
# Stands in for Compose: a container's command runs here, on the site's own database and home folder.
DOCKER = """
docker() {
  [ "$2" = up ] && return
  local command="$*"
  command="${command#* -T * }"
  command="${command//=\\/data/=$TAGSITE_HOME}"
  command="${command/--username=tagsite/}"
  ${command/%tagsite/$DATABASE_URL}
}
"""


def follow(site, words, before="", **variables):
    (steps,) = [block for block in blocks("docs/deployment.md", "console") if words in block]
    run_script(before + steps, site, **variables)


def are_private(site, *names):
    return not any((site.folder / name).stat().st_mode & 0o077 for name in names)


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
    assert are_private(site, "everything.jsonl.gz")
    site.env["DATABASE_URL"] = url
    assert state(site) == before
    assert "version 2" in site.run("train", "sample", "linear")


def test_backing_up_postgres(postgres_site, postgres):
    site, before = postgres_site, stocked(postgres_site)
    follow(site, "--file=tagsite.dump", NEW_DATABASE_URL=(url := postgres.new_database()))
    assert are_private(site, "tagsite.dump", "backup-files")
    shutil.rmtree(site.folder / "home/files")
    (site.folder / "backup-files").rename(site.folder / "home/files")
    site.env["DATABASE_URL"] = url
    assert state(site) == before


def test_backing_up_under_compose(postgres_site, postgres):
    site, before = postgres_site, stocked(postgres_site)
    follow(site, "> home.tar", DOCKER)
    assert are_private(site, "tagsite.dump", "home.tar")
    (empty := site.folder / "new").mkdir()
    site.env |= {"DATABASE_URL": postgres.new_database(), "TAGSITE_HOME": str(empty)}
    follow(site, "< home.tar", DOCKER)
    assert state(site) == before
