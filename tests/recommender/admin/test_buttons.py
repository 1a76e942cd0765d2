"""Buttons about runs and versions do what they say, and no more."""

import html
import re

import pytest
from django.core.management import call_command
from django.urls import reverse
from playwright.sync_api import expect

from catalog.models import Collection
from catalog.tagging import add_tag
from recommender.experiments.options import ReportOptions, TuningOptions
from recommender.experiments.reports import report_run
from recommender.experiments.tuning import tuning_run
from recommender.models import ModelSettings
from recommender.review.verdicts import Verdict, give_verdict
from recommender.schedule import retrain_due
from recommender.training import training_run
from recommender.versions import publishing
from runs.foreground import run_here
from runs.models import Run
from runs.queueing import cancel
from survey.models import Answer


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def live(films):
    return films.versions.get(model="linear", is_live=True)


def scheduled(films):
    ModelSettings.objects.update_or_create(
        collection=films, defaults={"retrain_every_hours": 1, "retrained": None}
    )
    retrain_due()
    return Run.objects.active().get()


def test_train_keeps_the_live_versions_parameters_until_they_are_cleared(
    transactional_db, train, open_page, staff
):
    train(ridge=9)
    page = open_page("/collections/films/models/", staff)
    page.get_by_label("Train linear").click()
    expect(page.locator("#kept")).to_contain_text("ridge=9")
    press(page, "Train")
    assert Run.objects.first().spec["params"] == {"ridge": 9}

    page.goto(reverse("admin:runs_run_add"))
    page.get_by_label("Model:").select_option("linear")
    expect(page.locator("#kept")).to_contain_text("ridge=9")
    page.get_by_text("Change its parameters").click()
    page.get_by_label("ridge").fill("")
    press(page, "Train")
    assert Run.objects.first().spec["params"] == {}


@pytest.mark.parametrize("fields", [{}, {"params_for": "0 linear", "params-ridge": "2"}])
def test_train_keeps_them_when_pressed_before_the_form_shows_them(films, train, signed_in, staff, fields):
    train(ridge=9)
    signed_in(staff).post(
        reverse("admin:runs_run_add"), {"collection": films.pk, "model": "linear", **fields}
    )
    assert Run.objects.active().get().spec["params"] == {"ridge": 9}


REQUESTS = {
    "Train": lambda films: training_run(films, "gmf", {"epochs": 2, "dropout": 0, "preset": "thesis"}),
    "Tune": lambda films: tuning_run(films, "linear", TuningOptions(trials=3, seed=4), {"ridge": 5}),
    "Make the report": lambda films: report_run(
        films, ["linear", "als"], ReportOptions(stop_tags=["a", "b c"], full=True), {"linear.ridge": 5}
    ),
}


@pytest.mark.parametrize("button", REQUESTS)
def test_try_again_asks_for_the_same_run(transactional_db, films, open_page, staff, button):
    Collection.objects.create(name="another")
    first = REQUESTS[button](films)
    cancel(first)
    page = open_page(first.get_absolute_url(), staff)
    page.get_by_role("link", name="Try again").click()
    press(page, button)
    second = Run.objects.active().get()
    assert (second.collection, second.spec) == (films, first.spec)


def test_loading_data_again_keeps_the_parameters(films, train, tmp_path):
    train(ridge=9)
    (tmp_path / "films.csv").write_text("id,tags\nnew,mafia;space\n")
    call_command("prepare", str(tmp_path / "films.csv"))
    assert (live(films).number, live(films).params["ridge"]) == (2, 9)


def test_the_command_and_the_api_keep_them_when_asked_and_otherwise_say_so(films, train, api):
    train(ridge=9)
    call_command("train", "films", "linear", "--keep-params", "--set", "seed=3")
    assert live(films).chosen_params == {"ridge": 9, "seed": 3}
    api("train").post("/api/v1/collections/films/runs/", {"model": "linear", "keep_params": True})
    assert run_here(Run.objects.active().get()).version.params["ridge"] == 9
    assert "The live version has ridge=9" in train().log


