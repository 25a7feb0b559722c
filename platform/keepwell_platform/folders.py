"""Where Keepwell keeps its data and its downloads."""

import hashlib
import os
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs

from keepwell.core.errors import Unavailable
from keepwell_platform.env import env_str

# A socket's path holds 103 bytes on macOS, and PostgreSQL's own file name takes 14 of them.
_LONGEST_SOCKET_DIR = 89


def data_dir() -> Path:
    return Path(env_str("KEEPWELL_DATA_DIR") or platformdirs.user_data_dir("keepwell")).absolute()


def cache_dir() -> Path:
    return Path(env_str("KEEPWELL_CACHE_DIR") or platformdirs.user_cache_dir("keepwell")).absolute()


def make_data_dir() -> Path:
    """Returns the data folder, made private if it is new. One that exists keeps its permissions."""
    folder = data_dir()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise Unavailable(
            f"The data folder {folder} cannot be made ({error.strerror}); set KEEPWELL_DATA_DIR to another."
        ) from error
    return folder


def cluster_dir() -> Path:
    """Returns the folder of the embedded database's files and its socket."""
    return data_dir() / "postgres"


def secret_key_file() -> Path:
    return data_dir() / "secret_key"


def unshown_key_file() -> Path:
    """This file holds the first API key from when it is made until it has been printed."""
    return data_dir() / "first_key"


def unshown_link_file() -> Path:
    """This file holds the local owner's sign-in link from when it is made until it has been printed."""
    return data_dir() / "sign_in_link"


def processes_file() -> Path:
    """This file lists the processes that `keepwell up` is running."""
    return data_dir() / "processes.json"


def address_file() -> Path:
    """This file holds the address of `keepwell up` while it serves."""
    return data_dir() / "address"


def shell_key_file() -> Path:
    """This file holds the key that client commands such as `keepwell remember` use, unless they are given another."""
    return data_dir() / "shell_key"


def socket_dir() -> Path:
    """Returns the cluster's folder under a name that libpq can use: its own, or else that of a short link to it."""
    if not _needs_socket_link():
        return cluster_dir()
    with suppress(FileNotFoundError):
        _require_private(_links_dir())
    return _links_dir() / hashlib.sha256(os.fsencode(cluster_dir())).hexdigest()[:16]


def make_socket_link() -> None:
    """Makes the link that `socket_dir` names, if it names one."""
    if not _needs_socket_link():
        return
    with suppress(FileExistsError):
        _links_dir().mkdir(mode=0o700)
    with suppress(FileExistsError):
        socket_dir().symlink_to(cluster_dir())


def _needs_socket_link() -> bool:
    name = os.fsencode(cluster_dir())
    # libpq reads a comma as the start of a second host.
    return len(name) > _LONGEST_SOCKET_DIR or b"," in name


def _links_dir() -> Path:
    # TMPDIR is not used, because it may be as long as the path that needs shortening.
    return Path(f"/tmp/keepwell-{os.geteuid()}")


def _require_private(folder: Path) -> None:
    """Whoever can write in the folder of links can pose as the database."""
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid() or found.st_mode & 0o077:
        raise Unavailable(f"{folder} is not private to you; remove it, or set KEEPWELL_DATA_DIR to a shorter path.")


def write_private(path: Path, text: str) -> None:
    """Replaces a file in one step with one that only its owner can read, and that survives a power cut."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    with os.fdopen(descriptor, "w") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    Path(draft).replace(path)
