"""Stripe's form encoding, and its refusal of parameters that it does not know."""

import re
from urllib.parse import parse_qsl


class Refused(Exception):
    def __init__(self, message, *, status=400, kind="invalid_request_error", **more):
        self.status = status
        self.body = {"error": {"type": kind, "message": message, **more}}


def require(condition, message, **more):
    if not condition:
        raise Refused(message, **more)


def decode(form, known):
    """`known` lists the names, with `.` for nesting, `#` for an index, `*` for any key and `!` after a required one."""
    patterns = [re.escape(name.rstrip("!")).replace(r"\#", r"\d+").replace(r"\*", r"\w+") for name in known.split()]
    tree = {}
    given = set()
    for name, value in parse_qsl(form, keep_blank_values=True):
        path = name.replace("]", "").split("[")
        matching = {pattern for pattern in patterns if re.fullmatch(pattern, ".".join(path))}
        require(matching, f"Received unknown parameter: {name}", code="parameter_unknown")
        require(
            value or name == "cancel_at", f"You passed an empty string for '{name}'.", code="parameter_invalid_empty"
        )
        given |= matching
        branch = tree
        for part in path[:-1]:
            branch = branch.setdefault(part, {})
        branch[path[-1]] = {"true": True, "false": False}.get(value, value)
    for name, pattern in zip(known.split(), patterns, strict=True):
        require(pattern in given or name[-1] != "!", f"Missing required param: {name}", code="parameter_missing")
    return _with_lists(tree)


def _with_lists(tree):
    if not isinstance(tree, dict):
        return tree
    if tree and all(key.isdecimal() for key in tree):
        return [_with_lists(tree[key]) for key in sorted(tree, key=int)]
    return {key: _with_lists(value) for key, value in tree.items()}
