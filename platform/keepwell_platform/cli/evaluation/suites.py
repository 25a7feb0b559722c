"""`keepwell eval run` and `keepwell eval compare`: a team's own suites."""

import os
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, BinaryIO

import click
from rich.console import Console
from rich.progress import Progress

from keepwell.core.errors import Invalid
from keepwell_platform import folders
from keepwell_platform.cli.django_setup import load_django, setup_django
from keepwell_platform.cli.failures import plain_failures
from keepwell_platform.cli.project_access import enter_project
from keepwell_platform.embedded import database_is_embedded

if TYPE_CHECKING:
    from keepwell.evaluation.suites.reports import Outcome, Report
    from keepwell.evaluation.suites.thresholds import Overrides

FAILED = 1
NOT_RUN = 2
INTERRUPTED = 130
_RESULT_BYTES = 64 * 1024 * 1024
_OUTPUT = click.Path(dir_okay=False, writable=True, path_type=Path)
_INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("files", metavar="[SUITE]...", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--builtin", is_flag=True, help="Run the suite that comes with Keepwell.")
@click.option("--workspace", default="default", show_default=True, help="Of --project or --branch.")
@click.option("--project", help="Take this project's policy, settings and LLM, and none of its data.")
@click.option("--branch", help="Start each case from this branch's data, which stays as it is.")
@click.option("--policy", type=click.File("rb"), help="Use these rules as the project's.")
@click.option("--threshold", multiple=True, metavar="[STAGE=]RATE", help="Such as 0.9 or isolation=1. Repeatable.")
@click.option("--junit", type=_OUTPUT, help="Write JUnit XML here.")
@click.option("--output", "result", type=_OUTPUT, help="Write the result here, for `keepwell eval compare`.")
@click.option("--record", is_flag=True, help="List the run in the dashboard of --project or --branch.")
def run(
    files: tuple[Path, ...],
    builtin: bool,
    workspace: str,
    project: str | None,
    branch: str | None,
    policy: BinaryIO | None,
    threshold: tuple[str, ...],
    junit: Path | None,
    result: Path | None,
    record: bool,
) -> None:
    """Run suites, each a YAML file or a folder of them, in a throwaway project.

    Exits with 1 below a threshold, and with 2 if it could not run.
    """
    named = branch if project is None else project
    if not files and not builtin:
        raise click.UsageError("Name a suite, or give --builtin.")
    if project is not None and branch is not None:
        raise click.UsageError("Give --project or --branch, not both.")
    if record and named is None:
        raise click.UsageError("--record needs --project or --branch.")
    for path in filter(None, (junit, result)):
        if not path.parent.is_dir():
            raise click.UsageError(f"There is no folder {path.parent} to write {path.name} in.")
    with _exit_codes_for_errors():
        source = None if named is None else enter_project(workspace, named)
        if source is None:
            _setup_with_any_database()
        from keepwell.evaluation.suites import files as suite_files
        from keepwell.evaluation.suites import history, sandbox, thresholds
        from keepwell.evaluation.suites.junit import as_junit
        from keepwell.evaluation.suites.running import run_suites
        from keepwell.store.policy.rule_files import read_rules

        suites = suite_files.read_suites([*files, suite_files.BUILTIN] if builtin else list(files))
        wanted = thresholds.thresholds_for(suites, _overrides(threshold))
        rules = read_rules(policy) if policy else None
        place = (
            nullcontext(sandbox.in_project(source, suites, rules))
            if source and branch
            else sandbox.in_temporary_workspace(source, rules)
        )
        console = Console(stderr=True)
        with place as box, Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
            bar = progress.add_task("Cases", total=sum(len(suite.cases) for suite in suites))
            report = run_suites(suites, box, advance=lambda: progress.advance(bar))
        given = {"project": project, "branch": branch, "policy": policy and Path(policy.name).name}
        report.setting |= {name: value for name, value in given.items() if value}
        report.unmet = thresholds.unmet(wanted, report.cases)
        _show(report)
        if junit:
            junit.write_text(as_junit(report), "utf-8")
        if result:
            result.write_text(report.model_dump_json(indent=2), "utf-8")
        if source and record:
            history.record(source, report)
    if report.unmet:
        sys.exit(FAILED)


@click.command()
@click.argument("before", type=_INPUT)
@click.argument("after", type=_INPUT)
def compare(before: Path, after: Path) -> None:
    """Compare two results of `keepwell eval run --output`, by stage and by case.

    Exits with 1 if a case that passed before does not pass after.
    """
    from keepwell.evaluation.suites import reports

    with _exit_codes_for_errors():
        old = _read_result(before)
        new = _read_result(after)
        compared = reports.compare(old, new)
    for name in old.setting | new.setting:
        if old.setting.get(name) != new.setting.get(name):
            _say(f"{name}: {old.setting.get(name, 'none')} -> {new.setting.get(name, 'none')}")
    _say(f"{'Stage':<21}{'Before':>18}{'After':>18}{'Change':>10}")
    for stage, (was, now) in compared.stages.items():
        change = f"{(now.rate - was.rate) * 100:+.1f}" if now != was else ""
        _say(f"{stage:<21}{was!s:>18}{now!s:>18}{change:>10}".rstrip())
    _show_cases("Broken", compared.broken)
    _show_cases("Mended", compared.mended)
    _show_cases("Only after, not counted", compared.added)
    _show_cases("Only before, not counted", compared.removed)
    if compared.broken:
        sys.exit(FAILED)


def _setup_with_any_database() -> None:
    """Where Keepwell has never run, as in CI, the command starts a temporary database."""
    if not database_is_embedded() or os.path.isdir(folders.cluster_dir()):  # noqa: PTH112  (as in `setup_django`)
        setup_django()
        return
    from keepwell_platform.embedded import hosting, postgres

    context = click.get_current_context()
    os.environ["KEEPWELL_DATA_DIR"] = context.with_resource(TemporaryDirectory(prefix="keepwell-eval-"))
    server = context.with_resource(hosting.locked_cluster(durable=False)).start()
    context.call_on_close(lambda: postgres.stop(server))
    load_django()
    from keepwell.workspaces.tenants.migrating import migrate_all
    from keepwell_platform import installation

    installation.fetch_models()
    migrate_all()


@contextmanager
def _exit_codes_for_errors() -> Iterator[None]:
    """Keeps status 1 for a missed threshold, so that CI can tell that from a run that broke."""
    try:
        with plain_failures():
            yield
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except SystemExit:
        sys.exit(NOT_RUN)
    except OSError as error:
        click.echo(error, err=True)
        sys.exit(NOT_RUN)
    except Exception:
        traceback.print_exc()
        sys.exit(NOT_RUN)


def _overrides(given: Sequence[str]) -> "Overrides":
    from keepwell.evaluation.suites.stages import Stage

    overrides = {}
    for text in given:
        stage, _, rate = text.rpartition("=")
        try:
            minimum = float(rate)
            overrides[Stage(stage) if stage else None] = minimum
        except ValueError:
            minimum = -1
        if not 0 <= minimum <= 1:
            raise Invalid(f"--threshold {text}: give a rate from 0 to 1, alone or after one of {'=, '.join(Stage)}=.")
    return overrides


def _read_result(path: Path) -> "Report":
    from pydantic import ValidationError

    from keepwell.evaluation.suites.reports import Report

    if path.stat().st_size > _RESULT_BYTES:
        raise Invalid(f"{path} has more than {_RESULT_BYTES:,} bytes.")
    try:
        return Report.model_validate_json(path.read_bytes())
    except ValidationError:
        raise Invalid(f"{path} is not a result of `keepwell eval run --output`.") from None


def _show(report: "Report") -> None:
    _say("; ".join(f"{name}: {value}" for name, value in report.setting.items()))
    _show_cases("Failed", [one for one in report.cases if one.status == "failed"])
    _show_cases("Could not be checked", [one for one in report.cases if one.status == "error"])
    _say(f"\n{'Stage':<21}{'Passed':>7}{'Cases':>7}{'Rate':>8}")
    for stage, score in (report.stages | {"overall": report.overall}).items():
        retired = f"  (true facts retired: {1 - score.rate:.1%})" if stage == "facts_kept" else ""
        _say(f"{stage:<21}{score.passed:>7}{score.cases:>7}{score.rate:>8.1%}{retired}")
    _say("\n" + "\n".join([f"Missed: {line}." for line in report.unmet] or ["Every threshold is met."]))


def _show_cases(title: str, cases: Sequence["Outcome"]) -> None:
    if cases:
        _say(f"\n{title}:")
    for case in cases:
        _say(f"  {case.suite}: {case.name}")
        for fault in case.faults:
            _say("\n      ".join([f"    {fault.cause}", *fault.got]))


def _say(text: str) -> None:
    """Prints text without the control characters that a terminal would obey."""
    click.echo("".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text))
