from argparse import ArgumentParser
from typing import Any

from core.commands import Command as BaseCommand
from core.errors import Refusal
from transfer.formats.base import EVERY_FILE, ImportOptions
from transfer.formats.cells import NEVER_SPLIT, SEPARATORS
from transfer.formats.columns import correctable_fields
from transfer.importing.checking import listing
from transfer.job import import_paths


class Command(BaseCommand):
    help = "Reads files, folders or zip archives into a collection, which it creates if need be."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("collection")
        parser.add_argument("paths", nargs="+", metavar="path")
        parser.add_argument("--skip-bad-rows", action="store_true", help="list bad rows, and store the rest")
        parser.add_argument(
            "--column",
            action="append",
            default=[],
            metavar="NAME=FIELD",
            help="what a column holds, as in Schlagworte=tags; NAME= leaves it out",
        )
        parser.add_argument(
            "--separator", choices=[*SEPARATORS, NEVER_SPLIT], default="", help="what splits a cell of tags"
        )
        parser.add_argument("--max-items", type=int, metavar="N", help="read only N photos of YFCC100M")

    def handle(self, collection: str, paths: list[str], **given: Any) -> None:
        options = ImportOptions(
            skip_bad_rows=given["skip_bad_rows"],
            max_items=given["max_items"],
            columns={EVERY_FILE: dict(map(_correction, given["column"]))},
            separators={EVERY_FILE: given["separator"]},
        )
        report = import_paths(collection, paths, options).result
        for file in report["read"]:
            self.say(" ".join([f"Read {file['file']}: {file['summary']}.", *file["notes"]]))
        for file in report["unread"]:
            self.say(f"Did not read {file['file']}: {file['summary']}.")
        if report["more_unread"]:
            self.say(f"Did not read {report['more_unread']:,} more files.")
        if count := report["bad_row_count"]:
            self.say(f"Bad rows skipped: {count:,}\n{listing(report['bad_rows'], count, most=count)}")
        for row in report["counts"]:
            line = "{kind}: {added:,} added, {changed:,} changed, {unchanged:,} unchanged".format(**row)
            self.stdout.write(line + (f", {row['skipped']:,} left out" if row["skipped"] else ""))


def _correction(text: str) -> tuple[str, str]:
    column, equals, field = text.rpartition("=")
    if not equals or field not in ("", *correctable_fields()):
        raise Refusal(f"--column takes NAME=FIELD, where FIELD is one of {', '.join(correctable_fields())}.")
    return column, field
