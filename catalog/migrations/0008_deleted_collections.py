from django.db import migrations, models

import core.json_fields


class Migration(migrations.Migration):
    dependencies = [
        ("catalog", "0007_history"),
    ]

    operations = [
        migrations.AddField(
            model_name="collection",
            name="is_deleted",
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.AlterField(
            model_name="batch",
            name="details",
            field=models.JSONField(decoder=core.json_fields.Decoder, default=dict),
        ),
        migrations.AlterField(
            model_name="item",
            name="extra",
            field=models.JSONField(
                blank=True,
                decoder=core.json_fields.Decoder,
                default=dict,
                help_text="Other fields, such as a film's director.",
            ),
        ),
    ]
