from typing import Any

from django.conf import settings
from django.db import migrations


def tie_judges_to_accounts(apps: Any, schema_editor: object) -> None:
    """Until now, an account's labels were those under its name."""
    judges, labels = (apps.get_model("survey", name).objects for name in ("Judge", "TagLabel"))
    accounts = dict(apps.get_model(settings.AUTH_USER_MODEL).objects.values_list("username", "pk"))
    for collection, name in labels.values_list("tag__collection", "judge").distinct():
        if name in accounts:
            judges.get_or_create(collection_id=collection, name=name, user_id=accounts[name])


class Migration(migrations.Migration):
    dependencies = [("survey", "0002_items_exclusions_and_judges")]
    operations = [migrations.RunPython(tie_judges_to_accounts, migrations.RunPython.noop)]
