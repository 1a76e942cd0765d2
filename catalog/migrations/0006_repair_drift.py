"""Writers at once left orphans, uses of merged tags and wrong counts, which Postgres did not check."""

from typing import Any

from django.db import migrations
from django.db.models import Count, Exists, F, OuterRef, Subquery
from django.db.models.functions import Coalesce


def counted(rows: Any, by: str) -> Coalesce:
    return Coalesce(Subquery(rows.values(by).annotate(n=Count("*")).values("n")), 0)


def repair(apps: Any, schema_editor: object) -> None:
    collections, items, tags, autotags, uses, autotag_uses, applications = (
        apps.get_model("catalog", name).objects
        for name in ("Collection", "Item", "Tag", "Autotag", "ItemTag", "ItemAutotag", "Application")
    )
    for rows, field, parents in [
        *((uses, "item", items), (uses, "tag", tags)),
        *((autotag_uses, "item", items), (autotag_uses, "autotag", autotags)),
    ]:
        rows.filter(~Exists(parents.filter(pk=OuterRef(field)))).delete()

    for use in uses.filter(tag__merged_into__isnull=False).select_related("tag"):
        kept, is_new = uses.get_or_create(item_id=use.item_id, tag_id=use.tag.merged_into_id)
        uses.filter(pk=kept.pk).update(count=use.count if is_new else F("count") + use.count)
        use.delete()
    for row in applications.filter(tag__merged_into__isnull=False).select_related("tag"):
        applications.get_or_create(item_id=row.item_id, tag_id=row.tag.merged_into_id, tagger=row.tagger)
        row.delete()

    same = {"item": OuterRef("item"), "tag": OuterRef("tag")}
    applications.filter(~Exists(uses.filter(**same))).delete()  # the tag was being removed
    known = counted(applications.filter(**same), "item")
    uses.filter(item__in=applications.values("item"), count__lt=known).update(count=known)

    carriers = counted(uses.filter(tag=OuterRef("pk")), "tag")
    tags.exclude(item_count=carriers).update(item_count=carriers)
    collections.update(item_count=counted(items.filter(collection=OuterRef("pk")), "collection"))
    is_tagged = Exists(uses.filter(item=OuterRef("pk"), tag__blocked=False))
    items.filter(is_tagged, is_untagged=True).update(is_untagged=False)
    items.filter(~is_tagged, is_untagged=False).update(is_untagged=True)


class Migration(migrations.Migration):
    dependencies = [("catalog", "0005_managers")]

    operations = [migrations.RunPython(repair, migrations.RunPython.noop)]
