import pytest
from hypothesis import given
from hypothesis import strategies as st

from catalog import tags
from catalog.models import Collection
from catalog.names import fold, tidy
from catalog.tagging import add_tag, remove_tag
from core.errors import Refusal


def tags_of(item):
    return {use.tag.name: use.count for use in item.user_tags.shown()}


@pytest.mark.parametrize(
    ("one", "other"),
    [("Sci Fi", " sci \u00a0fi "), ("café", "CAFE\u0301"), ("Straße", "STRASSE"), ("ＡＣ/ＤＣ", "ac/dc")],
)
def test_spellings_that_are_one_tag(collection, one, other):
    assert tags.get_or_create(collection, one) == tags.get_or_create(collection, other)


@pytest.mark.parametrize(("one", "other"), [("007", "7"), ("c++", "c"), ("cafe", "café")])
def test_spellings_that_are_two(collection, one, other):
    assert tags.get_or_create(collection, one) != tags.get_or_create(collection, other)


@given(st.text())
def test_a_shown_name_finds_its_own_tag(name):
    assert fold(tidy(name)) == fold(name)


@pytest.mark.parametrize("name", ["", "  ", "x" * 256, "a\0b"])
def test_impossible_names_are_refused(collection, name):
    with pytest.raises(Refusal, match="A tag can"):
        tags.get_or_create(collection, name)


def test_each_tagger_counts_once(add_item):
    item = add_item(1)
    for tagger in ("a", "b", "b"):
        tag = add_tag(item, "funny", tagger)
    assert tags_of(item) == {"funny": 2}
    remove_tag(item, tag)
    tag.refresh_from_db()
    assert (tags_of(item), tag.item_count, item.applications.count()) == ({}, 0, 0)


def test_an_old_name_leads_to_the_renamed_tag(collection, add_item):
    item = add_item(1, ["scifi"])
    tag = collection.tags.named("scifi")
    tags.rename(tag, "Science fiction")
    assert add_tag(add_item(2), "SciFi", "a") == tag
    tags.rename(tag, "scifi")
    assert tags_of(item) == {"scifi": 1}
    assert collection.tags.named("science fiction") == tag
    assert collection.tags.count() == 2


def test_renaming_onto_another_tag_is_refused(collection, add_item):
    add_item(1, ["a", "b"])
    with pytest.raises(Refusal, match="Merge the two"):
        tags.rename(collection.tags.named("a"), "B")


def test_merging_adds_counts_and_carries_aliases_along(collection, add_item):
    both, one = add_item(1, ["a", "b"]), add_item(2, ["a"])
    add_item(3, ["c"])
    a, b, c = map(collection.tags.named, "abc")
    tags.merge(a, b)
    tags.merge(b, c)
    assert (tags_of(both), tags_of(one)) == ({"c": 2}, {"c": 1})
    assert collection.tags.named("a") == c
    assert collection.tags.named("c").item_count == 3


def test_merges_that_make_no_sense_are_refused(collection):
    a, b = (tags.get_or_create(collection, name) for name in "ab")
    foreign = tags.get_or_create(Collection.objects.create(name="other"), "a")
    tags.merge(a, b)
    for source, target in [(b, a), (b, b), (b, foreign)]:
        with pytest.raises(Refusal):
            tags.merge(source, target)


def test_blocking_hides_a_tag_and_loses_nothing(collection, add_item):
    item = add_item(1, ["spam"])
    tag = collection.tags.named("spam")
    tags.set_blocked(tag, True)
    assert tags_of(item) == {}
    with pytest.raises(Refusal, match="blocked"):
        add_tag(item, "Spam", "a")
    tags.set_blocked(tag, False)
    assert tags_of(item) == {"spam": 1}
