import pytest
from django.urls import reverse

from catalog.tagging import add_tag

TAGS = reverse("admin:catalog_tag_changelist")


@pytest.fixture
def admin(signed_in, staff):
    return signed_in(staff)


def change(admin, tag, **fields):
    return admin.post(reverse("admin:catalog_tag_change", args=[tag.pk]), {"name": tag.name, **fields})


def test_renaming_blocking_and_merging_on_a_tags_page(admin, films):
    change(admin, films.tags.named("mafia"), name="the mob", blocked="on")
    assert (films.tags.named("mafia").name, films.tags.named("mafia").blocked) == ("the mob", True)
    change(admin, films.tags.named("robots"), merge_into="Aliens")
    assert films.tags.named("robots").name == "aliens"


def test_mistakes_stay_on_the_form(admin, films):
    tag = films.tags.named("mafia")
    assert "Merge the two instead" in change(admin, tag, name="Violent").text
    assert "no other tag of that name" in change(admin, tag, merge_into="nothing").text


def test_the_merge_action_asks_which_name_stays(admin, films):
    chosen = {
        "action": "merge",
        "_selected_action": [films.tags.named(name).pk for name in ("pixar", "toys")],
    }
    assert "Which name should stay" in admin.post(TAGS, chosen).text
    admin.post(TAGS, {**chosen, "target": films.tags.named("toys").pk})
    assert films.tags.named("pixar").name == "toys"
    assert films.tags.named("toys").item_count == 20


def test_a_trained_collection_can_be_deleted(admin, films, train):
    train()
    url = reverse("admin:catalog_collection_delete", args=[films.pk])
    assert "Items: 60" in admin.get(url).text
    admin.post(url, {"post": "yes"})
    assert not type(films).objects.exists()


def test_items_can_be_found_and_edited(admin, films):
    item = films.items.with_id("toon-7")
    assert "toon-7" in admin.get(reverse("admin:catalog_item_changelist"), {"q": "TOON 7"}).text
    admin.post(reverse("admin:catalog_item_change", args=[item.pk]), {"title": "Zebra", "popularity": 0})
    assert "toon-7" in admin.get(reverse("admin:catalog_item_changelist"), {"q": "zebra"}).text


def test_the_filter_finds_tags_that_no_second_person_used(admin, add_item):
    items = [add_item(number, ["my dvds", "funny"]) for number in range(20)]
    add_tag(items[0], "funny", "someone else")
    listed = admin.get(TAGS, {"personal": "yes"}).context["cl"].result_list
    assert [tag.name for tag in listed] == ["my dvds"]
