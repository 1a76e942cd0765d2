from typing import Any

from django import template

from catalog.access import Right, Rights
from catalog.columns import as_cell
from catalog.models import Item

register = template.Library()


@register.inclusion_tag("catalog/item_columns.html", takes_context=True)
def other_columns(context: Any, item: Item, may: Rights) -> dict[str, Any]:
    published = item.collection.published_columns
    names = [name for name in item.extra if name in published or may.has(Right.TAG)]
    columns = [
        (name, as_cell(item.extra[name]), name in published) for name in sorted(names, key=str.casefold)
    ]
    return {"item": item, "columns": columns, "may": may, "csrf_token": context.get("csrf_token")}
