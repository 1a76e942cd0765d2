"""Once a rater's answers are deleted, no model that learnt from them stays."""

from datetime import timedelta

import pytest
from django.utils import timezone

from core.errors import Refusal
from recommender.relevance import snapshot
from recommender.relevance.engine import RelevanceEngine, relevance_models
from recommender.relevance.pairs import predict_named
from recommender.unlearning import follow_withdrawal
from runs.foreground import run_here
from runs.models import State
from runs.sweep import requeue_dead
from survey import withdrawing
from survey.models import Answer


def withdraw(collection, name):
    withdrawing.withdraw_rater(collection.raters.get(external_id=name))


def learnt_from(collection):
    collection.refresh_from_db()
    keys = relevance_models.get(collection).context["rater_ids"].tolist()
    return {rater.external_id for rater in collection.raters.filter(pk__in=keys)}


def test_a_live_model_is_retrained_with_its_parameters_and_older_ones_go(collection, films, train):
    train("popular")
    train("tagdl", epochs=1)
    train("tagdl", epochs=2, seed=7)
    old = collection.versions.get(model="tagdl", is_live=True)
    withdraw(collection, "ann")
    withdraw(collection, "bob")
    assert collection.versions.get(model="tagdl") == old  # it serves meanwhile
    run_here(collection.runs.active().get())
    new = collection.versions.get(model="tagdl")
    assert (new.is_live, new.number, new.params) == (True, 3, old.params)
    assert new.chosen_params == {"epochs": 2, "seed": 7}
    assert learnt_from(collection) == {"cy"}
    assert collection.versions.get(model="popular").number == 1


def test_a_model_that_cannot_be_retrained_goes_all_the_same(collection, trained):
    for name in ("ann", "bob", "cy"):
        withdraw(collection, name)
    with pytest.raises(Refusal, match="is deleted"):
        run_here(collection.runs.active().get())
    assert not collection.versions.exists()


def test_nobody_can_cancel_the_retraining(collection, trained, admin_client):
    withdraw(collection, "ann")
    run = collection.runs.active().get()
    assert ">Cancel<" not in admin_client.get(run.get_absolute_url()).text
    for address in (run.get_absolute_url(), f"/api/v1/collections/{collection.name}/runs/{run.pk}/cancel/"):
        assert admin_client.post(address).status_code == 409
    assert collection.runs.active().get() == run


def test_a_model_goes_even_if_its_retraining_kills_every_worker(collection, trained, settings, admin_client):
    withdraw(collection, "ann")
    run = collection.runs.active().get()
    collection.runs.active().update(
        state=State.RUNNING, deaths=settings.RUN_ATTEMPTS, heartbeat=timezone.now() - timedelta(days=1)
    )
    requeue_dead()
    assert not collection.versions.exists()
    assert "withdrawn answers is deleted" in admin_client.get(run.get_absolute_url()).text
    assert admin_client.get(f"/admin/runs/run/add/?again={run.pk}").context["again"]


def test_a_second_withdrawal_during_the_retraining_leaves_no_gap(collection, trained, monkeypatch):
    read_answers, was_serving = snapshot._answers, []

    def withdraw_after_reading(*arguments):
        was_serving.append(collection.versions.filter(is_live=True).exists())
        answers = read_answers(*arguments)
        if len(was_serving) == 1:
            withdraw(collection, "bob")
        return answers

    withdraw(collection, "ann")
    monkeypatch.setattr(snapshot, "_answers", withdraw_after_reading)
    run_here(collection.runs.active().get())
    assert was_serving == [True, True] and learnt_from(collection) == {"cy"}


def test_a_model_from_before_the_answers_is_left_alone(collection, trained):
    follow_withdrawal(collection, timezone.now())
    assert collection.versions.exists() and not collection.runs.active().exists()


def test_a_training_under_way_starts_again(collection, films, train, monkeypatch):
    read_answers = snapshot._answers

    def withdraw_after_reading(*arguments):
        answers = read_answers(*arguments)
        withdraw(collection, "ann")
        return answers

    monkeypatch.setattr(snapshot, "_answers", withdraw_after_reading)
    train()
    assert learnt_from(collection) == {"bob", "cy"}


def test_personal_predictions_stop_while_a_withdrawal_waits(collection, trained, monkeypatch):
    study, ann = collection.studies.create(name="pilot"), collection.raters.get(external_id="ann")
    ann.external_id = "participant-ann"
    ann.save()
    first, second = (study.sittings.create(rater=ann, digest=number) for number in (1, 2))
    Answer.objects.filter(rater=ann).update(study=study, sitting=first)
    monkeypatch.setattr(RelevanceEngine, "knows_raters", lambda engine, raters: raters == ann.pk)

    def is_personal():
        return predict_named(
            relevance_models.get(collection), ["1"], ["funny"], [ann.external_id], str
        ).personalised[0]

    withdrawing.withdraw_here(second)
    assert not is_personal() and not collection.runs.active().exists()
    withdrawing.reverse_withdrawal(first)
    assert is_personal()
