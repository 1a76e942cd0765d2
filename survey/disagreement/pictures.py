"""The report's histograms: figures 1a, 1b and 2 of the paper."""

from survey.disagreement.shapes import Disagreement
from tagsite.charts import SIMULATED, Chart, Series

DEVIATION = "Standard deviation (start of bin)"


def charts(report: Disagreement) -> dict[str, Chart]:
    note = SIMULATED if report.simulated_answers else ""
    sizes, deviations = report.scores_histogram, report.sd_histogram
    found = {
        "sizes": (
            "Raters per pair",
            "Raters who scored the pair",
            "Pairs",
            [Series("Pairs", sizes.bins, sizes.pairs)],
        ),
        "deviations": (
            "Standard deviation of a pair",
            DEVIATION,
            "Pairs",
            [Series("Pairs", deviations.bins, deviations.pairs)],
        ),
    }
    kinds = [
        Series(
            kind.capitalize(), one.sd_histogram.bins, [100 * n / one.pairs for n in one.sd_histogram.pairs]
        )
        for kind, one in report.by_kind.items()
        if one.mean_sd is not None
    ]
    if len(kinds) > 1:  # one alone would have no legend to say which it is
        found["kinds"] = ("Subjective and objective tags", DEVIATION, "% of the kind’s pairs", kinds)
    return {
        name: Chart(title, x_label + note, y_label, series, bars=True)
        for name, (title, x_label, y_label, series) in found.items()
    }
