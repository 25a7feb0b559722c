"""Reads users' YAML files, within limits, and with errors that name the line."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import yaml

from keepwell.core.decoding import Unreadable, decode
from keepwell.core.errors import Invalid, TooLarge
from keepwell.core.limits import require_within

_MOST_VALUES = 200_000
_TOO_MANY = f"The file may hold {_MOST_VALUES:,} values at most, with its aliases written out."
_DEEPEST = 64
_LONGEST_NUMBER = 1_000
_MISLEADING = {
    "\t": "Indent with spaces, not tabs.",
    "\xa0": "Type plain spaces for the no-break spaces here.",
    "```": "Remove the Markdown fence.",
}


class _Loader(yaml.SafeLoader):
    """Reads `no` and `2025-01-01` as strings, and refuses what YAML would silently drop."""

    yaml_implicit_resolvers = {
        letter: [pair for pair in resolvers if not pair[0].endswith((":bool", ":timestamp"))]
        for letter, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }
    yaml_constructors = {
        tag: constructor
        for tag, constructor in yaml.SafeLoader.yaml_constructors.items()
        if not str(tag).endswith((":binary", ":omap", ":pairs", ":set", ":timestamp"))  # JSON has none of these
    }
    _depth = 0
    _values = 0

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        """Refuses early, since the scanner is slow, and slower at each level."""
        self._depth += 1
        self._values += 1
        if self._depth > _DEEPEST:
            raise ValueError(f"it is nested more than {_DEEPEST} levels deep.")
        if self._values > _MOST_VALUES:
            raise TooLarge(_TOO_MANY)
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for name, _ in node.value if isinstance(node, yaml.MappingNode) else ():
            if isinstance(name, yaml.ScalarNode):
                if name.value in seen:
                    raise Invalid(f"Line {name.start_mark.line + 1} gives {name.value!r} a second time.")
                seen.add(name.value)
        return super().construct_mapping(node, deep)


def read_yaml(content: bytes) -> object:
    root = compose_yaml(content)
    with _explained():
        return root and _Loader("").construct_document(root)


def compose_yaml(content: bytes) -> yaml.Node | None:
    """Returns the file's nodes, which know their line numbers."""
    with _explained():
        root: yaml.Node | None = yaml.compose(decode(content)[0], _Loader)
    _require_small_when_expanded(root)
    return root


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        raise Invalid(f"The file is not valid YAML: {_cause(error)}") from None
    except Unreadable:
        raise Invalid("The file is not valid YAML: it is not text. Save it as UTF-8.") from None
    except LookupError:
        raise Invalid("The file is not valid YAML: a value is not what its tag, such as !!int, says.") from None


def _cause(error: Exception) -> str:
    if not isinstance(error, yaml.MarkedYAMLError) or not (mark := error.problem_mark):
        return " ".join(str(error).split())
    # The fault is often on the line before the one at which YAML gives up.
    near = "".join((mark.buffer or "").splitlines()[max(mark.line - 1, 0) : mark.line + 1])
    usual = "Check the indentation, and put quotes around a text with punctuation in it."
    advice = next((advice for sign, advice in _MISLEADING.items() if sign in near), usual)
    begun = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
    return f"line {mark.line + 1}, column {mark.column + 1}: {error.problem}{begun}. {advice}"


def _require_small_when_expanded(root: yaml.Node | None) -> None:
    """Aliases let a small file stand for an enormous one."""
    waiting: list[object] = [root]
    for _ in range(_MOST_VALUES):
        if not waiting:
            return
        node = waiting.pop()
        if isinstance(node, yaml.CollectionNode | tuple):
            waiting += node if isinstance(node, tuple) else node.value
        elif isinstance(node, yaml.ScalarNode) and node.tag.endswith((":int", ":float")):
            # YAML reads 1:2:3 as a number to the base 60, at a cost of the square of its length.
            require_within(len(node.value), _LONGEST_NUMBER, field="a number", unit="characters")
    raise TooLarge(_TOO_MANY)
