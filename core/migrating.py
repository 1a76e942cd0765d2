"""What migrations share."""

from typing import Any

from django.db import migrations


def move_content_types(source: str, target: str, *models: str) -> migrations.RunPython:
    """Permissions and the admin's log point at a model's content type, and so follow it to another app."""

    def relabel(old: str, new: str) -> Any:
        def run(apps: Any, schema_editor: object) -> None:
            types = apps.get_model("contenttypes", "ContentType").objects
            types.filter(app_label=old, model__in=models).update(app_label=new)
            types.clear_cache()

        return run

    return migrations.RunPython(relabel(source, target), relabel(target, source))
