"""A site as it is really run: nginx with TLS, two web processes, two workers, PgBouncer, Redis and mail."""

import csv
import email
import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from aiosmtpd.controller import Controller

from tests.docs import blocks
from tests.services import Nginx, PgBouncer, Redis, free_port, wait_for
from tests.site import PAUSABLE, Site, submit
from tests.support import missing
from transfer.formats.export import MANIFEST

pytestmark = [pytest.mark.slow, pytest.mark.own_site]

ITEMS = 3000  # more than a cursor fetches at once


class Mailbox(list):
    async def handle_DATA(self, server, session, envelope):
        self.append(email.message_from_bytes(envelope.content))
        return "250 OK"


@pytest.fixture(scope="module")
def site(postgres, tmp_path_factory):
    if not (Nginx.program and PgBouncer.program and Redis.installed):
        missing("nginx, PgBouncer or Redis")
    with ExitStack() as stack:
        (mail := Controller(Mailbox(), "127.0.0.1", free_port())).start()
        stack.callback(mail.stop)
        variables = {
            "DATABASE_URL": stack.enter_context(PgBouncer(postgres)).new_database(),
            "REDIS_URL": stack.enter_context(Redis()).url,
            "EMAIL_URL": f"smtp://127.0.0.1:{mail.port}",
            "TAGSITE_BEHIND_TLS_PROXY": "1",
        }
        site = stack.enter_context(Site(tmp_path_factory.mktemp("production"), **variables, **PAUSABLE))
        site.serve("web", "--workers=2")
        for command in ("worker", "worker", "scheduler"):
            site.start(command)
        (server,) = blocks("docs/deployment.md", "nginx")
        nginx = stack.enter_context(Nginx(server.replace(":8000", f":{site.port}")))
        site.url, site.certificate = f"https://localhost:{nginx.port}", str(nginx.certificate)
        site.mailbox, site.admin = mail.handler, site.signed_in()

        rows = "".join(f"{n},{'word ' * 800},a{n % 7}|b{n % 5}|c{n % 2}\n" for n in range(ITEMS))
        imported = site.upload(site.admin, "things", [("12 MB.csv", f"id,description,tags\n{rows}")])
        assert imported["state"] == "done", imported["status"]
        yield site
        assert "Traceback" not in site.log.read_text()


def test_the_site_knows_its_address_and_scheme(site):
    assert {cookie.name: cookie.secure for cookie in site.admin.cookies}["sessionid"]
    assert site.call("things/items/").json()["next"].startswith(f"{site.url}/api/")
    direct = site.session().get(f"http://127.0.0.1:{site.port}/", allow_redirects=False)
    assert direct.headers["Location"].startswith("https://")


def test_a_password_is_reset_by_mail(site):
    site.ask("User.objects.create_user('ada', 'ada@example.org', 'old').pk")
    browser, new = site.session(), "another long password"
    submit(browser, f"{site.url}/accounts/password_reset/", {"email": "ada@example.org"})
    (message,) = wait_for(lambda: site.mailbox)
    link = re.search(r"https://\S+", message.get_payload(decode=True).decode())[0]
    submit(browser, browser.get(link).url, {"new_password1": new, "new_password2": new})
    submit(browser, f"{site.url}/accounts/login/", {"username": "ada", "password": new})
    assert "sessionid" in browser.cookies


def test_a_chunked_body_passes_the_proxy(site):
    reply = site.session().put(
        f"{site.url}/api/v1/collections/things/items/0/",
        iter([b'{"title": "Ch', b'unks", "tags": ["a0", "b0", "c0"]}']),
        headers={"Authorization": f"Bearer {site.token}"},
    )
    assert reply.json()["title"] == "Chunks"


def test_two_workers_train_at_once_and_both_web_processes_follow_a_merge(site):
    def offered():
        with ThreadPoolExecutor(8) as pool:
            replies = pool.map(lambda _: site.call("things/suggest/", {"limit": 50}), range(40))
        return {one["tag"] for reply in replies for one in reply.json()["suggestions"]}

    with site.paused():
        runs = [site.train("things", model) for model in ("linear", "popular")]
        wait_for(lambda: {site.call(run).json()["state"] for run in runs} == {"running"})
    assert [site.ended(run)["state"] for run in runs] == ["done", "done"]
    assert {"c0", "c1"} <= offered()

    pks = site.ask("dict(Tag.objects.filter(name__startswith='c').values_list('name', 'pk'))")
    form = {"action": "merge", "_selected_action": [*pks.values()], "target": pks["c0"]}
    assert "Merged into" in submit(site.admin, f"{site.url}/admin/catalog/tag/", form).text
    assert {"c0", "c1"} & offered() == {"c0"}
    assert site.ask("Tag.objects.get(name='c0').item_count") == ITEMS

    download = site.admin.get(f"{site.url}/collections/things/suggestions.csv").text.splitlines()
    assert len({row[0] for row in csv.reader(download[1:])}) == ITEMS


def test_a_report_is_shared_among_the_workers(site):
    report = site.call("things/reports/", {"models": ["linear"]}).json()["id"]
    assert site.ended(f"things/runs/{report}/")["state"] == "done"


def test_downloads_and_the_export_are_whole(site):
    (site.folder / "answers.csv").write_text(
        "rater,item,tag,score\n" + "".join(f"r,{n},a0,{n % 5 + 1}\n" for n in range(ITEMS))
    )
    site.run("import_data", "things", "answers.csv")
    for name in ("items.csv?rows=items", "survey/answers.csv"):
        lines = site.admin.get(f"{site.url}/collections/things/{name}").text.splitlines()
        assert len(lines) == 1 + ITEMS
    site.run("export_data", "things", "export")
    files = json.loads((site.folder / "export" / MANIFEST).read_text())["files"]
    assert files["items.jsonl"]["records"] == files["survey_answers.jsonl"]["records"] == ITEMS
