import tracemalloc

from catalog.names import checked_name, key_of
from core.memory import MemoryCache

THIRD = bytes(340_000)


def test_what_was_used_least_is_dropped():
    cache = MemoryCache(1, len)
    for key in "abc":
        cache.put(key, THIRD)
    cache.get("a")
    cache.put("d", THIRD)
    assert [key for key in "abcd" if cache.get(key)] == ["a", "c", "d"]


def test_a_value_larger_than_the_cache_is_made_once():
    cache, made = MemoryCache(0.1, len), []
    for _ in range(2):
        cache.get_or_make("large", lambda: made.append(1) or THIRD)
    assert made == [1]


def test_many_small_values_and_new_tag_names_take_bounded_memory():
    cache = MemoryCache(1, len)
    tracemalloc.start()
    for number in range(20_000):
        cache.put(number, key_of(checked_name(f"É{number}".ljust(250, "x")))[:5])
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 1.1 * 2**20
