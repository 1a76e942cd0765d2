from typing import Any

from django.contrib.admin import AdminSite as DjangoAdminSite
from django.contrib.admin.apps import SimpleAdminConfig
from django.http import HttpRequest

APP_ORDER = ["catalog", "runs", "recommender", "survey", "auth", "axes"]


class AdminSite(DjangoAdminSite):
    site_header = site_title = "tagsite"
    index_title = "Admin"

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        """In the order of the work, not of the alphabet."""
        apps = {app["app_label"]: app for app in super().get_app_list(request, app_label)}
        labels = dict.fromkeys(label for label in [*APP_ORDER, *apps] if label in apps)
        return [apps[label] for label in labels]


class AdminConfig(SimpleAdminConfig):
    default_site = "tagsite.admin_site.AdminSite"
