"""Pictures from a stand-in for another site, over plain http, which is slow or fails on demand."""

from threading import Event

import pytest
from playwright.sync_api import expect

from tests.survey.pages import button, scores, wait_for_question

SVG = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="200" height="200"><circle r="90" cx="99" cy="99"/></svg>'
)


class Host:
    def __init__(self):
        self.held, self.broken, self.released = set(), set(), Event()

    def reply(self, path):
        if path in self.held:
            self.released.wait(60)
        return (404, "text/plain", "Gone") if path in self.broken else (200, "image/svg+xml", SVG)


@pytest.fixture
def host(stand_in):
    made = Host()
    made.address = stand_in(made.reply)
    yield made
    made.released.set()


@pytest.fixture
def page(start, make_study, collection, films, host):
    """Its first question is about the picture /first, and its second about /second. Reload it to begin."""
    study = make_study(questions_per_rater=2)
    study.tags.set(collection.tags.all()[:1])
    opened = start(study)
    wait_for_question(opened, 1)
    for question, name in zip(
        study.sittings.get().questions.order_by("position"), ["first", "second"], strict=True
    ):
        collection.items.filter(pk=question.item_id).update(image_url=f"{host.address}/{name}")
    return opened


def answer_the_first(page, host):
    page.reload(wait_until="domcontentloaded")
    wait_for_question(page, 1)
    expect(page.locator("#picture")).to_have_attribute("src", f"{host.address}/first")
    page.keyboard.press("1")


def test_no_answer_is_taken_until_the_questions_own_picture_shows(page, host):
    host.held.add("/second")
    answer_the_first(page, host)
    expect(page.locator("#question")).to_contain_text("Loading the picture")
    expect(page.locator("#question img")).to_have_count(0)
    page.wait_for_timeout(500)  # longer than a double press
    page.keyboard.press("2")
    button(page, "Strongly").click(force=True)

    host.released.set()
    wait_for_question(page, 2)
    expect(page.locator("#picture")).to_have_attribute("src", f"{host.address}/second")
    page.keyboard.press("5")
    expect(page.locator("#code")).to_be_visible()
    assert scores() == [1, 5]


def test_a_picture_that_fails_is_told_and_can_be_tried_again(page, host):
    host.broken.add("/second")
    answer_the_first(page, host)
    expect(page.locator("#question")).to_contain_text("could not be loaded")
    wait_for_question(page, 2)  # the title is something to go by
    host.broken.clear()
    button(page, "Try again").click()
    expect(page.locator("#picture")).to_have_js_property("naturalWidth", 200)

    host.broken.add("/first")
    page.get_by_role("link", name="Your picks").click()
    expect(page.get_by_text("No picture")).to_have_count(1)


def test_with_no_title_and_a_picture_that_never_comes_only_not_sure_is_taken(page, host, collection):
    collection.items.update(title="")
    host.held.add("/second")
    page.clock.install()
    answer_the_first(page, host)
    expect(page.locator("#saving")).to_have_text("All answers saved")
    page.clock.run_for(11_000)
    expect(page.locator("#question")).to_contain_text("could not be loaded")
    expect(button(page, "Not sure")).to_be_enabled()
    page.keyboard.press("5")
    page.keyboard.press("0")
    expect(page.locator("#code")).to_be_visible()
    assert scores() == [1, -1]


def test_every_answer_is_in_view_under_a_picture_on_a_short_phone(page):
    page.set_viewport_size({"width": 375, "height": 667})
    page.reload()
    wait_for_question(page, 1)
    expect(page.locator("#picture")).to_be_visible()
    expect(button(page, "Not sure")).to_be_in_viewport(ratio=1)
