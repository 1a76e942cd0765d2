from xml.etree import ElementTree

import pytest

from core.charts import Chart, Series

SVG = "{http://www.w3.org/2000/svg}"


def texts(chart):
    return [text.text for text in ElementTree.fromstring(chart.svg()).iter(f"{SVG}text")]


def test_bars_start_at_zero_and_markup_stays_text():
    chart = Chart("<b>", "x", "y", [Series("s", ["<script>", "b&"], [70, 93])], bars=True)
    assert texts(chart)[:8] == ["0", "20", "40", "60", "80", "100", "<script>", "b&"]


def test_a_higher_value_is_drawn_higher_and_further_right():
    picture = ElementTree.fromstring(Chart("t", "x", "y", [Series("s", [1, 2], [0.1, 0.3])]).svg())
    (x1, y1), (x2, y2) = [
        (float(dot.get("cx")), float(dot.get("cy"))) for dot in picture.iter(f"{SVG}circle")
    ]
    assert x1 < x2
    assert y1 > y2


@pytest.mark.parametrize("ys", [[], [0], [5, 5]])
@pytest.mark.parametrize("bars", [False, True])
def test_flat_or_empty_data_still_gets_axes(ys, bars):
    assert len(texts(Chart("t", "x", "y", [Series("s", range(len(ys)), ys)], bars=bars))) >= 4


def test_small_counts_get_whole_ticks():
    assert texts(Chart("t", "x", "y", [Series("s", ["a", "b"], [1, 2])], bars=True))[:4] == [
        "0",
        "1",
        "2",
        "a",
    ]


def test_a_guide_is_grey_wherever_it_stands():
    chart = Chart("t", "x", "y", [Series("ideal", [1], [1], is_guide=True), Series("s", [1], [2])])
    lines = ElementTree.fromstring(chart.svg()).iter(f"{SVG}polyline")
    assert [line.get("stroke") == "#808a8f" for line in lines] == [True, False]
