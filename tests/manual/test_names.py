"""What the manual links to and names exists, and it names every setting."""

import re
from urllib.parse import unquote

import click

import keepwell.interfaces.api.urls  # noqa: F401  (declares the routes)
from keepwell.interfaces.api.routing import ROUTES
from keepwell_platform.cli import main
from tests.manual.pages import FENCE, PAGES, settings_read, text_of


def found(pattern, *, in_examples=True):
    """Each match, with its page."""
    texts = {page: text_of(page) if in_examples else FENCE.sub("", text_of(page)) for page in PAGES}
    matches = [(page, match) for page, text in texts.items() for match in re.findall(pattern, text)]
    assert matches
    return matches


def anchors(path):
    headings = re.findall(r"(?m)^#+ (.+)", FENCE.sub("", path.read_text()))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    def resolves(page, link):
        file, _, anchor = unquote(link).partition("#")
        path = PAGES[page].parent / file if file else PAGES[page]
        return path.exists() and (not anchor or anchor in anchors(path))

    links = found(r"\]\((?!https?:|mailto:)([^)\s]+)\)", in_examples=False)

    assert [link for link in links if not resolves(*link)] == []


def test_every_page_is_linked_from_another():
    linked = {name for page, name in found(r"([\w-]+)\.md[#)]") if name != page}

    assert PAGES.keys() - linked <= {"README"}


def test_every_setting_that_is_named_is_read():
    read = settings_read()

    def exists(name):
        return any(one.startswith(name[:-1]) for one in read) if name.endswith("*") else name in read

    assert [(page, name) for page, name in found(r"KEEPWELL_([A-Z0-9_]+\*?)") if not exists(name)] == []


def test_every_setting_that_is_read_is_named():
    assert settings_read() - {name for _, name in found(r"KEEPWELL_(\w+)")} == set()


def test_every_route_that_is_named_exists():
    def exists(method, path):
        return any(
            method in ("", route.method)
            and re.fullmatch(re.sub(r"\{\w+}", "[^/]+", route.path.replace("{document_id}", ".+")), path)
            for route in ROUTES
        )

    methods = "GET|POST|PUT|PATCH|DELETE"
    named = found(rf"(?:`|\$KEEPWELL_URL)(?:({methods}) )?/v1(/[\w/{{}}-]+)")
    # Some pages leave out the prefix.
    named += found(rf"`({methods}) (?!/v1|/mem0|/mcp|/stripe)(/[\w/{{}}-]+)")

    assert [(page, route) for page, route in named if not exists(*route)] == []


def test_every_command_and_option_in_the_prose_exists():
    def exists(call):
        command = main
        words = call.split()
        while isinstance(command, click.Group) and words and not words[0].startswith("-"):
            command = command.get_command(None, words.pop(0))
        options = command and {"--help", *(name for one in command.params for name in one.opts + one.secondary_opts)}
        return bool(command) and set(re.findall(r"--[\w-]+", call)) <= options

    assert [(page, call) for page, call in found(r"`keepwell ([^`]+)`", in_examples=False) if not exists(call)] == []
