import csv

import pytest
from django.utils.html import strip_tags

from survey import withdrawing
from survey.models import Answer, Rater, Sitting, Study

FORM = {
    "title": "Pilot",
    "name": "pilot",
    "status": "open",
    "consent": "May we?",
    "item_ids": "0, 1, 2, 3, 4, 5",
    "pick_prompt": "Pick",
    "fewest_picks": 1,
    "questions_per_rater": 5,
    "raters_per_pair": 2,
    "attention_checks": 0,
    "repeats": 0,
    "participant_parameter": "pid",
}


@pytest.fixture
def admin(signed_in, staff):
    return signed_in(staff)


@pytest.fixture
def add_study(admin, collection, films):
    return lambda **fields: admin.post(
        "/admin/survey/study/add/", FORM | {"collection": collection.pk} | fields
    )


def act(admin, action, row, **fields):
    address = f"/admin/survey/{row._meta.model_name}/"
    return admin.post(address, {"action": action, "_selected_action": row.pk, **fields}, follow=True)


def test_a_new_study_takes_tags_by_name_and_shows_its_link(admin, add_study):
    add_study(tag_names="Funny\r\n\r\n ac/dc ")
    study = Study.objects.get()
    assert {tag.name for tag in study.tags.all()} == {"funny", "AC/DC"}
    page = admin.get(f"/admin/survey/study/{study.pk}/change/").text
    assert f"http://testserver{study.get_absolute_url()}?pid=" in page and "AC/DC\nfunny" in page
    admin.post(f"/admin/survey/study/{study.pk}/change/", FORM | {"tag_names": ""})
    assert study.tags.count() == 6


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"tag_names": "funy"}, "lacks “funy”"),
        ({"completion_url": "javascript:alert(1)"}, "valid URL"),
        ({"repeats": 6}, "more repeats"),
        ({"questions_per_rater": ""}, "required"),
        ({"collection": ""}, "required"),
    ],
)
def test_a_mistake_in_a_study_is_named(add_study, fields, words):
    assert words in add_study(**fields).text
    assert not Study.objects.exists()


def test_new_tags_are_added_when_asked_for_and_a_name_is_used_once(add_study):
    add_study(tag_names="brand new", add_tags="on")
    assert Study.objects.get().tags.get().name == "brand new"
    assert "already exists" in add_study().text


def test_a_study_is_paused_closed_and_opened(admin, study):
    for action, status in [("pause", "paused"), ("close", "closed"), ("open", "open")]:
        act(admin, action, study)
        assert Study.objects.get().status == status
    Study.objects.update(consent="", status="closed")
    assert "needs a consent text" in act(admin, "open", study).text
    assert Study.objects.get().status == "closed"


def test_a_study_can_be_deleted_only_while_it_has_no_answers(admin, study, visit):
    visitor, address = visit(study), f"/admin/survey/study/{study.pk}/delete/"
    last = visitor.answer()["last_answer"]
    assert admin.post(address, {"post": "yes"}).status_code == 403
    visitor.send("undo", answer=last)
    admin.post(address, {"post": "yes"})
    assert not Study.objects.exists()


@pytest.mark.parametrize("model", [Rater, Sitting])
def test_a_rater_is_judged_excluded_included_and_withdrawn(admin, make_study, visit, collection, model):
    visit(make_study(attention_checks=2, repeats=1)).answer_all(
        lambda question: -1 if "reading" in question["lead"] else 2
    )
    Answer.objects.filter(role="repeat").update(score=5)
    row = model.objects.get()
    page = act(admin, "exclude_raters", row).text
    assert "2 of 2" in page and "3.00 over 1" in page
    assert not Answer.objects.counted(collection).exists()
    act(admin, "include_raters", row)
    assert "for good" in act(admin, "withdraw", row).text
    assert Answer.objects.counted(collection).count() == 4
    act(admin, "withdraw", row, sure="yes")
    assert not Answer.objects.exists() and Rater.objects.get().has_withdrawn


