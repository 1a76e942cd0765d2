from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.utils import timezone

from core.errors import Refusal
from recommender.training import training_run
from runs import queueing
from runs.execution import claim, execute
from runs.foreground import run_here
from runs.jobs import IMPORT, Child, Job
from runs.models import Listener, Run, State
from runs.progress import ClaimLost, RunProgress
from runs.sweep import requeue_dead, sweep
from tagsite.wiring import JOBS


def add_up(run, progress):
    if not run.children.exists():
        return [Child("halve", spec={"number": number}) for number in run.spec["numbers"]]
    return {"sum": sum(child.result["half"] for child in run.children.all())}


def halve(run, progress):
    return {"half": run.spec["number"] / 2}


def diverge(run, progress):
    for epoch, loss in enumerate([2, float("inf"), float("nan")]):
        progress.curve("loss", epoch, loss)
    return {}


@pytest.fixture(autouse=True)
def toy_jobs(monkeypatch):
    monkeypatch.setitem(JOBS, "add_up", Job(f"{__name__}:add_up", "Add up"))
    monkeypatch.setitem(JOBS, "halve", Job(f"{__name__}:halve", "Halve"))
    monkeypatch.setitem(JOBS, "diverge", Job(f"{__name__}:diverge", "Diverge"))


def fall_silent(run):
    Run.objects.filter(pk=run.pk).update(heartbeat=timezone.now() - timedelta(hours=1))


def test_the_same_request_joins_the_run_under_way(films):
    first = training_run(films, "linear", {"ridge": "2"})
    assert training_run(films, "linear", {"ridge": 2.0}) == first
    assert training_run(films, "linear", {"ridge": 3}) != first
    run_here(first)
    assert training_run(films, "linear", {"ridge": 2}) != first


def test_a_message_delivered_twice_trains_once(films):
    run = training_run(films, "popular")
    assert [execute(run.pk), execute(run.pk)] == [True, False]
    assert films.versions.count() == 1


def test_a_parent_is_called_again_when_its_children_are_done(collection):
    assert run_here(queueing.create(collection, "add_up", spec={"numbers": [2, 4, 8]})).result == {"sum": 7}


def test_a_failed_child_fails_its_parent_and_spares_the_rest_the_work(collection):
    run = queueing.create(collection, "add_up", spec={"numbers": [2, "x", 8]})
    with pytest.raises(Refusal, match="Halve: TypeError"):
        run_here(run)
    assert [child.state for child in run.children.order_by("pk")] == ["done", "failed", "cancelled"]


def test_cancelling_a_parent_cancels_its_children(collection):
    run = queueing.create(collection, "add_up", spec={"numbers": [2, 4]})
    execute(run.pk)
    queueing.cancel(run)
    assert set(Run.objects.values_list("state", flat=True)) == {State.CANCELLED}


def test_a_silent_run_is_retried_a_few_times_and_then_fails(films):
    run, states = training_run(films, "popular"), []
    for _ in range(3):
        claim(run.pk)
        requeue_dead()
        assert Run.objects.get().state == State.RUNNING
        fall_silent(run)
        requeue_dead()
        states.append(Run.objects.get().state)
    assert states == ["queued", "queued", "failed"]


def test_a_worker_that_was_given_up_on_can_write_nothing(films):
    run = claim(training_run(films, "popular").pk)
    fall_silent(run)
    requeue_dead()
    claim(run.pk)
    with pytest.raises(ClaimLost), RunProgress(run, None).while_ours():
        pass


def test_training_waits_for_an_import(films):
    importing, run = queueing.create(films, IMPORT), training_run(films, "popular")
    assert not execute(run.pk)
    queueing.cancel(importing)
    assert execute(run.pk)


@pytest.mark.parametrize(
    ("has_stored", "deaths", "is_taken_over"), [(False, 1, False), (True, 1, True), (True, 2, False)]
)
def test_a_command_is_not_killed_by_an_import_that_killed_another(
    collection, monkeypatch, capsys, has_stored, deaths, is_taken_over
):
    monkeypatch.setitem(JOBS, IMPORT, JOBS["halve"])
    type(collection).objects.update(import_unfinished=has_stored)
    dead = queueing.create(collection, IMPORT, spec={"number": 2})
    for _ in range(deaths):
        requeue_dead()
        fall_silent(claim(dead.pk))
    assert run_here(queueing.create(collection, IMPORT, spec={"number": 4})).result == {"half": 2}
    dead.refresh_from_db()
    assert dead.state == (State.DONE if is_taken_over else State.FAILED)
    assert ("given up" in capsys.readouterr().err) != is_taken_over


