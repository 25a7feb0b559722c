"""A way to consolidate, and a theme that recurs."""

import pytest

COMPLAINTS = [
    "The user hated the long layover in Frankfurt.",
    "The user missed a wedding because of a layover.",
    "The user says layovers are exhausting.",
]


@pytest.fixture
def consolidate(agent):
    def run(caller=agent, **scope):
        operation = caller.post("/consolidations", scope or {"user_id": "u1"}, wait=30, expect=202)
        assert operation["status"] == "succeeded", operation
        return operation["result"]

    return run


@pytest.fixture
def complaints(agent):
    return [agent.store(text, timestamp=f"2024-0{month}-01") for month, text in enumerate(COMPLAINTS, 1)]
