"""Installs a wheel and checks it from an empty folder: `python -m tests.platform_.installed WHEEL NEW_VENV`."""

import re
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement

from tests.live import Server


def needed_by(name, extra, seen):
    """The distributions here that `name[extra]` requires, however indirectly."""
    for required in map(Requirement, distribution(name).requires or []):
        if required.marker is None or required.marker.evaluate({"extra": extra}):
            for wanted in {(required.name, one) for one in ("", *required.extras)} - seen:
                seen.add(wanted)
                yield distribution(required.name)
                yield from needed_by(*wanted, seen)


def install(wheel, folder):
    """Dependencies are linked, not installed again: only the declared ones, so that a forgotten one still fails."""
    venv.create(folder, symlinks=True)
    here = Path(sysconfig.get_path("purelib"))
    there = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    tops = {file.parts[0] for needed in needed_by("keepwell", "", set()) for file in needed.files}
    for top in tops - {"..", "__pycache__"}:
        (there / top).symlink_to(here / top)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin" / "python"]
    subprocess.run([*pip, "install", "--quiet", "--no-index", wheel], check=True)
    return folder / "bin" / "keepwell"


def check(program):
    with Server(command=[program]) as server:
        stored = server.call("POST", "/v1/memories", {"text": "Ada keeps bees.", "user_id": "ada"})
        assert stored.status == 201, stored.text
        found = server.call("POST", "/v1/search", {"query": "Who has a hive?", "user_id": "ada"})
        assert [result["id"] for result in found.json["results"]] == [stored.json["id"]]

        messages = {"messages": [{"role": "user", "content": "I moved to Leeds."}], "user_id": "ada"}
        assert server.call("POST", "/v1/messages?wait=60", messages).json["status"] == "succeeded"

        page = server.call("GET", "/docs")
        linked = re.findall(r'(?:src|href)="([^"]+)"', page.text)
        assert page.status == 200
        assert any(path.startswith("/static/") for path in linked), linked
        for path in [*linked, "/openapi.json"]:
            assert path.startswith("/"), f"{path} is not served by Keepwell"
            assert server.call("GET", path).status == 200, path

        assert server.stop() == 0
        assert not list(server.working_dir.iterdir())
    print(f"{program} starts, stores, finds and serves its reference page.")


if __name__ == "__main__":
    check(install(*map(Path, sys.argv[1:])))
