from typing import Any

from django.db import migrations


def fill_in(apps: Any, schema_editor: object) -> None:
    versions = apps.get_model("recommender", "ModelVersion").objects
    trainings = apps.get_model("runs", "Run").objects.filter(kind="train", state="done")
    numbers = [
        *versions.values_list("collection", "model", "number"),
        *trainings.values_list("collection", "model", "result__version"),  # of deleted versions too
    ]
    last: dict[tuple[int, str], int] = {}
    for collection, model, number in numbers:
        last[collection, model] = max(last.get((collection, model), 0), number or 0)
    counts = apps.get_model("recommender", "VersionCount").objects
    for (collection, model), number in last.items():
        counts.create(collection_id=collection, model=model, last=number)

    for version in versions.select_related("run"):
        version.chosen_params = version.run.spec["params"] if version.run else version.params
        version.is_held = version.is_live and version.number < last[version.collection_id, version.model]
        version.save(update_fields=["chosen_params", "is_held"])


class Migration(migrations.Migration):
    dependencies = [("recommender", "0005_held_and_counted_versions"), ("runs", "0001_initial")]
    operations = [migrations.RunPython(fill_in, migrations.RunPython.noop)]