def test_a_restored_version_outlasts_the_schedule_until_it_is_replaced_by_hand(films, train):
    first = train().version
    add_tag(films.items.with_id("crime-0"), "mafia", "someone")
    second = train().version
    publishing.restore(first)
    assert run_here(scheduled(films)).result["held"]
    assert live(films) == first

    add_tag(films.items.with_id("crime-1"), "violent", "someone")
    publishing.restore(second)
    assert run_here(scheduled(films)).result == {"version": 3}
    publishing.restore(first)
    assert train().version == live(films)
    assert not live(films).is_held


def test_a_version_restored_during_scheduled_training_stays(films, train, monkeypatch):
    first = train().version
    train()
    add_tag(films.items.with_id("crime-0"), "mafia", "someone")
    write = publishing.files.write
    monkeypatch.setattr(publishing.files, "write", lambda *it: (write(*it), publishing.restore(first)))
    assert run_here(scheduled(films)).result["held"]
    assert live(films) == first


def test_a_number_is_never_used_twice(films, train):
    first, second = train().version, train().version
    publishing.restore(first)
    second.delete()
    Run.objects.all().delete()
    assert train().version.number == 3


def test_a_new_version_does_not_inherit_imported_verdicts(films, train, tmp_path):
    train()
    give_verdict(films.items.with_id("crime-0"), Verdict(tag="space", accepted=False), "someone")
    call_command("export_data", "films", str(tmp_path / "export"))
    call_command("import_data", "copy", str(tmp_path / "export"))
    assert run_here(training_run(Collection.objects.named("copy"), "linear")).version.number == 2


def test_see_it_at_work_opens_the_model_that_was_trained(transactional_db, train, open_page, staff):
    train("linear")
    run = train("popular")
    page = open_page(run.get_absolute_url(), staff)
    page.get_by_role("link", name="See it at work").click()
    expect(page.get_by_label("Model")).to_have_value("popular")
    train("popular")
    page.goto(run.get_absolute_url())
    expect(page.locator("#run")).to_contain_text("v1, which is no longer live")


@pytest.fixture
def answered(films):
    for number in range(3):
        rater = films.raters.create(external_id=str(number))
        Answer.objects.bulk_create(
            Answer(rater=rater, item=item, tag=tag, score=(item.pk + tag.pk * number) % 5 + 1)
            for item in films.items.order_by("pk")[:8]
            for tag in films.tags.order_by("pk")[:4]
        )
    return films


def test_see_it_at_work_opens_a_relevance_model_too(answered, train, signed_in, staff):
    train("average")
    ModelSettings.objects.create(collection=answered, relevance_model="average")
    client = signed_in(staff)
    link = re.search(r'href="([^"]+)">See it at work', client.get(train("vig").get_absolute_url()).text)[1]
    assert "Predicted by vig v1" in client.get(link).text


@pytest.mark.parametrize(("fixed", "called"), [({}, "defaults"), ({"ridge": 50}, "given parameters")])
def test_a_tunings_first_trial_is_called_what_it_is(films, signed_in, staff, fixed, called):
    run = run_here(tuning_run(films, "linear", TuningOptions(trials=1, folds=2, seed=2), fixed))
    assert f"nothing beat the {called} of linear" in run.result["summary"]
    client = signed_in(staff)
    page = client.get(run.get_absolute_url()).text
    assert f"1 ({called})" in page
    report_form = client.get(html.unescape(re.search(r'href="([^"]+)">Measure them', page)[1])).text
    assert ("linear.ridge=50" in report_form) == bool(fixed)


def test_deleting_a_run_says_that_its_report_goes_too(transactional_db, films, open_page, staff):
    run = run_here(report_run(films, ["popular"], ReportOptions(), {}))
    page = open_page(reverse("admin:runs_run_changelist"), staff)
    page.check("#action-toggle")
    page.select_option("[name=action]", "delete_selected")
    press(page, "Go")
    expect(page.get_by_text("The report on popular in films")).to_be_visible()
    page.goto(reverse("admin:runs_run_delete", args=[run.pk]))
    expect(page.get_by_text("Reports: 1")).to_be_visible()


def test_deleting_a_collection_counts_what_goes_with_its_items(answered, signed_in, staff):
    page = signed_in(staff).get(reverse("admin:catalog_collection_delete", args=[answered.pk])).text
    assert "Answers: 96" in page
    assert "Item tags: 192" in page
