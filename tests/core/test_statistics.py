from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from catalog.items import ItemRecord, save_items
from catalog.models import ItemTag
from core.statistics import analyse, analyse_grown

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.mark.parametrize("refresh", [analyse, analyse_grown])
def test_an_older_connection_stops_scanning_a_table_that_has_grown(collection, refresh):
    if connection.vendor != "sqlite":
        pytest.skip("Postgres's connections share their statistics")

    def scans(items):
        # Another text each time, as a statement keeps its plan.
        return "SCAN catalog_itemtag" in ItemTag.objects.filter(item__in=range(items)).explain()

    def grow():
        save_items(collection, [ItemRecord(id=n, tags=["a"]) for n in range(2500)])
        refresh()
        connection.close()

    save_items(collection, [ItemRecord(id="first", tags=["a", "b"])])
    analyse()
    assert scans(30)
    with ThreadPoolExecutor(1) as elsewhere:
        elsewhere.submit(grow).result()
    assert ItemTag.objects.exists()
    assert not scans(31)
