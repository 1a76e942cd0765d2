import csv
import io

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from catalog.tagging import add_tag
from tests.importing import ODD_TAGS, everything, load, save


def test_next_and_previous_walk_the_items_in_list_order(signed_in, viewer, add_item):
    client = signed_in(viewer)
    a, b, c, d = (add_item(n, popularity=popularity) for n, popularity in enumerate([0, 5, 0, 5]))

    def step(name, item):
        return client.get(reverse(name, args=["films", item.pk])).url

    assert [step("next-item", item) for item in (b, d, a, c)] == [i.get_absolute_url() for i in (d, a, c, c)]
    assert [step("previous-item", item) for item in (b, d, a, c)] == [
        i.get_absolute_url() for i in (b, b, d, a)
    ]


def test_previous_leads_back_to_an_untagged_item_that_one_has_just_tagged(signed_in, editor, add_item):
    _, reviewed, others, current = (add_item(n) for n in range(4))
    add_tag(reviewed, "a slip", "editor")
    add_tag(others, "sea", "someone")
    reply = signed_in(editor).get(reverse("previous-item", args=["films", current.pk]), {"untagged": "on"})
    assert reply.url == f"{reviewed.get_absolute_url()}?untagged=on"


def test_tags_can_be_added_without_javascript(signed_in, editor, add_item):
    item = add_item(1)
    reply = signed_in(editor).post(
        reverse("add-item-tag", args=["films", item.pk]), {"tag": "9/11"}, follow=True
    )
    assert "Remove 9/11" in reply.text
    assert item.applications.get().tagger == "editor"


def test_the_download_has_every_item_and_no_formula(signed_in, viewer, add_item):
    add_item("1", ["=1+1"], title="@SUM(A1)")
    add_item("2")
    text = signed_in(viewer).get(reverse("download-items", args=["films"])).getvalue().decode("utf-8-sig")
    assert list(csv.reader(io.StringIO(text)))[1:] == [["1", "'@SUM(A1)", "'=1+1", "1"], ["2", "", "", ""]]


@pytest.mark.parametrize(("tag", "cell"), [("Beuys, J", "=1+1; Beuys, J"), ("a; b", "=1+1 | a; b")])
def test_the_download_of_items_has_a_row_for_each(signed_in, viewer, add_item, tag, cell):
    add_item("1", ["=1+1", tag], title="One")
    add_item("2")
    reply = signed_in(viewer).get(reverse("download-items", args=["films"]), {"rows": "items"})
    rows = list(csv.reader(io.StringIO(reply.getvalue().decode("utf-8-sig"))))
    assert rows == [["item", "title", "all tags"], ["1", "One", f"'{cell}"], ["2", "", ""]]


def test_importing_the_download_changes_nothing(signed_in, editor, add_item, tmp_path):
    add_tag(add_item("007", [*ODD_TAGS, "=1+1"], title="@home"), "accepted", "someone")
    add_item("7")
    before = everything()
    load(
        save(
            tmp_path / "tags.csv", signed_in(editor).get(reverse("download-items", args=["films"])).getvalue()
        )
    )
    assert everything() == before


def test_next_stays_among_the_untagged_items_that_were_found(open_page, editor, add_item):
    for id_, tags, title in [
        ("1", [], "Sea a"),
        ("2", ["x"], "Sea b"),
        ("3", [], "Hill"),
        ("4", [], "Sea c"),
    ]:
        add_item(id_, tags, title=title)
    page = open_page("/collections/films/?q=sea", editor)
    page.get_by_label("Only untagged").check()
    expect(page.locator("tbody tr")).to_have_count(2)
    page.get_by_role("link", name="Sea a").click()
    page.get_by_role("link", name="Next").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Sea c")
    page.get_by_role("link", name="Next").click()
    expect(page.get_by_text("This is the last item")).to_be_visible()


def test_a_title_is_found_with_or_without_its_accents(signed_in, viewer, add_item):
    add_item("1", title="Léon")
    add_item("2", title="Amelie")
    for typed, title in ("leon", "Léon"), ("LÉON", "Léon"), ("Amélie", "Amelie"):
        assert f">{title}</a>" in signed_in(viewer).get("/collections/films/", {"q": typed}).text
