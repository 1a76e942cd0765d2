"""What the migrations do to data that the first release could leave."""

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from catalog.models import Collection
from recommender.models import Feedback
from survey.models import Answer, TagLabel
from tests.catalog.test_writers_at_once import assert_counts_are_exact

pytestmark = pytest.mark.django_db(transaction=True)


def upgrade():
    executor = MigrationExecutor(connection)
    executor.migrate(executor.loader.graph.leaf_nodes())
    return Collection.objects.get()


@pytest.fixture
def old():
    """`old(model, **fields)` makes a row in the tables as they were before their keys were checked."""
    MigrationExecutor(connection).migrate([("catalog", "0005_managers")])
    loader = MigrationExecutor(connection).loader
    apps = loader.project_state(list(loader.applied_migrations)).apps
    yield lambda model, **fields: apps.get_model(model)._default_manager.create(**fields)
    executor = MigrationExecutor(connection)
    executor.migrate(executor.loader.graph.leaf_nodes())


def carried(collection):
    return {
        item.external_id: {use.tag.name: use.count for use in item.user_tags.all()}
        for item in collection.items.all()
    }


def test_drift_is_repaired_and_turkish_twins_are_joined(old):
    home = old("catalog.Collection", name="films", item_count=9)
    one, two, three = (
        old("catalog.Item", collection=home, external_id=id_, is_untagged=False) for id_ in "123"
    )

    def tag(name, *items, **fields):
        made = old("catalog.Tag", collection=home, name=name, key=name.casefold(), item_count=7, **fields)
        for item in items:
            old("catalog.ItemTag", item=item, tag=made)
        return made

    sea = tag("sea", one)
    ocean = tag("ocean", one, two, merged_into=sea)
    old("catalog.Application", item=two, tag=ocean, tagger="ann")
    old("catalog.ItemTag", item=three, tag_id=404)
    old("catalog.ItemTag", item_id=404, tag=sea)
    old("catalog.ItemAutotag", item=three, autotag_id=404)

    lower, upper = tag("istanbul", one), tag("İstanbul", one, two)
    tag("IRMAK", one, two), tag("ırmak", two), tag("İzmir", one), tag("kır", one), tag("kir", one)
    rater = old("survey.Rater", collection=home, external_id="ann")
    for item, asked, score in (one, upper, 1), (one, lower, 5), (two, lower, 3):
        old("survey.Answer", rater=rater, item=item, tag=asked, score=score)
    for name, confidence in ("içecek", 0.2), ("İçecek", 0.9):
        autotag = old("catalog.Autotag", collection=home, name=name, key=name.casefold())
        old("catalog.ItemAutotag", item=one, autotag=autotag, confidence=confidence)

    collection = upgrade()
    assert carried(collection) == {
        "1": {"sea": 2, "İstanbul": 2, "ırmak": 1, "İzmir": 1, "kır": 1, "kir": 1},
        "2": {"sea": 1, "İstanbul": 1, "ırmak": 2},
        "3": {},
    }
    assert_counts_are_exact(collection)
    named = collection.tags.named
    assert [named(name).name for name in ("istanbul", "IRMAK", "izmir")] == ["İstanbul", "ırmak", "İzmir"]
    assert collection.tags.get(pk=lower.pk).merged_into == named("istanbul")
    assert named("sea").applications.get().tagger == "ann"
    assert list(Answer.objects.order_by("pk").values_list("tag__name", "score", "role")) == [
        ("İstanbul", 1, "superseded"),
        ("İstanbul", 5, "regular"),
        ("İstanbul", 3, "regular"),
    ]
    assert list(collection.autotags.values_list("key", "uses__confidence")) == [("içecek", 0.9)]


def test_what_was_stranded_on_a_merged_tag_follows_the_merge(old):
    home = old("catalog.Collection", name="films")
    one, two, three = (old("catalog.Item", collection=home, external_id=id_) for id_ in "123")
    sea = old("catalog.Tag", collection=home, name="sea", key="sea")
    ocean, main = (
        old("catalog.Tag", collection=home, name=name, key=name, merged_into=sea)
        for name in ("ocean", "main")
    )
    for item, tag, accepted in [
        *((one, ocean, False), (one, sea, True)),
        *((two, ocean, True), (two, main, False)),
        (three, ocean, True),
    ]:
        old("recommender.Feedback", item=item, tag=tag, accepted=accepted)
    rater = old("survey.Rater", collection=home, external_id="ann")
    for tag, score in (sea, 1), (ocean, 5):
        old("survey.Answer", rater=rater, item=one, tag=tag, score=score)
    old("survey.TagLabel", tag=ocean, judge="ann", kind="objective")

    upgrade()
    verdicts = Feedback.objects.order_by("item").values_list("item__external_id", "tag__name", "accepted")
    assert list(verdicts) == [("1", "sea", False), ("2", "sea", False), ("3", "sea", True)]
    assert list(Answer.objects.order_by("pk").values_list("tag__name", "score", "role")) == [
        ("sea", 1, "superseded"),
        ("sea", 5, "regular"),
    ]
    assert TagLabel.objects.get().tag.name == "sea"


def test_directors_stay_in_view_and_the_rest_of_extra_out_of_it(old):
    home = old("catalog.Collection", name="films")
    old("catalog.Item", collection=home, external_id="1", extra={"directedBy": "Varda", "donor": "Smith"})
    assert upgrade().published_columns == ["directedBy"]
