from datetime import UTC, date, datetime, timedelta

import pytest
from django.template.loader import render_to_string

from keepwell.interfaces.dashboard import charts

DAYS = [date(2026, 3, 1) + timedelta(days=place) for place in range(4)]


def drawn(chart, **more):
    return render_to_string("dashboard/parts/chart.html", {"chart": chart, **more})


@pytest.mark.parametrize(
    ("highest", "marks"),
    [(0, [0, 1]), (3, [0, 1, 2, 3]), (7, [0, 2, 4, 6, 8]), (41, [0, 20, 40, 60]), (1000, [0, 500, 1000])],
)
def test_an_axis_ends_on_a_round_number_that_holds_the_highest_amount(highest, marks):
    assert charts.ticks(highest) == marks


def test_bars_are_stacked_and_stand_on_the_axis():
    chart = charts.bars("Writes", DAYS, {"Added": [2, 0, None, 1], "Changed": [2, 0, 0, 0]})
    assert [(bar.series, bar.y, bar.height) for bar in chart.bars] == [(0, 50, 50), (1, 0, 50), (0, 75, 25)]


def test_a_line_breaks_where_nothing_was_measured_but_not_at_zero():
    chart = charts.lines("Latency", DAYS, {"Median": [4, 0, None, 2]})
    assert [stroke.points for stroke in chart.strokes] == [[(12.5, 0), (37.5, 100)], [(87.5, 50)]]


def test_the_axis_spells_large_amounts_briefly():
    chart = charts.bars("Searches", DAYS, {"Searches": [1, 2, 3, 1500]})
    assert [line.text for line in chart.gridlines] == ["0", "500", "1k", "1.5k"]


def test_few_steps_are_labelled_and_the_last_is_among_them():
    hours = [datetime(2026, 3, 1, hour, tzinfo=UTC) for hour in range(24)]
    chart = charts.bars("Searches", hours, {"Searches": [1] * 24})
    assert [label.text for label in chart.step_labels] == ["23:00", "18:00", "13:00", "08:00", "03:00"]


def test_each_step_has_a_title_in_which_names_stay_text():
    page = drawn(charts.lines("Latency", DAYS, {"<b>": [1234.56, None, 0, 0]}, unit="ms"))
    assert "<title>1 Mar&#10;&lt;b&gt;: 1,234.6 ms</title>" in page
    assert "<b>" not in page


@pytest.mark.parametrize("steps", [DAYS, []])
def test_a_chart_of_nothing_says_so(steps):
    page = drawn(charts.bars("Writes", steps, {"Added": [0] * len(steps)}), empty="No writes yet.")
    assert "No writes yet." in page
    assert "<svg" not in page
