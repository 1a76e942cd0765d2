"""What a researcher's buttons do, and what a study's link shows, in a real browser."""

import pytest
from django.contrib.auth.models import Permission
from django.test import Client
from playwright.sync_api import expect

from survey.models import Answer, Study, TagLabel
from tests.survey.pages import act, button

LABELS = "/collections/films/survey/labels/"


def test_a_study_on_a_private_collection_shows_only_its_chosen_items(open_page, collection, films, staff):
    page = open_page(f"/admin/survey/study/add/?collection={collection.pk}", staff)
    page.fill("#id_title", "Pilot")
    page.fill("#id_consent", "May we?")
    page.select_option("#id_status", "open")
    button(page, "Save").click()
    expect(page.locator(".field-item_ids")).to_contain_text("The collection is private, so choose the items")
    page.fill("#id_item_ids", "0")
    page.fill("#id_item_tags", "dogs")
    button(page, "Save").click()
    page.get_by_text("See them").click()
    expect(page.locator(".field-revealed a")).to_have_text(["Film A", "Film D", "Film E"])

    rater = open_page(Study.objects.get().get_absolute_url())
    rater.get_by_role("button", name="I agree").click()
    expect(rater.locator(".picks label")).to_have_text(["Film A", "Film D", "Film E"])
    for text in ("Film B", "1"):
        rater.get_by_label("Search by title").fill(text)
        with rater.expect_navigation():
            button(rater, "Search").click()
        expect(rater.locator(".empty")).to_be_visible()


def test_an_item_that_is_not_chosen_cannot_be_picked_nor_stay_picked(visit, make_study, films):
    study = make_study(all_items=False, questions_per_rater=18)
    study.items.set(films[:3])
    visitor = visit(study)
    assert {one["item"] for one in visitor.questions()} <= {"Film A", "Film B", "Film C"}
    study.items.remove(films[0])
    assert "Film A" not in visitor.get("pick").text
    assert {one["item"] for one in visitor.answer_all()} == {"Film B", "Film C"}


def test_a_study_that_chose_nothing_shows_items_only_while_they_are_public(visit, make_study, collection):
    collection.is_public = True
    collection.save()
    visitor = visit(make_study(all_items=False))
    assert "Film A" in visitor.get("pick").text and visitor.questions()
    collection.is_public = False
    collection.save()
    assert "Film" not in visitor.get("pick").text + visitor.get("rate").text


def test_a_study_that_lost_its_items_is_not_called_complete(visit, make_study, collection, client, staff):
    collection.is_public = True
    collection.save()
    study = make_study(all_items=False)
    visitor = visit(study)
    visitor.answer()
    collection.is_public = False
    collection.save()
    for page in (visitor.get("rate"), Client().get(study.get_absolute_url())):
        assert "no items or no tags" in page.text and "Finish now" not in page.text
    client.force_login(staff)
    assert "everyone is turned away" in client.get(f"/admin/survey/study/{study.pk}/change/").text


def test_a_studys_page_links_to_sittings_only_for_who_may_see_them(study, client, django_user_model):
    user = django_user_model.objects.create(username="sam", is_staff=True)
    client.force_login(user)
    for codename, is_linked in [("change_study", False), ("view_sitting", True)]:
        user.user_permissions.add(Permission.objects.get(codename=codename))
        page = client.get(f"/admin/survey/study/{study.pk}/change/")
        assert ("sitting/?study__id__exact" in page.text) == is_linked and "Joined" in page.text


def test_the_filter_names_unlisted_studies_only_to_staff(open_page, make_study, viewer, staff):
    make_study("offered", listed=True)
    make_study("secret")
    for user, titles in [(viewer, ["Offered"]), (staff, ["Offered", "Secret"])]:
        options = open_page("/collections/films/disagreement/", user).get_by_role("option")
        expect(options).to_have_text(["All answers", *titles])


