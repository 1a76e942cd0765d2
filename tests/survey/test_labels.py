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
    assert label(client, collection, "differences", slow="objective").context["agreements"] == [agreement]
    assert kinds(collection)["slow"] == "objective"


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


def test_turning_the_page_saves_and_never_ends_on_an_empty_one(study, collection, signed_in, editor):
    study.tags.add(*(tags.get_or_create(collection, f"z{number}") for number in range(45)))
    client = signed_in(editor)
    assert 'formaction="?page=2"' in client.get(PAGE).text
    page = label(client, collection, "open&page=2", funny="subjective")
    assert "Saved 1 label." in page.text and len(page.context["rows"]) == 50
