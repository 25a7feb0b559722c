"""`keepwell remember` and `keepwell history`."""

import json
import sys
from typing import Any

import click

from keepwell.core import limits
from keepwell.core.decoding import Unreadable, decode, sample_of
from keepwell.core.errors import Invalid, TooLarge
from keepwell_platform.cli.shell import output
from keepwell_platform.cli.shell.api_client import TEXT, connect, describe, scope_of, scope_options
from keepwell_platform.cli.shell.exits import ShellCommand
from keepwell_platform.cli.shell.references import Reference

_MAX_BYTES_PER_CHARACTER = 4


@click.command(cls=ShellCommand)
@click.argument("words", metavar="[TEXT]...", nargs=-1, type=TEXT)
@click.option("--key", type=TEXT, help="One memory holds a key at a time, so this supersedes the one before.")
@click.option("--kind", type=click.Choice(["semantic", "episodic", "procedural"]), help="[default: semantic]")
@click.option("--namespace", type=TEXT)
@click.option(
    "--timestamp", "--at", type=TEXT, metavar="TIME", help="When it became true, in ISO 8601.  [default: now]"
)
@click.option("--expires-at", type=TEXT, metavar="TIME", help="When it stops being true.")
@click.option("--metadata", type=TEXT, multiple=True, metavar="NAME=VALUE", help="Or a JSON object. Repeat for more.")
@scope_options
def remember(words: tuple[str, ...], metadata: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Store TEXT as a memory, word for word. Without TEXT, or with -, it is read from standard input.

    It belongs to the key's own user, or else to the user `default`, unless you name a scope.
    """
    text, encoding = _read_stdin() if words in ((), ("-",)) else (" ".join(words), None)
    parsed = _parse_metadata(metadata)
    client = connect()
    scope = scope_of(client, options)
    written = client.memories.add(text, **{**scope, **options, "metadata": parsed}).raw
    if encoding and (sample := sample_of(written["text"])):
        output.note(f"Read as {encoding}: {sample}")
    if as_json:
        output.print_json(written)
        return
    output.say(f"{_outcome(written)} for {describe(scope)}: {written['id']}")
    if written["outcome"] == "held":
        output.say(f"Nothing recalls it until an admin approves review {written['review_id']} ({written['rule']}).")
    for label, ids in (("It supersedes", written["superseded"]), ("It conflicts with", written["conflicts_with"])):
        for memory_id in ids:
            output.say(f"{label} {memory_id}.")
    if secrets := sum(written["redactions"].values()):
        output.say(f"Took out {output.counted(secrets, 'secret')}: {', '.join(written['redactions'])}.")


@click.command(cls=ShellCommand)
@click.argument("memory_id", metavar="ID", type=TEXT)
def history(memory_id: str, as_json: bool) -> None:
    """Show each change to a memory, oldest first. A deleted memory has a history too."""
    reference = Reference.parse(memory_id)
    if reference.kind != "memory":
        raise Invalid(f"Only a memory has a history, and this id is a {reference.kind}'s.", code="invalid_id")
    entries = [entry.raw for entry in connect().memories.history(reference.id)]
    if as_json:
        output.print_json({"results": entries})
        return
    output.table(["when (UTC)", "action", "version", "by", "text"], [_row(entry) for entry in entries])


def _read_stdin() -> tuple[str, str]:
    """Returns the text on standard input, and its encoding."""
    if not sys.stdin or sys.stdin.isatty():
        raise click.UsageError('Give the text, as in keepwell remember "Prefers tea.", or pipe it in.')
    max_bytes = limits.MEMORY_CHARACTERS * _MAX_BYTES_PER_CHARACTER
    data = sys.stdin.buffer.read(max_bytes + 1)
    if len(data) > max_bytes:
        raise TooLarge(f"A memory has at most {limits.MEMORY_CHARACTERS:,} characters; `keepwell ingest` takes files.")
    try:
        text, encoding = decode(data)
    except Unreadable:
        raise Invalid("Standard input is not text; send it as UTF-8.") from None
    text = text.replace("\r\n", "\n").strip()
    if not text:
        raise Invalid("There is no text: give it as an argument, or on standard input.")
    return text, encoding


def _parse_metadata(given: tuple[str, ...]) -> dict[str, Any] | None:
    metadata: dict[str, Any] = {}
    for one in given:
        name, equals, value = one.partition("=")
        try:
            metadata |= {name: value} if name and equals and not one.lstrip().startswith("{") else json.loads(one)
            json.dumps(metadata, allow_nan=False)
        except (ValueError, TypeError, RecursionError):
            raise click.BadParameter("it is neither NAME=VALUE nor a JSON object.", param_hint="--metadata") from None
    return metadata or None


def _outcome(written: dict[str, Any]) -> str:
    if written["outcome"] == "held":
        return "Held for review"
    verb = "Already remembered" if written["outcome"] == "repeated" else "Remembered"
    past = {"superseded": " as history, since something newer or more trusted holds,", "expired": " as expired"}
    return verb + past.get(written["status"], "")


def _row(entry: dict[str, Any]) -> list[object]:
    memory = entry["memory"]
    notes = [
        entry["action"] == "corrected" and f"changed: {', '.join(entry['changed'])}",
        memory["superseded_by"] and f"superseded by {memory['superseded_by']}",
        entry["reason"] and f"reason: {entry['reason']}",
    ]
    text = "".join([memory["text"], *(f" ({note})" for note in notes if note)])
    return [
        entry["recorded_at"][:19].replace("T", " "),
        entry["action"],
        memory["version"],
        entry["actor"]["role"],
        text,
    ]
