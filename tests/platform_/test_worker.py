"""Jobs that go through the real web server, queue and worker."""

import re
from concurrent.futures import ThreadPoolExecutor

from psycopg import sql

from keepwell.workspaces.tenants.context import schema_of
from tests.live import eventually

# Each project writes its own word into everything, so that a stray row or result names its source.
PROJECTS = {
    "aardvark": ("east", "support"),
    "bison": ("east", "sales"),
    "cheetah": ("west", "support"),
    "dingo": ("west", "sales"),
}
THREADS_EACH = 2
ROUNDS = 4


def words_in(text):
    return set(re.findall("|".join(PROJECTS), text))


def rows_with_words(database):
    """(schema, realm id or None, words) for each row, of any table, that holds one of the words."""
    tables = database.execute(
        "SELECT schemaname, tablename FROM pg_tables WHERE schemaname NOT IN ('pg_catalog', 'information_schema')"
    ).fetchall()
    for schema, table in tables:
        query = sql.SQL("SELECT to_jsonb(t) ->> 'realm_id', t::text FROM {} t").format(sql.Identifier(schema, table))
        for realm_id, text in database.execute(query):
            if words := words_in(text):
                yield schema, realm_id, words


def test_a_job_whose_worker_is_killed_midway_takes_effect_once(live):
    texts = [f"On day {day} I walked the coast path and counted {day * 7} gulls." for day in range(400)]
    body = {"messages": [{"role": "user", "content": text} for text in texts], "user_id": "walker", "infer": False}
    operation = live.call("POST", "/v1/messages", body).json["id"]
    eventually(lambda: live.call("GET", f"/v1/operations/{operation}").json["status"] == "running")

    live.kill("worker")

    assert live.call("GET", f"/v1/operations/{operation}?wait=120").json["status"] == "succeeded"
    with live.connect() as database:
        [workspace_id] = database.execute("SELECT id FROM tenants_workspace WHERE name = 'default'").fetchone()
        database.execute("SELECT set_config('search_path', %s, false)", [schema_of(workspace_id)])
        attempts = database.execute("SELECT attempts FROM operations_operation WHERE id = %s", [operation]).fetchone()
        kept = database.execute("SELECT text FROM conversations_message WHERE user_id = 'walker'").fetchall()
    assert attempts == (2,)
    assert sorted(text for (text,) in kept) == sorted(texts)


def test_nothing_crosses_between_projects_that_work_in_parallel(live):
    keys = {word: live.make_key(*names) for word, names in PROJECTS.items()}

    def work(word, thread):
        def call(method, path, body=None):
            reply = live.call(method, path, body and {**body, "user_id": "sam"}, key=keys[word])
            assert reply.status < 300, reply.text
            assert words_in(reply.text) <= {word}
            return reply.json

        for number in range(thread * ROUNDS, (thread + 1) * ROUNDS):
            call("POST", "/v1/memories", {"text": f"Sam's pet number {number} is a {word}."})
            messages = [{"role": "user", "content": f"I fed the {word} {number} times."}]
            said = call("POST", "/v1/messages?wait=90", {"messages": messages, "conversation_id": "c", "infer": False})
            assert said["status"] == "succeeded"
            query = {"query": f"Sam's pet: {' '.join(PROJECTS)}", "include": ["memories", "messages"], "limit": 100}
            assert {result["type"] for result in call("POST", "/v1/search", query)["results"]} == {"memory", "message"}
            assert call("GET", "/v1/memories?user_id=sam")["results"]

    with ThreadPoolExecutor(len(PROJECTS) * THREADS_EACH) as threads:
        for job in [threads.submit(work, word, thread) for word in PROJECTS for thread in range(THREADS_EACH)]:
            job.result()

    for key in keys.values():
        assert len(live.call("GET", "/v1/memories?user_id=sam", key=key).json["results"]) == THREADS_EACH * ROUNDS
    with live.connect() as database:
        projects = database.execute(
            "SELECT w.name, p.name, w.id, p.id FROM projects_project p JOIN tenants_workspace w ON w.id = workspace_id"
        )
        homes = {(workspace, name): (schema_of(w_id), str(p_id)) for workspace, name, w_id, p_id in projects}
        rows = list(rows_with_words(database))
    assert set().union(*(words for *_, words in rows)) == set(PROJECTS)
    for schema, realm_id, words in rows:
        [word] = words
        home_schema, project_id = homes[PROJECTS[word]]
        assert (schema, realm_id or project_id) == (home_schema, project_id)
