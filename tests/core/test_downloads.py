from catalog.models import Item
from core.downloads import CHUNK_CHARACTERS, ROWS_AT_ONCE, csv_chunks, rows_of


def test_rows_are_read_a_batch_at_a_time(collection, django_assert_num_queries):
    count = ROWS_AT_ONCE + 100
    Item.objects.bulk_create(Item(collection=collection, external_id=str(n)) for n in range(count))
    rows = rows_of(collection.items.order_by("-pk"), ["external_id"])
    with django_assert_num_queries(1):
        assert next(rows) == ("0",)
    with django_assert_num_queries(2):
        assert list(rows) == [(str(n),) for n in range(1, count)]
    by_id = rows_of(collection.items.all(), ["external_id"], key="external_id")
    assert sorted(by_id) == sorted((str(n),) for n in range(count))


def test_a_chunk_is_small_however_wide_the_rows():
    chunks = list(csv_chunks(["text"], [["x" * 10_000]] * 100))
    assert max(map(len, chunks)) < CHUNK_CHARACTERS + 10_010
    assert "".join(chunks) == '"text"\r\n' + f'"{"x" * 10_000}"\r\n' * 100
