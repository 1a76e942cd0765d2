"""Reads a setting from the environment, and names the variable if its value is no use."""

import os
from collections.abc import Callable
from typing import TypeVar

from django.core.exceptions import ImproperlyConfigured

Value = TypeVar("Value")


def setting(name: str, default: str, parse: Callable[[str], Value], expected: str) -> Value:
    """The value stays out of the message, since an address may hold a password."""
    try:
        return parse(os.environ.get(name, "").strip() or default)
    except (ValueError, LookupError, OSError, ImproperlyConfigured) as error:
        raise ImproperlyConfigured(f"{name} should be {expected}.") from error


def number(name: str, default: int) -> int:
    return setting(name, str(default), int, "a whole number")


def choice(name: str, default: str, *others: str) -> str:
    """In any letter case."""
    known = {one.lower(): one for one in (default, *others)}
    return setting(name, default, lambda text: known[text.lower()], f"one of {', '.join(known.values())}")


def address(name: str, *schemes: str) -> str:
    """Empty if it is not set."""

    def checked(text: str) -> str:
        if text and not text.startswith(schemes):
            raise ValueError
        return text

    return setting(name, "", checked, f"an address that starts with {schemes[0]}://")
