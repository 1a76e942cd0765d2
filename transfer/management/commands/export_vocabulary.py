from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from catalog.models import Collection
from catalog.vocabulary.skos_export import as_skos
from core.commands import Command as Base
from core.errors import Refusal

SYNTAX_BY_SUFFIX = {".ttl": "ttl", ".rdf": "rdf", ".xml": "rdf"}


class Command(Base):
    help = "Writes a collection's tags as a SKOS vocabulary."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("collection")
        parser.add_argument("file", type=Path, help="A new file: .ttl for Turtle, .rdf for RDF/XML.")

    def handle(self, *args: Any, collection: str, file: Path, **options: Any) -> None:
        if file.suffix.lower() not in SYNTAX_BY_SUFFIX:
            raise Refusal("The file's name must end in .ttl, for Turtle, or in .rdf, for RDF/XML.")
        skos = as_skos(Collection.objects.named(collection), SYNTAX_BY_SUFFIX[file.suffix.lower()])
        try:
            with file.open("xb") as new:
                new.write(skos)
        except OSError as error:
            raise Refusal(f"{file} cannot be written: {error.strerror}.") from error
