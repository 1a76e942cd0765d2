"""The language that a collection's terms are named in."""

from django.db import transaction

from catalog.models import Collection, Standing, Wording, WordingRole
from catalog.vocabulary.concepts import Concept, checked_language, label_in
from catalog.vocabulary.edition_details import wording_row
from catalog.vocabulary.editions import merge_pks
from catalog.vocabulary.naming import unique_names
from catalog.vocabulary.placing import Place, settle_names, stored_tags
from catalog.vocabulary.terms import terms_of
from core.bulk import insert
from core.errors import Refusal, listed


def languages_of(collection: Collection) -> list[str]:
    labels = Wording.objects.filter(tag__collection=collection, role=WordingRole.PREFERRED)
    found = {collection.language, *labels.values_list("language", flat=True).distinct()}
    return sorted(found - {""})


@transaction.atomic
def set_language(collection: Collection, language: str, by: str = "") -> None:
    """Renames each term that has a label in it. Where none was known, it says what the names are in."""
    collection.lock()
    collection.refresh_from_db(fields=["language"])
    try:
        language = checked_language(language)
    except ValueError as error:
        raise Refusal(f"The language {error}.") from error
    if collection.language and language not in (known := languages_of(collection)):
        raise Refusal(f"No term has a label in “{language}”. There are {listed(known)}.")
    old, collection.language = collection.language, language
    collection.save(update_fields=["language"])
    stored, terms = stored_tags(collection), terms_of(collection)
    named = [term for term in terms.values() if term.labels]
    # So that there is a way back.
    lacking = [term for term in named if old and old not in term.labels and language in term.labels]
    insert(Wording, [wording_row(term.pk, WordingRole.PREFERRED, old, term.name, False) for term in lacking])
    concepts = [
        Concept(
            uri=term.uri,
            id=str(term.pk),
            labels=term.labels if language in term.labels else {"": term.labels.get(old, term.name)},
            broader=[terms[pk].uri or str(pk) for pk in term.broader if terms[pk].labels],
            deprecated=stored[term.pk].standing == Standing.DEPRECATED,
            synonyms={"": [*term.labels.values()]},
        )
        for term in named
    ]
    places = [
        Place(concept, label_in(concept.labels, language), name, stored[term.pk], term.pk)
        for term, concept, name in zip(named, concepts, unique_names(concepts, language), strict=True)
        if language in term.labels
    ]
    for pk, place in settle_names(collection, places, stored, old):
        merge_pks(pk, place.pk, by)
    collection.revise()