@pytest.mark.parametrize("model", ["study", "rater", "sitting", "answer", "taglabel"])
def test_lists_and_rows_open_in_few_queries(admin, study, visit, model, django_assert_max_num_queries):
    for number, tag in enumerate(study.tags.all()):
        visit(study).answer()
        tag.labels.create(judge=f"judge {number}", kind="objective")
    with django_assert_max_num_queries(9):
        rows = admin.get(f"/admin/survey/{model}/").context["cl"].result_list
    assert admin.get(f"/admin/survey/{model}/{rows[0].pk}/change/").status_code == 200


def test_only_listed_open_studies_are_offered_to_viewers(make_study, signed_in, viewer, staff):
    studies = [
        make_study("offered", listed=True),
        make_study("paid"),
        make_study("over", listed=True, status="closed"),
    ]
    for user, expected in [(viewer, [True, False, False]), (staff, [True, True, False])]:
        page = signed_in(user).get("/collections/films/survey/").text
        assert [study.link_key in page for study in studies] == expected


def test_saving_a_new_study_leads_to_its_link(admin, add_study):
    page = admin.get(add_study(_save="Save").url).text
    assert Study.objects.get().get_absolute_url() in page


@pytest.mark.parametrize("between", [", ", ";", "\t"])
def test_tags_on_one_line_are_split_unless_the_line_is_a_tag(add_study, add_item, between):
    add_item("x", ["slow, sad"])
    add_study(tag_names=f"funny{between}brand new{between}\nSlow, sad", add_tags="on")
    assert {tag.name for tag in Study.objects.get().tags.all()} == {"funny", "brand new", "slow, sad"}


def test_a_study_that_cannot_ask_all_its_questions_says_so(admin, add_study, collection):
    assert "can be asked only" not in admin.get(add_study(name="enough").url).text
    collection.tags.filter(name="slow").update(blocked=True)
    page = admin.get(add_study(tag_names="funny, slow, dogs").url).text
    assert "blocked tags: “slow”" in page and "only 2 of the 5 questions" in page


def test_sittings_download_with_what_it_takes_to_approve_them(admin, make_study, visit):
    visit(make_study(attention_checks=1), query="?PROLIFIC_PID=abc").answer_all(lambda question: -1)
    sitting = Sitting.objects.get()
    (row,) = csv.DictReader(act(admin, "download", sitting).getvalue().decode("utf-8-sig").splitlines())
    assert (row["study"], row["rater"], row["code"]) == ("pilot", "participant-abc", sitting.code)
    assert (row["answer_count"], row["failed_count"], row["withdrawn"]) == ("5", "1", "")
    assert row["finished"]


def test_every_page_counts_sittings_alike(admin, make_study, visit):
    study = make_study(raters_per_pair=9)
    visit(study)
    for _ in range(3):
        visit(study).answer_all(lambda question: 3)
    withdrawing.withdraw(study.sittings.latest("pk"))
    for address in ("/collections/films/survey/", f"/admin/survey/study/{study.pk}/change/"):
        assert "Joined: 4. Finished: 2. Withdrew: 1." in strip_tags(admin.get(address).text)
    (row,) = admin.get("/admin/survey/study/").context["cl"].result_list
    assert (row.joined, row.finished) == (4, 2)
    for state, count in [("unfinished", 1), ("finished", 2), ("withdrew", 1)]:
        rows = admin.get("/admin/survey/sitting/", {"state": state, "_facets": "1"}).context["cl"].result_list
        assert [sitting.state for sitting in rows] == [state] * count


def test_a_rater_who_met_no_check_is_not_said_to_have_failed_none(admin, add_answers):
    add_answers("a", "funny", [3])
    page = strip_tags(admin.get(f"/admin/survey/rater/{Rater.objects.get().pk}/change/").text)
    assert "Failed checks: - Repeat gap: - Seconds: -" in " ".join(page.split())
