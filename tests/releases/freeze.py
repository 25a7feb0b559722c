"""`python -m tests.releases.freeze` writes this release's fixtures, which later releases are checked against."""

import json
import os
import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

from keepwell_platform.cli.django_setup import load_django
from keepwell_platform.embedded import hosting, postgres
from tests.live import KEPT


def main():
    for name in [name for name in os.environ if name.startswith("KEEPWELL_") and name not in KEPT]:
        del os.environ[name]
    with tempfile.TemporaryDirectory(prefix="keepwell-freeze-") as scratch:
        os.environ["KEEPWELL_DATA_DIR"] = scratch
        draft, release = Path(scratch, "release"), Path(__file__).with_name(version("keepwell"))
        draft.mkdir()
        with hosting.locked_cluster(durable=False) as cluster:
            server = cluster.start()
            try:
                load_django()
                _freeze(draft, Path(scratch))
            finally:
                postgres.stop(server)
        shutil.copytree(draft, release, copy_function=shutil.copyfile, dirs_exist_ok=True)
    for file in sorted(release.iterdir()):
        print(f"{file.stat().st_size:>9,} bytes  {file.relative_to(release.parent)}")


def _freeze(folder, scratch):
    from django.db import connection
    from django.test.utils import setup_test_environment

    from keepwell.language.inference.prepare import prepare_models
    from keepwell.workspaces.tenants.migrating import migrate_all
    from keepwell.writing.extraction.local import prepare_parser
    from keepwell_platform.celery import app
    from tests.commands import keepwell
    from tests.lifecycle.transfer.projects import export
    from tests.releases import contents, story, surface

    setup_test_environment()
    app.conf.CELERY_TASK_ALWAYS_EAGER = True
    prepare_models()
    prepare_parser()
    migrate_all()
    for name, describe in surface.PARTS.items():
        _write(folder / f"{name}.json", describe())
    owner = story.tell(scratch)
    (folder / "archive.zip").write_bytes(export(owner))
    story.leave_unfinished(owner)
    assert not (empty := contents.empty_tables()), f"Have story.py put a row in each of {sorted(empty)}."
    _write(folder / "contents.json", contents.record(owner))
    keepwell("backup", folder / "backup.zip")
    connection.close()
    connection.close_pool()


def _write(file, content):
    """One line for each route, schema, command or reply keeps the file small and its diff readable."""
    file.write_text(_spelt(content, levels=3 if file.stem == "openapi" else 2 if file.stem == "contents" else 1) + "\n")


def _spelt(value, levels):
    if not levels or not value or not isinstance(value, dict):
        return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    return "{\n" + ",\n".join(f"{json.dumps(name)}:{_spelt(one, levels - 1)}" for name, one in value.items()) + "\n}"


if __name__ == "__main__":
    main()
