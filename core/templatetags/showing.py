"""How numbers and messages are shown. These are loaded in every template."""

import re
from typing import Any
from urllib.parse import quote

from django import template
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from core.charts import Chart

register = template.Library()


@register.inclusion_tag("parts/figure.html")
def chart(chart: Chart) -> dict[str, Any]:
    svg = chart.svg()
    return {"title": chart.title, "svg": svg, "file": f"data:image/svg+xml,{quote(svg)}"}


@register.simple_tag
def bar(value: float, full: float = 1, places: int = 2) -> SafeString:
    """A value, beside a bar that is filled at `full`."""
    return format_html(
        '<span class="bar"><progress value="{}" max="{}" aria-hidden="true"></progress>{}</span>',
        f"{max(value, 0):.4f}",
        f"{full if full > 0 else 1:.4f}",
        f"{value:,.{places}f}",
    )


@register.filter
def duration(seconds: float) -> str:
    if seconds < 10:
        return f"{seconds:.1f} s"
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"


@register.filter
def with_code(message: object) -> SafeString:
    """Messages are written for terminals too, with commands in backticks."""
    return mark_safe(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", escape(message)))
