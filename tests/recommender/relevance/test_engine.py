import numpy as np
import pytest

from catalog import tags as tag_changes
from catalog.tagging import add_tag
from recommender.relevance.engine import relevance_models
from recommender.relevance.listings import Strongest
from survey.models import Answer


@pytest.fixture
def engine(collection, trained):
    def now():
        collection.refresh_from_db()
        return relevance_models.get(collection)

    return now


def strongest(engine, item, count=5):
    return [row.tag for row in Strongest(engine, item, False)[:count]]


def test_an_unrated_item_gets_the_tags_of_its_kind(engine, trained):
    assert set(strongest(engine(), trained["Space spoof 4"], 2)) == {"space", "funny"}


def test_the_genome_agrees_with_the_model(engine, trained):
    live, item = engine(), trained["Mob 4"].pk
    predicted = live.predict([item] * 5, live.genome_tags).relevance
    assert live.of_item(item) == pytest.approx(predicted, abs=1e-3)
    assert live.of_tag(live.genome_tags[2])[3] == pytest.approx(predicted[2], abs=1e-3)


def test_renames_blocks_and_deletions_apply_at_once(collection, engine, trained):
    assert "mafia" in strongest(engine(), trained["Mob 1"])
    collection.tags.filter(name="mafia").update(name="mob")
    collection.tags.filter(name="violent").update(blocked=True)
    collection.tags.filter(name="space").delete()
    collection.revise()
    tags = strongest(engine(), trained["Mob 1"])
    assert (tags[0], set(tags)) == ("mob", {"mob", "funny", "AC/DC"})


def test_of_merged_tags_the_one_with_answers_speaks(collection, engine, trained):
    mafia, unasked = collection.tags.named("mafia"), collection.tags.named("never asked")
    before = engine().of_tag(mafia.pk)
    tag_changes.merge(mafia, unasked)
    assert np.array_equal(engine().of_tag(unasked.pk), before)
    assert sorted(strongest(engine(), trained["Mob 1"], 9)) == [
        "AC/DC",
        "funny",
        "never asked",
        "space",
        "violent",
    ]


def test_a_newer_item_or_tag_is_guessed_from_where_tags_are_applied(collection, engine, trained, add_item):
    new_item, new_tag = add_item("new", ["space"]), add_tag(trained["Farce 2"], "slapstick", "someone")
    first, second = Strongest(engine(), new_item, False)[:2]
    assert (first.tag, first.basis, first.rating, second.rating) == ("space", "new item", 5, 1)
    first, second = Strongest(engine(), new_tag, False)[:2]
    assert (first.item.title, first.basis, first.rating, second.rating) == ("Farce 2", "new tag", 5, 1)


def test_newer_tags_are_ranked_as_predicted_with_one_pass_over_the_items(engine, trained, monkeypatch):
    live = engine()
    tags = [add_tag(trained[title], title, "someone").pk for title in ("Farce 2", "Mob 1")]
    predicted = [live.predict(live.item_ids, [tag] * 20).relevance for tag in tags]
    assert live.of_tag(tags[0]) == pytest.approx(predicted[0], abs=1e-3)

    read, pairs_read = type(live.model).read, []

    def counting(model, values, *rest):
        pairs_read.append(len(values))
        return read(model, values, *rest)

    monkeypatch.setattr(type(live.model), "read", counting)
    assert live.of_tag(tags[1]) == pytest.approx(predicted[1], abs=1e-3)
    assert pairs_read == [1]


def test_a_tag_that_was_never_asked_about_ranks_items_too(collection, films, train):
    for title in ("Farce 1", "Farce 2"):
        tag = add_tag(films[title], "never asked", "someone")
    train()
    rows = Strongest(relevance_models.get(collection), tag, False)[:2]
    assert {(row.item.title, row.basis) for row in rows} == {
        ("Farce 1", "unsurveyed tag"),
        ("Farce 2", "unsurveyed tag"),
    }


def test_deleted_items_leave_no_gap_in_a_ranking(collection, engine, trained):
    ranking = Strongest(engine(), collection.tags.named("mafia"), False)
    before = [row.item for row in ranking[:20]]
    assert {item.title[:3] for item in before[:8]} == {"Mob"}
    collection.items.filter(pk__in=[before[0].pk, before[5].pk]).delete()
    paged = [row.item for start in range(0, 21, 3) for row in ranking[start : start + 3]]
    assert paged == before[1:5] + before[6:]


def test_fewer_than_three_answers_show_only_to_those_who_see_raters(engine, trained):
    item = trained["Mob 1"]
    assert Strongest(engine(), item, False)[:1][0].answers.counts == [0, 0, 0, 0, 3]
    Answer.objects.filter(item=item, rater__external_id="ann").delete()
    assert Strongest(engine(), item, False)[:1][0].answers is None
    assert Strongest(engine(), item, True)[:1][0].answers.counts == [0, 0, 0, 0, 2]
