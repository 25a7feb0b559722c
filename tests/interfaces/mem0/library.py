"""Mem0's own library, kept quiet."""

import importlib

import pytest


@pytest.fixture(name="sdk", scope="module")
def new_sdk(tmp_path_factory):
    # Importing it makes a folder, and decides whether it reports to its maker.
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MEM0_TELEMETRY", "false")
        patch.setenv("MEM0_DIR", str(tmp_path_factory.mktemp("mem0")))
        yield importlib.import_module("mem0")
