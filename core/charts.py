"""Line and bar charts as SVG. The same picture follows the page's theme and stands alone as a file."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.template.loader import render_to_string
from django.utils.safestring import SafeString

WIDTH, HEIGHT = 440, 250
LEFT, RIGHT, TOP, BOTTOM = 68, WIDTH - 12, 10, HEIGHT - 42
# Each can be told from the others, on white and on black.
COLOURS = "#1a8a80 #d9730d #4f7fe0 #c9509b #7f9a1c #9468d6 #d2493f #2b9fc4 #a3804d #808a8f".split()  # noqa: SIM905
# So that lines differ in grey print too. The last is for guides.
DASHES = ["none", "7 3", "12 3 2 3", "4 4", "14 4", "7 2 2 2 2 2", "2 3"]
LEGEND_COLUMNS, LEGEND_ROW = 3, 18
SIMULATED = ", simulated answers"  # for an axis label, so that it stays with a downloaded picture


@dataclass(frozen=True)
class Series:
    name: str
    xs: Sequence[Any]  # numbers for lines, labels for bars
    ys: Sequence[float]
    errors: Sequence[float] = ()  # half-widths of intervals
    is_guide: bool = False  # something to compare with, drawn in grey


@dataclass(frozen=True)
class Chart:
    """Show it with `{% chart it %}`. Bars of several series stand side by side and share their labels."""

    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    bars: bool = field(default=False, kw_only=True)

    def svg(self) -> SafeString:
        ends = [y + side * e for s in self.series for y, e in _with_errors(s) for side in (-1, 1)]
        y_ticks = _ticks([*ends, 0] if self.bars else ends)
        to_y = _scale(y_ticks, BOTTOM, TOP)
        x_ticks, place = self._slots() if self.bars else self._number_line()
        drawn = [_draw(n, series, place, to_y) for n, series in enumerate(self.series)]
        legend_rows = math.ceil(len(drawn) / LEGEND_COLUMNS) if len(drawn) > 1 else 0
        context = {
            "chart": self,
            "series": drawn,
            "x_ticks": x_ticks,
            "y_ticks": [(to_y(tick), _label(tick)) for tick in y_ticks],
            "box": {"width": WIDTH, "height": HEIGHT + legend_rows * LEGEND_ROW},
            "plot": {"left": LEFT, "right": RIGHT, "bottom": BOTTOM},
            "middle": {"x": (LEFT + RIGHT) / 2, "y": (TOP + BOTTOM) / 2},
        }
        return render_to_string("parts/chart.svg", context)

    def _slots(self) -> tuple[list[tuple[float, str]], Callable[..., tuple[float, float]]]:
        labels = [str(x) for x in self.series[0].xs]
        slot = (RIGHT - LEFT) / max(1, len(labels))
        width = slot * 0.8 / len(self.series)
        every = math.ceil(7.5 * (max(map(len, labels), default=0) + 1) / slot)
        ticks = [(round(LEFT + slot * (i + 0.5), 1), label) for i, label in enumerate(labels)][::every]
        return ticks, lambda n, i, x: (LEFT + slot * (i + 0.1) + width * (n + 0.5), width)

    def _number_line(self) -> tuple[list[tuple[float, str]], Callable[..., tuple[float, float]]]:
        ticks = _ticks([x for series in self.series for x in series.xs])
        to_x = _scale(ticks, LEFT, RIGHT)
        return [(to_x(tick), _label(tick)) for tick in ticks], lambda n, i, x: (to_x(x), 0)


def _with_errors(series: Series) -> list[tuple[float, float]]:
    return list(zip(series.ys, series.errors or [0] * len(series.ys), strict=True))


def _draw(number: int, series: Series, place: Callable[..., Any], to_y: Callable[[float], float]) -> dict:
    points = []
    for index, (x, (y, error)) in enumerate(zip(series.xs, _with_errors(series), strict=True)):
        centre, width = place(number, index, x)
        points.append(
            {
                "x": round(centre, 1),
                "y": to_y(y),
                "bar": f"M{centre - width / 2:.1f} {to_y(0)}V{to_y(y)}h{width:.1f}V{to_y(0)}z",
                "whisker": error and f"M{centre:.1f} {to_y(y - error)}V{to_y(y + error)}",
                "value": f"{x if isinstance(x, str) else _label(x)}: {_label(y)}",
            }
        )
    row, column = divmod(number, LEGEND_COLUMNS)
    return {
        "name": series.name,
        "points": points,
        "colour": COLOURS[-1 if series.is_guide else number % len(COLOURS)],
        "dashes": DASHES[-1 if series.is_guide else number % len(DASHES)],
        "legend": f"{12 + column * WIDTH // LEGEND_COLUMNS} {HEIGHT + 8 + row * LEGEND_ROW}",
    }


def _ticks(values: Sequence[float]) -> list[float]:
    """Round numbers that span the values."""
    low, high = min(values, default=0), max(values, default=1)
    rough = (high - low or abs(high) or 1) / 5
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * multiple for multiple in (1, 2, 5, 10) if power * multiple >= rough)
    if all(isinstance(value, int) for value in values):  # counts have no halves
        step = max(1, step)
    first = math.floor(low / step)
    return [n * step for n in range(first, max(first + 1, math.ceil(high / step)) + 1)]


def _scale(ticks: list[float], start: float, end: float) -> Callable[[float], float]:
    return lambda value: round(start + (value - ticks[0]) / (ticks[-1] - ticks[0]) * (end - start), 1)


def _label(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 1000 else f"{number:.4g}"
