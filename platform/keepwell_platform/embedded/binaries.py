"""Finds PostgreSQL's programs, fetching conda-forge's build on first use."""

import asyncio
import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import click
from filelock import FileLock

from keepwell.core.errors import Unavailable
from keepwell_platform import folders, process_settings
from keepwell_platform.embedded.processes import dying_with_parent
from keepwell_platform.env import env_str

_PACKAGES = ["postgresql 18.*", "pgvector 0.8.*"]
_PREFIX = "postgresql-18"
_SYSTEM_CACHE = Path("/var/cache/keepwell")


def postgres_bin() -> Path:
    """Returns the folder that holds `postgres` and `initdb`."""
    if configured := env_str("KEEPWELL_POSTGRES_BIN"):
        folder = Path(configured).absolute()
        if not all((folder / program).is_file() for program in ("postgres", "initdb")):
            raise Unavailable(f"KEEPWELL_POSTGRES_BIN names {folder}, which does not hold `postgres` and `initdb`.")
        return folder
    prefix = _cache() / _PREFIX
    if not _completion_marker(prefix).exists():
        _fetch(prefix)
    return prefix / "bin"


def _cache() -> Path:
    """Under root the server runs as another user, who cannot load programs from a place like root's home."""
    cache = folders.cache_dir().resolve()
    if os.geteuid() != 0:
        return cache
    existing = [folder for folder in (cache, *cache.parents) if folder.exists()]
    return cache if all(folder.stat().st_mode & stat.S_IXOTH for folder in existing) else _SYSTEM_CACHE


def _completion_marker(prefix: Path) -> Path:
    return prefix / ".complete"


def _fetch(prefix: Path) -> None:
    # The download runs in a separate process, which frees the solver's memory as it ends and can be interrupted.
    click.echo(f"Downloading PostgreSQL and pgvector into {prefix}", err=True)
    fetch = subprocess.run(
        [sys.executable, "-P", "-m", __name__, str(prefix)],
        stdout=subprocess.PIPE,
        text=True,
        umask=0o022,
        start_new_session=True,
        preexec_fn=dying_with_parent(),
    )
    if fetch.returncode:
        reason = fetch.stdout.strip() or f"exit status {fetch.returncode}"
        raise Unavailable(
            f"PostgreSQL could not be downloaded ({reason}); try again, or set KEEPWELL_POSTGRES_BIN to your own build."
        )


async def _install(prefix: Path) -> None:
    from rattler import Gateway, VirtualPackage, install, solve

    prefix.parent.mkdir(parents=True, exist_ok=True)
    # The prefix is written into the programs, so they cannot be installed elsewhere and then moved.
    with FileLock(prefix.with_suffix(".lock")):
        if _completion_marker(prefix).exists():
            return
        downloads = prefix.with_suffix(".downloads")
        shutil.rmtree(prefix, ignore_errors=True)
        records = await solve(
            [process_settings.conda_channel()],
            _PACKAGES,
            gateway=Gateway(cache_dir=downloads / "index", show_progress=True),
            virtual_packages=VirtualPackage.detect(),
        )
        await install(records, prefix, cache_dir=downloads / "packages", show_progress=True)
        _completion_marker(prefix).touch()
        shutil.rmtree(downloads, ignore_errors=True)


def _main(prefix: Path) -> None:
    status = 0
    try:
        asyncio.run(_install(prefix))
    except Exception as error:  # rattler's errors share no base class
        click.echo(str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__)
        status = 1
    # rattler's threads can crash an interpreter that is shutting down.
    os._exit(status)


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
