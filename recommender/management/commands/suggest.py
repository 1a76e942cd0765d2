from collections.abc import Iterator
from itertools import islice
from typing import Any

import orjson
from django.core.management.base import CommandParser
from pydantic import ValidationError

from catalog.models import Collection
from core import commands
from core.errors import Refusal, describe
from recommender.suggestions.engine import suggesters
from recommender.suggestions.queries import MOST_EXPLAINED, MOST_QUERIES, AnswerOptions, Query, answer
from transfer.reading.json_objects import read_json_lines


class Command(commands.Command):
    help = 'Suggests tags. Each line of the file is an item record, or {"item": ID} for a stored item.'

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("collection")
        parser.add_argument("file", help="JSON Lines; - reads standard input")
        parser.add_argument("--model", help="default: the collection's own choice")
        parser.add_argument("--limit", type=int, default=10, help="suggestions for each query")
        parser.add_argument("--threshold", type=float, help="the lowest score to give")
        parser.add_argument("--language", default="", help="give each suggestion its label in this language")
        parser.add_argument("--explain", action="store_true", help="give each suggestion its reasons")
        parser.add_argument("--new-tags", action="store_true", help="also propose phrases as new tags")

    def handle(self, *, collection: str, file: str, **given: Any) -> None:
        found, options = Collection.objects.named(collection), AnswerOptions.model_validate(given)
        suggesters.get(found, options.model)  # an untrained model is an error even for an empty file
        queries, size = (
            _queries(file),
            MOST_EXPLAINED if options.explain or options.new_tags else MOST_QUERIES,
        )
        while batch := list(islice(queries, size)):
            self.stdout.write(b"\n".join(map(orjson.dumps, answer(found, batch, options))).decode())


def _queries(file: str) -> Iterator[Query]:
    for line, fields in read_json_lines(file):
        try:
            yield Query.model_validate(fields)
        except ValidationError as error:
            raise Refusal(f"{file}, line {line}: {describe(error)}") from error
