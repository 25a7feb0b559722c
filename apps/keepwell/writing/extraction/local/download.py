"""Downloads and unpacks a conda package, as a program: rattler's threads can crash a Python that is exiting."""

import asyncio
import hashlib
import os
import sys
from pathlib import Path
from typing import BinaryIO

from rattler import Channel, Client
from rattler.package_streaming import download_to_writer, extract
from rich.console import Console
from rich.progress import DownloadColumn, Progress

TIMEOUT = 600  # seconds


class _Receiver:
    def __init__(self, file: BinaryIO, size: int, progress: Progress) -> None:
        self.file, self.size, self.progress = file, size, progress
        self.digest = hashlib.sha256()
        self.task = progress.add_task("English parser", total=size)

    def write(self, chunk: bytes) -> None:
        if self.file.tell() + len(chunk) > self.size:
            raise ValueError("the file is larger than expected")
        self.file.write(chunk)
        self.digest.update(chunk)
        self.progress.advance(self.task, len(chunk))


async def _fetch(channel: Channel, package: str, sha256: str, size: int, into: Path) -> None:
    url = f"{channel.base_url.rstrip('/')}/noarch/{package}"
    archive = into / package
    bar = Progress(*Progress.get_default_columns(), DownloadColumn(), console=Console(stderr=True))
    with archive.open("wb") as file, bar:
        receiver = _Receiver(file, size, bar)
        await asyncio.wait_for(download_to_writer(Client(), url, receiver), TIMEOUT)
    if receiver.digest.hexdigest() != sha256:
        raise ValueError("its checksum is wrong")
    extract(archive, into / "unpacked")


def _main(channel: str, package: str, sha256: str, size: str, into: str) -> None:
    status = 0
    try:
        asyncio.run(_fetch(Channel(channel), package, sha256, int(size), Path(into)))
    except Exception as error:  # rattler's errors share no base class
        print(str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__, flush=True)
        status = 1
    os._exit(status)


if __name__ == "__main__":
    _main(*sys.argv[1:])
