import html
import re
from importlib import import_module

import pytest
from django.apps import apps

from catalog import tags
from survey.labels import tag_kinds
from survey.models import TagLabel

PAGE = "/collections/films/survey/labels/"


def label(client, collection, show="open", **kinds):
    fields = {f"tag-{collection.tags.named(name).pk}": kind for name, kind in kinds.items()}
    return client.post(f"{PAGE}?show={show}", fields, follow=True)


def kinds(collection):
    return {collection.tags.get(pk=tag).name: kind for tag, kind in tag_kinds(collection).items()}


def test_two_judges_label_apart_and_then_settle(study, collection, signed_in, editor, staff):
    first = {"funny": "subjective", "slow": "subjective", "dogs": "objective", "space": "objective"}
    label(signed_in(editor), collection, **first)
    assert kinds(collection) == first

    client = signed_in(staff)
    rows = client.get(PAGE).context["rows"]
    assert len(rows) == 6 and not any(row["others"] or row["chosen"] for row in rows)
    (agreement,) = label(client, collection, **first | {"slow": "objective"}).context["agreements"]
    assert (agreement.judges, agreement.same, agreement.kappa.value) == (("editor", "staff"), 0.75, 0.5)
    assert "slow" not in kinds(collection)

    assert "editor: subjective" in client.get(PAGE, {"show": "differences"}).text
    page = label(client, collection, "differences", slow="objective")
    assert page.context["agreements"] == [agreement]
    assert "Differences (0)" in page.text and "Settled (1)" in page.text
    assert kinds(collection)["slow"] == "objective"
    label(client, collection, "settled", slow="subjective")
    assert kinds(collection)["slow"] == "subjective"


def test_a_judge_can_change_a_label(study, collection, signed_in, editor):
    label(signed_in(editor), collection, funny="objective")
    label(signed_in(editor), collection, "done", funny="subjective")
    assert TagLabel.objects.get().kind == "subjective"


def test_only_editors_judge_and_only_their_collections_tags(study, collection, signed_in, viewer, editor):
    assert label(signed_in(viewer), collection, funny="objective").status_code == 403
    assert signed_in(viewer).get("/collections/films/survey/labels.csv").status_code == 403
    assert label(signed_in(editor), collection, funny="amusing").status_code == 400
    foreign = type(collection).objects.create(name="other").tags.create(name="x")
    signed_in(editor).post(PAGE, {f"tag-{foreign.pk}": "objective"})
    assert not TagLabel.objects.exists()


@pytest.mark.parametrize("show", ["open", "differences"])
@pytest.mark.parametrize("labelled", [1, 50])
def test_turning_the_page_saves_it_and_skips_no_tag(collection, signed_in, editor, show, labelled):
    names = [f"tag & {number:03}" for number in range(120)]
    for name in names:
        for judge, kind in [("a" if show == "open" else "editor", "subjective"), ("b", "objective")]:
            tags.get_or_create(collection, name).labels.create(judge=judge, kind=kind)
    client = signed_in(editor)

    def press(button, page, names):
        address = html.unescape(re.search(f'formaction="([^"]*)">{button}', page.text)[1])
        fields = {f"tag-{collection.tags.named(name).pk}": "objective" for name in names}
        return client.post(PAGE + address, fields, follow=True)

    page = press("More", client.get(PAGE, {"show": show}), names[:labelled])
    assert f"Saved {labelled} label" in page.text
    assert [row["name"] for row in page.context["rows"]] == names[50:100]
    page = press("← Back", press("More", page, []), names[100:])
    assert [row["name"] for row in page.context["rows"]] == names[50:100]


def test_labelling_the_last_page_leads_to_what_is_left(study, collection, signed_in, editor):
    page = label(signed_in(editor), collection, "open&start=violent", violent="objective")
    assert len(page.context["rows"]) == 5


def test_a_renamed_account_is_the_same_judge_and_its_old_name_another(study, collection, signed_in, editor):
    label(signed_in(editor), collection, funny="objective")
    collection.editors.update(username="married")
    page = label(signed_in(editor), collection, "done", funny="subjective", slow="subjective")
    assert "Labelled by you (2)" in page.text and not page.context["agreements"]

    newcomer = collection.editors.create(username="editor")
    assert "Labelled by you (0)" in signed_in(newcomer).get(PAGE).text
    (agreement,) = label(signed_in(newcomer), collection, funny="objective").context["agreements"]
    assert (agreement.judges, agreement.same) == (("editor", "editor (2)"), 0)


def test_others_labels_show_only_after_ones_own(study, collection, signed_in, editor):
    for name, judges in [("funny", ["a", "b"]), ("slow", ["a", "b", TagLabel.SETTLED])]:
        for judge, kind in zip(judges, ["subjective", "objective", "objective"], strict=False):
            collection.tags.named(name).labels.create(judge=judge, kind=kind)
    client = signed_in(editor)
    for show in ("differences", "settled"):
        assert not client.get(PAGE, {"show": show}).context["rows"]
    label(client, collection, funny="objective", slow="objective")
    for show in ("differences", "settled"):
        assert "a: subjective" in client.get(PAGE, {"show": show}).text


def test_labels_from_before_the_upgrade_stay_with_their_account(study, collection, signed_in, editor):
    for judge in ("editor", "from a file"):
        collection.tags.named("funny").labels.create(judge=judge, kind="objective")
    import_module("survey.migrations.0003_judges_keep_their_accounts").tie_judges_to_accounts(apps, None)
    collection.editors.update(username="married")
    assert "Labelled by you (1)" in signed_in(editor).get(PAGE).text
