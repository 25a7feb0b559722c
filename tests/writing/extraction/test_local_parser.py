"""Fetching the English parser, from a channel on loopback."""

import hashlib
import subprocess
import sys
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from keepwell.core.errors import Unavailable
from keepwell.writing.extraction.local import parser, prepare_parser


@pytest.fixture
def package(tmp_path, settings, monkeypatch):
    """The file that the channel serves."""
    (tmp_path / "meta.json").write_text("{}")
    file = tmp_path / "channel/noarch/model-1-0.tar.bz2"
    file.parent.mkdir(parents=True)
    with tarfile.open(file, "w:bz2") as archive:
        archive.add(tmp_path / "meta.json", f"site-packages/en_core_web_sm/{parser.MODEL}/meta.json")
    monkeypatch.setattr(parser, "PACKAGE", file.name)
    monkeypatch.setattr(parser, "SHA256", hashlib.sha256(file.read_bytes()).hexdigest())
    settings.MODEL_DIR = tmp_path / "models"
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        settings.CONDA_CHANNEL = f"http://127.0.0.1:{server.server_port}/channel"
        yield file
        server.shutdown()


def test_the_parser_is_fetched_once(package):
    folder = prepare_parser()
    package.unlink()
    assert prepare_parser() == folder
    assert (folder / "meta.json").read_text() == "{}"


@pytest.mark.parametrize(
    ("spoil", "reason"), [(lambda file: file.write_text("other"), "checksum"), (lambda file: file.unlink(), "404")]
)
def test_a_failed_download_says_why_and_leaves_nothing(package, settings, spoil, reason):
    spoil(package)
    with pytest.raises(Unavailable) as failure:
        prepare_parser()
    assert reason in failure.value.detail
    assert "KEEPWELL_CONDA_CHANNEL" in failure.value.detail
    assert not any(path.is_dir() for path in settings.MODEL_DIR.iterdir())


def test_a_warm_start_does_not_import_spacy():
    prepare_parser()
    program = (
        "import sys; from keepwell.writing.extraction import local; local.prepare_parser(); local.get_extractor();"
        "print('spacy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "False\n"
