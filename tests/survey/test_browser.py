import pytest
import requests
from playwright.sync_api import expect

from survey.models import Answer
from tests.survey.pages import PHONE, answer, button, scores, wait_for_question


def tab_to(page, selector):
    for _ in range(40):
        page.keyboard.press("Tab")
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
    pytest.fail(f"Tab never reached {selector}")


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
    expect(page.locator("#saving")).to_have_text("Not saved")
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


def send_twice(page, selector):
    """A double tap on a slow link: the server gets the form twice, and the browser keeps the second reply."""
    form = page.locator(selector).evaluate(
        "button => [button.form.action, Object.fromEntries(new FormData(button.form, button))]"
    )
    cookies = {cookie["name"]: cookie["value"] for cookie in page.context.cookies()}
    assert requests.post(*form, cookies=cookies, allow_redirects=False, timeout=60).status_code == 302
    page.locator(selector).click()


@pytest.mark.parametrize("who", ["guest", "participant", "member"])
def test_a_double_tap_joins_once_and_withdraws_once(open_page, study, stranger, who):
    query = "?PROLIFIC_PID=p1" if who == "participant" else ""
    page = open_page(study.get_absolute_url() + query, None if who == "guest" else stranger)
    assert ("with your account" in page.inner_text("main")) == (who == "member")
    send_twice(page, "button[name=consent]")
    page.get_by_role("link", name="Your answers").click()
    assert study.sittings.count() == study.collection.raters.count() == 1
    page.get_by_label("Delete my answers").check()
    send_twice(page, "button.danger")
    expect(page.get_by_role("status")).to_have_text("You have withdrawn, and your answers are deleted.")
    assert page.url.endswith(study.get_absolute_url() + query)


def test_on_a_phone_the_offline_notice_is_in_view(start, study):
    page = start(study, **PHONE | {"viewport": {"width": 360, "height": 400}})
    wait_for_question(page, 1)
    page.context.set_offline(True)
    button(page, "Not sure").tap()
    assert page.evaluate("scrollY") > 100
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)


def test_the_time_offline_is_not_counted_towards_the_next_answer(start, study):
    page = start(study)
    wait_for_question(page, 1)
    page.context.set_offline(True)
    button(page, "Not sure").click()
    expect(page.get_by_role("alert")).to_contain_text("connection is down")
    page.evaluate(
        "() => { const now = performance.now.bind(performance); performance.now = () => now() + 6e5 }"
    )
    page.context.set_offline(False)
    answer(page, [2])
    assert Answer.objects.oldest_first().last().seconds < 600


@pytest.mark.parametrize("script", [True, False])
def test_ticks_outlast_leaving_the_pick_page(open_page, study, script):
    page = open_page(study.get_absolute_url(), java_script_enabled=script)
    page.get_by_role("button", name="I agree").click()
    page.get_by_label("Film C").check()
    page.get_by_role("link" if script else "button", name="Your answers").click()
    page.get_by_role("link", name="Back to the study").click()
    expect(page.get_by_label("Film C")).to_be_checked()
    expect(page.get_by_label("Film A")).not_to_be_checked()


def test_an_attention_check_is_plain_to_see(start, make_study):
    page = start(make_study(questions_per_rater=1, attention_checks=1))
    size = "lead => parseFloat(getComputedStyle(lead).fontSize)"
    usual = page.locator("#lead").evaluate(size)
    answer(page, [1])
    for _ in ("drawn by the script", "drawn by the server"):
        expect(page.get_by_role("heading", level=1)).to_have_text("Attention check")
        expect(page.locator("#question")).not_to_contain_text("Film")
        assert page.locator("#lead").evaluate(size) > 1.25 * usual
        page.reload()
    answer(page, [2], page.inner_text("#tag"))
    check = Answer.objects.get(role="check")
    assert check.score == check.expected


def test_no_code_is_given_for_no_answers_and_a_full_study_says_so_first(
    start, open_page, make_study, visit, films
):
    study = make_study(questions_per_rater=36, raters_per_pair=1)
    visit(study, films[:2]).answer_all()
    page = start(study)
    expect(page.get_by_role("link", name="Pick more")).to_be_visible()
    expect(button(page, "Finish now")).to_have_count(0)

    visit(study).answer_all()
    for late in (page, open_page(study.get_absolute_url())):
        late.reload()
        expect(late.locator("main")).to_contain_text("nothing left to do")
        expect(late.locator("main").get_by_role("button")).to_have_count(0)


def test_titles_are_found_as_people_type_them(open_page, study, add_item):
    titles = {
        "spiderman": "Spider-Man",
        "schindler’s": "Schindler's List",
        "fast and furious": "Fast & Furious",
    }
    for title in titles.values():
        add_item(title, title=title)
    page = open_page(study.get_absolute_url())
    page.get_by_role("button", name="I agree").click()
    for typed, title in titles.items():
        page.get_by_label("Search by title").fill(typed)
        button(page, "Search").click()
        expect(page.locator(".picks label")).to_have_text([title])
