"""Input past each limit is refused quickly under a memory cap, and ten times the size costs about ten times.

Run `python -m tests.proofs.limits`, on Linux. Costs are CPU time, which other work on the machine hardly changes.
"""

import json
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from http.client import HTTPConnection, HTTPException
from random import Random
from unittest import mock

import click
import psutil

from keepwell.core import limits
from keepwell_platform import services
from tests.launcher import HOST, PATIENCE, Failed
from tests.proofs.calls import NO_ANSWER, Reply
from tests.proofs.installations import Installation, single
from tests.proofs.oversized import Excess, excesses
from tests.proofs.sizes import INPUTS, Input
from tests.proofs.talk import statement
from tests.proofs.verdict import conclude

HEADROOM = 192 * 2**20
"""What the web process may allocate beyond what it holds when warm."""
QUICK = 3.0
"""Seconds of CPU."""
MOST_GROWTH = 15
NOT_OF_INPUT = {"MEM0_ENTITIES"}  # it bounds a reply
_MEASURABLE = 0.5  # seconds of CPU, which the system counts in hundredths

_COPIES = """
INSERT INTO {table} SELECT copy.* FROM (SELECT * FROM {table} WHERE {which} LIMIT 1) AS one,
generate_series(1, %(count)s),
LATERAL (SELECT md5(one.id::text || generate_series)::uuid AS id) AS new,
LATERAL jsonb_populate_record(NULL::{table},
    to_jsonb(one) || jsonb_build_object('id', new.id, 'name', new.id, 'digest', new.id)) AS copy
"""


class Server:
    def __init__(self, installation: Installation) -> None:
        self.installation = installation
        [self._key] = installation.owner_keys(["proof"])
        self._idle = 0.0

    @property
    def web(self) -> psutil.Process:
        recorded = json.loads((self.installation.folder / "data" / "processes.json").read_text())
        return psutil.Process(recorded["web"]["pid"])

    def send(self, where: str, body: object = b"", headers: Mapping[str, str] = {}) -> Reply:
        method, path = where.split()
        content = body if isinstance(body, Iterable) and not isinstance(body, Mapping) else json.dumps(body).encode()
        sent = {"Authorization": f"Bearer {self._key}", "Content-Type": "application/json", **headers}
        with closing(HTTPConnection(HOST, self.installation.ports[0], timeout=PATIENCE)) as connection:
            try:
                connection.connect()
                with suppress(ConnectionError):  # it may answer, and hang up, before it has read everything
                    connection.request(method, path, content, sent)
                response = connection.getresponse()
                return Reply(response.status, response.read())
            except (OSError, HTTPException):
                return Reply(NO_ANSWER)

    def finish(self, where: str, body: object = b"", headers: Mapping[str, str] = {}) -> Reply:
        """A job is followed to its end, and an import to its rows' problems, if it has any."""
        reply = self.send(where, body, headers)
        if reply.status != 202 or "wait=" not in where:
            return reply
        deadline = time.monotonic() + PATIENCE
        while (job := reply.json())["status"] in ("pending", "running") and time.monotonic() < deadline:
            reply = self.send(f"GET /v1/operations/{job['id']}?wait=120")
        if job["status"] != "succeeded":
            return Reply(422, json.dumps(job["error"]).encode())
        if "/imports" in where and (found := self.send(f"GET /v1/imports/{job['id']}/problems")).json()["results"]:
            return Reply(422, found.body)
        return reply

    def warm_up(self) -> None:
        """Loads what is loaded on first use, and learns what the processes cost while nothing is asked of them."""
        self.send("PATCH /v1/settings", {"consolidate_after_seconds": None}).json()
        memories = [{"user_id": "ana", "text": statement(Random(number), str(number))} for number in range(20)]
        self.send("POST /v1/memories/batch", {"memories": memories}).json()
        self.send("POST /mcp", {})
        for one in INPUTS:
            self.finish(one.where, one.body(Random(0), one.size // 10)).json()
        began = time.monotonic()
        before = self._cpu()
        time.sleep(10)
        self._idle = (self._cpu() - before) / (time.monotonic() - began)

    def cost(self, work: Callable[[], Reply]) -> tuple[float, Reply]:
        began = time.monotonic()
        before = self._cpu()
        reply = work()
        return max(0, self._cpu() - before - self._idle * (time.monotonic() - began)), reply

    def _cpu(self) -> float:
        """Of web, worker and PostgreSQL, with their children that have ended."""
        total = 0.0
        for process in self.installation.processes["up"].with_descendants():
            with suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:4])
        return total


@dataclass(frozen=True)
class Refusal:
    name: str
    limit: str | int
    seconds: float
    reply: Reply

    @property
    def number(self) -> int:
        return int(getattr(limits, self.limit)) if isinstance(self.limit, str) else self.limit

    @property
    def clear(self) -> bool:
        quoted = re.search(rf"\b({self.number}|{self.number:,})\b", self.reply.body.decode(errors="replace"))
        return 400 <= self.reply.status < 500 and bool(quoted)


