from django.apps import AppConfig
from django.db.models.signals import post_migrate, post_save


class CatalogConfig(AppConfig):
    name = "catalog"
    verbose_name = "Catalogue"

    def ready(self) -> None:
        from catalog import text_index

        post_save.connect(text_index.follow_save, sender="catalog.Item")
        post_migrate.connect(text_index.follow_deletions, sender=self)
