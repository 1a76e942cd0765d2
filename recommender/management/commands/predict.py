import csv
import tempfile
from contextlib import ExitStack
from typing import Any

from django.core.management.base import CommandParser

from catalog.models import Collection
from core import commands
from recommender.relevance.engine import NEW_ITEM, NEW_TAG, relevance_models
from recommender.relevance.pair_files import NEW_RATER, PairFile
from transfer.reading.files import file_at

GUESSES = {
    NEW_ITEM: "Rows with a rough guess, as their item is newer than the model",
    NEW_TAG: "Rows with a rough guess, as their tag is newer than the model",
    NEW_RATER: "Rows that are not personalised, as the model has learnt nothing about their rater",
}


class Command(commands.Command):
    help = "Reads a table of item,tag or item,tag,rater, and prints it with a rating and a relevance."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("collection")
        parser.add_argument("file", help="CSV, TSV or xlsx; - is standard input")
        parser.add_argument("--model", help="by default the admin's choice, else the strongest one trained")
        parser.add_argument("--details", action="store_true", help="add the columns disagreement and basis")

    def handle(self, *, collection: str, file: str, model: str | None, details: bool, **_: Any) -> None:
        engine = relevance_models.get(Collection.objects.named(collection), model)
        # Held back to the end, so that a mistake on the last line leaves no table that looks whole.
        with ExitStack() as stack, tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as held:
            pairs = PairFile(file_at(file, stack))
            csv.writer(held, lineterminator="\n").writerows(pairs.predicted_rows(engine, details))
            held.seek(0)
            while text := held.read(2**20):
                self.stdout.write(text, ending="")
        for reason, count in pairs.guesses.items():
            if count:
                self.say(f"{GUESSES[reason]}: {count:,}.")
        if engine.notice:
            self.say(engine.notice)
