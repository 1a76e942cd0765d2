"""What the admin's own pages share."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render


def admin_page(
    owner: admin.ModelAdmin, request: HttpRequest, template: str, title: str, **context: Any
) -> HttpResponse:
    """Renders a template that extends `admin/page.html`."""
    return render(
        request,
        template,
        {**owner.admin_site.each_context(request), "opts": owner.opts, "title": title, **context},
    )


class BriefDeletion(admin.ModelAdmin):
    """Django lists every row that a deletion takes with it, which can be millions. This counts the kinds."""

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> tuple[list, dict, set, list]:
        counts = {str(self.opts.verbose_name_plural): len(objs)}
        for relation in self.opts.related_objects:
            rows = relation.related_model._default_manager.filter(**{f"{relation.field.name}__in": objs})
            if count := rows.count():
                counts[str(relation.related_model._meta.verbose_name_plural)] = count
        return [str(one) for one in objs[:100]], counts, set(), []

    def delete_queryset(self, request: HttpRequest, queryset: Any) -> None:
        for one in queryset:
            self.delete_model(request, one)
