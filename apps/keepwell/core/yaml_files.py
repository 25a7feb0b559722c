"""Reads YAML as people mean it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import yaml

from keepwell.core.errors import Invalid, TooLarge

_MOST_VALUES = 200_000


class _Loader(yaml.SafeLoader):
    """Leaves `no` and `2025-01-01` as the names that they are here, and refuses what YAML would silently drop."""

    yaml_implicit_resolvers = {
        letter: [pair for pair in resolvers if not pair[0].endswith((":bool", ":timestamp"))]
        for letter, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for name, _ in node.value:
            if isinstance(name, yaml.ScalarNode):
                if name.value in seen:
                    raise Invalid(f"Line {name.start_mark.line + 1} gives {name.value!r} a second time.")
                seen.add(name.value)
        return super().construct_mapping(node, deep)


def read_yaml(content: bytes) -> object:
    compose_yaml(content)
    with _explained():
        return yaml.load(content, _Loader)


def compose_yaml(content: bytes) -> yaml.Node | None:
    """The file's nodes, which know their lines."""
    with _explained():
        root: yaml.Node | None = yaml.compose(content, _Loader)
    _require_modest(root)
    return root


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise Invalid(f"The file is not valid YAML: {' '.join(str(error).split())}") from None


def _require_modest(root: yaml.Node | None) -> None:
    """Aliases let a small file stand for an enormous one."""
    waiting: list[object] = [root]
    for _ in range(_MOST_VALUES):
        if not waiting:
            return
        node = waiting.pop()
        if isinstance(node, yaml.CollectionNode | tuple):
            waiting += node if isinstance(node, tuple) else node.value
    raise TooLarge(f"The file may hold {_MOST_VALUES:,} values at most, with its aliases written out.")
