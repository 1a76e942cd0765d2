import pytest
from django.urls import reverse
from playwright.sync_api import expect

from catalog.models import Collection
from recommender.models import ModelSettings

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def page(open_page, staff, collection):
    Collection.objects.update(is_public=True, description="Two\nlines")
    ModelSettings.objects.create(collection=collection)
    return open_page(reverse("admin:catalog_collection_change", args=[collection.pk]), staff)


def save(page):
    with page.expect_navigation():
        page.locator("[name=_save]").click()


def test_a_stale_form_is_refused_once_and_then_undoes_nothing(page, collection, stranger):
    Collection.objects.update(is_public=False, description="Three\nlines\nnow")
    collection.editors.add(stranger)
    page.fill("#id_title", "Typed")
    save(page)
    expect(page.get_by_text("Nothing was saved")).to_be_visible()
    expect(page.locator("#id_title")).to_have_value("Typed")
    assert Collection.objects.get().title == ""

    save(page)
    stored = Collection.objects.get()
    assert (stored.title, stored.is_public, stored.editors.get()) == ("Typed", False, stranger)
    assert stored.description.split() == ["Three", "lines", "now"]


def test_a_clash_shows_the_other_value_and_keeps_the_typed_one(page):
    Collection.objects.update(title="Theirs")
    page.fill("#id_title", "Mine")
    save(page)
    expect(page.get_by_text("changed meanwhile to “Theirs”")).to_be_visible()
    save(page)
    assert Collection.objects.get().title == "Mine"


def test_an_inline_is_guarded_too(page):
    ModelSettings.objects.update(suggester="als")
    page.fill("#id_model_settings-0-retrain_every_hours", "6")
    save(page)
    expect(page.get_by_text("Nothing was saved")).to_be_visible()
    save(page)
    assert ModelSettings.objects.values_list("suggester", "retrain_every_hours").get() == ("als", 6)


def test_what_the_form_does_not_show_or_agrees_with_is_no_obstacle(page, collection):
    collection.revise()
    Collection.objects.update(title="Same", item_count=7)
    page.fill("#id_title", "Same")
    save(page)
    expect(page.get_by_text("changed successfully")).to_be_visible()


def test_an_inline_keeps_its_key_hidden(collection, staff, signed_in):
    page = signed_in(staff).get(f"/admin/catalog/collection/{collection.pk}/change/").text
    assert '<input type="hidden" name="model_settings-0-collection"' in page
