"""Tells from the names of a table's columns, or of an object's keys, which kind of record it holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from core.errors import listed
from transfer.reading.tables import column_key
from transfer.records.kinds import Kind, kinds

LISTS = ("tags", "autotags")


@dataclass(frozen=True)
class Match:
    kind: Kind
    fields: dict[int, str]  # by column number
    item_fields: dict[int, str]  # columns such as a title, in a table that adds the items that it names

    @property
    def used(self) -> dict[int, str]:
        return self.item_fields | self.fields

    @property
    def missing(self) -> list[str]:
        return [field for field in self.kind.required if field not in self.fields.values()]

    def fault(self, names: Sequence[str]) -> str:
        """Why these columns cannot be read as this kind, if they cannot."""
        if not self.used:
            return f"none of the columns {listed(names)} is known"
        if self.missing:
            return f"it looks like {self.kind.plural}, but none of {listed(names)} is “{self.missing[0]}”"
        for field in set(self.used.values()).difference(LISTS):
            if len(rivals := [names[at] for at, other in self.used.items() if other == field]) > 1:
                return f"the columns {listed(rivals)} could each be “{field}”"
        return ""


def correctable_fields() -> dict[str, Kind]:
    """What a column can be said to hold, each with the first kind that has it."""
    fields: dict[str, Kind] = {}
    for kind in kinds().values():
        fields |= {field: kind for field in kind.columns if field not in fields}
    return fields


class Matcher:
    def __init__(self, corrections: Mapping[str, str]) -> None:
        self.corrections = {column_key(column) or column: field for column, field in corrections.items()}
        self.kinds = [kind for kind in kinds().values() if kind.columns]
        self.names = {
            kind.name: {field: [*map(column_key, (field, *others))] for field, others in kind.columns.items()}
            for kind in self.kinds
        }

    def best(self, names: Sequence[str]) -> Match:
        """The kind that explains the most. If it lacks a column, a lesser kind would lose data unseen."""
        matches = self._matches(names, self.kinds)
        return max(matches, key=lambda match: (len(match.used), not match.missing, len(match.fields)))

    def as_kind(self, names: Sequence[str], kind: Kind) -> Match:
        return self._matches(names, [kind])[0]

    def _matches(self, names: Sequence[str], among: list[Kind]) -> list[Match]:
        keys = [column_key(name) or name for name in names]
        corrected = {at for at, key in enumerate(keys) if key in self.corrections}
        keys = [column_key(self.corrections.get(key, key)) for key in keys]
        matches = []
        for kind in among:
            fields = _assign(self.names[kind.name], dict(enumerate(keys)), corrected)
            rest = {at: key for at, key in enumerate(keys) if at not in fields and kind.adds_items}
            of_items = {field: names for field, names in self.names["item"].items() if field != "id"}
            item_fields = _assign(of_items, rest, corrected) if len(fields) > 1 else {}
            matches.append(Match(kind, fields, item_fields))
        return matches


def _assign(names: dict[str, list[str]], keys: dict[int, str], corrected: set[int]) -> dict[int, str]:
    """Each field takes the column that was said to hold it, or else the one with its likeliest name."""
    fields: dict[int, str] = {}
    for field, known in names.items():
        ranks = {
            at: (at not in corrected, known.index(key))
            for at, key in keys.items()
            if key in known and at not in fields
        }
        fields |= {at: field for at, rank in ranks.items() if rank == min(ranks.values())}
    return fields
