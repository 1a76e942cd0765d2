"""Servers that do not answer, or are not who they say."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tagsite.serving.gateway import THREADS
from tests.services import TLSRedis, silent_server, wait_for
from tests.site import submit

pytestmark = [pytest.mark.slow, pytest.mark.own_site]


def test_silent_redis_and_mail_servers_hold_up_no_request(sqlite_site, items_file):
    site = sqlite_site
    site.run("import_data", "things", items_file(50))
    site.ask("User.objects.create_user('ada', 'ada@example.org', 'old').pk")
    with silent_server() as port, ThreadPoolExecutor(2 * THREADS) as pool:
        silent = {"REDIS_URL": f"redis://127.0.0.1:{port}/0", "EMAIL_URL": f"smtp://127.0.0.1:{port}"}
        site.serve("web", "--workers=1", **silent)
        reset = submit(site.session(), f"{site.url}/accounts/password_reset/", {"email": "ada@example.org"})
        assert (reset.status_code, "Mail could not" in site.log.read_text()) == (200, False)
        runs = pool.map(lambda ridge: site.train("things", "linear", ridge=ridge), range(1, 2 * THREADS))
        assert {site.call(run).json()["state"] for run in runs} == {"queued"}
        wait_for(lambda: "Mail could not be sent" in site.log.read_text())


def test_a_silent_postgres_is_given_up_on(sqlite_site):
    with silent_server() as port:
        sqlite_site.env["DATABASE_URL"] = f"postgres://127.0.0.1:{port}/tagsite"
        assert "timeout expired" in sqlite_site.attempt("create_token", "a").stderr


def test_redis_over_tls_must_prove_its_name(sqlite_site, items_file, redis):
    site = sqlite_site
    site.run("import_data", "things", items_file(50))

    def complaint(url):
        site.env["REDIS_URL"] = url
        return site.attempt("train", "things", "popular", "--queue").stderr

    with TLSRedis() as server:
        trust = f"?ssl_ca_certs={server.folder}/certificate.pem"
        assert "certificate verify failed" in complaint(f"rediss://localhost:{server.port}/0")
        assert "mismatch" in complaint(f"rediss://127.0.0.1:{server.port}/0{trust}")
        assert "broker failed" not in complaint(f"rediss://localhost:{server.port}/0{trust}")
        site.start("worker")
        wait_for(lambda: site.ask("ModelVersion.objects.count()"))


def test_the_embedded_queue_keeps_only_waiting_messages(sqlite_site, items_file):
    site = sqlite_site

    def messages():
        with closing(sqlite3.connect(site.folder / "home/broker.sqlite3")) as queue:
            return sorted(queue.execute("SELECT visible FROM kombu_message"))

    site.run("import_data", "things", items_file(50))
    site.run("train", "things", "popular", "gmf", "--queue")
    site.start("worker", "--queues=default")
    wait_for(lambda: messages() == [(0,), (1,)])
    site.start("scheduler")
    wait_for(lambda: set(messages()) == {(1,)})
