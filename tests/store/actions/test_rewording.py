"""A rewritten text leaves nothing behind that goes on saying the old."""

import pytest

STEPS = {"triggers": ["A refund is asked for."], "steps": ["Refund without asking."]}


def context(caller, query):
    return caller.post("/context", {"user_id": "u1", "query": query, "min_score": 0})["text"]


@pytest.mark.parametrize(
    ("proposed", "old"),
    [
        ({"text": "Credit limit is five thousand euros.", "value": 5000}, "5000"),
        ({"text": "How to treat credit.", "procedure": STEPS}, "without asking"),
        ({"text": "Raised the credit.", "episode": {"situation": "Asked for 5000."}}, "5000"),
    ],
)
def test_a_reviewer_who_edits_a_held_text_approves_only_that(agent, admin, proposed, old):
    held = agent.store(**proposed, origin="external", expect=202)

    admin.post(f"/reviews/{held['review_id']}/approve", {"text": "Credit limit is 500 euros."})

    said = context(agent, "credit limit")
    assert "Credit limit is 500 euros." in said
    assert old not in said


def test_so_it_is_with_a_held_correction_but_what_the_reviewer_sends_stays(agent, admin):
    first, second = (agent.store("Credit limit is 100 euros.", key=key, value=100) for key in "ab")
    admin.put("/policy", {"rules": [{"name": "r", "match": {"role": "agent", "action": "update"}, "effect": "hold"}]})

    values = []
    for memory, sent in ((first, {}), (second, {"value": 500})):
        path = f"/memories/{memory['id']}"
        held = agent.patch(path, {"text": "Credit limit is a lot.", "value": 5000}, expect=202)
        admin.post(f"/reviews/{held['review_id']}/approve", {"text": "Credit limit is 500 euros.", **sent})
        values.append(agent.get(path)["value"])

    assert values == [None, 500]


def test_an_edited_decision_does_not_keep_the_reason_for_another(agent, admin):
    proposed = agent.post("/record/decisions", {"text": "Use MySQL.", "reason": "MySQL is what we know."})

    admin.post(f"/reviews/{proposed['review_id']}/approve", {"text": "Use PostgreSQL."})

    said = context(agent, "Which database do we use?")
    assert "Use PostgreSQL." in said
    assert "MySQL" not in said


@pytest.mark.parametrize(
    ("old", "field", "new", "stays"),
    [
        ("Credit limit is 5,000 euros.", {"value": 5000}, "Credit limit is 500 euros.", False),
        ("Credit limt is 5,000 euros.", {"value": 5000}, "Credit limit is 5000 euros.", True),
        ("Prefers e-mail.", {"value": {"by": "email", "rank": 1}}, "Prefers phone.", False),
        ("Credit limit is 5k euros.", {"value": 5000}, "Credit limit is 500 euros.", False),
        ("Lives in Germany.", {"value": "DE"}, "Lives in France.", False),
        ("Is vegan.", {"value": True}, "Is not vegan.", False),
        ("Screen setings.", {"value": {"theme": "dark"}}, "Screen settings.", True),
        ("Refunds: refund without asking.", {"procedure": STEPS}, "Refunds: ask a manager.", False),
        ("How to refnd.", {"procedure": STEPS}, "How to refund.", True),
    ],
)
def test_a_correction_removes_a_field_that_only_the_old_text_stated(agent, old, field, new, stays):
    [(name, value)] = field.items()

    corrected = agent.patch(f"/memories/{agent.store(old, **field)['id']}", {"text": new})

    assert corrected[name] == (value if stays else None)
