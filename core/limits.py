"""Rate limits, counted across all web processes."""

import re
from ipaddress import ip_address
from typing import Any

from django.http import HttpRequest
from rest_framework.throttling import BaseThrottle, SimpleRateThrottle

WITH_PORT = re.compile(r"\[(.+)\](?::\d+)?|([\d.]+):\d+")


def client_address(request: Any) -> str:
    """Trusts X-Forwarded-For only behind a proxy, which may add a port, or say `unknown`."""
    given = BaseThrottle().get_ident(request) or ""
    with_port = WITH_PORT.fullmatch(given)
    try:
        return str(ip_address((with_port[1] or with_port[2] if with_port else given).partition("%")[0]))
    except ValueError:
        return request.META.get("REMOTE_ADDR", "")


class Limit(SimpleRateThrottle):
    """`Limit("join:10.0.0.1", "600/hour").allows(request)` counts one use, unless none is left."""

    def __init__(self, name: str, rate: str) -> None:
        self.name, self.rate = name, rate
        super().__init__()

    def get_cache_key(self, request: Any, view: Any) -> str:
        return f"limit:{self.name}"

    def allows(self, request: HttpRequest) -> bool:
        return self.allow_request(request, None)  # type: ignore[arg-type]