def _refusal(server: Server, one: Excess) -> Refusal:
    server.installation.processes["up"].await_ready()  # the input before may have ended the web process
    return Refusal(one.name, one.limit, *server.cost(partial(server.finish, one.where, one.body, one.headers)))


def _refusals(server: Server) -> Iterator[Refusal]:
    yield from (_refusal(server, one) for one in excesses())
    yield Refusal("rules file", "RULES_FILE_BYTES", *server.cost(partial(_apply_large_rules, server.installation)))


def _refusals_of_totals(server: Server) -> Iterator[Refusal]:
    """Tries the limits on how many records may exist. They come last, since so many records slow the rest."""
    rival = {"user_id": "bo", "key": "colour", "timestamp": "2020-01-01"}
    rivals = [{"text": f"Likes shade {number}.", **rival} for number in range(limits.RIVALS + 1)]
    server.send("POST /v1/memories/batch", {"memories": rivals}).json()
    yield _refusal(server, Excess("rivals", "RIVALS", "POST /v1/memories", {"text": "Likes red.", **rival}))
    server.send("POST /v1/keys/short-lived", {"user_id": "ana"}).json()
    ours = "project_id IN (SELECT id FROM projects_project WHERE name = 'main')"
    with mock.patch.dict(os.environ, server.installation.env, clear=True), services.connect() as database:
        for table, which, count in [
            ("projects_key", "short_lived", limits.SHORT_LIVED_KEYS),
            ("projects_key", f"NOT short_lived AND prefix <> '' AND {ours}", limits.KEYS),
            ("projects_project", "name = 'main'", limits.PROJECTS),
        ]:
            database.execute(_COPIES.format(table=table, which=which), {"count": count})
    for one in [
        Excess("short-lived keys", "SHORT_LIVED_KEYS", "POST /v1/keys/short-lived", {"user_id": "ana"}),
        Excess("keys", "KEYS", "POST /v1/keys", {}),
        Excess("projects", "PROJECTS", "POST /v1/projects", {"name": "another"}),
    ]:
        yield _refusal(server, one)


def _apply_large_rules(installation: Installation) -> Reply:
    (file := installation.folder / "rules.yaml").write_bytes(b"#" * (limits.RULES_FILE_BYTES + 1))
    try:
        installation.run("policy", "apply", str(file), "--workspace", "proof", "--project", "main")
    except Failed as failure:
        return Reply(413, str(failure).encode())
    return Reply(200)


def _seconds_for(server: Server, one: Input, size: int) -> float:
    """The mean of as many requests as can be measured, each with words of its own."""
    rng = Random(f"{one.name} {size}")
    costs = list[float]()
    while sum(costs) < _MEASURABLE and len(costs) < 30:
        seconds, reply = server.cost(partial(server.finish, one.where, one.body(rng, size)))
        reply.json()
        costs.append(seconds)
    return sum(costs) / len(costs)


def _ratios(server: Server) -> list[float]:
    click.echo(f"\n{'Input':36}{'size':>8}{'CPU s':>8}{'at 10x':>8}{'ratio':>7}")
    ratios = []
    for one in INPUTS:
        small = _seconds_for(server, one, one.size)
        large = _seconds_for(server, one, 10 * one.size)
        ratios.append(large / small)
        click.echo(f"{one.name:36}{one.size:8,}{small:8.3f}{large:8.3f}{large / small:7.1f}")
    return ratios


def _shown(refusals: Iterable[Refusal]) -> list[Refusal]:
    click.echo(f"\n{'Past its limit':36}{'limit':>16}{'status':>8}{'CPU s':>7}")
    shown = []
    for one in refusals:
        shown.append(one)
        row = f"{one.name:36}{one.number:16,}{one.reply.status:8}{one.seconds:7.2f}"
        click.echo(row if one.clear else f"{row}  UNCLEAR: {one.reply.body[:300]!r}")
    return shown


@click.command(help=__doc__)
def main() -> None:
    with single() as installation:
        server = Server(installation)
        server.warm_up()
        web = server.web
        warm = web.memory_info()
        web.rlimit(psutil.RLIMIT_DATA, (warm.data + HEADROOM,) * 2)
        click.echo(f"The web process holds {warm.rss // 2**20} MiB, and may allocate {HEADROOM // 2**20} MiB more.")

        refusals = _shown(_refusals(server))
        ratios = _ratios(server)
        refusals += _shown(_refusals_of_totals(server))
        survived = server.web == web and server.send("POST /v1/search", {"query": "kettle", "user_id": "ana"}).ok

    untried = {name for name in vars(limits) if name.isupper()} - NOT_OF_INPUT - {one.limit for one in refusals}
    click.echo()
    conclude(
        {
            f"ten times the size costs at most {MOST_GROWTH} times the CPU": max(ratios) <= MOST_GROWTH,
            f"each of {len(refusals)} inputs is refused, with its limit named": all(one.clear for one in refusals),
            f"no refusal costs more than {QUICK:g} s of CPU": all(one.seconds <= QUICK for one in refusals),
            "the same web process still serves": survived,
            " ".join(["every limit is tried", *(f"but {name}" for name in sorted(untried))]): not untried,
        }
    )


if __name__ == "__main__":
    main()
