"""What the admin's own pages share."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from django.contrib import admin
from django.db.models import CASCADE, Model, Q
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


@dataclass(frozen=True)
class Path:
    lookup: str  # from a row back to what is being deleted
    spared: Q  # the rows that stay all the same


def _cascade(model: type[Model], above: tuple[type[Model], ...] = ()) -> dict[type[Model], list[Path]]:
    """Each kind of row that goes with one of these, however far down.

    An `on_delete` of our own that cascades to all but some rows names those in its `spares`.
    """
    found = defaultdict(list)
    for relation in model._meta.related_objects:
        below, link = relation.related_model, relation.field.name
        spared = getattr(relation.on_delete, "spares", Q())
        if (relation.on_delete is CASCADE or spared) and below not in (model, *above):
            found[below].append(Path(link, spared))
            for lower, paths in _cascade(below, (*above, model)).items():
                found[lower] += [Path(f"{path.lookup}__{link}", path.spared) for path in paths]
    return found


def _count(model: type[Model], paths: list[Path], objs: Any) -> int:
    rows = model._default_manager.order_by().values("pk")
    first, *others = (rows.filter(**{f"{path.lookup}__in": objs}).exclude(path.spared) for path in paths)
    return first.union(*others).count()


class BriefDeletion(admin.ModelAdmin):
    """Django lists every row that a deletion takes with it, which can be millions. This counts the kinds."""

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> tuple[list, dict, set, list]:
        counts = {str(self.opts.verbose_name_plural): len(objs)}
        for model, paths in _cascade(self.model).items():
            if count := _count(model, paths, objs):
                counts[str(model._meta.verbose_name_plural)] = count
        return [str(one) for one in objs[:100]], counts, set(), []

    def delete_queryset(self, request: HttpRequest, queryset: Any) -> None:
        for one in queryset:
            self.delete_model(request, one)
