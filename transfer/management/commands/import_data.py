from argparse import ArgumentParser, BooleanOptionalAction
from typing import Any

from core.commands import Command as BaseCommand
from core.commands import progress_bar
from core.errors import Refusal
from transfer.formats.base import DISCARD, EVERY_FILE, KEEP, ImportOptions
from transfer.formats.columns import correctable_fields
from transfer.formats.dates import DAY_FIRST, MONTH_FIRST
from transfer.formats.lists import NEVER_SPLIT, SEPARATORS
from transfer.importing.checking import listing
from transfer.job import import_paths, try_paths

SWITCHES = {
    "dry_run": "check the files and say what would change, but store nothing",
    "skip_bad_rows": "list bad rows, and store the rest",
    "merge_repeated_ids": "take rows with one id for one item, even if their titles differ",
    "accept_suggestions": "turn the rows of a download of suggestions into tags",
}


class Command(BaseCommand):
    help = "Reads files, folders or zip archives into a collection, which it creates if need be."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("collection")
        parser.add_argument("paths", nargs="+", metavar="path")
        for name, text in SWITCHES.items():
            parser.add_argument(f"--{name.replace('_', '-')}", action="store_true", help=text)
        parser.add_argument(
            "--column",
            action="append",
            default=[],
            metavar="NAME=FIELD",
            help="what a column holds, as in Schlagworte=tags; NAME=keep keeps it unread; NAME= discards it",
        )
        parser.add_argument(
            "--separator", choices=[*SEPARATORS, NEVER_SPLIT], default="", help="what splits a cell of tags"
        )
        parser.add_argument("--encoding", default="", help="of the text, such as windows-1250")
        parser.add_argument("--header", action=BooleanOptionalAction, help="whether row 1 names the columns")
        parser.add_argument("--sheet", action="append", default=[], help="read only this; can be repeated")
        parser.add_argument("--dates", choices=[DAY_FIRST, MONTH_FIRST], default="", help="for 01/02/2024")
        parser.add_argument(
            "--questions",
            default="",
            metavar="PATTERN",
            help="for a survey with a column for each question: their names, as in '{item} [{tag}]'",
        )
        parser.add_argument("--max-items", type=int, metavar="N", help="read only N photos of YFCC100M")

    def handle(self, collection: str, paths: list[str], **given: Any) -> None:
        options = ImportOptions(
            **{name: given[name] for name in (*SWITCHES, "max_items", "dates")},
            sheets=given["sheet"],
            columns={EVERY_FILE: dict(map(_correction, given["column"]))},
            separators={EVERY_FILE: given["separator"]},
            encodings={EVERY_FILE: given["encoding"]},
            headers={EVERY_FILE: given["header"]},
            questions={EVERY_FILE: given["questions"]},
        )
        if options.dry_run:
            with progress_bar() as step:
                report = try_paths(collection, paths, options, step)
        else:
            report = import_paths(collection, paths, options).result
        self._say_what_was_read(report)
        for row in report["counts"]:
            line = "{kind}: {added:,} added, {changed:,} changed, {unchanged:,} unchanged".format(**row)
            self.stdout.write(line + (f", {row['skipped']:,} left out" if row["skipped"] else ""))
        if options.dry_run:
            self._print_changes(report["changes"])

    def _say_what_was_read(self, report: dict[str, Any]) -> None:
        for file in report["read"]:
            self.say(" ".join([f"Read {file['file']}: {file['summary']}.", *file["notes"]]))
            for warning in file["warnings"]:
                self.say(f"  {warning}")
        for file in report["unread"]:
            self.say(f"Did not read {file['file']}: {file['summary']}.")
        if report["more_unread"]:
            self.say(f"Did not read {report['more_unread']:,} more files.")
        for note in report.get("outside_vocabulary", ()):
            self.say(note)
        if count := report["bad_row_count"]:
            self.say(f"Bad rows skipped: {count:,}\n{listing(report['bad_rows'], count, most=count)}")

    def _print_changes(self, changes: dict[str, Any]) -> None:
        line = "items: {new:,} new, {changed:,} changed, {untouched:,} untouched".format(**changes)
        self.stdout.write(line + (f", {changes['absent']:,} not in the files" if changes["absent"] else ""))
        for example in changes["examples"]:
            self.stdout.write(f"  {example['id']}: {'; '.join(example['changes'])}")
        for kind, count in changes["others"].items():
            self.stdout.write(f"{kind}: {count:,} checked")
        self.say("This was a dry run. Nothing was stored.")


def _correction(text: str) -> tuple[str, str]:
    column, equals, field = text.rpartition("=")
    if not equals or field not in (DISCARD, KEEP, *correctable_fields()):
        fields = ", ".join([*correctable_fields(), KEEP])
        raise Refusal(f"--column takes NAME=FIELD, where FIELD is one of {fields}.")
    return column, field
