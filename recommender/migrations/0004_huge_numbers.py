from django.db import migrations, models

import core.json_fields


class Migration(migrations.Migration):
    dependencies = [
        ("recommender", "0003_vectors"),
    ]

    operations = [
        migrations.AlterField(
            model_name="modelversion",
            name="facts",
            field=models.JSONField(decoder=core.json_fields.Decoder, default=dict),
        ),
        migrations.AlterField(
            model_name="modelversion",
            name="params",
            field=models.JSONField(decoder=core.json_fields.Decoder, default=dict),
        ),
        migrations.AlterField(
            model_name="space",
            name="shards",
            field=models.JSONField(decoder=core.json_fields.Decoder, default=dict),
        ),
    ]
