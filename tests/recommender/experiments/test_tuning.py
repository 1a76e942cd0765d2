import shlex

import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError

from catalog.models import ItemAutotag, ItemTag
from recommender.experiments.search import propose, searches, space_of
from recommender.learning.evaluation.splits import is_reserved
from recommender.learning.registry import MODELS
from recommender.training import checked_params
from runs.models import Run
from survey.models import Answer


def reserved_ids(collection):
    ids = list(collection.items.values_list("external_id", flat=True))
    return [name for name, reserved in zip(ids, is_reserved(ids), strict=True) if reserved]


def test_the_defaults_go_first_and_rounds_follow_until_the_trials_are_spent(photos, command):
    result = command("tune films linear --trials 5 --at-once 2 --folds 2 --set keep=0.5 --json")
    trials = {trial["number"]: trial for trial in result["trials"]}
    assert sorted(trials) == [1, 2, 3, 4, 5]
    assert trials[1]["params"] == {"seed": 0, "keep": 0.5}
    assert {trial["params"]["keep"] for trial in trials.values()} == {0.5}
    assert len({trial["params"].get("ridge") for trial in trials.values()}) == 5
    assert (
        result["score"] == max(trial["score"] for trial in trials.values()) >= result["default_score"] > 0.5
    )
    assert Run.objects.filter(kind="tune-fold").count() == 10
    assert default_storage.listdir("runs") == ([], [])


def test_it_repeats_exactly_whatever_happens_to_the_items_that_reports_test_on(photos, command):
    line = "tune films linear --trials 2 --folds 2 --json"
    before = command(line)["trials"]
    ItemTag.objects.filter(item__external_id__in=reserved_ids(photos)).delete()
    assert command(line)["trials"] == before
    ItemTag.objects.filter(item__external_id__startswith="1").delete()
    assert command(line)["trials"] != before


def test_a_relevance_model_is_tuned_for_the_least_error_without_the_reserved_answers(
    surveyed, memory, command
):
    line = "tune films memory --trials 2 --folds 2 --json"
    result = command(line)
    assert result["goal"] == "MAE"
    assert result["score"] == result["default_score"] < result["trials"][1]["score"]
    assert Answer.objects.filter(item__external_id__in=reserved_ids(surveyed)).update(score=5)
    assert command(line)["trials"] == result["trials"]


def test_when_time_is_up_only_the_defaults_are_scored(photos, command):
    result = command("tune films linear --minutes 1e-9 --folds 2 --thesis-goal --train-on-kept --json")
    assert [trial["number"] for trial in result["trials"]] == [1]
    assert result["summary"].startswith("In 1 trial, nothing beat the defaults of linear, whose recall@3")


def test_the_best_parameters_reach_training_and_reports(photos, command):
    printed = command("tune films bayes --trials 3 --folds 2").splitlines()[-1]
    tuning = Run.objects.get(kind="tune")
    tuning.result["params"]["smoothing"] = 0.125
    tuning.save()
    command(" ".join(shlex.split(printed)[1:]))
    assert photos.versions.get().model == "bayes"
    assert command("evaluate films bayes --tuned --json")["record"]["params"]["bayes"]["smoothing"] == 0.125


def test_the_search_learns_from_earlier_rounds():
    space, gains = space_of("linear", {"ridge": 1}), [({"keep": 0.01}, -1.0)]  # which is outside the space
    for seed in range(8):
        gains += [(params, -abs(params["keep"] - 0.3)) for params in propose(space, gains, 4, seed)]
    misses = [-gain for _, gain in gains[1:]]
    assert sum(misses[-8:]) < sum(misses[:8]) / 2


@pytest.mark.parametrize("model", MODELS)
def test_every_models_space_holds_only_parameters_that_it_accepts(model):
    space = space_of(model, {})
    assert space.keys() == searches(model).keys()
    for end in ("low", "high"):
        params = {name: getattr(span, end) for name, span in space.items()}
        assert checked_params(model, params) == params


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("popular", "no parameters to tune"),
        ("bayes --set smoothing=1", "nothing to search"),
        ("bayes --folds 2 --trials 2", "autotags"),
        ("linear --sample 3", "5 folds need as many development items"),
        ("tagdl", "5 answers with a score, and there are 0"),
        ("linear --minutes nan", "finite"),
    ],
)
def test_mistakes_get_a_message(photos, command, line, message):
    ItemAutotag.objects.all().delete()
    with pytest.raises(CommandError, match=message):
        command(f"tune films {line}")
