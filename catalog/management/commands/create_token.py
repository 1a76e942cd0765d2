from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import CommandParser

from catalog.models import Collection, Scope, Token
from core import commands
from core.errors import Refusal


class Command(commands.Command):
    help = "Makes a token for the API and prints it. It cannot be shown again; revoke it in the admin."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", help="who or what will use it")
        parser.add_argument(
            "--scope", choices=Scope.values, default="read", help="each includes those before it"
        )
        parser.add_argument("--collection", help="limit it to this one")
        parser.add_argument("--rate", type=int, metavar="N", help="limit it to N requests a minute")
        parser.add_argument(
            "--sees-raters", action="store_true", help="let it see single raters, as managers do"
        )

    def handle(self, *, name: str, collection: str | None, **options: Any) -> None:
        token = Token(
            name=name,
            scope=options["scope"],
            collection=None if collection is None else Collection.objects.named(collection),
            requests_a_minute=options["rate"],
            sees_raters=options["sees_raters"],
        )
        try:
            token.clean_fields(exclude=["digest"])
        except ValidationError as error:
            raise Refusal(
                " ".join(f"{field}: {faults[0]}" for field, faults in error.message_dict.items())
            ) from error
        self.stdout.write(token.issue())
