from django.db import transaction

from catalog.models import Item
from core.bulk import insert, where_in


def test_a_row_that_someone_added_meanwhile_stands(collection, add_item):
    add_item("1", title="Theirs")
    with transaction.atomic():
        insert(Item, [{"collection_id": collection.pk, "external_id": id_, "title": "Ours"} for id_ in "12"])
    assert dict(collection.items.values_list("external_id", "title")) == {"1": "Theirs", "2": "Ours"}


def test_where_in_takes_any_text_and_any_number_of_values(collection, add_item):
    odd = ["007", 'a "b", {c}', "100%", "it's \\", "東京"]
    for id_ in [*odd, "7"]:
        add_item(id_)
    wanted = odd + [f"absent {number}" for number in range(40_000)]
    assert sorted(
        where_in(Item.objects.values_list("external_id", flat=True), "external_id", wanted)
    ) == sorted(odd)
