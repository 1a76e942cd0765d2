"""A rater's steps in a real browser."""

import re

from playwright.sync_api import expect

from survey.models import Answer

PHONE = {"viewport": {"width": 390, "height": 720}, "has_touch": True, "is_mobile": True}


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def agree_and_pick(page, titles=("Film A", "Film B")):
    page.get_by_role("button", name="I agree").click()
    for title in titles:
        page.get_by_label(title).check()
    button(page, "Start rating").click()


def wait_for_question(page, number):
    expect(page.locator("#count")).to_have_text(re.compile(f"^{number} of"))
    expect(page.locator(".scale button").first).to_have_attribute("aria-disabled", "false")


def answer(page, numbers, words="Moderately"):
    for number in numbers:
        wait_for_question(page, number)
        button(page, words).click()
    expect(page.locator("#saving", has_text="All answers saved").or_(page.locator("#code"))).to_be_visible()


def withdraw(page):
    page.get_by_role("link", name="Your answers").click()
    page.get_by_label("Delete my answers").check()
    button(page, "Withdraw").click()


def act(page, row_text, action):
    """In an admin list."""
    page.locator("#result_list tr", has_text=row_text).locator(".action-select").check()
    page.locator("select[name=action]").select_option(action)
    page.locator("button[name=index]").click()


def scores():
    return [answer.score for answer in Answer.objects.oldest_first()]
