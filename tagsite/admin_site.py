from typing import Any

from django.contrib.admin import AdminSite as DjangoAdminSite
from django.contrib.admin.apps import SimpleAdminConfig
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import path

APP_ORDER = ["catalog", "runs", "recommender", "survey", "auth", "axes"]


class AdminSite(DjangoAdminSite):
    site_header = site_title = "tagsite"
    index_title = "Admin"

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        """In the order of the work, not of the alphabet."""
        apps = {app["app_label"]: app for app in super().get_app_list(request, app_label)}
        labels = dict.fromkeys(label for label in [*APP_ORDER, *apps] if label in apps)
        return [apps[label] for label in labels]

    def get_urls(self) -> list[Any]:
        route = "r/<path:content_type_id>/<path:object_id>/"
        return [path(route, self.admin_view(self.view_on_site), name="view_on_site"), *super().get_urls()]

    def view_on_site(self, request: HttpRequest, content_type_id: str, object_id: str) -> HttpResponse:
        """Django's own tells any staff any row's address, and a study's address is its key."""
        # Only here: the settings name this module before models can be imported.
        from django.contrib.contenttypes.models import ContentType
        from django.contrib.contenttypes.views import shortcut

        kind = get_object_or_404(ContentType, pk=content_type_id if content_type_id.isdecimal() else 0)
        if not any(request.user.has_perm(f"{kind.app_label}.{to}_{kind.model}") for to in ("view", "change")):
            raise PermissionDenied
        return shortcut(request, kind.pk, object_id)


class AdminConfig(SimpleAdminConfig):
    default_site = "tagsite.admin_site.AdminSite"
