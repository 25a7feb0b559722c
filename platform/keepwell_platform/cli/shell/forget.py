"""`keepwell forget`."""

import sys
from collections import Counter
from typing import Any, cast

import click

from keepwell.client import Forbidden, Keepwell, NotFound
from keepwell.client.fields import Scope
from keepwell.core import errors
from keepwell.core.scope import ID_NAMES
from keepwell_platform.cli.shell import output
from keepwell_platform.cli.shell.api_client import TEXT, connect, describe, scope_of, scope_options
from keepwell_platform.cli.shell.exits import EXPECTED, Exit, Failure, ShellCommand, exit_for
from keepwell_platform.cli.shell.references import Reference


@click.command(cls=ShellCommand)
@click.argument("ids", metavar="[ID]...", nargs=-1, type=TEXT)
@click.option("--all", "everything", is_flag=True, help="Every memory, document and conversation of the scope.")
@click.option("--yes", "-y", is_flag=True, help="With --all, do not ask first.")
@click.option("--reason", type=TEXT, help="Kept in each memory's history.")
@scope_options
def forget(
    ids: tuple[str, ...], everything: bool, yes: bool, reason: str | None, as_json: bool, **options: Any
) -> None:
    """Delete what has these ids, as `recall` and `ingest` print them.

    The scope is the key's own user, or else the user `default`, unless you name one. A memory's id needs none.
    `keepwell undelete` restores a memory; documents and conversations go for good.
    """
    if bool(ids) == everything:
        raise click.UsageError("Give ids, or --all for a whole scope, but not both.")
    references = dict.fromkeys(map(Reference.parse, ids))
    client = connect()
    scope = scope_of(client, options)
    if everything:
        if not yes:
            _confirm(client, scope)
        _forget_scope(client, scope, reason, as_json=as_json)
        return
    results = list[dict[str, Any]]()
    failures = []
    for reference in references:
        try:
            outcome = _forget(client, reference, scope, reason)
        except EXPECTED as error:
            failure = Failure.of(error)
            failures.append(failure)
            results.append({"id": str(reference), "outcome": "failed", **failure.as_json})
            if not as_json:
                output.note(f"{reference}: {failure.detail}")
            if failure.exit == Exit.UNAVAILABLE:
                break
        else:
            results.append({"id": str(reference), "outcome": outcome})
            if not as_json:
                output.say(
                    f"Forgot {reference}" if outcome == "deleted" else f"Held for review, so still there: {reference}"
                )
    if as_json:
        output.print_json({"results": results})
    exit_for(failures)


def _forget(client: Keepwell, reference: Reference, scope: Scope, reason: str | None) -> str:
    if reference.kind == "memory":
        return client.memories.delete(reference.id, reason=reason).outcome
    scope = cast(Scope, {"shared": reference.shared}) if reference.shared else scope
    group = client.documents if reference.kind == "document" else client.conversations
    try:
        group.delete(reference.id, **scope)
    except NotFound:
        raise errors.NotFound(f"There is no such {reference.kind} for {describe(scope)}; name its own scope.") from None
    return "deleted"


def _confirm(client: Keepwell, scope: Scope) -> None:
    stats = client.request("GET", "/v1/stats", params=scope)
    what = (
        f"{_amounts(sum(stats['memories'].values()), stats['documents'], stats['conversations'])} of {describe(scope)}"
    )
    if not (sys.stdin and sys.stdin.isatty()):
        raise errors.Invalid(f"This would forget {what}; add --yes if you mean that.", code="confirmation_required")
    # Not click.confirm, which writes part of its prompt to standard output.
    click.echo(output.plain(f"Forget {what}? [y/N] "), nl=False, err=True)
    if sys.stdin.buffer.readline().strip().lower() not in (b"y", b"yes"):
        raise errors.KeepwellError("Nothing was forgotten.", code="declined")


def _forget_scope(client: Keepwell, scope: Scope, reason: str | None, *, as_json: bool) -> None:
    counts = Counter(dict.fromkeys(["deleted", "held", "refused", "documents", "conversations"], 0))
    with output.progress_bars() as progress:
        # Documents and conversations go first, so that a job still extracting memories from them stores none.
        for name, group in (("documents", client.documents), ("conversations", client.conversations)):
            fields = [*ID_NAMES, "shared"]
            if name == "conversations":
                fields.append("namespace")
            for one in progress.track([found.raw for found in group.list(**scope)], description=name):
                group.delete(one["id"], **{field: one[field] for field in fields if one[field]})
                counts[name] += 1
        if "shared" in scope:  # the API deletes these only by id
            for memory in progress.track([*client.memories.list(status="all", **scope)], description="memories"):
                counts[_forget_shared(client, memory.id, reason)] += 1
        else:
            progress.add_task("memories", total=None)
            deleted = client.memories.delete_all(reason=reason, **scope).raw
            counts.update({name: deleted.get(name, 0) for name in ("deleted", "held", "refused")})
    if as_json:
        output.print_json(counts)
    else:
        output.say(
            f"Forgot {_amounts(counts['deleted'], counts['documents'], counts['conversations'])} of {describe(scope)}."
        )
        if counts["held"] or counts["refused"]:
            output.say(
                f"Still there: {counts['held']:,} held for review, {counts['refused']:,} protected from this key."
            )
    if counts["refused"]:
        raise click.exceptions.Exit(Exit.REFUSED)


def _forget_shared(client: Keepwell, memory_id: str, reason: str | None) -> str:
    try:
        return client.memories.delete(memory_id, reason=reason).outcome
    except NotFound:  # it was deleted with the memories that it was derived from
        return "deleted"
    except Forbidden:
        return "refused"


def _amounts(memories: int, documents: int, conversations: int) -> str:
    evidence = f"{output.counted(documents, 'document')} and {output.counted(conversations, 'conversation')}"
    return f"{output.counted(memories, 'memory', 'memories')}, {evidence}"
