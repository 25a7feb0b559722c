"""Workspaces that use the same ids at the same moment, and so keep swapping connections."""

from tests.callers import Team, in_parallel

ROUNDS = 5
WORKSPACES = {"acme": "walrus", "pages": "gazelle", "other pages": "pelican"}


def test_every_read_gives_all_of_the_callers_own_and_nothing_else(database):
    def live_in(workspace):
        caller = callers[workspace]
        animal = WORKSPACES[workspace]
        strangers = set(WORKSPACES.values()) - {animal}
        caller.put("/documents/care", {"text": f"Feed the {animal} daily.", "user_id": "u1"}, wait=60)
        for number in range(1, ROUNDS + 1):
            caller.store(f"Pen {number} holds a {animal}.")
            caller.say(f"I saw {animal} number {number}.", conversation_id="zoo", infer=False)
            lists = [caller.memories(user_id="u1"), caller.all("/conversations/zoo", user_id="u1")]
            found = caller.search("walrus gazelle pelican", include=["memories", "messages", "documents"], limit=50)
            context = caller.post("/context", {"query": "walrus gazelle pelican", "user_id": "u1", "max_tokens": 900})

            assert [len(one) for one in lists] == [number, number]
            assert {result["type"] for result in found} == {"memory", "message", "chunk"}
            for text in [context["text"], *(one["text"] for one in (*lists[0], *lists[1], *found))]:
                assert animal in text
                assert not any(stranger in text for stranger in strangers)
        return caller.get("/usage")["meters"]["searches"]

    callers = {workspace: Team(workspace).key("admin") for workspace in WORKSPACES}

    assert in_parallel(live_in, WORKSPACES) == [2 * ROUNDS] * len(WORKSPACES)
