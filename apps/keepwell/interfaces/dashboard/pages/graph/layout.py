"""Where the parts of an entity's picture go. Each relation gets a level lane of its own, so no two labels meet."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from uuid import UUID

from keepwell.store.graph.selectors import Edge, Node

# The sizes of type are those in graph.css.
_NAME_SIZE = 13
_LABEL_SIZE = 12
_BOX_WIDTH = 168
_BOX_HEIGHT = 46
_BOX_PADDING = 12
_LANE_LENGTH = 136
_LANE_HEIGHT = 24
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
class Lane:
    edge: Edge
    label: str
    x: int
    """Of its middle."""
    y: int
    line: str
    arrow: str


@dataclass(frozen=True)
class Picture:
    width: int
    height: int
    centre: Box
    boxes: list[Box]
    lanes: list[Lane]


@dataclass(frozen=True)
class _Neighbour:
    node: Node
    edges: list[Edge]

    @property
    def height(self) -> int:
        return _BOX_HEIGHT + _LANE_HEIGHT * (len(self.edges) - 1)


def fan(centre: Node, edges: Sequence[Edge]) -> Picture:
    """For a wide screen: the entity between two columns. What points at it goes to the left first."""
    neighbours = _neighbours(centre, edges)
    pointing = sum(one.edges[0].subject.id != centre.id for one in neighbours)
    split = pointing if len(neighbours) <= 3 else len(neighbours) // 2
    left = neighbours[:split]
    right = neighbours[split:]
    height = max(_height(left), _height(right), _BOX_HEIGHT) + 2 * _MARGIN
    reach = _MARGIN + _BOX_WIDTH + _LANE_LENGTH + _BEND
    hub = _box(centre, reach, (height - _BOX_HEIGHT) // 2, _BOX_HEIGHT)
    picture = Picture(2 * reach + _BOX_WIDTH, height, hub, [], [])

    def curve(x: int, y: int) -> str:
        start = hub.x if x < hub.x else hub.x + hub.width
        return f"M{start} {hub.middle}C{(start + x) // 2} {hub.middle} {(start + x) // 2} {y} {x} {y}"

    for column, start, way in ((left, hub.x - _BEND, -1), (right, hub.x + hub.width + _BEND, 1)):
        _place(picture, column, (start, (height - _height(column)) // 2), way, curve)
    return picture


def tree(centre: Node, edges: Sequence[Edge]) -> Picture:
    """For a phone: the entity above one column."""
    neighbours = _neighbours(centre, edges)
    hub = _box(centre, _MARGIN, _MARGIN, _BOX_HEIGHT)
    trunk = hub.x + _GAP
    foot = hub.y + hub.height
    start = trunk + _GAP
    top = foot + _GAP
    picture = Picture(start + _LANE_LENGTH + _BOX_WIDTH + _MARGIN, top + _height(neighbours) + _MARGIN, hub, [], [])
    _place(picture, neighbours, (start, top), 1, lambda x, y: f"M{trunk} {foot}V{y - _GAP}Q{trunk} {y} {x} {y}")
    return picture


def _neighbours(centre: Node, edges: Sequence[Edge]) -> list[_Neighbour]:
    """Those that point at the centre come first. A relation that several memories state is drawn once."""
    distinct = {(edge.subject.id, edge.predicate, edge.object.id, edge.negated): edge for edge in edges}
    found: dict[UUID, _Neighbour] = {}
    for edge in sorted(distinct.values(), key=lambda edge: (edge.subject.id == centre.id, edge.predicate)):
        other = edge.object if edge.subject.id == centre.id else edge.subject
        found.setdefault(other.id, _Neighbour(other, [])).edges.append(edge)
    return list(found.values())


def _height(column: Sequence[_Neighbour]) -> int:
    return max(sum(one.height + _GAP for one in column) - _GAP, 0)


def _place(
    picture: Picture, column: Sequence[_Neighbour], corner: tuple[int, int], way: int, lead: Callable[[int, int], str]
) -> None:
    """Lanes run from `corner` to the right if `way` is 1, or to the left. `lead` draws from the centre to a lane."""
    start, top = corner
    end = start + way * _LANE_LENGTH
    for one in column:
        picture.boxes.append(_box(one.node, min(end, end + way * _BOX_WIDTH), top, one.height))
        for place, edge in enumerate(one.edges):
            y = top + _BOX_HEIGHT // 2 + place * _LANE_HEIGHT
            tip, back = (end, -way) if edge.subject.id == picture.centre.node.id else (start, way)
            words = ("not " if edge.negated else "") + edge.predicate.replace("_", " ")
            label = _fitted(words, (_LANE_LENGTH - 2 * _ARROW) / _LABEL_SIZE)
            arrow = f"M{tip} {y}l{back * _ARROW} -4v8z"
            picture.lanes.append(Lane(edge, label, (start + end) // 2, y, f"{lead(start, y)}H{end}", arrow))
        top += one.height + _GAP


def _box(node: Node, x: int, y: int, height: int) -> Box:
    return Box(node, _fitted(node.name, (_BOX_WIDTH - 2 * _BOX_PADDING) / _NAME_SIZE), x, y, height)


def _fitted(text: str, ems: float) -> str:
    """SVG neither wraps nor shortens text, and the font is the reader's, so widths are estimated."""
    widths = list(accumulate(map(_ems, text)))
    return text if widths[-1] <= ems else text[: sum(width <= ems - 1 for width in widths)].rstrip() + "…"


def _ems(letter: str) -> float:
    if letter in "MWmw@%" or unicodedata.east_asian_width(letter) in "WF":
        return 1.05
    return 0.36 if letter in " .,'fijlrtI" else 0.76 if letter.isupper() else 0.64
