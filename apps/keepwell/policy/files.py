"""Rules as a YAML or JSON file."""

from typing import Any, BinaryIO

import yaml

from keepwell.core import limits
from keepwell.core.errors import Invalid, TooLarge
from keepwell.core.shapes import JsonObject, parse
from keepwell.core.storable import read_json, require_storable
from keepwell.policy.rules import RuleSet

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


def read_rules(file: BinaryIO) -> RuleSet:
    content = file.read(limits.RULES_FILE_BYTES + 1)
    if len(content) > limits.RULES_FILE_BYTES:
        raise TooLarge(f"A rules file may have {limits.RULES_FILE_BYTES:,} bytes at most.")
    found = read_json(content, field="file") if file.name.lower().endswith(".json") else _read_yaml(content)
    if not isinstance(found, dict | list):
        raise Invalid("The file holds no rules. To remove them all, write `rules: []`.")
    require_storable(found)
    rule_set = parse(RuleSet, {"rules": found} if isinstance(found, list) else found)
    _require_filled(rule_set)
    return rule_set


def write_rules(rules: list[JsonObject]) -> str:
    in_order = parse(RuleSet, {"rules": rules}).model_dump(mode="json", exclude_none=True)
    return yaml.safe_dump(in_order, sort_keys=False, allow_unicode=True, default_flow_style=None)


def _require_filled(rule_set: RuleSet) -> None:
    """A `role:` whose value was forgotten would match every role."""
    for position, rule in enumerate(rule_set.rules):
        for where, part in ((f"rules.{position}", rule), (f"rules.{position}.match", rule.match)):
            for name, value in part:
                if value is None and name in part.model_fields_set:
                    raise Invalid.field(f"{where}.{name}", "has no value; give it one, or leave it out")


def _read_yaml(content: bytes) -> object:
    try:
        _require_modest(yaml.compose(content, _Loader))
        return yaml.load(content, _Loader)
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
    raise TooLarge(f"A rules file may hold {_MOST_VALUES:,} values at most, with its aliases written out.")