def test_excluding_in_one_studys_sittings_leaves_the_other(open_page, make_study, visit, collection, staff):
    for name in ("first", "second"):
        visit(make_study(name), query="?PROLIFIC_PID=abc").answer()
    page = open_page("/admin/survey/sitting/", staff)
    act(page, "First", "exclude_raters")
    expect(page.locator("#result_list tr", has_text="excluded")).to_contain_text(["First"])
    assert Answer.objects.counted(collection).get().study.name == "second"


@pytest.mark.parametrize("model", ["item", "tag"])
def test_deleting_what_a_check_was_stored_with_keeps_the_failed_check(
    open_page, make_study, visit, staff, model
):
    visit(make_study(attention_checks=2)).answer_all(lambda question: -1)
    key = Answer.objects.filter(role="check").values_list(model, flat=True)[0]
    page = open_page(f"/admin/catalog/{model}/{key}/delete/", staff)
    page.get_by_role("button", name="Yes").click()
    expect(page.locator(".messagelist")).to_contain_text("deleted")
    assert not Answer.objects.filter(**{model: key}).exists()
    page.goto("/admin/survey/sitting/")
    expect(page.locator(".field-checks_failed")).to_have_text("2 of 2")
    page.locator(".field-answers_given a").click()
    expect(page.locator("#result_list")).to_contain_text("Attention check")


@pytest.mark.parametrize("model", ["item", "tag"])
def test_a_deletion_says_how_many_answers_go_with_it(client, make_study, visit, staff, model):
    visit(make_study(questions_per_rater=18, attention_checks=2)).answer_all()
    key = Answer.objects.filter(role="check").values_list(model, flat=True)[0]
    address, before = f"/admin/catalog/{model}/{key}/delete/", Answer.objects.count()
    client.force_login(staff)
    announced = dict(client.get(address).context["model_count"])["answers"]
    client.post(address, {"post": "yes"})
    assert announced == before - Answer.objects.count() > 0


def test_a_form_opened_earlier_does_not_reopen_a_study(open_page, study, staff, collection):
    page = open_page(f"/admin/survey/study/{study.pk}/change/", staff)
    page.fill("#id_title", "Typed with care")
    collection.studies.update(status="closed")
    button(page, "Save").click()
    expect(page.locator("form#study_form")).to_contain_text("Nothing was saved")
    expect(page.locator("#id_title")).to_have_value("Typed with care")
    button(page, "Save").click()
    expect(page.locator(".messagelist")).to_contain_text("was changed")
    assert list(Study.objects.values_list("title", "status")) == [("Typed with care", "closed")]


@pytest.mark.parametrize("show", ["differences", "settled"])
def test_a_form_opened_earlier_does_not_revert_a_settled_label(open_page, study, collection, editor, show):
    funny, slow = map(collection.tags.named, ["funny", "slow"])
    for tag in (funny, slow):
        tag.labels.create(judge="editor", kind="subjective")
        tag.labels.create(judge="other", kind="objective")
        if show == "settled":
            tag.labels.create(judge=TagLabel.SETTLED, kind="subjective")
    page = open_page(f"{LABELS}?show={show}", editor)

    def choice(name, kind):
        return page.get_by_role("radiogroup", name=name).get_by_label(kind, exact=True)

    choice("funny", "Subjective").check()
    choice("slow", "Objective").check()
    funny.labels.update_or_create(judge=TagLabel.SETTLED, defaults={"kind": "objective"})
    button(page, "Settle these").click()
    expect(page.get_by_role("alert")).to_contain_text("Nothing was saved")
    expect(page.get_by_text("Changed meanwhile to objective")).to_have_count(1)
    expect(choice("slow", "Objective")).to_be_checked()
    # What was typed stays, and what was left alone catches up.
    expect(choice("funny", "Objective" if show == "settled" else "Subjective")).to_be_checked()
    assert funny.labels.get(judge=TagLabel.SETTLED).kind == "objective"
    button(page, "Settle these").click()
    expect(page.get_by_role("status")).to_have_text("Saved 2 labels.")
