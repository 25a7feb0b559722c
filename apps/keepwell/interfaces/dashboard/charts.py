"""Lays out charts over days or hours, for `parts/chart.html` and `charts.css`.

Positions are percentages of the plot, from its top left, so the plot can take any width while its text keeps its size.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from itertools import groupby
from math import ceil, floor, log10

Series = Mapping[str, Sequence[float | None]]
"""Up to four named series, each with an amount for every step. None means "not measured", which is not 0."""

_GRIDLINES = 4
_STEP_LABELS = 5  # as many as fit on a phone
_BAR_WIDTH_SHARE = 0.72
_MIN_BAR_HEIGHT = 1.0  # so that a very small amount still has a visible bar


@dataclass(frozen=True)
class Label:
    at: float
    text: str


@dataclass(frozen=True)
class Column:
    """The part of the plot that belongs to one step, which is a day or an hour."""

    x: float
    width: float
    name: str
    amounts: dict[str, str]


@dataclass(frozen=True)
class Bar:
    series: int
    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class Stroke:
    """An unbroken stretch of a line."""

    series: int
    points: list[tuple[float, float]]


@dataclass(frozen=True)
class Chart:
    title: str
    names: list[str]
    columns: list[Column]
    step_labels: list[Label]
    gridlines: list[Label]
    top: float
    bars: Sequence[Bar] = ()
    strokes: Sequence[Stroke] = ()


def bars(title: str, steps: Sequence[date], series: Series, *, unit: str = "") -> Chart:
    """Lays out a bar chart, with several series stacked. `steps` are dates, or datetimes for hours."""
    stacks = [[amount or 0 for amount in step] for step in zip(*series.values(), strict=True)]
    chart = _empty_chart(title, steps, series, max(map(sum, stacks), default=0), unit)
    drawn = []
    for column, stack in zip(chart.columns, stacks, strict=True):
        width = column.width * _BAR_WIDTH_SHARE
        y = 100.0
        for index, amount in enumerate(stack):
            if amount:
                height = max(100 * amount / chart.top, _MIN_BAR_HEIGHT)
                y -= height
                x = column.x + (column.width - width) / 2
                drawn.append(Bar(index, round(x, 2), round(y, 2), round(width, 2), round(height, 2)))
    return replace(chart, bars=drawn)


def lines(title: str, steps: Sequence[date], series: Series, *, unit: str = "") -> Chart:
    """Lays out a line chart. A line breaks where nothing was measured, and percentages are drawn against 100."""
    highest = max((amount or 0 for amounts in series.values() for amount in amounts), default=0)
    chart = _empty_chart(title, steps, series, 100 if unit == "%" else highest, unit)
    drawn = []
    for index, amounts in enumerate(series.values()):
        for measured, run in groupby(zip(chart.columns, amounts, strict=True), lambda pair: pair[1] is not None):
            if measured:
                drawn.append(Stroke(index, [(_middle(column), _y(amount or 0, chart.top)) for column, amount in run]))
    return replace(chart, strokes=drawn)


def ticks(highest: float) -> list[int]:
    """Returns round whole numbers, evenly spaced from 0 to `highest` or just above it."""
    least = max(highest / _GRIDLINES, 1)
    power = 10 ** floor(log10(least))
    gap = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
    return [gap * index for index in range(max(ceil(highest / gap), 1) + 1)]


def _abbreviated(amount: float) -> str:
    """Abbreviates an amount for an axis: 1,500 becomes "1.5k"."""
    for size, letter in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if amount >= size:
            return f"{amount / size:.3g}{letter}"
    return f"{amount:g}"


def _empty_chart(title: str, steps: Sequence[date], series: Series, highest: float, unit: str) -> Chart:
    """Returns a chart that has its columns, labels and gridlines, but no bars or lines yet."""
    marks = ticks(highest)
    width = 100 / max(len(steps), 1)
    columns = [
        Column(
            x=round(index * width, 2),
            width=round(width, 2),
            name=_step_name(step),
            amounts={name: _format_amount(amounts[index], unit) for name, amounts in series.items()},
        )
        for index, step in enumerate(steps)
    ]
    labelled = range(len(steps) - 1, -1, -max(ceil(len(steps) / _STEP_LABELS), 1))
    return Chart(
        title=title,
        names=list(series),
        columns=columns,
        step_labels=[Label(_middle(columns[index]), _step_name(steps[index]).split(", ")[-1]) for index in labelled],
        gridlines=[Label(_y(mark, marks[-1]), _abbreviated(mark)) for mark in marks],
        top=marks[-1],
    )


def _step_name(step: date) -> str:
    day = f"{step.day} {step:%b}"
    return f"{day}, {step:%H:%M}" if isinstance(step, datetime) else day


def _format_amount(amount: float | None, unit: str) -> str:
    if amount is None:
        return "—"
    number = f"{amount:,.1f}".removesuffix(".0")
    return f"{number} {unit}" if unit else number


def _middle(column: Column) -> float:
    return round(column.x + column.width / 2, 2)


def _y(amount: float, top: float) -> float:
    return round(100 - 100 * amount / top, 2)
