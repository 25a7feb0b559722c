"""Writing, reading and governing memories, evidence and work."""

from functools import cache
from uuid import UUID

from keepwell.operations import runner
from keepwell.workspaces.tenants.context import in_workspace
from tests.interfaces.api.access import UNSEEN, Furnished

U1 = {"user_id": "u1"}
NOTE = {"text": "A note of u1.", **U1}
RUN = {"run_id": "r/1", **U1}
RULING = {"text": "Exports are CSV.", "reason": "Spreadsheets."}

ROWS = [
    ("POST /memories", {}, {"text": "New.", **U1}, "agent", 201, 403),
    ("GET /memories", U1, None, "reader", 200, 403),
    ("DELETE /memories", U1, None, "agent", 200, 403),
    ("GET /memories/{memory_id}", {}, None, "reader", 200, 404),
    ("PATCH /memories/{memory_id}", {}, {"text": "New."}, "agent", 200, 404),
    ("DELETE /memories/{memory_id}", {}, None, "agent", 200, 404),
    ("POST /memories/{memory_id}/supersede", {}, {"text": "New."}, "agent", 201, 404),
    ("POST /memories/{memory_id}/expire", {}, None, "agent", 200, 404),
    ("POST /memories/{memory_id}/verify", {}, None, "agent", 200, 404),
    ("GET /memories/{memory_id}/history", {}, None, "reader", 200, 404),
    ("GET /memories/{memory_id}/why", {}, None, "reader", 200, 404),
    ("POST /memories/batch", {}, {"memories": [{"text": "New.", **U1}]}, "agent", 200, 403),
    (
        "PATCH /memories/batch",
        {},
        lambda ids: {"memories": [{"id": ids["memory_id"], "text": "New."}]},
        "agent",
        200,
        404,
    ),
    ("POST /memories/batch/delete", {}, lambda ids: {"ids": [ids["memory_id"]]}, "agent", 200, 404),
    ("POST /messages", {}, {"messages": [{"role": "user", "content": "Hi."}], **U1}, "agent", 202, 403),
    ("PUT /documents/{document_id}", {}, {"text": "New.", **U1}, "agent", 202, 403),
    ("GET /documents", {}, None, "reader", 200, UNSEEN),
    ("GET /documents/{document_id}", U1, None, "reader", 200, (403, 404)),
    ("DELETE /documents/{document_id}", U1, None, "agent", 200, (403, 404)),
    ("GET /document-versions/{document_id}", U1, None, "reader", 200, (403, 404)),
    ("GET /document-texts/{document_id}", U1, None, "reader", 200, (403, 404)),
    ("GET /document-originals/{document_id}", U1, None, "reader", 200, (403, 404)),
    ("POST /document-proposals/{document_id}", {}, U1, "agent", 202, (403, 404)),
    ("GET /conversations", {}, None, "reader", 200, UNSEEN),
    ("GET /conversations/{conversation_id}", U1, None, "reader", 200, (403, 404)),
    ("POST /conversations/{conversation_id}", U1, {"messages": [{"role": "user"}]}, "agent", 202, 403),
    ("DELETE /conversations/{conversation_id}", U1, None, "agent", 200, (403, 404)),
    ("DELETE /messages/{message_id}", {"conversation_id": "booking", **U1}, None, "agent", 200, (403, 404)),
    ("GET /conversation-windows/{conversation_id}", {"max_tokens": 99, **U1}, None, "reader", 200, (403, 404)),
    ("POST /conversation-compactions/{conversation_id}", U1, None, "agent", 202, (403, 404)),
    ("POST /search", {}, {"query": "note", **U1}, "reader", 200, 403),
    ("POST /search/why-not", {}, lambda ids: {"query": "note", "memory_id": ids["memory_id"]}, "reader", 200, 404),
    ("POST /context", {}, {"query": "note", **U1}, "reader", 200, 403),
    ("GET /recalls", {}, None, "reader", 200, UNSEEN),
    ("GET /recalls/{recall_id}", {}, None, "reader", 200, 404),
    ("POST /consolidations", {}, U1, "agent", 202, 403),
    ("GET /profile", U1, None, "reader", 200, 403),
    ("GET /entities", {}, None, "reader", 200, UNSEEN),
    ("GET /entities/{entity_id}", {}, None, "reader", 200, 404),
    ("GET /entities/{entity_id}/paths/{other_id}", {}, None, "reader", 200, 404),
    ("POST /entities/{entity_id}/merge", {}, lambda ids: {"entity_ids": [ids["other_id"]]}, "admin", 200, 404),
    ("POST /entities/{entity_id}/split", {}, {"name": "Bo", "aliases": ["Ana"]}, "admin", 200, 404),
    ("GET /relations", {}, None, "reader", 200, UNSEEN),
    ("POST /relations", {}, {"subject": "Bo", "predicate": "owns", "object": "kiln", **U1}, "agent", 201, 403),
    ("GET /operations", {}, None, "reader", 200, UNSEEN),
    ("GET /operations/{operation_id}", {}, None, "reader", 200, 404),
    ("POST /operations/{operation_id}/cancel", {}, None, "agent", 200, 404),
    ("POST /operations/{operation_id}/retry", {}, None, "agent", 202, 404),
    ("POST /runs", {}, {**RUN, "run_id": "r/2", "goal": "New."}, "agent", 201, 403),
    ("GET /runs", {}, None, "reader", 200, UNSEEN),
    ("DELETE /runs", U1, None, "agent", 200, 403),
    ("GET /runs/state", RUN, None, "reader", 200, (403, 404)),
    ("PATCH /runs/state", {}, {**RUN, "next_step": "New."}, "agent", 200, (403, 404)),
    ("GET /runs/history", RUN, None, "reader", 200, (403, 404)),
    ("POST /runs/finish", {}, RUN, "agent", 200, (403, 404)),
    ("GET /record/brief", {"run_id": "r/1"}, None, "reader", 200, UNSEEN),
    ("POST /record/handoffs", {}, {"summary": "New.", "run": RUN}, "agent", 201, (403, 404)),
    ("GET /record/handoffs", {}, None, "reader", 200, 403),
    ("DELETE /record/handoffs/{handoff_id}", {}, None, "admin", 200, (403, 404)),
    ("POST /record/decisions", {}, RULING, "agent", 200, (403, 201)),
    ("GET /record/decisions", {}, None, "reader", 200, 403),
    ("POST /record/rules", {}, RULING, "agent", 200, (403, 201)),
    ("GET /record/rules", {}, None, "reader", 200, UNSEEN),
    ("DELETE /record/proposals/{proposal_id}", {}, None, "agent", 200, (403, 404)),
    ("POST /record/tasks", {}, {"goal": "New."}, "agent", 201, 403),
    ("GET /record/tasks", {}, None, "reader", 200, 403),
    ("GET /record/tasks/{task_id}", {}, None, "reader", 200, (403, 404)),
    ("PATCH /record/tasks/{task_id}", {}, {"percent": 5}, "agent", 200, (403, 404)),
    ("DELETE /record/tasks/{task_id}", {}, None, "admin", 200, (403, 404)),
    ("GET /record/tasks/{task_id}/history", {}, None, "reader", 200, (403, 404)),
    ("GET /settings", {}, None, "admin", 200, 403),
    ("PATCH /settings", {}, {"stale_after_days": 9}, "admin", 200, 403),
    ("GET /llm", {}, None, "admin", 200, 403),
    ("PUT /llm", {}, {"instructions": "Skip health."}, "admin", 200, 403),
    ("DELETE /llm", {}, None, "admin", 200, 403),
    ("GET /audit", {}, None, "admin", 200, 403),
    ("GET /ledger/verify", {}, None, "admin", 200, 403),
    ("GET /policy", {}, None, "admin", 200, 403),
    ("PUT /policy", {}, {"rules": []}, "admin", 200, 403),
    ("GET /policy/versions", {}, None, "admin", 200, 403),
    ("POST /policy/dry-run", {}, {"memory": {"text": "New.", **U1}}, "admin", 200, 403),
    ("GET /policy/decisions", {}, None, "admin", 200, UNSEEN),
    ("GET /reviews", {}, None, "admin", 200, UNSEEN),
    ("GET /reviews/{review_id}", {}, None, "admin", 200, 404),
    ("POST /reviews/{review_id}/approve", {}, None, "admin", 200, 404),
    ("POST /reviews/{review_id}/reject", {}, None, "admin", 200, 404),
]


