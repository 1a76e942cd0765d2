"""What only `genome` does."""

import pytest

from recommender.relevance import priorities
from recommender.relevance.engine import relevance_models
from recommender.relevance.pairs import predict_named
from survey.models import Answer, QuestionPriority

QUICK = {"use_encoder": False, "networks": 1, "epochs": 30}


def test_a_rater_gets_their_own_prediction_until_they_withdraw(collection, films, train):
    Answer.objects.filter(rater__external_id="ann", score=5).update(score=2)
    train("genome", **QUICK)

    def ask():
        raters = ["ann", "bob", "", "nobody"]
        found = predict_named(relevance_models.get(collection), ["4"] * 4, ["mafia"] * 4, raters, str)
        return found.prediction.relevance.tolist(), found.personalised.tolist()

    (ann, bob, anyone, nobody), personalised = ask()
    assert (ann < bob, anyone, personalised) == (True, pytest.approx(nobody), [True, True, False, False])
    collection.raters.filter(external_id="ann").update(has_withdrawn=True)
    relevance, personalised = ask()
    assert (relevance[0], personalised[0]) == (pytest.approx(anyone), False)


def test_training_gives_the_survey_priorities_for_its_tags(collection, films, train):
    train("vig")
    assert not QuestionPriority.objects.exists()
    train("genome", **QUICK)
    assert QuestionPriority.objects.count() == 20 * 5
    likelihood = dict(
        QuestionPriority.objects.filter(item=films["Mob 1"]).values_list("tag__name", "likelihood")
    )
    assert likelihood["mafia"] > 0.5 > likelihood["space"]

    study = collection.studies.create(name="next")
    study.tags.set(collection.tags.filter(name__in=["funny", "never asked"]))
    train("genome", **QUICK)
    assert set(QuestionPriority.objects.values_list("tag__name", flat=True)) == {"funny", "never asked"}


def test_a_fault_in_storing_priorities_leaves_the_run_done(collection, films, train, monkeypatch):
    def full_disk(*_):
        raise OSError("no space left")

    monkeypatch.setattr(priorities, "replace_priorities", full_disk)
    train("genome", **QUICK)
    run = collection.runs.get()
    assert (run.state, "could not be renewed: no space left" in run.log) == ("done", True)


def test_it_answers_with_every_surveyed_tag_blocked_and_past_the_last_page(
    collection, films, train, api, add_item
):
    train("genome", **QUICK)
    add_item("new", ["funny"])
    client, url = api(), "/api/v1/collections/films/"
    assert client.get(f"{url}items/new/similar/?more=space").json()["results"][0]["title"].startswith("Space")
    assert client.get(f"{url}tags/funny/items/?page=9").json()["results"] == []
    collection.tags.exclude(name="never asked").update(blocked=True)
    collection.revise()
    for path in ("1/relevance/", "new/relevance/", "1/similar/", "new/similar/?more=never asked"):
        assert client.get(f"{url}items/{path}").json()["results"] == []
