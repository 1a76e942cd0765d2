from typing import Any

from django.db import migrations

# What being staff was said to give: every collection to see and edit, its runs, and its raters.
PROMISED = """
    view_collection change_collection change_itemtag change_tag add_item change_item delete_item add_run
    view_answer add_answer view_rater change_rater view_sitting change_sitting
"""
APPS = ["catalog", "recommender", "runs", "survey"]


def new_group(apps: Any, name: str, permissions: Any) -> Any:
    groups = apps.get_model("auth", "Group").objects
    while groups.filter(name=name).exists():  # a site's own group of that name may hold other people
        name += " (tagsite)"
    group = groups.create(name=name)
    group.permissions.set(permissions)
    return group


def add_groups(apps: Any, schema_editor: object) -> None:
    permissions = apps.get_model("auth", "Permission").objects
    content_type, _ = apps.get_model("contenttypes", "ContentType").objects.get_or_create(
        app_label="catalog", model="collection"
    )
    managing, _ = permissions.get_or_create(
        content_type=content_type, codename="manage_collections", name="Can manage every collection"
    )
    new_group(apps, "Managers", [managing])
    if staff := apps.get_model("auth", "User").objects.filter(is_staff=True, is_superuser=False):
        promised = permissions.filter(content_type__app_label__in=APPS, codename__in=PROMISED.split())
        new_group(apps, "Earlier staff", promised).user_set.set(staff)


class Migration(migrations.Migration):
    dependencies = [
        ("catalog", "0004_token_details"),
        ("auth", "0012_alter_user_first_name_max_length"),
    ]
    operations = [migrations.RunPython(add_groups, migrations.RunPython.noop)]
