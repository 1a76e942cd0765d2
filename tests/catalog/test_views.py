import csv
import io

from django.urls import reverse


def test_next_and_previous_walk_the_items_in_list_order(signed_in, viewer, add_item):
    client = signed_in(viewer)
    a, b, c, d = (add_item(n, popularity=popularity) for n, popularity in enumerate([0, 5, 0, 5]))

    def step(name, item):
        return client.get(reverse(name, args=["films", item.pk])).url

    assert [step("next-item", item) for item in (b, d, a, c)] == [i.get_absolute_url() for i in (d, a, c, c)]
    assert [step("previous-item", item) for item in (b, d, a, c)] == [
        i.get_absolute_url() for i in (b, b, d, a)
    ]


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
