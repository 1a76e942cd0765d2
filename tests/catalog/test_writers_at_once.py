"""Several writers at once, each on its own connection. The full run repeats these on Postgres."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Barrier

import pytest
from django.db import OperationalError, connection, transaction

from catalog import tagging, tags
from catalog.history import history_of
from catalog.items import ItemRecord, save_items
from catalog.models import Application, Collection, ItemTag
from core.errors import Refusal
from recommender.review.verdicts import Verdict, give_verdict
from tagsite.failures import server_error
from transfer.records.items import ITEMS

pytestmark = pytest.mark.django_db(transaction=True)
IDS, NAMES, PEOPLE = "1234", "abcdefgh", ["ann", "bob", "cem"]


def at_once(*jobs):
    def run(job):
        try:
            return job()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(run, jobs))


def assert_counts_are_exact(collection):
    collection.refresh_from_db()
    assert collection.item_count == collection.items.count()
    assert {tag: tag.item_count for tag in collection.tags.all()} == {
        tag: tag.uses.count() for tag in collection.tags.all()
    }
    for item in collection.items.all():
        assert item.is_untagged == (not item.user_tags.shown().exists())
    assert not ItemTag.objects.filter(tag__merged_into__isnull=False).exists()


def test_two_clients_add_the_same_tags_to_two_items(api, collection):
    save_items(collection, [ItemRecord(id=id_) for id_ in "12"])
    together = Barrier(2, timeout=60)

    def client_of(id_, order):
        def add(client=api("write")):  # noqa: B008
            statuses = []
            for turn in range(15):
                together.wait()
                names = [f"{name}{turn}" for name in "abc"[::order]] + ["common"]
                reply = client.post(f"/api/v1/collections/films/items/{id_}/tags/", {"tags": names})
                statuses.append(reply.status_code)
            return set(statuses)

        return add

    assert at_once(client_of(1, 1), client_of(2, -1)) == [{200}, {200}]
    assert Counter(collection.tags.values_list("item_count", flat=True)) == {2: 46}


@dataclass
class Model:
    """What the same acts come to, one after another."""

    items: set = field(default_factory=set)
    uses: dict = field(default_factory=dict)  # (item, tag) -> (count, taggers)
    merged: dict = field(default_factory=dict)
    blocked: set = field(default_factory=set)
    removed: set = field(default_factory=set)

    def now(self, name):
        return self.merged.get(name, name)

    def add(self, id_, name, who):
        count, taggers = self.uses.get(pair := (id_, self.now(name)), (0, set()))
        self.uses[pair] = count + (who not in taggers), taggers | {who}

    accept = add

    def remove(self, id_, name):
        if self.uses.pop(pair := (id_, self.now(name)), None):
            self.removed.add(pair)

    def write(self, id_, names, barred=()):
        self.items.add(id_)
        for pair in {(id_, self.now(name)) for name in names}.difference(barred):
            self.uses.setdefault(pair, (1, set()))

    def load(self, id_, names):
        self.write(id_, names, self.removed)

    def merge(self, source, target):
        source, target = self.now(source), self.now(target)
        for id_ in self.items:
            if moving := self.uses.pop((id_, source), None):
                count, taggers = self.uses.get((id_, target), (0, set()))
                self.uses[id_, target] = count + moving[0], taggers | moving[1]
        self.merged = {old: target if new == source else new for old, new in self.merged.items()}
        self.merged[source] = target
        self.removed = {(id_, self.now(name)) for id_, name in self.removed}
        self.blocked.discard(source)

    def block(self, name, blocked):
        (self.blocked.add if blocked else self.blocked.discard)(self.now(name))

    def delete_tag(self, name):
        name = self.now(name)
        self.forget(lambda pair: pair[1] == name)
        self.merged = {old: new for old, new in self.merged.items() if new != name}
        self.blocked.discard(name)

    def delete_item(self, id_):
        self.items.remove(id_)
        self.forget(lambda pair: pair[0] == id_)

    def forget(self, is_gone):
        self.uses = {pair: use for pair, use in self.uses.items() if not is_gone(pair)}
        self.removed = {pair for pair in self.removed if not is_gone(pair)}


def random_act(draw, collection):
    """For the model and for real. As a request does, it looks things up before it takes its turn."""
    id_, who, (name, other) = draw.choice(IDS), draw.choice(PEOPLE), draw.sample(NAMES, 2)
    weights = {"add": 6, "accept": 2, "remove": 5, "write": 3, "load": 3}
    weights |= {"merge": 1, "block": 1, "delete_tag": 1, "delete_item": 1}
    (act,) = draw.choices(list(weights), list(weights.values()))
    if act in ("write", "load"):
        write = save_items if act == "write" else ITEMS.write
        return (act, id_, [name, other]), lambda: write(collection, [ItemRecord(id=id_, tags=[name, other])])
    item = collection.items.with_id(id_)
    if act == "add":
        return (act, id_, name, who), lambda: tagging.add_tag(item, name, who)
    if act == "accept":
        return (act, id_, name, who), lambda: give_verdict(item, Verdict(tag=name, accepted=True), who)
    if act == "delete_item":
        return (act, id_), lambda: tagging.delete_item(item)
    tag = collection.tags.named(name)
    if act == "remove":
        return (act, id_, tag.name), lambda: tagging.remove_tag(item, tag)
    if act == "merge":
        target = collection.tags.named(other)
        return (act, tag.name, target.name), lambda: tags.merge(tag, target)
    if act == "block":
        blocked = draw.random() < 0.4
        return (act, tag.name, blocked), lambda: tags.set_blocked(tag, blocked)
    return (act, tag.name), lambda: tags.delete(tag)


@pytest.mark.parametrize("seed", range(4))
def test_random_histories_agree_with_a_simple_model(collection, seed):
    done = []

    def writer(number):
        def write():
            draw, own = random.Random(f"{seed} {number}"), Collection.objects.get()
            for _ in range(45):
                with suppress(Refusal):
                    act, perform = random_act(draw, own)
                    with transaction.atomic():
                        perform()
                        done.append(act)  # before the commit, so in the order of their turns

        return write

    at_once(*map(writer, range(4)))
    model = Model()
    for name, *arguments in done:
        getattr(model, name)(*arguments)

    assert len(done) > 60
    assert set(collection.items.values_list("external_id", flat=True)) == model.items
    pair = ("item__external_id", "tag__name")
    assert {(id_, name): count for id_, name, count in ItemTag.objects.values_list(*pair, "count")} == {
        key: count for key, (count, _) in model.uses.items()
    }
    assert set(Application.objects.values_list(*pair, "tagger")) == {
        (*key, who) for key, (_, taggers) in model.uses.items() for who in taggers
    }
    assert set(collection.tags.filter(blocked=True).values_list("name", flat=True)) == model.blocked
    assert_counts_are_exact(collection)

    ids, replayed = dict(collection.items.values_list("pk", "external_id")), set()
    for entry in history_of(ids):
        key = ids[entry.item], entry.tag_name
        assert (key in replayed) == (entry.action != "added"), entry
        (replayed.remove if entry.action == "removed" else replayed.add)(key)
    assert replayed == model.uses.keys()


def reply_to_failure(rf, work):
    try:
        with transaction.atomic():
            work()
    except Exception:
        reply = server_error(rf.get("/api/v1/collections/"))
        return reply.status_code, reply.content.decode()
    return 200, ""


def test_the_database_refuses_a_use_of_a_deleted_tag_and_the_caller_is_told_why(rf, add_item):
    item = add_item(1)
    status, message = reply_to_failure(rf, lambda: ItemTag.objects.create(item=item, tag_id=404))
    assert (status, "Someone else changed" in message, ItemTag.objects.count()) == (409, True, 0)


def test_a_deadlock_or_a_long_wait_is_not_reported_as_a_silent_database(rf, collection):
    other, together = Collection.objects.create(name="other"), Barrier(2, timeout=60)
    if connection.vendor == "postgresql":

        def locking(first, second):
            return lambda: reply_to_failure(rf, lambda: (first.lock(), together.wait(), second.lock()))

        _, (status, message) = sorted(at_once(locking(collection, other), locking(other, collection)))
        assert (status, "Someone else changed" in message) == (409, True)
    else:

        def impatient():
            connection.cursor().execute("PRAGMA busy_timeout=1")
            return reply_to_failure(rf, other.revise)

        with transaction.atomic():
            ((status, message),) = at_once(impatient)
        assert (status, "busy" in message) == (503, True)

    def lose_connection():
        raise OperationalError

    assert "does not answer" in reply_to_failure(rf, lose_connection)[1]
