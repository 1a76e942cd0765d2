from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from catalog.models import Collection
from core import commands
from core.errors import Refusal
from recommender.relevance.engine import relevance_models
from recommender.relevance.export import FILES


class Command(commands.Command):
    help = "Writes the tag genome as MovieLens's genome-scores.csv and genome-tags.csv."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("collection")
        parser.add_argument("folder", type=Path)
        parser.add_argument("--model", help="by default the admin's choice, else the strongest one trained")
        parser.add_argument("--replace", action="store_true", help="write over files that are there")

    def handle(self, *, collection: str, folder: Path, model: str | None, replace: bool, **_: Any) -> None:
        engine = relevance_models.get(Collection.objects.named(collection), model)
        unfinished = {name: folder / f"{name}.part" for name in FILES}
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if not replace and (there := [name for name in FILES if (folder / name).exists()]):
                raise Refusal(
                    f"{folder / there[0]} is there already. Choose another folder, or add --replace."
                )
            try:
                for name, path in unfinished.items():
                    with path.open("wb") as file:
                        file.writelines(FILES[name](engine))
                for name, path in unfinished.items():
                    self.stdout.write(str(path.replace(folder / name)))
            finally:
                for path in unfinished.values():
                    path.unlink(missing_ok=True)
        except OSError as error:
            raise Refusal(f"The genome cannot be written to {folder}: {error.strerror}.") from error
        self.say(f"From {engine.version}. {engine.notice}".strip())
