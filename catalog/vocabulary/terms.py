"""A collection's terms, read in bulk."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from django.db.models import BigIntegerField, QuerySet
from django.db.models.functions import Coalesce

from catalog.models import Collection, Link, Relation, Standing, Wording, WordingRole
from core.bulk import among


@dataclass(slots=True)
class Term:
    """A tag in use, with what its vocabulary says of it."""

    pk: int
    name: str  # unique, so perhaps qualified: “bank (rivers)”
    uri: str
    suggestible: bool  # neither deprecated nor marked as never suggested
    labels: dict[str, str] = field(default_factory=dict)  # preferred, by language, where "" is unknown
    synonyms: list[tuple[str, str]] = field(default_factory=list)  # language and text; former names too
    descriptions: dict[str, str] = field(default_factory=dict)  # by language
    broader: list[int] = field(default_factory=list)
    narrower: list[int] = field(default_factory=list)
    related: list[int] = field(default_factory=list)


def terms_of(collection: Collection, pks: Iterable[int] | None = None) -> dict[int, Term]:
    """Every tag in use, or those of `pks`, by primary key. A tag that no vocabulary lists has just a name."""
    wanted = None if pks is None else list(pks)

    def of(rows: QuerySet[Any, Any], column: str) -> QuerySet[Any, Any]:
        return (rows if wanted is None else among(rows, column, wanted)).order_by("pk")

    tags = of(collection.tags.in_use(), "pk").values_list("pk", "name", "uri", "standing", "never_suggested")
    terms = {
        pk: Term(pk, name, uri, standing != Standing.DEPRECATED and not never)
        for pk, name, uri, standing, never in tags
    }
    aliases = of(collection.tags.exclude(merged_into=None), "merged_into")
    for pk, name in aliases.filter(uri="").values_list("merged_into", "name"):
        if pk in terms:
            terms[pk].synonyms.append(("", name))
    wordings = Wording.objects.filter(tag__collection=collection)
    if wanted is not None:
        wordings = among(wordings, "tag", [*wanted, *aliases.values_list("pk", flat=True)])
    owner = Coalesce("tag__merged_into", "tag", output_field=BigIntegerField())
    for pk, own, *wording in wordings.order_by("pk").values_list(owner, "tag", "role", "language", "text"):
        if pk in terms:
            _add_wording(terms[pk], pk == own, *wording)
    links = Link.objects.filter(tag__collection=collection, tag__blocked=False, other__blocked=False)
    for pk, other in of(links.filter(relation=Relation.BROADER), "tag").values_list("tag", "other"):
        if pk in terms:  # or it was added a moment ago
            terms[pk].broader.append(other)
    for other, pk in of(links.filter(relation=Relation.BROADER), "other").values_list("tag", "other"):
        if pk in terms:
            terms[pk].narrower.append(other)
    for pk, other in of(links.filter(relation=Relation.RELATED), "tag").values_list("tag", "other"):
        if pk in terms:
            terms[pk].related.append(other)
    return terms


def _add_wording(term: Term, is_own: bool, role: str, language: str, text: str) -> None:
    """The labels of a term that was merged into this one are its synonyms."""
    if role == WordingRole.PREFERRED and is_own:
        term.labels[language] = text
    elif role == WordingRole.DESCRIPTION and is_own:
        term.descriptions[language] = text
    elif role in WordingRole.naming() and (language, text) not in term.synonyms:
        term.synonyms.append((language, text))
