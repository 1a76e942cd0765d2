from playwright.sync_api import expect

from runs.execution import execute
from runs.models import Run


def test_an_admin_trains_and_follows_the_run(transactional_db, films, open_page, staff):
    page = open_page("/admin/", staff)
    page.get_by_role("link", name="Train a model").click()
    page.wait_for_url("**/run/add/")  # until its scripts have loaded
    page.get_by_label("Model:").select_option("linear")
    page.get_by_text("Change its parameters").click()
    expect(page.get_by_text("Parameters of linear")).to_be_visible()
    page.get_by_label("ridge").fill("many")
    page.get_by_role("button", name="Train").click()
    expect(page.locator(".errorlist")).to_contain_text("ridge: Input should be a valid number")
    page.get_by_label("ridge").fill("8")
    page.get_by_role("button", name="Train").click()
    expect(page.locator("#run")).to_contain_text("No worker is listening")
    execute(Run.objects.get().pk)
    expect(page.locator("#state")).to_have_text("Done")
    expect(page.locator(".log")).to_contain_text("linear v1 is live")
    assert films.versions.get().params["ridge"] == 8


def test_an_admin_cancels_a_run(films, signed_in, staff):
    client = signed_in(staff)
    page = client.post("/admin/runs/run/add/", {"collection": films.pk, "model": "popular"}).url
    assert "Cancelled" in client.post(page, follow=True).text
    assert not execute(Run.objects.get().pk)
