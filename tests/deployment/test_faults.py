"""Things going wrong, with real processes."""

import os
import resource
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil
import pytest

from tests.services import is_open, wait_for
from tests.site import PAUSABLE, Site

pytestmark = [pytest.mark.slow, pytest.mark.own_site]


@pytest.fixture
def site_variables():
    return PAUSABLE


def stock(site, items_file):
    site.run("import_data", "things", items_file(2000))
    site.run("train", "things", "linear")


def suggest(site):
    return site.call("things/suggest/", {"tags": ["tag-0-0"], "model": "linear"})


@contextmanager
def run_half_way(site):
    """Yields a training run that gets no further until the block ends."""
    with site.paused():
        run = site.train("things", "als")
        wait_for(lambda: site.call(run).json()["progress"] >= 0.5)
        yield run


def versions(site, model):
    return site.ask(f"ModelVersion.objects.filter(model='{model}').count()")


@contextmanager
def under_load(site):
    """Yields the list of replies that three clients get meanwhile."""
    replies, stop = [], threading.Event()

    def keep_asking():
        while not stop.wait(0.02) and len(replies) < 20_000:
            replies.append(suggest(site))

    with ThreadPoolExecutor() as pool:
        clients = [pool.submit(keep_asking) for _ in range(3)]
        try:
            wait_for(lambda: len(replies) > 5)
            yield replies
        finally:
            stop.set()
    for client in clients:
        client.result()


def test_a_run_outlives_its_killed_worker(site, items_file):
    stock(site, items_file)
    site.serve()
    with run_half_way(site) as run:
        os.kill(int(site.ask("Run.objects.first().worker").rpartition(":")[2]), signal.SIGKILL)
        assert site.call("things/suggest/", {"model": "als"}).status_code == 409
    assert site.ended(run)["result"] == {"version": 1}
    assert site.ask("[Run.objects.first().deaths, ModelVersion.objects.count()]") == [1, 2]


def test_a_killed_import_is_finished_before_training(site, items_file):
    site.serve("web")
    with site.paused():
        importing = site.start("import_data", "things", items_file(20_000))
        wait_for(lambda: site.call("things/items/?page_size=1").json().get("results"))
        site.kill(importing)
    assert site.ask("Collection.objects.get().import_unfinished")

    run = site.train("things", "popular")
    site.start("worker")
    site.start("scheduler")
    assert site.ended(run)["facts"]["data"]["user-tags on items"] == 80_000
    assert site.ask("list(Collection.objects.values_list('import_unfinished', 'item_count'))") == [
        [False, 20_000]
    ]


def test_ctrl_c_leaves_no_process_and_the_run_finishes_after_a_restart(site, items_file):
    stock(site, items_file)
    server = site.serve()
    with run_half_way(site) as run:
        family = psutil.Process(server.pid).children(recursive=True)
        os.killpg(server.pid, signal.SIGINT)  # as a terminal does
        assert server.wait(60) == 0
    assert [one for one in family if one.is_running() and one.status() != psutil.STATUS_ZOMBIE] == []
    assert not is_open(site.port)
    assert "Traceback" not in site.log.read_text()

    site.serve()
    assert site.ended(run)["result"] == {"version": 1}
    assert site.log.read_text().count("with the password") == 1


def test_pressing_train_twice_and_delivering_twice_train_once(postgres_site, items_file):
    site = postgres_site
    stock(site, items_file)
    site.serve("web")
    with ThreadPoolExecutor() as pool:
        (run,) = set(pool.map(lambda _: site.train("things", "als"), range(6)))  # and six messages
    site.start("worker", "--concurrency=2")
    assert site.ended(run)["state"] == "done"
    assert site.ended(site.train("things", "popular"))["state"] == "done"  # behind all of them
    assert versions(site, "als") == 1


def test_cancelling_frees_the_worker(sqlite_site, items_file):
    site = sqlite_site
    stock(site, items_file)
    site.serve()
    with run_half_way(site) as run:
        assert site.call(f"{run}cancel/", {}).json()["state"] == "cancelled"
        following = site.train("things", "linear")
        wait_for(lambda: site.call(following).json()["state"] == "running")
    assert site.ended(following)["state"] == "done"
    assert versions(site, "als") == 0


def test_losing_redis_loses_no_run_and_no_suggestion(postgres_site, redis, items_file):
    site = postgres_site
    stock(site, items_file)
    site.serve()
    with under_load(site) as replies:
        with run_half_way(site) as run:
            runs = [run, site.train("things", "popular")]
            redis.stop()
        runs.append(site.train("things", "linear"))
        assert suggest(site).status_code == 200
        redis.start()
        assert [site.ended(run)["result"]["version"] for run in runs] == [1, 1, 2]
        assert suggest(site).json()["version"] == 2
    assert {reply.status_code for reply in replies} == {200}


def test_everything_recovers_from_a_restart_of_postgres(postgres, redis, tmp_path, items_file):
    variables = {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url, **PAUSABLE}
    with Site(tmp_path, TAGSITE_RUN_SILENCE_SECONDS="10", **variables) as site:
        site.serve()
        stock(site, items_file)
        with under_load(site) as replies, run_half_way(site) as run:
            postgres.stop()
            try:
                wait_for(lambda: replies[-1].status_code != 200)
            finally:
                postgres.start()
        assert {reply.status_code for reply in replies} == {200, 503}
        assert [suggest(site).status_code for _ in range(20)] == [200] * 20
        assert site.ended(run)["state"] == "done"
        assert versions(site, "als") == 1


def test_a_full_store_fails_the_run_and_the_old_version_serves(postgres_site, items_file):
    site = postgres_site
    stock(site, items_file)
    site.serve("web")
    worker = site.start("worker")
    for process in [psutil.Process(worker.pid), *psutil.Process(worker.pid).children()]:
        process.rlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))  # a write then fails half way
    ended = site.ended(site.train("things", "linear"))
    assert (ended["state"], ended["status"]) == ("failed", "The model could not be stored: File too large.")
    assert suggest(site).json()["version"] == 1
    assert len(list((site.folder / "home/files/models").iterdir())) == 1


def test_no_request_fails_while_models_are_retrained_and_pruned(site, items_file):
    site.env["TAGSITE_VERSIONS_KEPT"] = "2"
    stock(site, items_file)
    site.serve()
    with under_load(site) as replies:
        for ridge in (1, 2, 4):
            site.ended(site.train("things", "linear", ridge=ridge))
        wait_for(lambda: replies[-1].json()["version"] == 4)
    assert {reply.status_code for reply in replies} == {200}
