from catalog.models import Item
from core.downloads import rows_of


def test_rows_are_read_a_batch_at_a_time(collection, django_assert_num_queries):
    Item.objects.bulk_create(Item(collection=collection, external_id=str(n)) for n in range(2500))
    rows = rows_of(collection.items.order_by("-pk"), ["external_id"])
    with django_assert_num_queries(1):
        assert next(rows) == ("0",)
    with django_assert_num_queries(2):
        assert list(rows) == [(str(n),) for n in range(1, 2500)]
