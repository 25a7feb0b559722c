"""Lays out charts over days or hours, for `parts/chart.html` and `charts.css`.

Places are percentages of the plot, from its top left. The plot can then take any width while its text keeps its size.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from itertools import groupby
from math import ceil, floor, log10

Series = Mapping[str, Sequence[float | None]]
"""At most four, by name, each with an amount for every step. None is "not measured", which is not 0."""

_GRIDLINES = 4
_STEP_LABELS = 5  # as many as fit on a phone
_BAR_SHARE = 0.72
_LEAST_HEIGHT = 1.0  # so that one among thousands can still be seen


@dataclass(frozen=True)
class Label:
    at: float
    text: str


@dataclass(frozen=True)
class Column:
    """One step: a day or an hour."""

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
    """Several series are stacked. `steps` are dates, or datetimes for hours."""
    stacks = [[amount or 0 for amount in step] for step in zip(*series.values(), strict=True)]
    chart = _frame(title, steps, series, max(map(sum, stacks), default=0), unit)
    drawn = []
    for column, stack in zip(chart.columns, stacks, strict=True):
        width = column.width * _BAR_SHARE
        y = 100.0
        for place, amount in enumerate(stack):
            if amount:
                height = max(100 * amount / chart.top, _LEAST_HEIGHT)
                y -= height
                x = column.x + (column.width - width) / 2
                drawn.append(Bar(place, round(x, 2), round(y, 2), round(width, 2), round(height, 2)))
    return replace(chart, bars=drawn)


def lines(title: str, steps: Sequence[date], series: Series, *, unit: str = "") -> Chart:
    """A line breaks where nothing was measured. Percentages are drawn against 100."""
    highest = max((amount or 0 for amounts in series.values() for amount in amounts), default=0)
    chart = _frame(title, steps, series, 100 if unit == "%" else highest, unit)
    drawn = []
    for place, amounts in enumerate(series.values()):
        for measured, run in groupby(zip(chart.columns, amounts, strict=True), lambda pair: pair[1] is not None):
            if measured:
                drawn.append(Stroke(place, [(_middle(column), _y(amount or 0, chart.top)) for column, amount in run]))
    return replace(chart, strokes=drawn)


def ticks(highest: float) -> list[int]:
    """Round whole numbers, evenly spaced from 0 to `highest` or just above."""
    least = max(highest / _GRIDLINES, 1)
    power = 10 ** floor(log10(least))
    gap = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
    return [gap * place for place in range(max(ceil(highest / gap), 1) + 1)]


def brief(amount: float) -> str:
    """1,500 is "1.5k"."""
    for size, letter in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if amount >= size:
            return f"{amount / size:.3g}{letter}"
    return f"{amount:g}"


def _frame(title: str, steps: Sequence[date], series: Series, highest: float, unit: str) -> Chart:
    marks = ticks(highest)
    width = 100 / max(len(steps), 1)
    columns = [
        Column(
            x=round(place * width, 2),
            width=round(width, 2),
            name=_name(step),
            amounts={name: _exact(amounts[place], unit) for name, amounts in series.items()},
        )
        for place, step in enumerate(steps)
    ]
    labelled = range(len(steps) - 1, -1, -max(ceil(len(steps) / _STEP_LABELS), 1))
    return Chart(
        title=title,
        names=list(series),
        columns=columns,
        step_labels=[Label(_middle(columns[place]), _name(steps[place]).split(", ")[-1]) for place in labelled],
        gridlines=[Label(_y(mark, marks[-1]), brief(mark)) for mark in marks],
        top=marks[-1],
    )


def _name(step: date) -> str:
    day = f"{step.day} {step:%b}"
    return f"{day}, {step:%H:%M}" if isinstance(step, datetime) else day


def _exact(amount: float | None, unit: str) -> str:
    return "—" if amount is None else f"{amount:,.1f}".removesuffix(".0") + (f" {unit}" if unit else "")


def _middle(column: Column) -> float:
    return round(column.x + column.width / 2, 2)


def _y(amount: float, top: float) -> float:
    return round(100 - 100 * amount / top, 2)
