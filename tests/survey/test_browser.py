import re

import pytest
from playwright.sync_api import expect

from survey.models import Answer

PHONE = {"viewport": {"width": 390, "height": 720}, "has_touch": True, "is_mobile": True}


def tab_to(page, selector):
    for _ in range(40):
        page.keyboard.press("Tab")
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
    pytest.fail(f"Tab never reached {selector}")


def wait_for_question(page, number):
    expect(page.locator("#count")).to_have_text(re.compile(f"^{number} of"))
    expect(page.locator(".scale button").first).to_have_attribute("aria-disabled", "false")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def scores():
    return [answer.score for answer in Answer.objects.oldest_first()]


@pytest.fixture
def start(open_page):
    def start_(study, **options):
        page = open_page(study.get_absolute_url(), **options)
        page.get_by_role("button", name="I agree").click()
        for title in ("Film A", "Film B"):
            page.get_by_label(title).check()
        button(page, "Start rating").click()
        return page

    return start_


def test_two_raters_go_from_link_to_finish_and_show_in_the_statistics(open_page, make_study, staff):
    study = make_study(questions_per_rater=3, raters_per_pair=2)
    desk = open_page(study.get_absolute_url())
    tab_to(desk, "button.primary")
    desk.keyboard.press("Enter")
    desk.wait_for_url("**/pick/")
    for selector, key in [(".picks input", "Space"), (".picks input", "Space"), ("button.primary", "Enter")]:
        tab_to(desk, selector)
        desk.keyboard.press(key)
    for number, key in [(1, "5"), (2, "1"), (3, "u"), (2, "5")]:
        wait_for_question(desk, number)
        desk.keyboard.press(key)
    wait_for_question(desk, 3)
    tab_to(desk, "button[value='5']")
    desk.keyboard.press("Enter")
    expect(desk.locator("#code")).to_have_text(study.sittings.get().code)

    phone = open_page(study.get_absolute_url() + "?PROLIFIC_PID=p1", **PHONE)
    phone.get_by_role("button", name="I agree").tap()
    phone.get_by_label("Film A").tap()
    phone.get_by_label("Search by title").fill("film b")
    button(phone, "Search").tap()
    phone.wait_for_url("**q=film*")
    expect(phone.get_by_label("Film B")).to_be_focused()
    phone.get_by_label("Film B").tap()
    button(phone, "Start rating").tap()
    for number, words in enumerate(["Moderately", "Moderately", "Not sure"], 1):
        wait_for_question(phone, number)
        assert phone.evaluate("document.documentElement.scrollWidth") <= 390
        expect(button(phone, words)).to_be_in_viewport(ratio=1)
        button(phone, words).tap()
    expect(phone.locator("#code")).to_be_visible()

    assert scores() == [5, 5, 5, 3, 3, -1]
    figures = open_page("/collections/films/disagreement/", staff).locator(".headlines")
    expect(figures).to_contain_text("Answers61 “not sure”")
    expect(figures).to_contain_text("2 with more than one score")
    expect(figures).to_contain_text("Mean standard deviation1.414")


@pytest.mark.slow
def test_a_double_press_stores_one_answer(start, study):
    page = start(study)
    wait_for_question(page, 1)
    # The page's time stands still, so that the presses are as close together on any machine.
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    page.reload()
    page.clock.run_for(400)
    button(page, "Strongly").dblclick()
    page.clock.run_for(400)
    wait_for_question(page, 2)
    page.keyboard.down("2")
    page.clock.run_for(400)
    wait_for_question(page, 3)
    page.keyboard.down("2")  # held, so it repeats
    expect(page.locator("#saving")).to_have_text("All answers saved")
    assert scores() == [4, 2]


@pytest.mark.slow
def test_a_dropped_connection_is_told_and_loses_nothing(start, study, collection):
    page = start(study)
    wait_for_question(page, 1)
    # The server gets this answer, and its reply is lost.
    page.route("**/answer/", lambda route: (route.fetch(), route.abort()))
    page.keyboard.press("4")
    expect(page.get_by_role("alert")).to_contain_text("not saved yet")
    expect(page.locator("#saving")).to_have_text("Saving…")
    page.unroute_all(behavior="wait")
    expect(page.get_by_role("alert")).to_be_hidden()
    assert scores() == [4]

    wait_for_question(page, 2)
    collection.studies.update(status="paused")
    page.keyboard.press("1")
    expect(page.get_by_role("alert")).to_contain_text("That was not saved. This study is paused.")
    wait_for_question(page, 2)


@pytest.mark.slow
def test_it_works_without_the_script(start, make_study):
    page = start(make_study(questions_per_rater=2), java_script_enabled=False)
    for number, words in enumerate(["Slightly", "Very strongly"], 1):
        expect(page.locator("#count")).to_have_text(f"{number} of 2")
        expect(page.locator(".scale")).to_have_css("pointer-events", "auto")  # at first it takes no click
        button(page, words).click()
    expect(page.locator("#code")).to_be_visible()
    assert scores() == [2, 5]
