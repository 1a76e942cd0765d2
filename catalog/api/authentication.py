"""Every call with a token reads it and its collection afresh, so that a change holds at once.

Compiling a query would cost about as much as a prediction, and so would a second round trip.
"""

from typing import Any, NamedTuple

from django.contrib.auth.models import AnonymousUser
from django.db import DEFAULT_DB_ALIAS, InterfaceError, OperationalError, connections
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from catalog.models import Collection, Token, digest_of

TOKEN_COLUMNS, COLLECTION_COLUMNS = (
    [f"{model._meta.db_table}.{field.column}" for field in model._meta.concrete_fields]
    for model in (Token, Collection)
)
SQL = (
    f"SELECT {', '.join(TOKEN_COLUMNS + COLLECTION_COLUMNS)} FROM tagsite_token "
    "LEFT JOIN catalog_collection ON catalog_collection.name = %s WHERE digest = %s"
)


class TokenCall(NamedTuple):
    token: Token
    collection: Collection | None  # the one that the address names, whether or not the token may see it


def look_up(digest: str, collection_name: str) -> TokenCall | None:
    connection: Any = connections[DEFAULT_DB_ALIAS]
    connection.health_check_done = True  # this query is the check, which saves a round trip
    try:
        row = _fetch(connection, [collection_name, digest])
    except (OperationalError, InterfaceError):  # the server may have restarted since the last request
        connection.close()
        row = _fetch(connection, [collection_name, digest])
    if row is None:
        return None
    token, collection = row[: len(TOKEN_COLUMNS)], row[len(TOKEN_COLUMNS) :]
    return TokenCall(
        Token.from_db(DEFAULT_DB_ALIAS, (), token),
        Collection.from_db(DEFAULT_DB_ALIAS, (), collection) if collection[0] else None,
    )


def _fetch(connection: Any, values: list[str]) -> tuple | None:
    with connection.cursor() as cursor:
        cursor.execute(SQL, values)
        return cursor.fetchone()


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