def furnish(team):
    """One of each record that u1 can have, and a way to call a route on them."""
    agent = team.key("agent")
    admin = team.key("admin")
    said = [{"id": "note/1", "role": "user", "content": NOTE["text"]}]
    operation = agent.post("/messages", {"messages": said, "conversation_id": "booking", **U1})
    agent.post(f"/operations/{operation['id']}/cancel")
    [conversation] = agent.all("/conversations")
    agent.post("/relations", {"subject": "Ana", "predicate": "lives_in", "object": "Riga", **U1})
    [edge] = agent.all("/relations")
    ids = {
        "entity_id": edge["subject"]["id"],
        "other_id": edge["object"]["id"],
        "memory_id": agent.store(**NOTE)["id"],
        "operation_id": operation["id"],
        "conversation_id": conversation["id"],
        "message_id": "note/1",
        "review_id": agent.store("Held note of u1.", origin="external", expect=202)["review_id"],
    }

    ids["recall_id"] = agent.post("/search", {"query": "note", "rerank": False, **U1})["recall_id"]

    agent.post("/runs", {**RUN, "goal": NOTE["text"]})

    def record_for(caller):
        """What the whole project shares is no secret of u1's."""
        handed = admin.post(
            "/record/handoffs",
            {"summary": "Begun.", "tasks": [{"id": "t1", "goal": "Export."}], "decisions": [RULING], "rules": [RULING]},
        )
        proposer = caller if caller.actor.role == "agent" else agent
        proposal = proposer.post("/record/rules", {"text": f"Proposed by {proposer.actor.key_id}."})
        return {"handoff_id": handed["id"], "task_id": "t1", "proposal_id": proposal["id"]}

    @cache
    def document():
        uploading = agent.put("/documents/notes/1", {**NOTE, "title": NOTE["text"]})
        with in_workspace(agent.actor.workspace_id):
            runner.attempt(UUID(uploading["id"]))
        return "notes/1"

    def more_ids(caller, path):
        if path.startswith("/document"):
            return {"document_id": document()}
        return record_for(caller) if path.startswith("/record") else {}

    return Furnished(ids, [*ids.values(), NOTE["text"]], more_ids)
