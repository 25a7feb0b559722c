"""Where the parts of an entity's picture go."""

from itertools import combinations
from uuid import UUID

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keepwell.interfaces.dashboard.pages.graph.layout import fan, tree
from keepwell.store.graph.selectors import Edge, Node

NODES = [Node(id=UUID(int=number), name=f"n{number}", type="thing") for number in range(12)]
CENTRE = NODES[0]


def edge(other, predicate="knows", outward=True):
    subject, object_ = (CENTRE, other) if outward else (other, CENTRE)
    return Edge.model_construct(subject=subject, predicate=predicate, object=object_, negated=False)


edges = st.lists(st.builds(edge, st.sampled_from(NODES), st.sampled_from(["a", "b", "w" * 64]), st.booleans()))


@pytest.mark.parametrize("layout", [fan, tree])
@settings(max_examples=40)
@given(edges)
def test_every_relation_is_drawn_once_inside_the_picture_and_nothing_overlaps(layout, edges):
    picture = layout(CENTRE, edges)

    areas = [(box.x, box.y, box.x + box.width, box.y + box.height) for box in [picture.centre, *picture.boxes]]
    areas += [
        (connector.x - 6 * len(connector.label), connector.y - 20, connector.x + 6 * len(connector.label), connector.y)
        for connector in picture.connectors
    ]
    assert len(picture.connectors) == len({(one.subject.id, one.predicate, one.object.id) for one in edges})
    assert all(x >= 0 and y >= 0 and right <= picture.width and low <= picture.height for x, y, right, low in areas)
    assert all(a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1] for a, b in combinations(areas, 2))


def test_an_arrow_points_from_the_subject_to_the_object():
    picture = fan(CENTRE, [edge(NODES[1]), edge(NODES[2], outward=False)])

    subject, object_ = picture.boxes
    tips = [int(connector.arrow[1:].split()[0]) for connector in picture.connectors]
    assert (subject.node, object_.node) == (NODES[2], NODES[1])
    assert subject.x + subject.width < tips[0] < picture.centre.x < tips[1] == object_.x


def test_wide_letters_are_cut_sooner():
    names = [CENTRE.model_copy(update={"name": name}) for name in ("a" * 15, "茶" * 15)]

    assert [tree(node, []).centre.caption for node in names] == ["a" * 15, "茶" * 9 + "…"]
