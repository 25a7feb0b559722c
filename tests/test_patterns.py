"""Python 3.11.2, which Debian 12 ships, matches `(?:...)++` wrongly. An atomic group, `(?>(?:...)+)`, is safe."""

import importlib
import pkgutil
import re
from re import _parser

import keepwell

ONE_CHARACTER = {_parser.LITERAL, _parser.NOT_LITERAL, _parser.IN, _parser.ANY}


def repeats_a_group_possessively(node):
    if isinstance(node, tuple) and node and node[0] is _parser.POSSESSIVE_REPEAT:
        repeated = node[1][2]
        return len(repeated) != 1 or repeated[0][0] not in ONE_CHARACTER
    return isinstance(node, tuple | list | _parser.SubPattern) and any(map(repeats_a_group_possessively, node))


def test_no_pattern_repeats_a_group_possessively():
    modules = [importlib.import_module(found.name) for found in pkgutil.walk_packages(keepwell.__path__, "keepwell.")]
    patterns = {value for module in modules for value in vars(module).values() if isinstance(value, re.Pattern)}

    assert repeats_a_group_possessively(_parser.parse("x(y|(?:ab)++)"))
    assert [
        one.pattern for one in patterns if repeats_a_group_possessively(_parser.parse(one.pattern, one.flags))
    ] == []
