import json

import numpy as np
import pytest
from django.core.management import CommandError

from recommender.experiments.document import Report, csv_rows
from recommender.learning.evaluation.rating import Folds
from survey.models import Answer
from tests.recommender.experiments.conftest import Memory


def test_the_papers_table_with_its_tests_and_breakdowns(surveyed, command):
    report = command("evaluate films average vig --json")
    figures, scores = report["figures"], np.array(Answer.objects.scored().values_list("score", flat=True))
    vig, average = (figures["models"][model] for model in ("vig", "average"))
    assert report["summary"].startswith("Use vig:")
    assert (figures["answers"], len(vig["by_answer"]["mae_by_fold"])) == (len(scores), 10)
    assert average["by_answer"]["mae"]["value"] == pytest.approx(
        np.abs(scores - scores.mean()).mean(), abs=0.01
    )
    assert average["by_answer"]["rmse"]["value"] == pytest.approx(scores.std(), abs=0.01)
    assert [(test["better"], test["significant"]) for test in figures["tests"]] == [("vig", True)]
    assert vig["mae_by_group"]["objective"]["high"] < vig["mae_by_group"]["subjective"]["low"]
    assert vig["reliability"][0]["actual"] + 1 < vig["reliability"][-1]["actual"]
    assert any("reviews and no star ratings" in notice for notice in report["notices"])
    assert "simulated" not in report["summary"]
    assert "secret-rater" not in json.dumps(report)


def test_it_repeats_exactly(surveyed, command):
    first, second = (command("evaluate films vig --json --folds 2")["figures"] for _ in range(2))
    assert first == second


def test_full_adds_other_folds_and_the_worth_of_features(surveyed, memory, command):
    figures = command("evaluate films memory --full --folds 4 --json")["figures"]
    assert set(figures["models"]) == {"memory", "memory, given the rater"}
    assert {"by_answer", "by_pair", "by_item"} <= set(figures["models"]["memory"])
    ((without, worth),) = ((one["without"], one["worth"]["value"]) for one in figures["ablations"])
    assert (without, worth > 0.05) == ("tags", True)
    assert not command("evaluate films memory --full --folds 2 --set by_tag=false --json")["figures"][
        "ablations"
    ]


def test_evidence_that_the_collection_lacks_gets_no_worth(surveyed, memory, command, monkeypatch):
    monkeypatch.setitem(Memory.ablations, "reviews", {"bias": 1})
    figures = command("evaluate films vig memory --full --folds 2 --json")["figures"]
    assert [one["without"] for one in figures["ablations"]] == ["tags"]


def test_a_charts_rows_in_the_csv_keep_their_intervals(surveyed, command):
    report = command("evaluate films average --folds 3 --json")
    mae = report["figures"]["models"]["average"]["by_answer"]["mae"]
    (row,) = (row for row in csv_rows(Report.model_validate(report)) if row[0] == "Mean absolute error")
    assert row[3:] == pytest.approx([mae["value"], mae["low"], mae["high"]])


def test_on_shuffled_answers_no_model_beats_the_best_constant(surveyed, memory, command):
    figures = command("evaluate films vig memory --shuffled --folds 5 --json")["figures"]
    assert [check["leaks"] for check in figures["leak_check"]] == [False] * 3
    assert all(check["above_constant"]["rmse"]["value"] > -0.005 for check in figures["leak_check"])


@pytest.mark.slow
def test_nor_do_the_heavy_models(surveyed, command):
    line = "evaluate films tagdl genome --shuffled --folds 5 --json --set use_encoder=false"
    assert [check["leaks"] for check in command(line)["figures"]["leak_check"]] == [False] * 3


def test_the_leak_check_catches_test_answers_in_training(surveyed, memory, command, monkeypatch):
    monkeypatch.setattr(Folds, "training", lambda folds, fold: folds.answers)
    text = command("evaluate films memory --shuffled --folds 4")
    assert text.startswith("Do not trust this report: the leak check failed for memory, given the rater.")


def test_simulated_answers_are_called_so(surveyed, command):
    surveyed.raters.update(simulated=True)
    report = command("evaluate films average --folds 2 --json")
    assert report["summary"].endswith("This rests on simulated answers.")
    assert report["notices"][0].startswith("All of the 600 answers are simulated")
    labels = [plot["x_label"] for section in report["sections"] for plot in section["plots"]]
    assert len(labels) == 3 and all("simulated" in label for label in labels)


def test_few_answers_get_a_message_and_few_items_a_notice(surveyed, command):
    Answer.objects.exclude(item__external_id__in=["0", "1", "2", "3"]).delete()
    assert "Left out: folds by item." in command("evaluate films average --full --folds 5")
    Answer.objects.exclude(item__external_id="0").delete()
    with pytest.raises(CommandError, match="at least 20 survey answers"):
        command("evaluate films average --folds 2")
