from collections.abc import Sequence
from typing import Any

from django.core.management.base import CommandParser

from catalog.models import Collection
from core import commands
from survey.disagreement import showing
from survey.disagreement.raters import rater_figures
from survey.disagreement.report import disagreement, selected_table
from survey.disagreement.shapes import Disagreement, DisputedPair, DisputedTag
from survey.selection import Selection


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
    lines = [notice, ""] if (notice := showing.simulated_notice(report)) else []
    lines += [f"{name:30}{figure:16}{note}".rstrip() for name, figure, note in showing.headlines(report)]
    if report.mean_sd is None:
        return [*lines, "", "Too few answers: no pair has been scored by two raters yet."]
    lines.append("")
    for kind, spread in report.by_kind.items():
        lines.append(
            f"{kind.capitalize() + ' tags':30}{showing.with_interval(spread):16}{spread.pairs:,} pairs"
        )
    lines.append(showing.kind_verdict(report))
    lists: dict[str, Sequence[DisputedTag | DisputedPair]] = {
        "Most disputed tags": report.most_disputed_tags,
        "Least disputed tags": report.least_disputed_tags,
        "Most disputed pairs": report.most_disputed_pairs,
        "Least disputed pairs": report.least_disputed_pairs,
    }
    for title, rows in lists.items():
        if rows:
            lines += ["", title, "  Adjusted    SD  Scores", *map(_row, rows)]
    return lines


def _row(one: DisputedTag | DisputedPair) -> str:
    if isinstance(one, DisputedTag):
        scores, name = one.scores, one.tag
    else:
        scores, name = sum(one.counts), f"{one.title}: {one.tag}"
    return f"{one.adjusted_sd:10.2f}{one.sd:6.2f}{scores:8,}  {name}"
