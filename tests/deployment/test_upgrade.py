"""A site in full use, as the first release left it, carries on after an upgrade.

`stored/2` holds it on SQLite and `stored/2/postgres` on Postgres. Each `recorded.json` has the site's made-up
secrets, and what that release answered. If a change fails here, migrate; never write the folders anew.
"""

import json
import re
import shutil
import sqlite3
from contextlib import closing, contextmanager
from functools import cache
from html import unescape
from pathlib import Path

import pytest
import requests

from tests.services import wait_for
from tests.site import Site

pytestmark = pytest.mark.own_site

STORED = Path(__file__).parent / "stored" / "2"
DATABASES = ["sqlite", "postgres"]
RUNS, TOKENS = "/admin/runs/run/", "/admin/catalog/token/"
MOVED_PAGES = {"/admin/recommender/run/": RUNS, "/admin/tagsite/token/": TOKENS}


class UpgradedSite(Site):
    def restore(self, stored):
        shutil.copytree(stored / "files", self.folder / "home/files")
        self.recorded = json.loads((stored / "recorded.json").read_text())
        self.token = self.recorded["tokens"]["train"]


@contextmanager
def upgraded(database, folder, request, **variables):
    with UpgradedSite(folder, **variables) as site:
        if database == "sqlite":
            site.restore(STORED)
            with closing(sqlite3.connect(folder / "home/tagsite.sqlite3")) as connection:
                connection.executescript((STORED / "database.sql").read_text())
        else:
            site.restore(STORED / "postgres")
            postgres = request.getfixturevalue("postgres")
            site.env["DATABASE_URL"] = url = postgres.new_database()
            # The server's own user may not be allowed to read the checkout.
            shutil.copy(STORED / "postgres/database.sql", postgres.folder)
            postgres.call("psql", "--set=ON_ERROR_STOP=1", "--file=database.sql", url)
            site.run("migrate")
        yield site


@pytest.fixture(scope="module", params=DATABASES)
def site(request, tmp_path_factory):
    """It has no worker, so its runs go on waiting. No test changes what another looks at."""
    with upgraded(request.param, tmp_path_factory.mktemp("upgraded"), request) as site:
        site.serve("web", "--workers=1")
        yield site


def submit(session, address, form=(), **headers):
    headers["X-CSRFToken"] = session.cookies["csrftoken"]
    reply = session.post(address, form, headers=headers, timeout=120)
    reply.raise_for_status()
    return reply


@cache
def signed_in(site, user):
    session = requests.Session()
    form = session.get(f"{site.url}/admin/login/", timeout=120)
    if user in ("editor", "viewer"):
        form = session.get(f"{site.url}/collections/films/", timeout=120)  # which asks to sign in
    submit(session, form.url, {"username": user, "password": site.recorded["password"], "next": "/"})
    assert "sessionid" in session.cookies, user
    return session


def visit(site, user, path):
    return signed_in(site, user).get(site.url + path, allow_redirects=False, timeout=120)


def text_of(site, user, path):
    page = visit(site, user, path)
    assert page.status_code == 200, path
    return unescape(page.text)


def assert_same(new, old):
    """A later answer may have more fields."""
    if isinstance(old, dict):
        for name in old:
            assert_same(new[name], old[name])
    elif isinstance(old, list):
        for pair in zip(new, old, strict=True):
            assert_same(*pair)
    else:
        assert new == pytest.approx(old, abs=2e-4)


def assert_answers_as_before(site, call):
    reply = site.call(call["path"], call["body"])
    assert reply.status_code == 200, reply.text
    assert_same(reply.json(), call["answer"])


def test_items_tags_and_live_models_answer_as_before(site):
    for call in site.recorded["answers"]:
        assert_answers_as_before(site, call)


def test_an_older_version_can_be_restored_and_answers_as_before(site):
    older, session = site.recorded["older version"], signed_in(site, "permitted")
    live = site.ask("ModelVersion.objects.get(model='linear', is_live=True).pk")
    try:
        submit(session, f"{site.url}/admin/recommender/modelversion/{older['id']}/restore/")
        assert_answers_as_before(site, older)
    finally:
        submit(session, f"{site.url}/admin/recommender/modelversion/{live}/restore/")


def test_versions_keep_their_chosen_parameters_and_their_count(site):
    chosen, asked, counted = site.ask(
        "[list(ModelVersion.objects.values_list('chosen_params', flat=True)),"
        "list(ModelVersion.objects.values_list('run__spec__params', flat=True)),"
        "VersionCount.objects.get(model='linear').last]"
    )
    assert (chosen, any(chosen), counted) == (asked, True, 2)


def test_tokens_are_accepted_and_refused_as_before(site):
    for call in site.recorded["token calls"]:
        statuses = {
            name: requests.request(
                call["method"],
                f"{site.url}/api/v1/collections/{call['path']}",
                json=call["body"],
                headers={"Authorization": f"Bearer {secret}"},
                timeout=120,
            ).status_code
            for name, secret in site.recorded["tokens"].items()
        }
        assert statuses == call["statuses"], call["path"]


