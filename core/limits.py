"""Rate limits, counted across all web processes."""

from typing import Any

from django.http import HttpRequest
from rest_framework.throttling import BaseThrottle, SimpleRateThrottle


def client_address(request: Any) -> str:
    """Trusts X-Forwarded-For only behind a proxy."""
    return BaseThrottle().get_ident(request) or ""


class Limit(SimpleRateThrottle):
    """`Limit("join:10.0.0.1", "600/hour").allows(request)` counts one use, unless none is left."""

    def __init__(self, name: str, rate: str) -> None:
        self.name, self.rate = name, rate
        super().__init__()

    def get_cache_key(self, request: Any, view: Any) -> str:
        return f"limit:{self.name}"

    def allows(self, request: HttpRequest) -> bool:
        return self.allow_request(request, None)  # type: ignore[arg-type]
