from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from catalog.models import Collection
from core.commands import Command as BaseCommand
from core.commands import progress_bar
from transfer.exporting import export_collection


class Command(BaseCommand):
    help = "Writes everything in a collection as JSON Lines, which import_data takes back."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("collection")
        parser.add_argument("folder", type=Path, help="a new or empty folder")

    def handle(self, collection: str, folder: Path, **options: Any) -> None:
        with progress_bar() as step:
            manifest = export_collection(Collection.objects.named(collection), Path(folder), step)
        for name, entry in manifest.files.items():
            self.stdout.write(f"{name}: {entry.records:,}")
