from catalog.items import ItemRecord, save_items
from catalog.models import Collection
from core.memory import MemoryCache
from recommender.suggestions.engine import suggesters
from recommender.training import training_run
from recommender.versions import live
from runs.foreground import run_here


def trained_collections(count):
    for number in range(count):
        collection = Collection.objects.create(name=f"c{number}")
        save_items(collection, [ItemRecord(id=str(n), tags=["a", f"b{n}"]) for n in range(3)])
        run_here(training_run(collection, "popular"))
    return list(Collection.objects.all())


def test_many_collections_asked_in_turn_are_loaded_once(db, django_assert_num_queries):
    collections = trained_collections(20)
    engines = [suggesters.get(one) for one in collections]
    with django_assert_num_queries(0):
        assert [suggesters.get(one) for one in collections] == engines


def test_the_model_used_least_makes_room(db, monkeypatch):
    monkeypatch.setattr(live, "_held", MemoryCache(1, lambda held: 400_000))
    busy, idle, new = trained_collections(3)
    engines = {one: suggesters.get(one) for one in (busy, idle, busy, new)}
    assert suggesters.get(busy) is engines[busy]
    assert suggesters.get(idle) is not engines[idle]
