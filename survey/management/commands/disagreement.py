from typing import Any

from django.core.management.base import CommandParser

from catalog.models import Collection
from survey.disagreement import wording
from survey.disagreement.raters import rater_figures
from survey.disagreement.report import disagreement, selected_table
from survey.disagreement.shapes import Disagreement
from survey.selection import Selection
from tagsite import commands


class Command(commands.Command):
    help = "Shows how far a collection's raters disagree."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("collection")
        parser.add_argument("--study", default="", help="only this study's answers")
        parser.add_argument("--tag", default="", help="only the answers about this tag")
        parser.add_argument("--real-only", action="store_true", help="leave out simulated answers")
        parser.add_argument("--json", action="store_true", help="everything, histograms and raters included")

    def handle(self, *args: Any, **options: Any) -> None:
        collection = Collection.objects.named(options["collection"])
        table = selected_table(collection, Selection.model_validate(options))
        report = disagreement(collection, table, sees_raters=True)
        if options["json"]:
            raters = [rater.model_dump() for rater in rater_figures(collection, table)]
            self.print_json({**report.model_dump(), "by_rater": raters})
        else:
            self.stdout.write("\n".join(_lines(report)))


def _lines(report: Disagreement) -> list[str]:
    lines = [notice, ""] if (notice := wording.simulated_notice(report)) else []
    lines += [f"{name:30}{figure:16}{note}".rstrip() for name, figure, note in wording.headlines(report)]
    if report.mean_sd is None:
        return [*lines, "", "Too few answers: no pair has been scored by two raters yet."]
    lines.append("")
    for kind, spread in report.by_kind.items():
        lines.append(
            f"{kind.capitalize() + ' tags':30}{wording.with_interval(spread):16}{spread.pairs:,} pairs"
        )
    lines.append(wording.kind_verdict(report))
    lists = {
        "Most disputed tags": [(tag.sd, tag.tag) for tag in report.most_disputed_tags],
        "Least disputed tags": [(tag.sd, tag.tag) for tag in report.least_disputed_tags],
        "Most disputed pairs": [
            (pair.sd, f"{pair.title}: {pair.tag}") for pair in report.most_disputed_pairs
        ],
        "Least disputed pairs": [
            (pair.sd, f"{pair.title}: {pair.tag}") for pair in report.least_disputed_pairs
        ],
    }
    for title, rows in lists.items():
        if rows:
            lines += ["", f"{title}, with standard deviations", *(f"  {sd:.2f}  {name}" for sd, name in rows)]
    return lines
