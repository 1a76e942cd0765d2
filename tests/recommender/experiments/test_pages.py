"""Reports and tunings through the pages, the admin and the API."""

import csv
import json
from pathlib import Path

import pytest
from django.urls import reverse

from catalog.models import Collection
from recommender.experiments.options import ReportOptions
from recommender.experiments.reports import report_run
from runs.foreground import run_here
from runs.models import Run

API = "/api/v1/collections/films/reports/"


@pytest.fixture
def report(photos):
    return run_here(report_run(photos, ["linear"], ReportOptions(), {}))


def address(view, run):
    return reverse(view, args=["films", run.pk])


def test_a_viewer_reads_and_downloads_a_report(report, viewer, signed_in):
    client = signed_in(viewer)
    listing = client.get(reverse("reports", args=["films"])).text
    assert address("report", report) in listing
    assert "Use linear:" in listing
    assert "/admin/" not in listing
    page = client.get(address("report", report)).text
    assert "&lt;b&gt;Photo" in page
    assert page.count('.svg" aria-label="SVG of Recall@M') == 3
    assert json.loads(client.get(address("report-json", report)).getvalue()) == report.result

    rows = list(
        csv.reader(client.get(address("report-csv", report)).getvalue().decode("utf-8-sig").splitlines())
    )
    figures = {tuple(row[:3]): row[3:] for row in rows}
    recall = report.result["figures"]["models"]["linear"]["p10"]["recall_at_3"]
    cells = figures["Recall, with 99% bootstrap intervals", "linear", "p = 10%: Recall@3"]
    assert list(map(float, cells)) == [recall["value"], recall["low"], recall["high"]]
    assert float(figures["Recall@M at p = 10%", "linear", "3.0"][0]) == recall["value"]
    assert figures["Record", "Code version", ""][0] == report.result["record"]["code_version"]


def test_a_report_stored_by_the_first_release_still_opens(collection, viewer, signed_in):
    stored = json.loads(Path(__file__).with_name("first_release.json").read_text("utf-8"))
    run = collection.runs.create(kind="evaluate", model="linear", state="done", result=stored)
    page = signed_in(viewer).get(address("report", run)).text
    for words in ("<strong>0.500</strong>", "0.400–0.600", "SVG of Curve", "Heat", "ridge=5"):
        assert words in page


def test_nobody_else_does(report, stranger, signed_in, api):
    client, other = signed_in(stranger), Collection.objects.create(name="other")
    other.viewers.add(stranger)
    for view in ("report", "report-json", "report-csv"):
        assert client.get(address(view, report)).status_code == 404
        assert client.get(reverse(view, args=["other", report.pk])).status_code == 404
    assert api(collection=other).get(f"{API}{report.pk}/").status_code == 404


def test_the_api_starts_lists_and_reads_reports(photos, api):
    body = {"models": ["linear"], "params": {"ridge": 5}, "options": {"test_items": 10}}
    assert api("write").post(API, body).status_code == 403
    for wrong in ({"test_itemz": 10}, {"stop_tags": ["\0"]}):
        assert api("train").post(API, {**body, "options": wrong}).status_code == 400
    started, reader = api("train").post(API, body), api()
    assert started.status_code == 202
    run = Run.objects.get(pk=started.json()["id"])
    assert reader.get(f"{API}{run.pk}/").status_code == 404
    assert reader.get(API).json()["results"] == []
    run_here(run)
    (listed,), read = reader.get(API).json()["results"], reader.get(f"{API}{run.pk}/").json()
    assert (listed["id"], listed["summary"]) == (run.pk, read["summary"])
    assert (read["figures"]["test_items"], read["record"]["params"]["linear"]["ridge"]) == (10, 5)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"models": ["linear", "vig"]}, "Choose models of one kind"),
        ({"parameters": "ridge 3"}, "is not KEY=VALUE"),
        ({"test_items": "2"}, "test_items: Input should be greater"),
    ],
)
def test_the_admins_form_shows_mistakes(collection, staff, signed_in, fields, message):
    form = {"collection": collection.pk, "models": ["linear"], **fields}
    assert message in signed_in(staff).post(reverse("admin:start_report"), form).text
    assert not Run.objects.exists()


def test_staff_who_may_not_add_runs_start_nothing(viewer, signed_in):
    viewer.is_staff = True
    viewer.save()
    for url in (
        reverse("admin:start_report"),
        reverse("admin:start_tuning"),
        reverse("admin:train_best", args=[1]),
    ):
        assert signed_in(viewer).post(url).status_code == 403


def test_an_admin_tunes_and_then_trains_the_best_in_one_click(photos, staff, signed_in):
    client = signed_in(staff)
    form = {"collection": photos.pk, "model": "linear", "trials": "3", "folds": "2", "min_autotags": "0"}
    page = client.post(reverse("admin:start_tuning"), {**form, "parameters": "keep = 0.5\r\n"}).url
    tuning = run_here(Run.objects.get())
    assert tuning.spec["options"]["min_autotags"] == 0
    button = reverse("admin:train_best", args=[tuning.pk])
    assert button in client.get(page).text
    client.post(button)
    run_here(Run.objects.get(kind="train"))
    assert photos.versions.get().params.items() >= tuning.result["params"].items() >= {("keep", 0.5)}


def test_in_a_browser_from_the_empty_tab_to_a_report_on_a_phone(photos, staff, open_page):
    page = open_page(reverse("reports", args=["films"]), staff, viewport={"width": 390, "height": 800})
    page.get_by_role("link", name="Compare models").click()
    page.get_by_label("linear", exact=True).check()
    page.get_by_role("button", name="Make the report").click()
    page.wait_for_selector("#state")
    run_here(Run.objects.get())
    page.get_by_role("link", name="Read the report").click()
    page.wait_for_url("**/reports/*/")  # until its styles have loaded
    assert page.locator(".verdict").inner_text().startswith("Use linear")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
