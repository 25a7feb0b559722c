"""What a log line says, and what it never does."""

import json
import logging
import warnings
from uuid import uuid4

import pytest
from celery import shared_task

from keepwell.core.errors import Invalid
from keepwell.core.tracing import Trace, traced
from keepwell_platform import process_settings
from keepwell_platform.logs import JsonFormatter, TextFormatter

PRIVATE = "zebra"


@pytest.fixture(params=[TextFormatter, JsonFormatter])
def log(request, caplog, monkeypatch):
    monkeypatch.setattr(caplog.handler, "formatter", request.param())
    return caplog


def test_a_failed_task_is_logged_without_its_exceptions_words(log):
    @shared_task(name=uuid4().hex)
    def broken():
        raise ValueError(PRIVATE)

    broken.apply()

    assert "builtins.ValueError" in log.text
    assert PRIVATE not in log.text


def test_other_libraries_quote_nothing(log):
    logging.getLogger("django.security.csrf").warning("Forbidden (%s): %s", "no cookie", f"/people/{PRIVATE}")
    logging.getLogger("mcp.server").error(f"Could not read {PRIVATE}")
    logging.getLogger("py.warnings").warning(warnings.formatwarning(PRIVATE, UserWarning, "shapes.py", 7))

    assert "Forbidden (%s)" in log.text
    assert "Message withheld (test_logs.py:" in log.text
    assert "shapes.py:7: UserWarning" in log.text
    assert PRIVATE not in log.text


def test_a_fault_is_one_line_of_json_with_its_request_and_without_its_cause(caplog, monkeypatch):
    monkeypatch.setattr(caplog.handler, "formatter", JsonFormatter())

    with traced(Trace(request_id="r1")):
        try:
            try:
                raise KeyError(PRIVATE)
            except KeyError as error:
                raise ValueError(PRIVATE) from error
        except ValueError:
            logging.getLogger("keepwell.test").exception("It failed")

    [line] = map(json.loads, caplog.text.splitlines())
    assert (line["level"], line["message"], line["request_id"]) == ("ERROR", "It failed", "r1")
    assert line["exception"].endswith("builtins.ValueError")
    assert PRIVATE not in caplog.text


@pytest.mark.parametrize("value", ["many", "-1", "9" * 5000], ids=["word", "negative", "huge"])
@pytest.mark.parametrize(
    "name", ["log_format", "log_level", "max_requests", "drain_seconds", "stop_seconds", "metrics_port"]
)
def test_a_bad_setting_is_named(monkeypatch, name, value):
    monkeypatch.setenv(f"KEEPWELL_{name.upper()}", value)

    with pytest.raises(Invalid, match=f"KEEPWELL_{name.upper()} must be"):
        getattr(process_settings, name)()