def test_a_command_leaves_a_dead_import_to_a_worker_if_there_is_one(collection, monkeypatch):
    Listener.objects.create(worker="one", queue="default", seen=timezone.now())
    dead = queueing.create(collection, IMPORT)
    fall_silent(claim(dead.pk))
    requeue_dead()
    seen = []

    def work(seconds):
        seen.append(Run.objects.get(pk=dead.pk).state)
        queueing.cancel(dead)

    monkeypatch.setattr("runs.foreground.time", SimpleNamespace(sleep=work))
    run_here(queueing.create(collection, "halve", spec={"number": 4}))
    assert seen == [State.QUEUED]


def test_a_run_that_no_worker_listens_for_says_so(films):
    run = training_run(films, "gmf")
    Listener.objects.create(worker="one", queue="default", seen=timezone.now())
    Listener.objects.create(worker="gone", queue="gpu", seen=timezone.now() - timedelta(hours=1))
    assert "No worker is listening on the gpu queue" in run.status
    Listener.objects.create(worker="two", queue="gpu", seen=timezone.now())
    assert run.status == ""


def test_so_does_one_whose_parts_no_worker_listens_for(collection):
    run = queueing.create(collection, "add_up", spec={"numbers": [2, 4]})
    execute(run.pk)
    run.refresh_from_db()
    run.children.update(queue="gpu")
    Listener.objects.create(worker="one", queue="default", seen=timezone.now())
    assert "No worker is listening on the gpu queue" in run.status
    claim(run.children.first().pk)  # as a command does, with no worker
    assert run.status == ""


def test_a_run_shows_as_running_from_its_first_part_to_its_end(collection):
    run, seen = queueing.create(collection, "add_up", spec={"numbers": [2]}), []
    while run.is_active:
        seen.append((run.state, run.shown_state))
        execute(Run.objects.filter(state=State.QUEUED).get().pk)
        run.refresh_from_db()
    assert seen == [("queued", "queued"), ("waiting", "running"), ("queued", "running")]


def test_a_command_that_waits_its_turn_does_not_lose_its_import_to_a_worker(collection, monkeypatch):
    claim(queueing.create(collection, IMPORT).pk)
    run, sent = queueing.create(collection, IMPORT, spec={"paths": []}), []
    monkeypatch.setattr("runs.sweep.send", sent.append)
    fall_silent(run)
    assert not execute(run.pk)
    sweep()
    assert sent == []
    fall_silent(run)  # the command has gone
    sweep()
    assert sent == [run]


@pytest.mark.parametrize("has_worker", [True, False])
def test_messages_do_not_pile_up_for_a_run_that_must_wait(collection, monkeypatch, has_worker):
    clock, sent = [timezone.now()], []
    monkeypatch.setattr(timezone, "now", lambda: clock[0])
    monkeypatch.setattr("runs.sweep.send", sent.append)
    tomorrow = clock[0] + timedelta(days=1)
    worker = Listener(worker="one", queue="default", seen=tomorrow)
    long = queueing.create(collection, "diverge")
    Run.objects.update(state=State.RUNNING if has_worker else State.DONE, heartbeat=tomorrow, worker="far:1")
    if has_worker:
        worker.save()
    run = queueing.create(collection, "add_up")
    Run.objects.filter(pk=run.pk).update(heartbeat=clock[0])

    def sweep_after(seconds):
        clock[0] += timedelta(seconds=seconds)
        sweep()

    for _ in range(60):
        sweep_after(60)
    assert sent == [run] * 5  # after 1, 3, 7, 15 and 31 minutes
    Run.objects.filter(pk=long.pk).update(state=State.DONE)
    worker.save()
    sweep_after(2)
    assert sent == [run] * 6


def test_a_loss_that_blows_up_does_not_stop_the_run_from_ending(collection):
    assert run_here(queueing.create(collection, "diverge")).curves == {"loss": [[0, 2]]}
