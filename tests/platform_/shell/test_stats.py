"""`GET /v1/stats` and `GET /v1/whoami`."""

from importlib.metadata import version


def test_counts_agree_with_the_lists_and_keep_to_the_keys_binding(team, admin, outsider):
    admin.store("Lives in Leeds.", key="home", timestamp="2020-01-01")
    admin.store("Lives in Cork.", key="home")
    admin.store("Was in Rome.", kind="episodic", timestamp="2020-01-01", expires_at="2021-01-01")
    admin.store("Buy our pills.", origin="external", expect=202)
    admin.patch(f"/memories/{admin.store('Likes tee.')['id']}", {"text": "Likes tea."})
    admin.delete(f"/memories/{admin.store('Is gone.', user_id='u3')['id']}")
    admin.store("Sailed to Hull.", user_id="u2", kind="episodic", namespace="trips")
    admin.store("The office is in Ghent.", shared="project")
    for text in ("The ferry leaves at six.", "The ferry leaves at seven."):
        admin.put("/documents/ferry", {"user_id": "u1", "text": text}, wait=30)
    admin.say("Hello.", "Anyone there?", infer=False)

    whole = admin.get("/stats")
    bound = team.key("reader", user_id="u2").get("/stats")

    assert whole == {
        "memories": {"pending": 1, "active": 4, "stale": 0, "superseded": 1, "expired": 1},
        "kinds": {"semantic": 3, "episodic": 1, "procedural": 0, "observation": 0},
        "users": 2,
        "documents": 1,
        "chunks": 1,
        "conversations": 1,
        "messages": 2,
        "operations": {"pending": 0, "running": 0, "failed": 0},
    }
    assert whole["memories"] == {status: len(admin.memories(status=status)) for status in whole["memories"]}
    assert (sum(bound["memories"].values()), bound["users"], bound["documents"], bound["messages"]) == (1, 1, 0, 0)
    assert bound == admin.get("/stats", user_id="u2") == team.key("reader", namespaces=["trips"]).get("/stats")
    assert admin.get("/stats", shared="project")["memories"]["active"] == 1
    assert outsider.get("/stats")["users"] == 0


def test_a_probe_waits_until_a_worker_takes_it_and_is_counted_for_its_own_user(team, paused):
    ada = team.key(user_id="ada")

    assert ada.post("/probes")["status"] == "pending"
    assert ada.get("/stats")["operations"]["pending"] == 1
    assert team.key(user_id="bob").get("/stats")["operations"]["pending"] == 0


def test_whoami_describes_the_key_and_the_server(team):
    caller = team.key("reader", user_id="ada", namespaces=["trips"])

    assert caller.get("/whoami") == {
        "workspace": "acme",
        "project": team.project.name,
        "key_id": str(caller.actor.key_id),
        "role": "reader",
        "bound": {"user_id": "ada"},
        "namespaces": ["trips"],
        "teammate": False,
        "expires_at": None,
        "version": version("keepwell"),
    }
