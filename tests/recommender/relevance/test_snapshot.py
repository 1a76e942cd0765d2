import numpy as np
import pytest
from django.core.files.storage import default_storage

from catalog.models import Collection, Review
from core.errors import Refusal
from core.storage import files_in
from recommender.relevance import snapshot
from recommender.relevance.cache import StorageCache
from recommender.versions import files
from survey.models import Answer, TagLabel


def test_it_holds_the_collection_and_nothing_of_another(collection, films, add_item):
    add_item("other", ["mafia"], to=Collection.objects.create(name="other"))
    TagLabel.objects.create(tag=collection.tags.named("funny"), judge="a", kind="subjective")
    taken = snapshot.take(collection)
    assert taken.summary() == {
        "items": 20,
        "tags": 6,
        "answers": 225,
        "user-tags on items": 40,
        "star ratings": 20,
        "reviews": 20,
    }
    assert taken.evidence.applications.toarray()[0].tolist() == [3, 3, 0, 0, 0, 0]
    assert taken.evidence.stars.shape == (20, 3)
    assert taken.tag_kinds == ["", "", "subjective", "", "", ""]


def test_blocked_tags_and_excluded_raters_are_left_out(collection, films):
    collection.tags.filter(name="mafia").update(blocked=True)
    collection.raters.filter(external_id="ann").update(excluded=True)
    collection.raters.filter(external_id="bob").update(simulated=True)
    taken = snapshot.take(collection)
    assert "mafia" not in taken.evidence.tag_names
    assert (len(taken.answers), taken.summary()["simulated answers"]) == (120, 60)


def test_reviews_arrive_in_batches_and_can_be_read_twice(
    collection, films, monkeypatch, django_assert_num_queries
):
    monkeypatch.setattr(snapshot, "REVIEWS_AT_ONCE", 8)
    reviews = snapshot.take(collection).evidence.reviews
    with django_assert_num_queries(1):
        assert next(iter(reviews)) == (0, "So mafia and violent.")
    assert [row for row, _ in reviews] == list(range(20))


@pytest.mark.parametrize(
    "change",
    [
        lambda item: Answer.objects.filter(item=item).update(score=3),
        lambda item: Review.objects.create(item=item, text="More.", digest="2"),
        lambda item: item.star_ratings.update(stars=1),
        lambda item: item.user_tags.update(count=9),
        lambda item: item.collection.items.update(extra={"avgRating": 4}),
    ],
)
def test_the_fingerprint_follows_the_data(collection, films, change):
    before = snapshot.take(collection).fingerprint()
    assert snapshot.take(collection).fingerprint() == before
    change(films["Mob 1"])
    assert snapshot.take(collection).fingerprint() != before


@pytest.mark.parametrize("model", ["average", "vig"])
def test_a_version_keeps_the_genome_as_an_array(collection, films, train, model):
    train(model)
    assert files.read(collection.versions.get()).context["genome"].shape == (20, 5)


def test_too_little_data_says_what_is_missing(collection, add_item, train):
    with pytest.raises(Refusal, match="items and tags"):
        train()
    add_item(1, ["funny"])
    with pytest.raises(Refusal, match="survey answers"):
        train()


def test_too_large_a_genome_is_refused_before_any_feature_is_computed(collection, films, train, monkeypatch):
    monkeypatch.setattr(snapshot, "MOST_GENOME_SCORES", 80)
    with (
        monkeypatch.context() as patch,
        pytest.raises(Refusal, match=r"20 items by 5 surveyed .* limit is 80"),
    ):
        patch.delattr(snapshot, "compute_features")
        train()
    collection.tags.filter(name="space").update(blocked=True)
    train()
    assert files.read(collection.versions.get()).context["genome"].size == 80


def test_the_cache_replaces_survives_damage_and_goes_with_its_collection(
    collection, django_capture_on_commit_callbacks
):
    cache = StorageCache(collection.pk)
    assert cache.get("words") is None
    for value in (1, 2):
        cache.put("words", {"vectors": np.array([value])})
    assert cache.get("words")["vectors"].tolist() == [2]
    with default_storage.open(f"{cache.folder}/words.safetensors", "wb") as file:
        file.write(b"damaged")
    assert cache.get("words") is None
    with django_capture_on_commit_callbacks(execute=True):
        collection.delete()
    assert files_in(cache.folder) == []
