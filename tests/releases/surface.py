"""Describes, as JSON, all that other people's programs depend on."""

import ast
import hashlib
import inspect
from typing import Unpack, get_args, get_origin, get_type_hints

import click
from django.db.migrations.loader import MigrationLoader
from django.test import Client

import keepwell.client
from keepwell.client import Keepwell, replies
from keepwell.client.methods import Group
from keepwell.client.reply import Reply, fields_of
from keepwell.interfaces.mcp.server import TOOLS
from keepwell_platform.cli import main


def openapi():
    return Client().get("/openapi.json").json()


def commands(command=main, name="keepwell"):
    found = {name: _call([one for parameter in command.params for one in _spellings(parameter)])}
    if isinstance(command, click.Group):
        context = click.Context(command)
        for child in command.list_commands(context):
            found |= commands(command.get_command(context, child), f"{name} {child}")
    return found


def client():
    """A reply is there as a call whose names are its fields."""
    made = Keepwell(api_key="unused", url="http://localhost")
    groups = {"Keepwell": made} | {name: one for name, one in vars(made).items() if isinstance(one, Group)}
    found = {name: _call([]) for name in keepwell.client.__all__}
    found |= {name: _call(_arguments(getattr(keepwell.client, name))) for name in ("Keepwell", "AsyncKeepwell")}
    for prefix, group in groups.items():
        for name, method in inspect.getmembers(group, inspect.ismethod):
            if not name.startswith("_"):
                found[f"{prefix}.{name}"] = _call(_arguments(method))
    for name, reply in inspect.getmembers(replies, inspect.isclass):
        if issubclass(reply, Reply):
            found[f"replies.{name}"] = _call([(field, {"required": False}, False) for field in fields_of(reply)])
    return found


def tools():
    return {
        name: {"input": tool.listing.input_schema, "output": tool.listing.output_schema} for name, tool in TOOLS.items()
    }


def migrations():
    """A digest of each one's code, which comments and formatting do not change."""
    found = {}
    for (app, name), migration in sorted(MigrationLoader(None).disk_migrations.items()):
        if migration.__module__.startswith("keepwell."):
            tree = ast.parse(inspect.getsource(inspect.getmodule(migration)))
            tree.body = tree.body[ast.get_docstring(tree) is not None :]
            found[f"{app}.{name}"] = hashlib.sha256(repr(_plain(tree)).encode()).hexdigest()
    return found


PARTS = {part.__name__: part for part in (openapi, commands, client, tools, migrations)}


def _plain(node):
    """`ast.dump` differs between versions of Python, which add fields that are empty here."""
    if isinstance(node, ast.AST):
        return type(node).__name__, [
            (name, _plain(one)) for name, one in ast.iter_fields(node) if one not in (None, [])
        ]
    return [_plain(one) for one in node] if isinstance(node, list) else node


def _call(parameters):
    parameters = list(parameters)
    return {
        "positional": [name for name, _, positional in parameters if positional],
        "parameters": {name: about for name, about, _ in parameters},
    }


def _spellings(parameter):
    about = {"required": parameter.required, "type": parameter.type.name}
    if isinstance(parameter.type, click.Choice):
        about["choices"] = sorted(map(str, parameter.type.choices))
    if parameter.multiple or parameter.nargs == -1:
        about["many"] = True
    if isinstance(parameter, click.Argument):
        return [(parameter.name, about, True)]
    about["type"] = "flag" if parameter.is_flag else about["type"]
    return [(spelling, about, False) for spelling in (*parameter.opts, *parameter.secondary_opts)]


def _arguments(method):
    for name, parameter in inspect.signature(method).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            hint = get_type_hints(inspect.unwrap(method))[name]
            for typed in get_args(hint) if get_origin(hint) is Unpack else ():
                yield from ((key, {"required": key in typed.__required_keys__}, False) for key in get_type_hints(typed))
        else:
            required = parameter.default is parameter.empty and parameter.kind is not parameter.VAR_POSITIONAL
            yield name, {"required": required}, parameter.kind is not parameter.KEYWORD_ONLY
