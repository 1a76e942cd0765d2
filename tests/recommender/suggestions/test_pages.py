import csv
import io
import re

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from core.errors import Refusal
from recommender.models import Feedback
from tests.importing import load, save


@pytest.fixture(autouse=True)
def trained(transactional_db, train):
    train()


def test_one_click_accepts_or_rejects(open_page, editor, films):
    page = open_page("/collections/films/", editor)
    page.get_by_role("searchbox").fill("crime 10")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_role("link", name="crime film 10").click()
    page.wait_for_url(re.compile(r"/items/\d+/"))  # until its scripts have loaded
    page.get_by_role("button", name="Reject mafia").click()
    expect(page.get_by_role("button", name="Accept mafia")).to_have_count(0)
    page.get_by_role("button", name="Undo rejecting mafia").click()
    page.get_by_role("button", name="Accept mafia").dblclick(delay=150)
    expect(page.locator("#user-tags")).to_contain_text("mafia")
    assert [(one.tag.name, one.accepted, one.version) for one in Feedback.objects.all()] == [
        ("mafia", True, 1)
    ]


def test_items_are_reviewed_in_a_row_by_keyboard(open_page, editor, films):
    page = open_page(films.items.with_id("crime-0").get_absolute_url(), editor)
    for number in range(3):
        expect(page.get_by_role("heading", level=1)).to_have_text(f"crime film {number}")
        expect(page.locator("tr.current")).to_have_count(1)
        page.keyboard.type("arn")
    expect(page.get_by_role("heading", level=1)).to_have_text("crime film 3")
    accepted = Feedback.objects.filter(accepted=True).order_by("pk")
    assert [one.tag.name for one in accepted] == ["mafia", "violent", "gangster"]
    assert Feedback.objects.filter(accepted=False).count() == 3


def test_the_playground_completes_updates_and_explains(open_page, viewer):
    page = open_page("/collections/films/playground/", viewer)
    field = page.get_by_label("Type a tag")
    field.press_sequentially("pix")
    expect(page.locator("#tag-options option")).to_have_attribute("value", "pixar")
    field.press_sequentially("ar")
    expect(page.locator("#answer tbody tr").first).to_contain_text("pixar +")
    field.press("Enter")
    expect(page.get_by_role("button", name="Remove pixar")).to_be_visible()
    expect(field).to_be_focused()
    expect(field).to_have_value("")
    page.get_by_role("button", name="toys", exact=True).click()
    page.get_by_role("button", name="Remove toys").wait_for()
    page.get_by_role("button", name="Remove pixar").click()
    expect(page.locator("#answer").get_by_role("button", name="pixar")).to_be_visible()
    page.reload()
    expect(page.get_by_role("button", name="Remove toys")).to_be_visible()


def test_the_download_has_every_items_suggestions(signed_in, viewer):
    reply = signed_in(viewer).get(reverse("download-suggestions", args=["films"]))
    rows = list(csv.DictReader(io.StringIO(reply.getvalue().decode("utf-8-sig"))))
    best = {row["item"]: row["suggestion"] for row in rows if row["rank"] == "1"}
    assert (len(best), best["crime-0"], best["toon-3"]) == (60, "mafia", "toys")


def test_downloaded_suggestions_become_tags_only_when_asked_to(signed_in, viewer, films, tmp_path):
    reply = signed_in(viewer).get(reverse("download-suggestions", args=["films"]))
    path = save(tmp_path / "suggestions.csv", reply.getvalue())
    with pytest.raises(Refusal, match="a download of suggestions"):
        load(path)
    load(path, columns={"": {"suggestion": "tag"}})
    assert films.items.with_id("crime-0").user_tags.filter(tag__name="mafia").exists()


def test_a_tag_is_added_by_keyboard_and_the_review_goes_on(open_page, editor, films):
    page = open_page(films.items.with_id("crime-0").get_absolute_url(), editor)
    expect(page.locator("tr.current")).to_have_count(1)
    page.keyboard.type("tnoir\n")
    expect(page.get_by_role("button", name="Remove noir")).to_be_visible()
    page.keyboard.press("Escape")
    page.keyboard.press("n")
    expect(page.get_by_role("heading", level=1)).to_have_text("crime film 1")
