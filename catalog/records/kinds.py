"""The kinds of record that can be imported and exported. Higher apps add theirs with `register`.

    class AnswerRecord(Record):
        rater: Person
        item: ItemId
        tag: TagName
        score: int

    def write_answers(collection, records):
        pairs = item_and_tag_pks(collection, records)
        rows = [{"item_id": item, "tag_id": tag, ...} for (item, tag), record in zip(pairs, records)]
        return upsert(Answer.objects.all(), ["item_id", "tag_id", "rater_id"], rows)

    register(Kind("answer", "answers", AnswerRecord, write_answers, export_answers, order=120, columns={...}))

Call `register` in a module that the app's `ready()` imports.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from pydantic import BaseModel

from catalog.models import Collection
from catalog.records.upsert import Counts

# Other names for the columns that several kinds have.
ITEM_COLUMNS = (
    *("item id", "movie id", "film id", "photo id", "image id", "object id", "movie", "film", "id"),
    *("identifier", "record id", "asset id", "accession number", "accession no", "object number"),
    *("object no", "inventory number", "inventory no", "catalogue number", "catalog number"),
    *("reference code", "ref no"),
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
    order: int  # lower is written first; the catalogue's own kinds are below 100
    # For a kind that people bring as a table: each field, with its other names, the likeliest first. Case,
    # spaces and punctuation do not count. A table is of the kind that has a column for each required field
    # and explains the most columns. Without `columns`, only exports and formats of their own hold the kind.
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    adds_items: bool = False  # whether such a table creates the items that it names

    @property
    def required(self) -> list[str]:
        return [name for name, info in self.model.model_fields.items() if info.is_required()]


_registered: dict[str, Kind] = {}


def register(kind: Kind) -> None:
    _registered[kind.name] = kind


def kinds() -> dict[str, Kind]:
    """By name, in the order of writing."""
    for module in ("vocabulary", "items", "uses", "opinions"):
        import_module(f"catalog.records.{module}")
    return {kind.name: kind for kind in sorted(_registered.values(), key=lambda kind: kind.order)}