def test_a_study_link_takes_newcomers_and_a_sitting_continues(site):
    sitting, session = site.recorded["sitting"], requests.Session()
    link = site.url + sitting["link"]
    assert "A made-up study." in session.get(link, timeout=120).text
    assert submit(session, link, {"consent": "on"}).url == f"{link}pick/"

    session = requests.Session()
    session.cookies["sitting"] = sitting["cookie"]
    page = session.get(link, timeout=120)
    question = sitting["question"]
    assert f'name="question" value="{question["number"]}"' in page.text
    assert question["item"] in page.text
    for answered in range(sitting["answered"] + 1, sitting["length"] + 1):
        form = {"question": question["number"], "score": 4}
        state = submit(session, f"{link}answer/", form, Accept="application/json").json()
        assert (state["answered"], state["warning"]) == (answered, "")
        question = next(iter(state["questions"]), None)
    assert question is None
    own_answers = session.get(f"{link}mine.csv", timeout=120).text.splitlines()[1:]
    assert len(own_answers) == sitting["length"]


def test_each_user_gets_into_the_same_pages_as_before_and_staff_into_those_of_runs(site):
    for page in site.recorded["pages"]:
        path = page["path"]
        for old, new in MOVED_PAGES.items():
            path = path.replace(old, new)
        statuses = {user: visit(site, user, path).status_code for user in page["statuses"]}
        promised = path.startswith(RUNS) and "delete" not in path
        assert statuses == page["statuses"] | ({"staff": 200, "grouped": 200} if promised else {}), path


def test_staff_keep_what_they_were_promised_and_no_more(site):
    api = "/api/v1/collections/films/"
    kept = [f"{api}runs/", f"{api}answers/", "/admin/survey/sitting/", "/admin/catalog/item/"]
    assert {visit(site, "staff", path).status_code for path in kept} == {200}
    assert "Add a tag" in text_of(site, "staff", "/collections/films/items/32/")
    never_theirs = ["/admin/auth/user/", "/admin/catalog/collection/1/delete/", "/admin/survey/study/add/"]
    assert {visit(site, "staff", path).status_code for path in never_theirs} == {403}


def test_only_the_editor_is_still_an_editor(site):
    films = "Collection.objects.get(name='films')"
    assert site.ask(f"[[u.username for u in role.all()] for role in ({films}.editors, {films}.viewers)]") == [
        ["editor"],
        ["viewer"],
    ]


def test_no_content_type_or_permission_is_stale_or_doubled(site):
    stale, types, permissions = site.ask(
        "[[t.model for t in ContentType.objects.all() if not t.model_class()],"
        "list(ContentType.objects.values_list('model', flat=True)),"
        "list(Permission.objects.values_list('codename', flat=True))]"
    )
    assert stale == []
    assert [types.count(model) for model in ("run", "listener", "token")] == [1, 1, 1]
    assert [permissions.count(f"view_{model}") for model in ("run", "listener", "token")] == [1, 1, 1]


def test_the_admins_log_still_links_to_its_objects(site):
    token, run = f"{TOKENS}{site.recorded['revoked token']}/", f"{RUNS}{site.recorded['report']['id']}/"
    recent = text_of(site, "superuser", "/admin/").partition('id="recent-actions-module"')[2]
    assert {f"{token}change/", f"{run}change/"} <= set(re.findall(r'href="([^"]+)"', recent))
    assert "Train popular" in recent  # a run that was deleted
    assert "Unknown content" not in recent
    assert "Changed Revoked." in text_of(site, "superuser", f"{token}history/")
    assert "Looked over." in text_of(site, "superuser", f"{run}history/")


def test_runs_and_their_results_still_show(site):
    recorded = site.recorded
    report, tuning = recorded["report"], recorded["tuning"]
    runs = [*recorded["finished runs"], *recorded["waiting runs"].values()]
    pages = {run: text_of(site, "grouped", f"{RUNS}{run}/change/") for run in runs}
    assert "films.jsonl" in pages[runs[0]]
    assert tuning["summary"] in pages[tuning["id"]]

    address = f"/collections/films/reports/{report['id']}"
    assert report["summary"] in text_of(site, "viewer", f"{address}/")
    assert "linear" in text_of(site, "viewer", f"{address}.csv")
    figures = site.call(f"films/reports/{report['id']}/").json()["figures"]
    assert_same(figures["models"]["linear"]["p50"], report["linear"])


@pytest.mark.slow
@pytest.mark.parametrize("database", DATABASES)
def test_waiting_runs_finish_and_keep_the_parts_that_were_done(database, tmp_path, request):
    """Their messages are lost, and one part was with a worker that is gone."""
    broker = {"REDIS_URL": request.getfixturevalue("redis").url} if database == "postgres" else {}
    with upgraded(database, tmp_path, request, **broker) as site:
        site.serve("serve", "--workers=1")
        runs = {name: site.ended(f"films/runs/{pk}/") for name, pk in site.recorded["waiting runs"].items()}
        assert {name: run["status"] for name, run in runs.items() if run["state"] != "done"} == {}

        assert site.call("films/items/late-1/").json()["tags"] == ["space", "Androids"]
        assert site.call("films/suggest/", {"tags": ["space"], "model": "linear"}).json()["version"] == 3
        before, tuning = site.recorded["finished parts"], runs["suggestion tuning"]["result"]
        assert (len(tuning["trials"]), tuning["default_score"]) == (3, pytest.approx(before["default score"]))
        assert_same(
            runs["suggestion report"]["result"]["figures"]["models"]["linear"]["p50"], before["linear"]
        )
        for name in ("suggestion report", "relevance report"):
            page = text_of(site, "viewer", f"/collections/films/reports/{runs[name]['id']}/")
            assert runs[name]["result"]["summary"] in page

        files = tmp_path / "home/files"
        wait_for(lambda: not [*files.glob("runs/*/*"), *files.glob("uploads/*/*")])
