from django.db import migrations, models

import core.json_fields


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0002_installation"),
    ]

    operations = [
        migrations.AlterField(
            model_name="run",
            name="curves",
            field=models.JSONField(decoder=core.json_fields.Decoder, default=dict),
        ),
        migrations.AlterField(
            model_name="run",
            name="facts",
            field=models.JSONField(decoder=core.json_fields.Decoder, default=dict),
        ),
        migrations.AlterField(
            model_name="run",
            name="result",
            field=models.JSONField(decoder=core.json_fields.Decoder, default=dict),
        ),
        migrations.AlterField(
            model_name="run",
            name="spec",
            field=models.JSONField(decoder=core.json_fields.Decoder, default=dict),
        ),
    ]
