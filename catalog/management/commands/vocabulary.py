from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from catalog.models import Collection, Standing
from catalog.vocabulary import closing
from catalog.vocabulary.languages import set_language
from core.commands import Command as Base


class Command(Base):
    help = "Says where a collection's vocabulary stands, after any change that is asked for."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("collection")
        state = parser.add_mutually_exclusive_group()
        state.add_argument("--close", action="store_true", help="Only the vocabulary's terms can be tags.")
        state.add_argument("--open", action="store_true", help="Any word can be a tag again.")
        parser.add_argument(
            "--language", help="Names the terms by their labels in this language, such as de."
        )

    def handle(self, *args: Any, **options: Any) -> None:
        collection = Collection.objects.named(options["collection"])
        with transaction.atomic():
            if options["language"]:
                set_language(collection, options["language"])
            if options["close"] or options["open"]:
                (closing.close if options["close"] else closing.reopen)(collection)
        terms = collection.tags.in_use().filter(standing=Standing.TERM).count()
        language = f", named in {collection.language}" if collection.language else ""
        state = "closed" if collection.is_closed else "open"
        self.stdout.write(f"Terms: {terms:,}{language}. The collection is {state} to other tags.")
        for note in closing.outside_notes(collection):
            self.stdout.write(note)
