"""Tells from the names of a table's columns, or of an object's keys, which kind of record it holds."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from catalog.columns import READ_BACK
from core.errors import listed
from transfer.formats.base import DISCARD, KEEP
from transfer.formats.tools import Tool, tool_of
from transfer.reading.tables import column_key
from transfer.records.kinds import OTHER_IDS, Kind, kinds

LISTS = ("tags", "autotags")
TAG_FIELDS = {"tag", "autotag", *LISTS}
LANGUAGE = re.compile(r"\s*(\[([a-z]{2}([_-]\w{2,4})?|\*)?\]|\b@[a-z]{2}(-\w{2,4})?)$", re.IGNORECASE)
REMARK = re.compile(r"^(tags|keywords) *\((?:[a-z]{2}|[^()]*(?:separate|delimit)[^()]*)\)$", re.IGNORECASE)
DUBLIN_CORE = re.compile(r"(?:dc|dcterms|dublin core)\s*[.:_]\s*(\w+)(?:\.(\w+))?", re.IGNORECASE)
CLASS_NUMBERS = {"ddc", "lcc", "udc", "classification"}
NUMBERED = re.compile(r"(\D+?)(?:no|number)?(\d{1,3})(?:name)?")
# Also a colour in Lightroom, or a record company.
DOUBTFUL_TAG = "label"
OWN_IDS = {"id", *map(column_key, OTHER_IDS)}


@dataclass(frozen=True)
class Match:
    kind: Kind
    fields: dict[int, str]  # by column number
    item_fields: dict[int, str]  # columns such as a title, in a table that adds the items that it names
    discarded: frozenset[int] = frozenset()
    numbered: frozenset[int] = frozenset()  # columns such as “Tag 2”, which hold one tag of a list each
    tool: Tool | None = None

    @property
    def used(self) -> dict[int, str]:
        return self.item_fields | self.fields

    @property
    def missing(self) -> list[str]:
        return [field for field in self.kind.required if field not in self.fields.values()]

    @property
    def item_and_tag(self) -> tuple[int, int] | None:
        """Their places, if nothing else, such as a count, shows that a row holds a single tag."""
        places = {field: at for at, field in self.fields.items()}
        return (places["item"], places["tag"]) if places.keys() == {"item", "tag"} and not self.tool else None

    def unread(self, names: Sequence[str]) -> list[int]:
        taken = self.used.keys() | self.discarded
        return [at for at in range(len(names)) if at not in taken]

    def notes(self, names: Sequence[str]) -> list[str]:
        """On the choices that a name alone does not make plain."""
        doubtful = {*map(column_key, OTHER_IDS), DOUBTFUL_TAG}
        chosen = [
            (names[at], field) for at, field in self.fields.items() if column_key(names[at]) in doubtful
        ]
        return [f"“{name}” is read as the {field}." for name, field in chosen]

    def fault(self, names: Sequence[str]) -> str:
        """Why these columns cannot be read as this kind, if they cannot."""
        if not self.used:
            return f"none of the columns {listed(names)} is known"
        if self.missing:
            return f"it looks like {self.kind.plural}, but none of {listed(names)} is “{self.missing[0]}”"
        for field in set(self.used.values()).difference(LISTS):
            rivals = [names[at] for at, other in self.used.items() if other == field]
            in_languages = field in ("title", "description") and any(map(LANGUAGE.search, rivals))
            if len(rivals) > 1 and not in_languages:
                return f"the columns {listed(rivals)} could each be “{field}”"
        return ""


def correctable_fields() -> dict[str, Kind]:
    """What a column can be said to hold, each with the first kind that has it."""
    fields: dict[str, Kind] = {}
    for kind in kinds().values():
        fields |= {field: kind for field in kind.columns if field not in fields}
    return fields


def by_key(corrections: Mapping[str, str]) -> dict[str, str]:
    return {column_key(column) or column: field for column, field in corrections.items()}


class Matcher:
    def __init__(self, corrections: Mapping[str, str]) -> None:
        self.corrections = by_key(corrections)
        self.kinds = [kind for kind in kinds().values() if kind.columns]
        self.names = {
            kind.name: {
                field: [*map(column_key, (field, *others, *(OTHER_IDS if field in ("id", "item") else ())))]
                for field, others in kind.columns.items()
            }
            for kind in self.kinds
        }
        self.list_names = {name for field in LISTS for name in self.names["item"][field]}

    def best(self, names: Sequence[str]) -> Match:
        """The kind that explains the most. If it lacks a column, a lesser kind would lose data unseen."""
        matches = self._matches(names, self.kinds)
        items = next(match for match in matches if match.kind.name == "item")
        said = {at for at, name in enumerate(names) if (column_key(name) or name) in self.corrections}
        # Its id is the row's own, unlike the `item` or `movieId` of a rating.
        is_about_things = len(items.fields) > 1 and any(
            column_key(names[at]) in OWN_IDS for at in items.fields
        )

        def is_likely(match: Match) -> bool:
            """Beside a list of tags, a Label, a Rating or a Review is only one more fact about an item."""
            tag_at = next((at for at, field in match.fields.items() if field == "tag"), None)
            has_list = "tags" in items.fields.values() and not items.missing
            if tag_at is not None and tag_at not in said and column_key(names[tag_at]) == DOUBTFUL_TAG:
                return not has_list and not (match.item_fields and match.unread(names))
            if match.missing and tag_at is None and is_about_things and not said:
                return False
            return not has_list or bool(match.missing or TAG_FIELDS & {*match.used.values()})

        def merit(match: Match) -> tuple[int, int, bool, int]:
            explained = match.fields if match.missing else match.used
            return len(said & match.used.keys()), len(explained), not match.missing, len(match.fields)

        return max(filter(is_likely, matches), key=merit)

    def as_kind(self, names: Sequence[str], kind: Kind) -> Match:
        return self._matches(names, [kind])[0]

    def _matches(self, names: Sequence[str], among: list[Kind]) -> list[Match]:
        written = [column_key(name) or name for name in names]
        tool = tool_of(written)
        usual = tool.columns.items() if tool else ()
        said = {key: field for key, field in usual if not field or field not in self.corrections.values()}
        said |= self.corrections
        corrected = {at for at, key in enumerate(written) if key in said}
        keys = {at: _plain_key(name) for at, name in enumerate(names) if at not in corrected}
        if tool and tool.is_ours:
            keys = {at: key for at, key in keys.items() if names[at] in READ_BACK}
        numbered = self._join_numbered(keys)
        keys |= {at: column_key(said[written[at]]) for at in corrected if said[written[at]] != KEEP}
        keys = dict(sorted(keys.items()))
        discarded = frozenset(at for at in corrected if said[written[at]] == DISCARD)
        of_items = {field: known for field, known in self.names["item"].items() if field != "id"}
        matches = []
        for kind in among:
            fields = _assign(self.names[kind.name], keys, corrected)
            match = Match(kind, fields, {}, discarded, numbered, tool)
            if kind.adds_items and len(fields) > 1:
                rest = {at: key for at, key in keys.items() if at not in fields}
                match = replace(match, item_fields=_assign(of_items, rest, corrected))
            matches.append(match)
        return matches

    def _join_numbered(self, keys: dict[int, str]) -> frozenset[int]:
        """Gives “Tag 1”, “Tag 2” and a repeated “Tag” their list's name. Returns those that hold one tag."""
        parts = {at: found for at, key in keys.items() if (found := NUMBERED.fullmatch(key))}
        stems = keys | {at: found[1] for at, found in parts.items()}
        counts, single = Counter(stems.values()), set()
        from_zero = {found[1] for found in parts.values() if found[2] == "0"}  # a list that was flattened
        for at, stem in stems.items():
            plural = re.sub("y$", "ie", stem) + "s"
            if counts[stem] > 1 or (at in parts and stem != DOUBTFUL_TAG):
                if plural in self.list_names or stem in self.list_names:
                    keys[at] = plural if plural in self.list_names else stem
                # “Subject” twice over is a list in two languages, as a rule.
                is_one = plural in self.list_names and (stem not in self.list_names or at in parts)
                if is_one or stem in from_zero:
                    single.add(at)
        return frozenset(single)


def _plain_key(name: str) -> str:
    """`subject` for `dc.subject.lcsh[en]` and `Dublin Core:Subject`."""
    name = REMARK.sub(r"\1", LANGUAGE.sub("", name.strip()))
    if found := DUBLIN_CORE.fullmatch(name):
        element, qualifier = found[1].lower(), (found[2] or "").lower()
        if not qualifier or (element == "subject" and qualifier not in CLASS_NUMBERS):
            return column_key(element)
        if (element, qualifier) in (("description", "abstract"), ("identifier", "uri")):
            return qualifier
    return column_key(name) or name


def _assign(names: dict[str, list[str]], keys: dict[int, str], corrected: set[int]) -> dict[int, str]:
    """Each field takes the column that was said to hold it, or else the one with its likeliest name."""
    fields: dict[int, str] = {}
    for field, known in names.items():
        ranks = {
            at: (at not in corrected, known.index(key))
            for at, key in keys.items()
            if key in known and at not in fields
        }
        best = min(ranks.values(), default=None)
        fields |= {at: field for at, rank in ranks.items() if rank == best}
    return fields
