import re

from django import template

register = template.Library()


@register.filter
def for_a_page(message: str) -> str:
    """Without the hints at the command's options."""
    return re.sub(r" \(--[^()]*\)", "", message)
