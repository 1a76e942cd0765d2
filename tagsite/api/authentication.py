from django.contrib.auth.models import AnonymousUser
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from tagsite.api.lookup import TokenCall, look_up
from tagsite.models import digest_of


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[AnonymousUser, TokenCall] | None:
        scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        collection_name = getattr((request.parser_context or {}).get("view"), "collection_name", "")
        call = look_up(digest_of(secret.strip()), collection_name)
        if call is None or call.token.revoked:
            raise AuthenticationFailed("The token is unknown or has been revoked.")
        return AnonymousUser(), call

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"
