import re

import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError
from django.urls import reverse

from catalog.items import ItemRecord, save_items
from catalog.models import ItemAutotag, ItemTag
from recommender.experiments.options import ReportOptions
from recommender.experiments.reports import report_run
from runs.execution import execute
from runs.foreground import run_here
from runs.models import Run
from runs.ownership import site_mark


def repeatable(report):
    sections = [section for section in report["sections"] if section["title"] != "Time"]
    return {**report, "seconds": None, "sections": sections}


def test_the_report_names_the_model_that_learns_and_sets_it_above_the_floors(photos, command):
    report = command("evaluate films linear --json")
    figures = report["figures"]
    assert report["summary"].startswith("Use linear:")
    assert report["summary"].endswith("Its lead over popular is clear.")
    assert figures["ranking"] == ["linear", "popular", "random"]
    for share in ("p50", "p10", "p0"):
        linear, random = (figures["models"][model][share] for model in ("linear", "random"))
        assert linear["recall_at_10"]["low"] > 0.95
        assert random["recall_at_10"]["low"] < 10 / 35 < random["recall_at_10"]["high"]
        assert len(linear["recall_curve"]) == 20
    (examples,) = (section["examples"] for section in report["sections"] if section["examples"])
    for example in examples:
        assert {tag for tag, hit in example["suggested"][0]["tags"] if hit} == set(example["withheld"])
        assert {tag[1] for tag in example["kept"]} == {str(int(example["item"].split()[-1]) % 6)}
    assert default_storage.listdir("runs") == ([], [])
    assert not photos.versions.exists()


def test_it_shows_what_more_tagging_would_buy(collection, command):
    pairs = [
        ItemRecord(id=str(n), tags=[f"a{n % 150}", f"b{n % 150}"], autotags=[f"c{n % 150}"])
        for n in range(600)
    ]
    save_items(collection, pairs)
    report = command("evaluate films linear --json")
    figures = report["figures"]
    sizes, recalls = zip(
        *((one["tagged_items"], one["recall_at_10"]) for one in figures["growth"]["linear"]), strict=True
    )
    tagged = 600 - figures["test_items"]
    assert sizes == (tagged // 16, tagged // 4, tagged)
    # A model can know only the kinds of item that it has seen.
    assert recalls[0] < 0.3 < recalls[1] < 0.7 < recalls[2]
    assert recalls[2] == figures["models"]["linear"]["p0"]["recall_at_10"]["value"]
    section = report["sections"][1]
    assert section["plots"][0]["series"][0]["xs"] == list(sizes)
    assert f"{recalls[2]:.0%} of its tags after learning from {tagged} tagged items" in section["text"]


def test_it_repeats_exactly_and_records_what_from(photos, command):
    first, second, other = (command(f"evaluate films linear --json {more}") for more in ("", "", "--seed=1"))
    assert repeatable(first) == repeatable(second)
    assert first["figures"] != other["figures"]
    assert other["record"]["seed"] == other["record"]["params"]["linear"]["seed"] == 1
    assert other["record"]["data_fingerprint"] == first["record"]["data_fingerprint"]


def test_its_parts_see_the_data_as_it_was_at_the_start(photos, command):
    expected = command("evaluate films linear --json")
    run = report_run(photos, ["linear"], ReportOptions(), {})
    execute(run.pk)
    ItemTag.objects.all().delete()
    assert repeatable(run_here(run).result) == repeatable(expected)


def test_files_that_cannot_be_deleted_do_not_cost_the_report(photos, monkeypatch):
    def refuse(folder):
        raise PermissionError

    monkeypatch.setattr("core.storage.delete_folder", refuse)
    run = run_here(report_run(photos, ["popular"], ReportOptions(), {}))
    assert run.result["summary"].startswith("Use popular")
    assert default_storage.listdir("runs")[0] == [f"{site_mark()}-{run.pk}"]


@pytest.mark.parametrize(("train_on_kept", "parts"), [(False, 2), (True, 3)])
def test_parts_go_to_their_models_queue(photos, train_on_kept, parts):
    run = report_run(photos, ["gmf"], ReportOptions(train_on_kept=train_on_kept), {})
    execute(run.pk)
    assert list(run.children.filter(queue="gpu").values_list("model", flat=True)) == ["gmf"] * parts


def test_the_thesiss_way_and_preprocessing_are_options(photos, command):
    report = command(
        "evaluate films linear --json --train-on-kept --max-tags 30 --sample 150 --test-items 12"
    )
    assert [report["figures"][key] for key in ("items", "tags", "test_items")] == [150, 30, 12]
    assert "took part in training" in report["sections"][0]["text"]


def test_a_parameter_can_be_for_all_models_or_for_one(photos):
    run = report_run(photos, ["als", "hybrid"], ReportOptions(), {"factors": "8", "hybrid.factors": "4"})
    assert [run.spec["params"][model]["factors"] for model in ("als", "hybrid")] == [8, 4]


def test_a_model_that_cannot_train_is_noted_and_so_is_what_was_absent(photos, command):
    ItemAutotag.objects.all().delete()
    text = command("evaluate films bayes linear")
    assert text.startswith("Use linear")
    assert "Left out: bayes." in text
    assert "The items have no autotags" in text
    with pytest.raises(CommandError, match="autotags"):
        command("evaluate films bayes")
    assert default_storage.listdir("runs") == ([], [])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("linear", "needs 5 test items and has 0"),
        ("vig", "10 answers with a score, and there are 0"),
        ("linear vig", "Choose models of one kind"),
        ("lineer", "no model called “lineer”"),
        ("linear --shuffled", "“shuffled” does not apply"),
        ("vig --drop-years", "“drop_years” does not apply"),
        ("linear --test-items many", "test_items: Input should be a valid integer"),
        ("linear --set als.factors=3", "als, which is not in this report"),
        ("linear --set linear.factors=3", "no parameter “factors”"),
    ],
)
def test_mistakes_get_a_message(collection, command, line, message):
    with pytest.raises(CommandError, match=message):
        command(f"evaluate films {line}")


def test_preprocessing_that_leaves_nothing_says_so(photos, command):
    with pytest.raises(CommandError, match="Preprocessing leaves none of the 200 items"):
        command("evaluate films linear --thesis-preprocessing")


def test_two_tags_and_nothing_else_give_a_page_with_no_nan(collection, command, staff, signed_in):
    save_items(collection, [ItemRecord(id=str(n), tags=["a", "b"]) for n in range(60)])
    report = command("evaluate films linear --json --train-on-kept")
    assert report["figures"]["models"]["random"]["p0"]["recall_curve"] == [0.5] + [1] * 19
    assert report["summary"].endswith("too small to be sure of.")
    page = signed_in(staff).get(reverse("report", args=["films", Run.objects.top_level().get().pk])).text
    assert not re.search(r"\b(nan|inf|None)\b", page)
