import pytest
from playwright.sync_api import expect

from catalog import tags
from catalog.vocabulary import closing, editing
from tests.importing import load, save
from tests.vocabularies import films, load_items, load_turtle, shown, tag, term, tree

HOME = "/collections/films/vocabulary/"


@pytest.fixture(autouse=True)
def thesaurus(db, tmp_path):
    load_turtle(tmp_path)
    load_items(tmp_path, one=["pugs", "mercury", "planet"], two=["cat"])


@pytest.fixture
def post(signed_in, manager):
    return lambda path, **form: signed_in(manager).post(HOME + path, form, follow=True).text


def test_a_term_is_edited_on_its_page(post):
    change = f"{tag('cats').pk}/change/"
    post(change, do="describe", name="house cats", uri="http://x.org/9", never_suggested="on")
    post(change, do="add wording", role="preferred", language="FI", text="kissat")
    post(change, do="remove wording", wording=tag("cats").wordings.get(text="felines").pk)
    post(change, do="link", relation="narrower", tag="tabbies")
    post(change, do="link", relation="broader", tag="Planeten")
    post(change, do="unlink", relation="related", other=tag("dogs").pk)
    cats = term("house cats")
    assert (cats.uri, cats.suggestible, cats.labels["fi"]) == ("http://x.org/9", False, "kissat")
    assert (tree()["house cats"], tree()["tabbies"]) == (["animals", "planets"], ["house cats"])
    assert films().tags.find("felines") is None and not term("dogs").related
    assert "is merged into “dogs”" in post(change, do="merge", tag="dogs")


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ({"do": "link", "relation": "broader", "tag": "pugs"}, "already below"),
        ({"do": "link", "relation": "related", "tag": "mercury"}, "could be"),
        ({"do": "describe", "name": "beasts", "uri": "no uri"}, "must be a URI"),
        ({"do": "add wording", "role": "synonym", "language": "?", "text": "x"}, "such as en"),
        ({"do": "remove wording", "wording": "x"}, "does not say"),
    ],
)
def test_a_refusal_is_shown_and_changes_nothing(post, form, message):
    before = tree()
    assert message in post(f"{tag('animals').pk}/change/", **form)
    assert tree() == before


def test_settings_close_it_and_change_its_language(post):
    post("settings/save/", do="close")
    post("settings/save/", do="language", language="de")
    assert shown("one") == ["Möpse"]
    post("settings/save/", do="add all")
    assert shown("two") == ["cat"] and films().is_closed


def test_a_typed_tag_outside_a_closed_vocabulary_waits(signed_in, manager):
    closing.close(films())
    path = f"{films().items.with_id('two').get_absolute_url()}tags/"
    reply = signed_in(manager).post(path, {"tag": "yaks"}, headers={"HX-Request": "true"})
    assert "yaks is not in the vocabulary" in reply.text and "cat · yaks" in reply.text


def test_a_tags_page_can_include_narrower_ones(signed_in, manager):
    pages = [
        signed_in(manager).get(tag("animals").get_absolute_url() + query) for query in ("", "?narrower=on")
    ]
    assert ["Item one" in page.text for page in pages] == [False, True]


def test_a_wide_level_comes_a_page_at_a_time(signed_in, manager, tmp_path, django_assert_max_num_queries):
    load(save(tmp_path / "t.csv", "term,broader\n" + "".join(f"t{n:03},cats\n" for n in range(250))))
    client, path = signed_in(manager), f"{HOME}{tag('cats').pk}/narrower/"
    with django_assert_max_num_queries(8):
        text = client.get(path, {"page": 2}).text
    assert ("t099" in text, "t100" in text, "t200" in text, "page=3" in text) == (False, True, False, True)


@pytest.mark.django_db(transaction=True)
def test_browsing_mapping_and_merging_in_a_browser(open_page, manager):
    page = open_page(HOME, manager)
    for name in ("animals", "dogs"):
        page.locator("summary", has_text=f"Terms below {name}").press("Enter")
    page.get_by_role("link", name="pugs").click()
    expect(page.get_by_role("navigation", name="Broader terms")).to_contain_text("animals › dogs")

    page.get_by_role("link", name="Duplicates").click()
    page.get_by_role("button", name="Keep cats").click()
    expect(page.get_by_text("“cat” is merged into “cats”.")).to_be_visible()
    page.get_by_role("button", name="Keep both").click()
    expect(page.get_by_text("stay apart")).to_be_visible()
    page.reload()
    expect(page.get_by_role("heading", name="0 likely duplicates")).to_be_visible()

    page.get_by_role("link", name="To map").click()
    page.get_by_role("button", name="Map to mercury (metals)").click()
    expect(page.get_by_text("now gives “mercury (metals)”")).to_be_visible()
    page.get_by_label("Term for planet").fill("nothing")
    page.get_by_label("Term for planet").press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("There is no term called “nothing”")
    page.get_by_role("button", name="Map to planets").click()
    expect(page.get_by_text("now gives “planets”")).to_be_visible()
    assert (shown("one"), shown("two")) == (["mercury (metals)", "planets", "pugs"], ["cats"])


def test_a_terms_form_opened_earlier_undoes_nothing_and_keeps_what_was_typed(open_page, manager):
    cats = tag("cats")
    page = open_page(f"{HOME}{cats.pk}/", manager)
    page.get_by_label("URI").fill("http://x.org/9")
    tags.rename(cats, "house cats")
    editing.describe(cats, "", True, False)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Nothing was saved")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved.", exact=True)).to_be_visible()
    cats.refresh_from_db()
    assert (cats.name, cats.uri, cats.never_suggested) == ("house cats", "http://x.org/9", True)
