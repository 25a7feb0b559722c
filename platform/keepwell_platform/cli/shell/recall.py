"""`keepwell recall`."""

from typing import Any

import click

from keepwell.core import limits
from keepwell_platform.cli.shell import output
from keepwell_platform.cli.shell.api_client import TEXT, connect, describe, scope_of, scope_options
from keepwell_platform.cli.shell.exits import ShellCommand
from keepwell_platform.cli.shell.references import Reference

# Below this a result is most likely unrelated, yet one paraphrase in five lands there, so the closest are still shown.
RELEVANT = 0.1
_CLOSEST = 3
# Beside a relevant result, one that scores less than this is only noise.
_NOISE_SCORE = 0.01
_SOURCES = ("memories", "documents", "messages")
_STRONGEST_FEATURES = 4


@click.command(cls=ShellCommand)
@click.argument("words", metavar="QUERY...", nargs=-1, required=True, type=TEXT)
@click.option("--limit", "-n", type=click.IntRange(1, limits.PAGE), default=10, show_default=True)
@click.option("--only", type=click.Choice(_SOURCES), multiple=True, help="Search just these. Repeat for more.")
@click.option("--namespace", type=TEXT)
@click.option("--as-of", type=TEXT, metavar="TIME", help="What was true then, in ISO 8601.")
@click.option("--known-at", type=TEXT, metavar="TIME", help="What was believed then.")
@click.option("--min-score", type=click.FloatRange(0, 1), help="Show all that score this or more, and nothing else.")
@click.option("--all-runs", is_flag=True, help="Also search the user's or the agent's runs.")
@click.option("--explain", is_flag=True, help="Say why each result has its place.")
@scope_options
def recall(
    words: tuple[str, ...],
    only: tuple[str, ...],
    namespace: str | None,
    min_score: float | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Search memories, documents and transcripts, best first. Results that score under 0.1 are marked weak.

    It searches what the key's own user may see, or else the user `default`, unless you name a scope.
    """
    if min_score is not None and not min_score >= 0:
        raise click.BadParameter("it is not a number.", param_hint="--min-score")
    client = connect()
    scope = scope_of(client, options)
    narrowed = {"include": list(only or _SOURCES), "filters": namespace and {"namespace": namespace}}
    reply = client.search(" ".join(words), **{**scope, **options, **narrowed, "min_score": min_score}).raw
    results = [
        one | {"ref": str(Reference.of_result(one)), "weak": one["score"] < RELEVANT} for one in reply["results"]
    ]
    if as_json:
        output.print_json(reply | {"results": results})
        return
    strong = sum(not one["weak"] for one in results)
    closest = [one for one in results[: strong + _CLOSEST] if one["score"] >= _NOISE_SCORE or not strong]
    shown = closest if min_score is None else results
    if not strong:
        output.note(f"Nothing relevant was found for {describe(scope)}.{' The closest:' if shown else ''}")
    output.table(["id", "score", "text"], [[one["ref"], _score(one), _text(one)] for one in shown])
    if left_out := len(results) - len(shown):
        output.note(f"Not shown: {output.counted(left_out, 'weaker result')}; --min-score 0 shows all.")
    if reply.get("skipped"):
        output.note("A model failed, so these results are poorer than usual; see `keepwell doctor`.")
    if timings := reply.get("explain"):
        output.note(
            f"Ranked {output.counted(timings['ranked'], 'record')} in {sum(timings['milliseconds'].values()):.0f} ms."
        )


def _score(result: dict[str, Any]) -> str:
    # The score is rounded down, so that no weak result reads 0.10.
    return f"{int(result['score'] * 100) / 100:.2f}{' weak' if result['weak'] else ''}"


def _text(result: dict[str, Any]) -> str:
    if result["type"] == "chunk":
        page = result["sources"][0].get("page")
        labels = [result["title"], page and f"page {page}"]
    elif result["type"] == "message":
        author = result["name"] or result["role"]
        speaker = "tool" if result["origin"] == "external" else author
        labels = [speaker, result["timestamp"][:10]]
    else:
        labels = [result["shared"] and "shared", result["status"] == "stale" and "stale"]
        labels.append(result["origin"] == "model" and "inferred")
    labels.append(result["origin"] == "external" and "outside source")
    label = ", ".join(filter(None, labels))
    return " ".join(filter(None, [label and f"[{label}]", result["text"], _reasons(result.get("explain"))]))


def _reasons(explanation: dict[str, Any] | None) -> str:
    if not explanation:
        return ""
    ranks = ", ".join(f"{strategy} #{rank}" for strategy, rank in explanation["ranks"].items())
    strongest = sorted(explanation["contributions"].items(), key=lambda pair: -abs(pair[1]))[:_STRONGEST_FEATURES]
    if explanation["rerank"] is not None:
        strongest.append(("rerank", explanation["rerank"]))
    learnt = f"; feedback x{explanation['feedback']:.2f}" if explanation["feedback"] != 1 else ""
    return f"(found by {ranks}; {', '.join(f'{name} {weight:+.2f}' for name, weight in strongest)}{learnt})"
