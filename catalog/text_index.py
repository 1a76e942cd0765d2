"""The databases' own text indexes, over the items' keys. They only propose: a search checks each item.

They know words by their beginnings. A list of the words in a collection's titles turns a part of a word
into whole ones, which costs an import much less than indexing every part.
"""

import re
from collections.abc import Iterable, Sequence
from pkgutil import resolve_name
from typing import Any

import orjson
from django.conf import settings
from django.db import connection, transaction
from django.db.models import BooleanField, Q
from django.db.models.expressions import RawSQL

from catalog.models import Collection, Item, TitleWord
from catalog.words import spaced_words
from core.bulk import insert, where_in
from core.memory import MemoryCache

# As the migration spells them. Postgres's parser is left out, since it depends on the server's locale.
_TOKENS = "array_to_tsvector(array_remove(string_to_array(title_key || description_key, ' '), ''))"
_HAS_WORDS = "(title_key > '' OR description_key > '')"
MOST_WHOLE_WORDS = 2000

_title_words = MemoryCache[tuple[int, str]](64, lambda known: 2 * len(known[1]))


def items_changed(collection_id: int, pks: Sequence[int], title_keys: Iterable[str]) -> None:
    """Call it in the transaction that adds items or changes what they say, holding the collection's lock."""
    _index(pks)
    words = spaced_words(title_keys)
    known = TitleWord.objects.filter(collection=collection_id).values_list("word", flat=True)
    new = words.difference(where_in(known, "word", words))
    insert(TitleWord, [{"collection_id": collection_id, "word": word} for word in new])
    for follower in settings.CONTENT_FOLLOWERS:
        resolve_name(follower)(collection_id)


def _index(pks: Sequence[int]) -> None:
    """Postgres does this by itself."""
    if (
        connection.vendor == "sqlite"
    ):  # A trigger would write a segment for each row, at several times the cost.
        with connection.cursor() as cursor:
            cursor.execute(
                "INSERT OR REPLACE INTO catalog_item_words (rowid, words)"
                " SELECT id, title_key || description_key FROM catalog_item"
                " WHERE id IN (SELECT value FROM json_each(%s))",
                [orjson.dumps(pks).decode()],
            )


def follow_save(instance: Item, raw: bool, update_fields: frozenset[str] | None, **_: Any) -> None:
    if raw:  # `loaddata`, which brings the titles' words too
        _index([instance.pk])
    elif update_fields is None or update_fields & {"title", "description"}:
        with transaction.atomic():
            instance.collection.lock()
            items_changed(instance.collection_id, [instance.pk], [instance.title_key])


def follow_deletions(**_: Any) -> None:
    """After every migration, since SQLite alters a table by making a new one, without its triggers."""
    if connection.vendor == "sqlite":
        is_wanted = "catalog_item_words" in connection.introspection.table_names()
        with connection.cursor() as cursor:
            cursor.execute("DROP TRIGGER IF EXISTS forget_item_words")
            if is_wanted:
                cursor.execute(
                    "CREATE TRIGGER forget_item_words AFTER DELETE ON catalog_item"
                    " BEGIN DELETE FROM catalog_item_words WHERE rowid = old.id; END"
                )


def proposing(collection: Collection, terms: Sequence[str]) -> Q:
    """Lets through at least the items whose text has all the terms."""
    known = _words_in_titles(collection)
    groups = [(token, _holding(token, known)) for term in terms for token in term.split()]
    groups = [(token, words) for token, words in groups if len(words) <= MOST_WHOLE_WORDS]
    if not groups:
        return Q(collection=collection)
    if connection.vendor == "sqlite":
        query = " AND ".join(
            "(" + " OR ".join([f'"{token}"*', *(f'"{word}"' for word in words)]) + ")"
            for token, words in groups
        )
        return Q(pk__in=RawSQL("SELECT rowid FROM catalog_item_words(%s)", [query]))
    query = " & ".join(
        "(" + " | ".join([f"'{token}':*", *(f"'{word}'" for word in words)]) + ")" for token, words in groups
    )
    return Q(RawSQL(f"{_HAS_WORDS} AND {_TOKENS} @@ %s::tsquery", [query], BooleanField()))


def _holding(token: str, known: str) -> list[str]:
    """The words that have it after their beginning. Tokens hold no ASCII punctuation, so need no quoting."""
    words: dict[str, None] = {}
    for found in re.finditer("{0}(?<! {0})".format(re.escape(token)), known):
        words[known[known.rfind(" ", 0, found.start()) + 1 : known.find(" ", found.end())]] = None
        if len(words) > MOST_WHOLE_WORDS:
            break
    return list(words)


def _words_in_titles(collection: Collection) -> str:
    """As one text, which is quick to search. Words are only ever added, so only the new ones are read."""
    key = collection.pk, collection.revision
    last, known = _title_words.get(key) or (0, " ")
    if new := list(collection.title_words.filter(pk__gt=last).order_by("pk").values_list("pk", "word")):
        last, known = _title_words.put(key, (new[-1][0], known + "".join(f"{word} " for _, word in new)))
    return known
