from pkgutil import resolve_name

from django.apps import AppConfig
from django.conf import settings
from django.db.models.signals import post_delete, pre_save


class TagsiteConfig(AppConfig):
    name = "tagsite"

    def ready(self) -> None:
        for model, path in settings.FILE_OWNERS.items():
            post_delete.connect(resolve_name(path), sender=model)
        pre_save.connect(
            resolve_name("tagsite.lockouts:lift_on_new_password"), sender=settings.AUTH_USER_MODEL
        )
