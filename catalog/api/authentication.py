"""A call reads its token and its collection afresh, in one query, so that a change holds at once."""

from typing import Any, NamedTuple

from django.contrib.auth.models import AnonymousUser
from django.db import DEFAULT_DB_ALIAS
from django.db.models import QuerySet
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from catalog.models import Collection, Token, digest_of
from core.prepared import Prepared


class TokenCall(NamedTuple):
    token: Token
    collection: Collection | None  # the one that the address names, whether or not the token may see it


@Prepared
def _tokens(digest: str, collection: str) -> QuerySet[Token]:
    named = Collection.objects.filter(name=collection)
    return Token.objects.filter(digest=digest).annotate(
        named_pk=named.values("pk"), named_revision=named.values("revision")
    )


def look_up(digest: str, collection_name: str) -> TokenCall | None:
    token: Any = _tokens.first(digest=digest, collection=collection_name)
    if token is None:
        return None
    if token.named_pk is None:
        return TokenCall(token, None)
    # Its other fields are deferred, and read when a call needs them.
    known = {"id": token.named_pk, "name": collection_name, "revision": token.named_revision}
    return TokenCall(token, Collection.from_db(DEFAULT_DB_ALIAS, list(known), list(known.values())))


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[AnonymousUser, TokenCall] | None:
        scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        collection_name = getattr((request.parser_context or {}).get("view"), "collection_name", "")
        call = look_up(digest_of(secret.strip()), collection_name)
        if call is None or call.token.revoked:
            raise AuthenticationFailed("The token is unknown or has been revoked.")
        call.token.note_use(secret.strip())
        return AnonymousUser(), call

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"
