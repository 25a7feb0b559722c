"""Reports whatever stops a client command as a sentence, or as JSON, and picks the exit status."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import click

from keepwell import client
from keepwell.core.errors import KeepwellError
from keepwell_platform.cli.shell import output
from keepwell_platform.env import env_str

EXPECTED = (KeepwellError, client.KeepwellError)


class Exit(IntEnum):
    FAILED = 1
    BAD_INPUT = 2
    NOT_FOUND = 3
    REFUSED = 4
    UNAVAILABLE = 5
    INTERRUPTED = 130
    PIPE_CLOSED = 141


_BY_STATUS = {
    **dict.fromkeys([400, 413, 422], Exit.BAD_INPUT),
    **dict.fromkeys([401, 402, 403], Exit.REFUSED),
    **dict.fromkeys([429, 502, 503, 504], Exit.UNAVAILABLE),
    404: Exit.NOT_FOUND,
}


@dataclass(frozen=True)
class Failure:
    code: str
    detail: str
    exit: Exit

    @classmethod
    def of(cls, error: Exception) -> "Failure":
        match error:
            case client.APIError(code="unexpected_reply"):
                return cls(error.code, f"{error.detail}. Check KEEPWELL_URL.", Exit.UNAVAILABLE)
            case client.APIError(status=401):
                return cls(error.code, f"{error.detail} {_key_advice()}", Exit.REFUSED)
            case client.APIError(status=500):
                return cls(error.code, str(error), Exit.FAILED)
            case client.APIError() | KeepwellError():
                return cls(error.code, error.detail, _BY_STATUS.get(error.status, Exit.FAILED))
            case client.ConnectionFailed():
                return cls(
                    "unreachable", f"{str(error).rstrip('.')}. Start it, or check KEEPWELL_URL.", Exit.UNAVAILABLE
                )
            case client.OperationTimeout():
                detail = f"{error} It goes on without this command; `keepwell doctor` tells whether a worker runs."
                return cls("timed_out", detail, Exit.UNAVAILABLE)
            case client.OperationFailed() if cause := error.operation.error:
                return cls(cause.code, cause.detail, Exit.FAILED)
            case client.ConfigurationError():
                return cls("invalid_setting", str(error), Exit.BAD_INPUT)
        return cls("failed", str(error), Exit.FAILED)

    @property
    def as_json(self) -> dict[str, Any]:
        return {"error": {"code": self.code, "detail": self.detail}}


class ShellCommand(click.Command):
    """A command with a `--json` flag, passed to its function as `as_json`. It reports its own failures."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.params.append(click.Option(["--json", "as_json"], is_flag=True, help="Print JSON, errors included."))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _reporting(as_json="--json" in args):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        with _reporting(as_json=ctx.params["as_json"]):
            return super().invoke(ctx)


def exit_for(failures: list[Failure]) -> None:
    """Exits if any of a command's items failed: with their common status, or else with the general one."""
    if statuses := {failure.exit for failure in failures}:
        raise click.exceptions.Exit(statuses.pop() if len(statuses) == 1 else Exit.FAILED)


@contextmanager
def _reporting(*, as_json: bool) -> Iterator[None]:
    try:
        yield
        return
    except BrokenPipeError:
        _drop_output()
        raise click.exceptions.Exit(Exit.PIPE_CLOSED) from None
    except (KeyboardInterrupt, click.Abort):
        failure = Failure("interrupted", "Interrupted. What the server has accepted goes on.", Exit.INTERRUPTED)
    except click.UsageError as error:
        if not as_json:
            raise
        failure = Failure("usage", error.format_message(), Exit.BAD_INPUT)
    except (*EXPECTED, OSError) as error:
        failure = Failure.of(error)
    try:
        if as_json:
            output.print_json(failure.as_json)
        else:
            output.note(failure.detail)
        if sys.stdout:
            sys.stdout.flush()
    except OSError:
        _drop_output()
    raise click.exceptions.Exit(failure.exit)


def _drop_output() -> None:
    """Discards unwritten output. Python would otherwise try to flush it as it exits, and print an error."""
    with suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _key_advice() -> str:
    if env_str("KEEPWELL_API_KEY").strip():
        return "Set KEEPWELL_API_KEY to a key from `keepwell keys create`, or unset it to use a local `keepwell up`."
    return "Restart `keepwell up` for a new local key, or set KEEPWELL_API_KEY."
