"""Has many clients search and write in many workspaces, and reports throughput, latency and memory."""

import itertools
import statistics
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from random import Random
from typing import Any

import click
import psutil

from tests.proofs import talk
from tests.proofs.calls import ApiConnection
from tests.proofs.installations import Installation, cluster, single
from tests.proofs.verdict import conclude

# Every workspace has the same users, so that only the workspace keeps their records apart.
USERS = ("ada", "ben")
MEMORIES_EACH = 100
MIX = {"search": 60, "reranked search": 15, "memory": 20, "messages": 5}
SEARCHES_A_SECOND = 100
MOST_MEGABYTES = 1000
MOST_GROWTH = 0.05

_asked: set[tuple[str, str]] = set()


@dataclass
class Client:
    number: int
    connection: ApiConnection
    keys: Sequence[str]
    seconds: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    statuses: Counter[int] = field(default_factory=Counter)
    results: int = 0
    crossed: int = 0

    def work(self, mix: dict[str, int], until: float) -> None:
        rng = Random(f"{self.number} {mix}")
        for number in itertools.count():
            if time.monotonic() > until:
                return
            [kind] = rng.choices(list(mix), list(mix.values()))
            workspace = rng.randrange(len(self.keys))
            user_id = rng.choice(USERS)
            owner = _owner(workspace, user_id)
            path, body = _request(kind, rng, owner, f"{self.number}-{number}")
            started = time.perf_counter()
            reply = self.connection.call(self.keys[workspace], "POST", path, {"user_id": user_id, **body})
            self.seconds[kind].append(time.perf_counter() - started)
            self.statuses[reply.status] += 1
            for result in reply.json().get("results", []) if reply.ok else []:
                self.results += 1
                self.crossed += result["metadata"].get("owner") != owner


def _owner(workspace: int, user_id: str) -> str:
    return f"{user_id} of team {workspace}"


def _new_question(rng: Random, owner: str) -> str:
    """The server remembers the vectors of a scope's recent queries, and must get no help from that."""
    while (owner, question := talk.question(rng)) in _asked:
        pass
    _asked.add((owner, question))
    return question


def _request(kind: str, rng: Random, owner: str, mark: str) -> tuple[str, dict[str, Any]]:
    stamp = {"metadata": {"owner": owner}}
    if kind == "memory":
        return "/v1/memories", {"text": talk.statement(rng, mark), **stamp}
    if kind == "messages":
        turns = [{"role": "user", "content": talk.statement(rng, mark)}, {"role": "assistant", "content": "Noted."}]
        return "/v1/messages", {"messages": turns, **stamp}
    return "/v1/search", {"query": _new_question(rng, owner), "rerank": kind == "reranked search"}


