from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("tagsite", "0002_cache_table"), ("catalog", "0003_token_moves_in")]
    operations = [migrations.SeparateDatabaseAndState(state_operations=[migrations.DeleteModel("Token")])]
