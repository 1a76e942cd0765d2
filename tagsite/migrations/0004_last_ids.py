from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tagsite", "0003_token_moves_out"),
    ]

    operations = [
        migrations.CreateModel(
            name="LastId",
            fields=[
                ("table", models.CharField(max_length=100, primary_key=True, serialize=False)),
                ("last", models.BigIntegerField()),
            ],
        ),
    ]
