"""Changes that people make to single terms. Suggestions follow at once, and a new edition leaves them."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models import Q

from catalog import tags
from catalog.fields import LONGEST_TEXT
from catalog.models import Collection, Link, Relation, Removal, Standing, Tag, Wording, WordingRole
from catalog.names import key_of
from catalog.tree import with_broader
from catalog.vocabulary.concepts import checked_language, checked_uri
from catalog.vocabulary.edition_details import SINGLE
from core.errors import Missing, Refusal


@contextmanager
def _changing(*terms: Tag) -> Iterator[None]:
    with transaction.atomic():
        for term in terms:
            tags.lock_separate(term)
        yield
        terms[0].collection.revise()


def _adopt(*terms: Tag) -> None:
    for term in terms:
        if term.standing == Standing.OUTSIDE:
            tags.set_blocked(term, False)
        elif term.standing == Standing.FREE:
            term.standing = Standing.TERM
            term.save(update_fields=["standing"])


@transaction.atomic
def add_term(collection: Collection, name: str, broader: Tag | None = None) -> Tag:
    """A tag of that name joins the vocabulary, and is made if need be."""
    collection.lock()
    name = tags.valid_name(name)
    if not (term := collection.tags.find(name)):
        collection.tags.refuse_if_ambiguous(name)
        term = collection.tags.create(name=name)
    if term.blocked and term.standing != Standing.OUTSIDE:
        raise Refusal(f"The tag “{term}” is blocked.")
    with _changing(term):
        _adopt(term)
        if broader:
            link(term, Relation.BROADER, broader)
    return term


def link(term: Tag, relation: str, other: Tag) -> None:
    with _changing(term, other):
        if term == other:
            raise Refusal(f"“{term}” cannot be linked to itself.")
        if relation == Relation.BROADER and term.pk in with_broader(other.pk):
            raise Refusal(f"“{other}” is already below “{term}”, so it cannot also be above it.")
        ways = [(term, other), (other, term)] if relation == Relation.RELATED else [(term, other)]
        for start, end in ways:
            Link.objects.get_or_create(tag=start, relation=relation, other=end)
        if relation != Relation.DISTINCT:
            _adopt(term, other)


def unlink(term: Tag, relation: str, other: Tag) -> None:
    with _changing(term):
        back = Q(tag=other, other=term) if relation == Relation.RELATED else Q()
        links = Link.objects.filter(Q(tag=term, other=other) | back, relation=relation)
        for gone in links.exclude(relation=Relation.DISTINCT):
            Removal.objects.get_or_create(tag_id=gone.tag_id, kind=relation, other_id=gone.other_id)
        links.delete()


def add_wording(term: Tag, role: str, language: str, text: str) -> None:
    """A label or description takes the place of the one in its language."""
    try:
        language = checked_language(language)
    except ValueError as error:
        raise Refusal(f"The language {error}.") from error
    text = tags.valid_name(text) if role in WordingRole.naming() else text.strip()
    if not 0 < len(text) <= LONGEST_TEXT or "\0" in text:
        raise Refusal(f"Write from 1 to {LONGEST_TEXT:,} characters, and no NUL.")
    if role == WordingRole.PREFERRED and language in ("", term.collection.language):
        raise Refusal("Give the label another language than that of the names, or rename the term.")
    with _changing(term):
        holder = term.collection.tags.filter(key=key_of(text)).first()
        is_synonym = role in (WordingRole.SYNONYM, WordingRole.HIDDEN)
        if is_synonym and holder and (holder.merged_into or holder) != term:
            raise Refusal(f"“{text}” names the tag “{holder.merged_into or holder}”. Merge the two instead.")
        slot = term.wordings.filter(role=role, language=language)
        (slot if role in SINGLE else slot.filter(text=text)).delete()
        term.wordings.create(role=role, language=language, text=text, key=Wording.key_for(role, text))
        _adopt(term)


def remove_wording(term: Tag, wording: int) -> None:
    with _changing(term):
        found = Wording.objects.filter(Q(tag=term) | Q(tag__merged_into=term), pk=wording)
        # The label that gave the name must come back, as it tells whether an edition renames the term.
        for gone in found.exclude(role=WordingRole.PREFERRED, language__in=["", term.collection.language]):
            Removal.objects.get_or_create(
                tag_id=gone.tag_id, kind=gone.role, language=gone.language, text=gone.text
            )
        found.delete()


def describe(term: Tag, uri: str, never_suggested: bool, deprecated: bool) -> None:
    try:
        uri = checked_uri(uri.strip())
    except ValueError as error:
        raise Refusal(f"That {error}.") from error
    with _changing(term):
        if uri and (holder := term.collection.tags.filter(uri=uri).exclude(pk=term.pk).first()):
            raise Refusal(f"That is the URI of “{holder}”.")
        if uri or deprecated or term.standing == Standing.DEPRECATED:
            _adopt(term)
            term.standing = Standing.DEPRECATED if deprecated else Standing.TERM
        if not deprecated:
            term.links.filter(relation=Relation.SUCCESSOR).delete()
        term.uri, term.never_suggested = uri, never_suggested
        term.save(update_fields=["uri", "never_suggested", "standing"])


def existing(collection: Collection, name: str) -> Tag:
    """The tag in use that someone means by a name or label."""
    tag = collection.tags.find(name)
    if tag is None or tag.standing in (Standing.FREE, Standing.OUTSIDE):
        collection.tags.refuse_if_ambiguous(name)
    if tag is None or tag.blocked:
        raise Missing(f"There is no term called “{name}”.")
    return tag
