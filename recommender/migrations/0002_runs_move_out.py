from django.db import migrations, models

# Only Django's picture of the tables changes.
STATE = [
    migrations.AlterField(
        "modelversion",
        "run",
        models.OneToOneField("runs.run", models.SET_NULL, related_name="version", null=True),
    ),
    migrations.DeleteModel("Run"),
    migrations.DeleteModel("Listener"),
]


class Migration(migrations.Migration):
    dependencies = [("recommender", "0001_initial"), ("runs", "0001_initial")]
    operations = [migrations.SeparateDatabaseAndState(state_operations=STATE)]
