"""An admin's choice of text encoder, in exports. Vectors are not exported: they are computed again."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import Field

from catalog.fields import Record, Text
from catalog.models import Collection
from core.bulk import Counts, upsert
from recommender.models import ModelSettings
from transfer.records.kinds import Kind


class EncoderRecord(Record):
    text_encoder: Annotated[Text, Field(min_length=1, max_length=500)]


def write_encoders(collection: Collection, records: list[EncoderRecord]) -> Counts:
    """A choice that was made here stands."""
    rows = [{"collection_id": collection.pk, **dict(record)} for record in records]
    kept = {"text_encoder": lambda stored, given: stored or given}
    return upsert(ModelSettings.objects.all(), ["collection_id"], rows, kept)


def export_encoders(collection: Collection) -> Iterator[dict[str, Any]]:
    chosen = ModelSettings.objects.filter(collection=collection).exclude(text_encoder="")
    return ({"text_encoder": name} for name in chosen.values_list("text_encoder", flat=True))


ENCODERS = Kind("encoder", "encoders", EncoderRecord, write_encoders, export_encoders)
