"""Middleware for browsers. A call with a token has no session and gets no page, so it is spared the cost."""

from typing import Any

from csp import middleware as csp
from django.contrib.auth import middleware as auth
from django.contrib.messages import middleware as messages
from django.contrib.sessions import middleware as sessions
from django.http import HttpRequest
from django.middleware import common
from django.utils.deprecation import MiddlewareMixin


def is_token_call(request: HttpRequest) -> bool:
    has_token = request.META.get("HTTP_AUTHORIZATION", "").startswith("Bearer ")
    return has_token and request.path_info.startswith("/api/v1/collections/")


class ForPages(MiddlewareMixin):
    def __call__(self, request: HttpRequest) -> Any:
        return self.get_response(request) if is_token_call(request) else super().__call__(request)


class CSPMiddleware(ForPages, csp.CSPMiddleware):
    pass


class SessionMiddleware(ForPages, sessions.SessionMiddleware):
    pass


class AuthenticationMiddleware(ForPages, auth.AuthenticationMiddleware):
    pass


class MessageMiddleware(ForPages, messages.MessageMiddleware):
    pass


class CommonMiddleware(common.CommonMiddleware):
    def should_redirect_with_slash(self, request: HttpRequest) -> bool:
        """A call is told of its missing slash, since a redirect would turn a POST into a GET."""
        return not is_token_call(request) and super().should_redirect_with_slash(request)
