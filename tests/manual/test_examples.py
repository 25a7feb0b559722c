"""Every example in the manual runs as it is printed, in its page's order, or is named in not_run.py."""

import re
import shlex

import pytest

from tests.interfaces.mem0.library import new_sdk  # noqa: F401  (a fixture)
from tests.interfaces.webhooks.receivers import new_receiver  # noqa: F401  (a fixture)
from tests.live import free_port
from tests.manual.not_run import NAMES, is_run
from tests.manual.pages import PAGES, examples
from tests.manual.props import PROPS
from tests.manual.reader import Reader, command_of
from tests.manual.shapes import SHAPES
from tests.serving import serving

EXAMPLES = [one for page in PAGES for one in examples(page)]


@pytest.fixture(scope="module")
def url(migrated):
    with serving(port := free_port()):
        yield f"http://127.0.0.1:{port}"


@pytest.mark.parametrize("page", sorted({one.page for one in EXAMPLES if is_run(one)}))
def test_a_page_can_be_followed(page, url, database, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    reader = Reader(url, monkeypatch)

    for one in filter(is_run, examples(page)):
        for name in filter(one.is_named, PROPS):
            PROPS[name](reader, request)
        if one.language in ("sh", "python"):
            getattr(reader, one.language)(one.text)
        else:
            shape = next(filter(one.is_named, SHAPES), None)
            assert shape, f"This is in neither shapes.py nor not_run.py:\n{one.text}"
            SHAPES[shape](one.text, reader, request)


def test_commands_that_are_not_run_still_parse():
    lines = [one.text for one in EXAMPLES if one.language == "sh" and not is_run(one)]
    calls = [call for line in lines for call in re.findall(r"(?:^|& |-- |exec \w+ )keepwell ([^&#\n]+)", line)]

    assert len(calls) > 20
    for call in calls:
        command, arguments = command_of(shlex.split(call))
        # Values are not converted, since the files that they name are not here.
        context = command.context_class(command)
        assert command.make_parser(context).parse_args(arguments)[1] == [], call


def test_nothing_is_named_that_the_manual_no_longer_has():
    assert [name for name in (*NAMES, *PROPS, *SHAPES) if not any(one.is_named(name) for one in EXAMPLES)] == []
