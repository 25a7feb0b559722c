"""Reports a failure that the user can put right as one sentence, with exit status 1."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from keepwell.core.errors import KeepwellError
from keepwell_platform import folders
from keepwell_platform.embedded import database_is_embedded


@contextmanager
def plain_failures() -> Iterator[None]:
    try:
        yield
    except (click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError):
        raise
    except Exception as error:
        sentence = error.detail if isinstance(error, KeepwellError) else _explain_database_error(error)
        if sentence is None:
            raise
        click.echo(sentence, err=True)
        raise SystemExit(1) from None


def fail_if_any(problems: list[str]) -> None:
    """Prints the problems that a command carried on past, and exits with 1 if there are any."""
    for problem in problems:
        click.echo(problem, err=True)
    if problems:
        raise SystemExit(1)


def _explain_database_error(error: Exception) -> str | None:
    import psycopg  # slow to import, and not needed until something fails

    # Django wraps the driver's error.
    cause = error if isinstance(error, psycopg.Error) else error.__cause__
    if isinstance(cause, psycopg.errors.UndefinedTable):
        return "The database lacks some of Keepwell's tables; run `keepwell up` or `keepwell migrate`."
    if isinstance(cause, psycopg.errors.InsufficientPrivilege | psycopg.errors.FeatureNotSupported):
        return f"The database needs pgvector and a role that may create schemas ({cause.diag.message_primary})."
    # An error without an SQLSTATE did not come from a statement.
    if not isinstance(cause, psycopg.OperationalError) or cause.sqlstate:
        return None
    if database_is_embedded():
        return f"The database in {folders.data_dir()} is not running; start it with `keepwell up`."
    reason = str(cause).partition("\n")[0].rpartition("failed: ")[2].removeprefix("FATAL:").strip()
    return f"The database that KEEPWELL_DATABASE_URL names cannot be reached ({reason})."
