import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from playwright.sync_api import expect

from catalog.models import Collection
from catalog.tags import merge

URL = "/collections/films/"


@pytest.fixture
def get(signed_in, viewer):
    return signed_in(viewer).get


def test_before_training_the_pages_say_what_to_do(films, train, get):
    for path in ("explore/", f"items/{films['Mob 1'].pk}/"):
        assert "tagsite train films genome" in get(URL + path).text
    train("average")
    assert "nothing to rank" in get(URL + "explore/").text


def test_a_collection_with_no_survey_has_no_card(add_item, get):
    assert "Strongest" not in get(add_item(1, ["funny"]).get_absolute_url()).text


def test_simulated_answers_are_said_to_be_so_everywhere(collection, films, train, get):
    item, tag = films["Mob 1"].pk, collection.tags.named("mafia").pk
    paths = [f"items/{item}/", f"tags/{tag}/", "explore/", f"explore/?step={item}"]
    paths += [f"items/{item}/relevance/", f"tags/{tag}/relevance/"]
    train()
    assert not any("simulated" in get(URL + path).text for path in paths)
    collection.raters.filter(external_id="ann").update(simulated=True)
    train()
    assert all(
        "75 of the answers that this model learnt from are simulated" in get(URL + p).text for p in paths
    )
    download = get(URL + "genome-scores.csv")
    assert "simulated-genome-scores.csv" in download["Content-Disposition"]
    assert download.getvalue().count(b"\n") == 101


def test_an_old_link_follows_merges_and_drops_what_is_gone(collection, trained, get):
    funny, space, violent = (collection.tags.named(name) for name in ("funny", "space", "violent"))
    link = f"{URL}explore/?step={trained['Farce 1'].pk}&step={trained['Mob 1'].pk}"
    link += f".m{funny.pk}.m{space.pk}.l{violent.pk}"
    merge(funny, collection.tags.create(name="<b>comic"))
    collection.tags.filter(pk=space.pk).update(blocked=True)
    trained["Farce 1"].delete()
    page = get(link)
    assert [str(critique) for critique, *_ in page.context["wishes"]] == ["more <b>comic", "less violent"]
    assert (page.context["trail"], "<b>" in page.text) == ([], False)


def test_an_address_reaches_nothing_of_another_collection(trained, get, add_item):
    other = add_item("secret", ["secret"], to=Collection.objects.create(name="other"), title="secret")
    tag, own = other.user_tags.get().tag_id, trained["Mob 1"].pk
    assert "secret" not in get(f"{URL}explore/?step={other.pk}&step={own}.m{tag}").text
    for path in (f"explore/?step={other.pk}", f"items/{other.pk}/relevance/", f"tags/{tag}/relevance/"):
        assert get(URL + path).status_code == 404
    for step in ("", "x", f"{own}.", "9" * 30, f"{own}" + ".m1" * 9):
        assert get(f"{URL}explore/?step={step}").status_code == 400


def test_a_long_trail_costs_no_more_queries(collection, trained, get):
    steps = [f"step={item.pk}.m{collection.tags.named('funny').pk}" for item in trained.values()]
    counts = []
    for some in (steps[:1], steps[:1], steps[::-1]):
        with CaptureQueriesContext(connection) as queries:
            assert get(f"{URL}explore/?{'&'.join(some)}").status_code == 200
        counts.append(len(queries))
    assert counts[1] == counts[2]


def test_a_walk_from_an_item_to_another_and_back(transactional_db, trained, viewer, open_page):
    page = open_page(trained["Mob 1"].get_absolute_url(), viewer, viewport={"width": 390, "height": 800})
    expect(page.locator("#genome tbody tr").first).to_contain_text("Very strongly: 3")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.get_by_role("link", name="Find similar items").click()
    page.wait_for_url(lambda url: "/explore/" in url)  # until its scripts have loaded
    first = page.locator(".matches a").first
    page.get_by_label("less violent").press("Enter")
    expect(page.get_by_label("Drop less violent").first).to_be_focused()
    page.get_by_label("Another tag").fill("FUN")
    expect(page.locator("#tag-options option")).to_have_attribute("value", "funny")
    page.get_by_label("Another tag").fill("no such")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("no tag called")
    page.get_by_label("Another tag").fill("Funny")
    page.keyboard.press("Enter")
    expect(page.get_by_label("What you asked for")).to_contain_text("more funny")
    page.reload()
    expect(first).to_contain_text("Mob comedy")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    first.click()
    expect(page.locator("h1")).to_contain_text("Like Mob comedy")
    expect(page.locator(".trail")).to_contain_text("Mob 1 less violent, more funny")
    page.locator(".trail").get_by_role("link", name="Mob 1").click()
    expect(page.get_by_label("What you asked for")).to_contain_text("less violent")


@pytest.mark.parametrize(
    ("typed", "want", "wishes"),
    [
        ("Violent ", "less", ["less violent"]),
        ("Less violent", "more", ["less violent"]),
        ("more funny", "less", ["more funny"]),
        ("less is more", "more", ["more less is more"]),
        ("very funny", "more", []),
    ],
)
def test_a_typed_wish_may_say_its_own_direction(collection, trained, get, typed, want, wishes):
    collection.tags.create(name="less is more")
    page = get(f"{URL}explore/", {"step": trained["Mob 1"].pk, "tag": typed, "want": want}, follow=True)
    assert [str(critique) for critique, *_ in page.context["wishes"]] == wishes


def test_one_wish_that_nothing_meets_is_named_and_can_be_dropped(collection, trained, get):
    start, tag = f"?step={trained['Mob 1'].pk}", collection.tags.create(name="unused")
    page = get(f"{URL}explore/{start}.m{tag.pk}").text
    assert f'towards “more unused”. <a href="{start}">Drop that wish</a>' in page
