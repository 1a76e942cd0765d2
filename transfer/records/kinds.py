"""The kinds of record that can be imported and exported. `RECORD_KINDS` in the settings lists them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pkgutil import resolve_name
from typing import Any

from django.conf import settings
from pydantic import BaseModel

from catalog.models import Collection
from core.bulk import Counts

# Other names for the columns that several kinds have.
ITEM_COLUMNS = (
    *("item id", "movie id", "film id", "photo id", "image id", "object id", "movie", "film", "id"),
    *("identifier", "record id", "asset id", "accession number", "accession no", "object number"),
    *("object no", "inventory number", "inventory no", "catalogue number", "catalog number"),
    *("reference code", "ref no"),
)
# What serves as an item's id in other tools' exports, if no column has one of those names.
OTHER_IDS = (
    *("book id", "product id", "post id", "question id", "article id", "document id", "paper id", "work id"),
    *("video id", "show id", "track id", "release id", "app id", "bookmark id", "issue key", "key"),
    *("citation key", "bibtex key", "handle", "url handle", "uuid", "guid", "const", "tconst", "imdb id"),
    *("eid", "pmid", "slug", "sku", "number", "letterboxd uri", "html url", "url", "uri", "href", "link"),
    *("permalink", "doi", "isbn13", "isbn", "isbn uid"),
)
TAG_COLUMNS = ("tag name", "keyword", "term")
PERSON_COLUMNS = ("user", "user id", "uid", "user name")


@dataclass(frozen=True)
class Kind:
    name: str
    plural: str  # for messages, and the name of its file in an export
    # Every record is checked against this before anything is stored. A field called `item` must be the id
    # of an item that is stored or in the same import.
    model: type[BaseModel]
    # Stores a batch of `model`s, inside a transaction. It must be quick and safe to repeat. An item's
    # records come together, in the order of their files.
    write: Callable[[Collection, list[Any]], Counts]
    # Yields every record of a collection, as a dict that orjson can write and `model` accepts.
    export: Callable[[Collection], Iterable[dict[str, Any]]]
    # For a kind that people bring as a table: each field, with its other names, the likeliest first. Case,
    # spaces and punctuation do not count. A table is of the kind that has a column for each required field
    # and explains the most columns. Without `columns`, only exports and formats of their own hold the kind.
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    adds_items: bool = False  # whether such a table creates the items that it names
    whole: bool = False  # whether `write` needs all the records at once

    @property
    def required(self) -> list[str]:
        return [name for name, info in self.model.model_fields.items() if info.is_required()]


@cache
def kinds() -> dict[str, Kind]:
    """By name, in the order of writing."""
    return {kind.name: kind for kind in map(resolve_name, settings.RECORD_KINDS)}
