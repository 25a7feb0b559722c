"""Lays out the picture of an entity. Each relation gets its own horizontal connector, so that no labels overlap."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from uuid import UUID

from keepwell.store.graph.selectors import Edge, Node

# The two font sizes must match those in graph.css.
_NAME_SIZE = 13
_LABEL_SIZE = 12
_BOX_WIDTH = 168
_BOX_HEIGHT = 46
_BOX_PADDING = 12
_CONNECTOR_LENGTH = 136
_CONNECTOR_SPACING = 24
_BEND = 84
_GAP = 12
_MARGIN = 4
_ARROW = 7


@dataclass(frozen=True)
class Box:
    node: Node
    caption: str
    x: int
    y: int
    height: int
    width: int = _BOX_WIDTH

    @property
    def middle(self) -> int:
        return self.y + self.height // 2


@dataclass(frozen=True)
class Connector:
    """The line, arrowhead and label that draw one relation."""

    edge: Edge
    label: str
    x: int
    """The middle of the horizontal part, where the label goes."""
    y: int
    line: str
    arrow: str


@dataclass(frozen=True)
class Picture:
    width: int
    height: int
    centre: Box
    boxes: list[Box]
    connectors: list[Connector]


@dataclass(frozen=True)
class _Neighbour:
    node: Node
    edges: list[Edge]

    @property
    def height(self) -> int:
        return _BOX_HEIGHT + _CONNECTOR_SPACING * (len(self.edges) - 1)


def fan(centre: Node, edges: Sequence[Edge]) -> Picture:
    """Lays the entity out between two columns, for a wide screen. Neighbours that point at it fill the left first."""
    neighbours = _neighbours(centre, edges)
    pointing = sum(neighbour.edges[0].subject.id != centre.id for neighbour in neighbours)
    split = pointing if len(neighbours) <= 3 else len(neighbours) // 2
    left = neighbours[:split]
    right = neighbours[split:]
    height = max(_height(left), _height(right), _BOX_HEIGHT) + 2 * _MARGIN
    centre_x = _MARGIN + _BOX_WIDTH + _CONNECTOR_LENGTH + _BEND
    hub = _box(centre, centre_x, (height - _BOX_HEIGHT) // 2, _BOX_HEIGHT)
    picture = Picture(2 * centre_x + _BOX_WIDTH, height, hub, [], [])

    def curve(x: int, y: int) -> str:
        start = hub.x if x < hub.x else hub.x + hub.width
        return f"M{start} {hub.middle}C{(start + x) // 2} {hub.middle} {(start + x) // 2} {y} {x} {y}"

    for column, start, direction in ((left, hub.x - _BEND, -1), (right, hub.x + hub.width + _BEND, 1)):
        _add_column(picture, column, (start, (height - _height(column)) // 2), direction, curve)
    return picture


def tree(centre: Node, edges: Sequence[Edge]) -> Picture:
    """Lays the entity out above one column, for a phone."""
    neighbours = _neighbours(centre, edges)
    hub = _box(centre, _MARGIN, _MARGIN, _BOX_HEIGHT)
    trunk = hub.x + _GAP
    foot = hub.y + hub.height
    start = trunk + _GAP
    top = foot + _GAP
    picture = Picture(
        start + _CONNECTOR_LENGTH + _BOX_WIDTH + _MARGIN, top + _height(neighbours) + _MARGIN, hub, [], []
    )
    _add_column(picture, neighbours, (start, top), 1, lambda x, y: f"M{trunk} {foot}V{y - _GAP}Q{trunk} {y} {x} {y}")
    return picture


def _neighbours(centre: Node, edges: Sequence[Edge]) -> list[_Neighbour]:
    """Groups the edges by neighbour, with those that point at the centre first. Equal edges are drawn once."""
    distinct = {(edge.subject.id, edge.predicate, edge.object.id, edge.negated): edge for edge in edges}
    found: dict[UUID, _Neighbour] = {}
    for edge in sorted(distinct.values(), key=lambda edge: (edge.subject.id == centre.id, edge.predicate)):
        other = edge.object if edge.subject.id == centre.id else edge.subject
        found.setdefault(other.id, _Neighbour(other, [])).edges.append(edge)
    return list(found.values())


def _height(column: Sequence[_Neighbour]) -> int:
    return max(sum(neighbour.height + _GAP for neighbour in column) - _GAP, 0)


def _add_column(
    picture: Picture,
    column: Sequence[_Neighbour],
    corner: tuple[int, int],
    direction: int,
    path_from_centre: Callable[[int, int], str],
) -> None:
    """Adds a column's boxes and connectors to the picture.

    Connectors run from `corner` to the right if `direction` is 1, and to the left if it is -1. `path_from_centre`
    returns the SVG path from the centre to a connector's start.
    """
    start, top = corner
    end = start + direction * _CONNECTOR_LENGTH
    for neighbour in column:
        picture.boxes.append(_box(neighbour.node, min(end, end + direction * _BOX_WIDTH), top, neighbour.height))
        for index, edge in enumerate(neighbour.edges):
            y = top + _BOX_HEIGHT // 2 + index * _CONNECTOR_SPACING
            tip, back = (end, -direction) if edge.subject.id == picture.centre.node.id else (start, direction)
            words = ("not " if edge.negated else "") + edge.predicate.replace("_", " ")
            label = _truncated(words, (_CONNECTOR_LENGTH - 2 * _ARROW) / _LABEL_SIZE)
            arrow = f"M{tip} {y}l{back * _ARROW} -4v8z"
            picture.connectors.append(
                Connector(edge, label, (start + end) // 2, y, f"{path_from_centre(start, y)}H{end}", arrow)
            )
        top += neighbour.height + _GAP


def _box(node: Node, x: int, y: int, height: int) -> Box:
    return Box(node, _truncated(node.name, (_BOX_WIDTH - 2 * _BOX_PADDING) / _NAME_SIZE), x, y, height)


def _truncated(text: str, ems: float) -> str:
    """Shortens text to a width. SVG cannot do so itself, and the font is the reader's, so widths are estimated."""
    widths = list(accumulate(map(_width_in_ems, text)))
    return text if widths[-1] <= ems else text[: sum(width <= ems - 1 for width in widths)].rstrip() + "…"


def _width_in_ems(letter: str) -> float:
    if letter in "MWmw@%" or unicodedata.east_asian_width(letter) in "WF":
        return 1.05
    if letter in " .,'fijlrtI":
        return 0.36
    return 0.76 if letter.isupper() else 0.64
