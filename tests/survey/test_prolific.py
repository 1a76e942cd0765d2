"""Participants in real browsers, sent by a stand-in for Prolific that takes their completion codes."""

import csv
import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from survey.models import Answer
from tests.survey.pages import PHONE, act, agree_and_pick, answer, button, wait_for_question, withdraw

ANN, BOB = "5f1e0a7c9b2d4e6f8a0b1c2d", "60aa11bb22cc33dd44ee55ff"
SITTINGS = "/admin/survey/sitting/"


class Prolific:
    """It fills the id into the researcher's link, and hears of a completion through its own address."""

    def __init__(self):
        self.link, self.codes = "", []

    def reply(self, path):
        address = urlsplit(path)
        query = {name: values[0] for name, values in parse_qs(address.query).items()}
        if address.path == "/submissions/complete":
            self.codes.append(query["cc"])
            return 200, "text/html", "<h1>Submitted</h1>"
        link = self.link.replace("{{%PROLIFIC_PID%}}", query.get("as", ""))
        return 200, "text/html", f'<a href="{link}&STUDY_ID=s1&SESSION_ID=x1">Open study</a>'


def test_from_the_link_through_two_browsers_to_the_payment_file(open_page, stand_in, make_study, staff):
    prolific = Prolific()
    address = stand_in(prolific.reply)
    study = make_study(completion_code="C0DE", completion_url=f"{address}/submissions/complete?cc=C0DE")
    researcher = open_page(f"/admin/survey/study/{study.pk}/change/", staff)
    prolific.link = researcher.inner_text(".field-link code")

    def arrive(participant, **options):
        page = open_page(f"{address}/?as={participant}", **options)
        page.get_by_role("link", name="Open study").click()
        return page

    desk = arrive(ANN)
    agree_and_pick(desk, ["Film A", "Film B"])
    answer(desk, [1, 2])

    phone = arrive(ANN, **PHONE)
    expect(phone.locator("main")).to_contain_text("Welcome back")
    phone.get_by_role("button", name="I agree").click()
    expect(phone.get_by_label("Film A")).not_to_be_checked()
    for title in ("Film C", "Film D"):
        phone.get_by_label(title).check()
    button(phone, "Start rating").click()
    expect(phone.locator("#count")).to_have_text("3 of 4")
    expect(phone.get_by_role("button", name="Undo")).to_be_disabled()
    answer(phone, [3, 4])
    phone.get_by_role("link", name="Complete your submission").click()
    expect(phone.get_by_role("heading")).to_have_text("Submitted")
    assert prolific.codes == ["C0DE"]

    dropout = arrive(BOB)
    agree_and_pick(dropout)
    answer(dropout, [1])
    study.collection.studies.update(status="closed")
    desk.reload()
    for page in (desk, arrive(ANN)):
        expect(page.locator("#code")).to_have_text("C0DE")

    researcher.goto(SITTINGS)
    researcher.locator(".action-select").first.check()
    with researcher.expect_download() as download:
        act(researcher, ANN, "download")
    rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert sorted((row["participant_id"], row["state"], row["answer_count"]) for row in rows) == [
        (ANN, "finished", "4"),
        (BOB, "unfinished", "1"),
    ]


@pytest.mark.parametrize(("action", "kept"), [("withdraw", 0), ("reverse_withdrawal", 2)])
def test_withdrawing_in_a_second_browser_stops_all_answers_until_staff_decide(
    start, open_page, study, staff, action, kept
):
    first = start(study, f"?PROLIFIC_PID={ANN}")
    answer(first, [1, 2])
    second = start(study, f"?PROLIFIC_PID={ANN}")
    answer(second, [3])
    withdraw(second)
    expect(second.locator("main")).to_contain_text(
        re.compile("given in it are deleted.*wait for staff", re.S)
    )
    assert (Answer.objects.count(), Answer.objects.counted(study.collection).count()) == (2, 0)
    button(first, "Strongly").click()
    expect(first.get_by_role("alert")).to_contain_text(
        "That was not saved. Your participant id has withdrawn"
    )

    researcher = open_page("/collections/films/survey/", staff)
    researcher.get_by_role("link", name="Withdrawals that wait for you: 1").click()
    act(researcher, ANN, action)
    if action == "withdraw":
        button(researcher, "Delete their answers").click()
    expect(researcher.locator(".messagelist")).to_be_visible()
    assert Answer.objects.count() == Answer.objects.counted(study.collection).count() == kept
    second.reload()
    expect(second.get_by_role("status")).to_contain_text("are kept" if kept else "your answers are deleted")
    first.reload()
    expect(first.locator("main")).to_contain_text("3 of 4" if kept else "your answers are deleted")


def test_two_participants_share_a_browser(start, study):
    ann = start(study, f"?PROLIFIC_PID={ANN}")
    answer(ann, [1])
    bob = ann.context.new_page()
    bob.goto(f"{study.get_absolute_url()}?PROLIFIC_PID={BOB}")
    agree_and_pick(bob)
    answer(bob, [1], "Slightly")
    answer(ann, [2])  # in her tab, which stayed open
    withdraw(ann)
    expect(ann).to_have_url(re.compile(f"PROLIFIC_PID={ANN}$"))
    assert list(Answer.objects.values_list("rater__external_id", "score")) == [(f"participant-{BOB}", 2)]
    bob.reload()
    wait_for_question(bob, 2)
