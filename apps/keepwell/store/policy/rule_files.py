"""Rules as a YAML or JSON file."""

from typing import BinaryIO

import yaml

from keepwell.core import limits
from keepwell.core.decoding import decode
from keepwell.core.errors import Invalid, TooLarge
from keepwell.core.shapes import JsonObject, parse
from keepwell.core.storable import read_json, require_storable
from keepwell.core.yaml_files import read_yaml
from keepwell.store.policy.rules import RuleSet


def read_rules(file: BinaryIO) -> RuleSet:
    content = file.read(limits.RULES_FILE_BYTES + 1)
    if len(content) > limits.RULES_FILE_BYTES:
        raise TooLarge(f"A rules file may have {limits.RULES_FILE_BYTES:,} bytes at most.")
    is_json = file.name.lower().endswith(".json")
    found = read_json(decode(content)[0], field="file") if is_json else read_yaml(content)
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
    """Refuses a field with no value, since a `role:` whose value was forgotten would match every role."""
    for position, rule in enumerate(rule_set.rules):
        for where, part in ((f"rules.{position}", rule), (f"rules.{position}.match", rule.match)):
            for name, value in part:
                if value is None and name in part.model_fields_set:
                    raise Invalid.field(f"{where}.{name}", "has no value; give it one, or leave it out")
