"""A vocabulary: as an edition brings it, and as an export keeps it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from catalog.fields import Record, TagName, Text
from catalog.models import Collection, Link, Relation, Removal, Standing, Tag, Wording, WordingRole
from catalog.names import key_of
from catalog.vocabulary.concepts import Concept, Language, Uri
from catalog.vocabulary.edition_details import SINGLE, wording_row
from catalog.vocabulary.editions import import_edition
from catalog.vocabulary.graph import closing_circles
from catalog.vocabulary.placing import StoredTag, stored_tags
from core.bulk import Counts, Row, insert, update
from transfer.records.kinds import Kind
from transfer.records.running import running_import


def write_concepts(collection: Collection, records: list[Concept]) -> Counts:
    return import_edition(collection, records, running_import(collection).batch.by)


class WordingRecord(Record):
    role: WordingRole
    language: Language = ""
    text: Text
    imported: bool = False


class LinkRecord(Record):
    relation: Relation
    other: TagName
    imported: bool = False


class RemovalRecord(Record):
    kind: WordingRole | Relation
    language: Language = ""
    text: Text = ""
    other: TagName | None = None


class TermRecord(Record):
    """What there is to say of a tag beside its name. It only adds to what is stored."""

    name: TagName
    uri: Uri = ""
    standing: Standing = Standing.FREE
    never_suggested: bool = False
    wordings: list[WordingRecord] = []
    links: list[LinkRecord] = []
    removals: list[RemovalRecord] = []


def write_terms(collection: Collection, records: list[TermRecord]) -> Counts:
    stored = {tag.key: tag for tag in stored_tags(collection).values()}
    found = [(stored[key], record) for record in records if (key := key_of(record.name)) in stored]
    uris, is_copy = {tag.uri for tag in stored.values()}, not collection.items.exists()
    changes = {tag.pk: change for tag, record in found if (change := _gains(tag, record, uris, is_copy))}
    update(Tag, changes)
    changed = {*changes, *_add_wordings(collection, found), *_add_links(collection, found, stored)}
    changed |= _add_removals(collection, found, stored)
    added = sum(tag.pk in changed and tag.standing == Standing.FREE for tag, _ in found)
    return Counts(added, len(changed) - added, len(found) - len(changed), len(records) - len(found))


def _gains(tag: StoredTag, record: TermRecord, uris: set[str], is_copy: bool) -> Row:
    change: Row = {}
    if record.uri and not tag.uri and record.uri not in uris:
        change["uri"] = record.uri
        uris.add(record.uri)
    if record.standing == Standing.OUTSIDE:
        change |= {"standing": record.standing.value, "blocked": True} if is_copy and tag.is_loose else {}
    elif record.standing and not tag.standing:
        change["standing"] = record.standing.value
    if record.never_suggested and not tag.never_suggested:
        change["never_suggested"] = True
    return change


def _add_wordings(collection: Collection, found: list[tuple[StoredTag, TermRecord]]) -> set[int]:
    def slot(tag: int, role: str, language: str, text: str) -> tuple[Any, ...]:
        return tag, role, language, "" if role in SINGLE else text

    stored = Wording.objects.filter(tag__collection=collection).values_list("tag", "role", "language", "text")
    filled = {slot(*row) for row in stored}
    new = {
        slot(*row): wording_row(*row, wording.imported)
        for tag, record in found
        for wording in record.wordings
        if slot(*(row := (tag.pk, wording.role.value, wording.language, wording.text))) not in filled
    }
    insert(Wording, list(new.values()))
    return {row["tag_id"] for row in new.values()}


def _add_links(
    collection: Collection, found: list[tuple[StoredTag, TermRecord]], tags: dict[str, StoredTag]
) -> set[int]:
    stored = Link.objects.filter(tag__collection=collection).values_list("tag", "relation", "other")
    links: dict[tuple[int, str, int], bool | None] = dict.fromkeys(stored)
    for tag, record in found:
        for link in record.links:
            other = tags.get(key_of(link.other))
            if other and other != tag and not other.merged_into_id and not tag.merged_into_id:
                links.setdefault((tag.pk, link.relation.value, other.pk), link.imported)
    for below, above in closing_circles((a, b) for a, relation, b in links if relation == Relation.BROADER):
        del links[below, Relation.BROADER, above]
    new = [
        {"tag_id": a, "relation": relation, "other_id": b, "imported": imported}
        for (a, relation, b), imported in links.items()
        if imported is not None
    ]
    insert(Link, new)
    return {a for (a, _, _), imported in links.items() if imported is not None}


def _add_removals(
    collection: Collection, found: list[tuple[StoredTag, TermRecord]], tags: dict[str, StoredTag]
) -> set[int]:
    columns = ("tag_id", "kind", "language", "text", "other_id")
    stored = set(Removal.objects.filter(tag__collection=collection).values_list(*columns))
    given = []
    for tag, record in found:
        for one in record.removals:
            other = tags.get(key_of(one.other or ""))
            if other or not one.other:
                given.append((tag.pk, one.kind.value, one.language, one.text, other.pk if other else None))
    new = [row for row in dict.fromkeys(given) if row not in stored]
    insert(Removal, [dict(zip(columns, row, strict=True)) for row in new])
    return {row[0] for row in new}


def export_terms(collection: Collection) -> Iterator[dict[str, Any]]:
    details: dict[int, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    wordings = Wording.objects.filter(tag__collection=collection).order_by("pk")
    for tag, *values in wordings.values_list("tag", *WordingRecord.model_fields):
        details[tag]["wordings"].append(dict(zip(WordingRecord.model_fields, values, strict=True)))
    links = Link.objects.filter(tag__collection=collection).order_by("pk")
    for tag, *values in links.values_list("tag", "relation", "other__name", "imported"):
        details[tag]["links"].append(dict(zip(LinkRecord.model_fields, values, strict=True)))
    removals = Removal.objects.filter(tag__collection=collection).order_by("pk")
    for tag, *values in removals.values_list("tag", "kind", "language", "text", "other__name"):
        details[tag]["removals"].append(dict(zip(RemovalRecord.model_fields, values, strict=True)))
    for row in collection.tags.order_by("pk").values("pk", "name", "uri", "standing", "never_suggested"):
        record = {name: value for name, value in row.items() if value and name != "pk"}
        if len(record) > 1 or row["pk"] in details:
            yield record | details.get(row["pk"], {})


class VocabularyRecord(Record):
    """It closes only a collection that has no items yet, so that an old export hides nothing."""

    language: Language = ""
    closed: bool = False


def write_vocabulary(collection: Collection, records: list[VocabularyRecord]) -> Counts:
    row = Collection.objects.filter(pk=collection.pk)
    changed = 0
    for record in records:
        named = record.language and row.filter(language="").update(language=record.language)
        closes = record.closed and not collection.items.exists()
        closed = closes and row.filter(is_closed=False).update(is_closed=True)
        changed += bool(named or closed)
    collection.refresh_from_db(fields=["language", "is_closed"])
    return Counts(changed=changed, unchanged=len(records) - changed)


def export_vocabulary(collection: Collection) -> Iterator[dict[str, Any]]:
    if collection.language or collection.is_closed:
        yield {"language": collection.language, "closed": collection.is_closed}


CONCEPTS = Kind("concept", "terms", Concept, write_concepts, lambda collection: (), whole=True)
TERMS = Kind("term", "term details", TermRecord, write_terms, export_terms, whole=True)
VOCABULARY = Kind("vocabulary", "vocabulary settings", VocabularyRecord, write_vocabulary, export_vocabulary)
