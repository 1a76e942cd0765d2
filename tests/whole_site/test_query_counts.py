from django.db import connection
from django.test.utils import CaptureQueriesContext

from catalog.items import ItemRecord, save_items
from catalog.models import Collection, Token
from recommender.review.verdicts import Verdict, give_verdict
from survey.models import TagLabel


def query_counts(client, world):
    counts = {}
    for _, path in world.addresses():
        client.get(path).getvalue()  # so that models are in memory
        with CaptureQueriesContext(connection) as queries:
            client.get(path).getvalue()
        counts[path] = len(queries)
    return counts


def grow(world, train, number):
    films, names = world.collection, [f"new {number} {n}" for n in range(5)]
    ids = ["crime-1", *(f"new-{number}-{n}" for n in range(5))]
    save_items(films, [ItemRecord(id=id_, tags=[*names, "mafia"], autotags=names) for id_ in ids])
    world.add_answers(10 * number, films.items.order_by("-pk")[:3])
    films.studies.create(name=f"more-{number}", title="More", status="open", listed=True)
    for tag in films.tags.in_use():
        TagLabel.objects.create(tag=tag, judge=f"judge {number}", kind="objective")
    rejected = ["space", "aliens", "robots"][number]
    give_verdict(films.items.with_id("crime-1"), Verdict(tag=rejected, accepted=False), "someone")
    Token(name="more", collection=Collection.objects.create(name=f"more-{number}")).issue()
    films.viewers.create(username=f"more-{number}")
    train()


def test_no_page_or_call_makes_more_queries_with_more_data(world, train, signed_in, staff):
    client = signed_in(staff)
    grow(world, train, 1)
    before = query_counts(client, world)
    grow(world, train, 2)
    after = query_counts(client, world)
    assert {path: (before[path], count) for path, count in after.items() if count > before[path]} == {}
