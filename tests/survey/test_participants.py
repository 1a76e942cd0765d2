"""A participant id is one person in any browser, and no password."""

from collections import Counter

import pytest
from django.test import Client

from survey.models import Answer, Exclusion, Rater, Sitting
from tests.survey.visitor import Visitor

ABC, XYZ = "?PROLIFIC_PID=abc", "?PROLIFIC_PID=xyz"


@pytest.mark.parametrize("first_part", [1, 6, 11])
def test_two_browsers_share_one_length_and_one_code_but_no_answer(visit, make_study, films, first_part):
    study = make_study(questions_per_rater=8, attention_checks=2, repeats=2)
    first = visit(study, films[:2], ABC)
    for _ in range(first_part):
        last = first.answer()["last_answer"]
    second = visit(study, films[2:4], ABC)
    assert (second.state()["answered"], second.state()["last_answer"]) == (first_part, None)
    second.send("undo", answer=last)
    assert len(second.download().splitlines()) == 1
    assert not {"Film A", "Film B"} & {question["item"] for question in second.answer_all()}
    assert first.answer_all() == []

    roles = Counter(Answer.objects.values_list("role", flat=True))
    assert (roles["regular"], roles["check"]) == (8, 2) and roles["repeat"] <= 2
    code = Sitting.objects.earliest("pk").code
    assert code in first.get("rate").text and code in second.get("rate").text
    assert code in Client().get(study.get_absolute_url() + ABC).text


def test_a_repeat_in_a_second_browser_does_not_follow_its_first_asking(visit, make_study, films):
    study = make_study(questions_per_rater=12, repeats=6)
    first = visit(study, query=ABC)
    for _ in range(7):
        first.answer()
    pairs = [(one["item"], one["tag"]) for one in visit(study, query=ABC).answer_all()]
    assert len(set(pairs[:3])) == 3 and pairs[3] == pairs[0]


def test_two_open_tabs_cannot_answer_more_than_the_study_asks(visit, study):
    browsers = [visit(study, query=ABC) for _ in range(2)]
    for browser, questions in [(one, one.questions()) for one in browsers]:
        for question in questions:
            browser.send("answer", question=question["number"], score=3)
    browsers[0].answer_all()
    assert Answer.objects.count() == study.length


def test_no_code_shows_before_the_end(visit, study):
    visit(study, query=ABC).answer()
    assert "completion code is" not in Client().get(study.get_absolute_url() + ABC).text


def test_withdrawing_in_every_browser_needs_no_staff_and_leaves_other_studies(visit, make_study, collection):
    study = make_study()
    visit(make_study("other"), query=ABC).answer()
    first, second = visit(study, query=ABC), visit(study, query=ABC)
    first.answer()
    second.answer()
    assert "wait for staff" in first.post("withdraw", sure="on").text
    assert "your answers are deleted" in second.post("withdraw", sure="on").text
    assert Answer.objects.get() == Answer.objects.counted(collection).get(study__name="other")
    assert not Exclusion.objects.in_force().exists()
    assert visit(study, query=ABC).state()["answered"] == 0


def test_a_participant_can_withdraw_from_a_new_browser_after_closing(visit, study, collection):
    first = visit(study, query=ABC)
    last = first.answer()["last_answer"]
    collection.studies.update(status="closed")
    second = Visitor(study, Client())
    second.join(ABC)
    second.post("withdraw", sure="on")
    assert not Answer.objects.counted(collection).exists()
    assert not Rater.objects.get().has_withdrawn  # nothing is deleted yet

    collection.studies.update(status="open")
    assert first.send("undo", answer=last).status_code == 409
    assert "wait for staff" in visit(study, query=ABC).get("rate").text


def test_a_shared_browser_forgets_one_participant_only(visit, study):
    first = visit(study, query=ABC)
    first.answer()
    second = visit(study, query=XYZ, client=first.client)
    assert (first.state()["answered"], second.state()["answered"]) == (1, 0)
    for _ in range(2):
        assert "Welcome back" in second.post("leave").text
    assert first.state()["answered"] == 1


def test_any_of_a_participants_codes_finds_their_one_row(visit, make_study, signed_in, staff):
    study = make_study()
    for one in (make_study("other"), study, study):
        visit(one, query=ABC)
    for sitting in study.sittings.all():
        found = signed_in(staff).get("/admin/survey/sitting/", {"q": sitting.code}).context["cl"].result_list
        assert [row.study for row in found] == [study]


def test_an_account_with_two_sittings_withdraws_both_at_once(visit, study, signed_in, stranger):
    visitor = visit(study, client=signed_in(stranger))
    visitor.answer()
    study.sittings.create(rater=Rater.objects.get(), digest="from a double tap")
    assert "your answers are deleted" in visitor.post("withdraw", sure="on").text
    assert not Answer.objects.exists()