@click.command(help=__doc__)
@click.option("--cluster", "clustered", is_flag=True, help="Load a cluster, and not `keepwell up`.")
@click.option("--clients", default=32, show_default=True)
@click.option("--workspaces", default=50, show_default=True)
@click.option(
    "--seconds",
    type=click.IntRange(30, 900),
    default=300,
    show_default=True,
    help="Of the mixed load.",
)
def main(clustered: bool, clients: int, workspaces: int, seconds: int) -> None:
    with cluster() if clustered else single() as installation:
        keys = installation.owner_keys([f"team-{number}" for number in range(workspaces)])
        connection = ApiConnection(installation.ports[0])
        _store_memories(connection, keys)
        numbers = itertools.count()  # a client's number seeds what it writes, and no two may write the same

        def run(title: str, mix: dict[str, int], seconds: float) -> tuple[list[Client], float, list[float]]:
            ports = itertools.cycle(installation.ports)
            group = [Client(next(numbers), ApiConnection(next(ports)), keys) for _ in range(clients)]
            spent, megabytes = _drive(group, mix, seconds, lambda: _megabytes(installation))
            _report(title, group, spent)
            return group, sum(client.statuses.total() for client in group) / spent, megabytes

        run("Warming up", {"search": 1}, seconds / 30)
        searchers, rate, _ = run("Searches alone", {"search": 1}, seconds / 10)
        # The worker loads its models, and each connection meets each workspace's tables.
        early, _, filling = run("Warming up for writes", MIX, seconds / 5)
        group, _, megabytes = run("Searches and writes", MIX, seconds)
        unfinished = sum(_unfinished(connection, key) for key in keys)

    everyone = searchers + early + group
    statuses = sum((client.statuses for client in everyone), Counter[int]())
    results = sum(client.results for client in everyone)
    fifths = [statistics.mean(megabytes[at * len(megabytes) // 5 : (at + 1) * len(megabytes) // 5]) for at in range(5)]
    claims = {
        f"Every reply was a success: {dict(statuses)}": statuses.keys() <= {200, 201, 202},
        "Every operation succeeded": not unfinished,
        f"None of {results:,} results was another user's or workspace's": (
            results > 0 and not any(client.crossed for client in everyone)
        ),
        f"Memory is flat once warm: {', '.join(f'{one:,.0f}' for one in fifths)} MB by fifths": (
            fifths[-1] <= fifths[1] * (1 + MOST_GROWTH)
        ),
    }
    if not clustered:
        peak = max(filling + megabytes)
        claims[f"Memory peaked at {peak:,.0f} MB"] = peak < MOST_MEGABYTES
        claims[f"Searches alone reached {rate:.0f} a second"] = rate >= SEARCHES_A_SECOND
    conclude(claims)


def _store_memories(connection: ApiConnection, keys: Sequence[str]) -> None:
    rng = Random(0)
    for (workspace, key), user_id in itertools.product(enumerate(keys), USERS):
        memories = [
            {"user_id": user_id, **_request("memory", rng, _owner(workspace, user_id), str(number))[1]}
            for number in range(MEMORIES_EACH)
        ]
        connection.call(key, "POST", "/v1/memories/batch", {"memories": memories}).json()


def _drive(
    group: Sequence[Client], mix: dict[str, int], seconds: float, sample: Callable[[], float]
) -> tuple[float, list[float]]:
    """The seconds that it took, and samples from along the way."""
    started = time.monotonic()
    samples = []
    with ThreadPoolExecutor(len(group)) as threads:
        working = [threads.submit(client.work, mix, started + seconds) for client in group]
        while time.monotonic() < started + seconds:
            samples.append(sample())
            time.sleep(max(0, min(5, seconds / 10, started + seconds - time.monotonic())))
        for one in working:
            one.result()
    return time.monotonic() - started, samples


def _megabytes(installation: Installation) -> float:
    """Proportional set sizes, which count a shared page once, however many of PostgreSQL's processes map it."""
    total = 0
    for launched in installation.processes.values():
        for process in launched.with_descendants():
            with suppress(psutil.NoSuchProcess):
                total += process.memory_full_info().pss
    return total / 10**6


def _unfinished(connection: ApiConnection, key: str) -> int:
    listed = [one["id"] for one in connection.listed(key, "/v1/operations") if one["status"] != "succeeded"]
    return sum(connection.get(key, f"/v1/operations/{one}", wait="120")["status"] != "succeeded" for one in listed)


def _report(title: str, group: Sequence[Client], spent: float) -> None:
    click.echo(f"{f'{title}, {spent:.0f} s':<30}{'A second':>10}{'p50, ms':>10}{'p95, ms':>10}")
    for kind in MIX:
        if taken := sorted(1000 * one for client in group for one in client.seconds[kind]):
            p50 = taken[len(taken) * 50 // 100]
            p95 = taken[len(taken) * 95 // 100]
            click.echo(f"  {kind:<28}{len(taken) / spent:>10.1f}{p50:>10.0f}{p95:>10.0f}")


if __name__ == "__main__":
    main()
