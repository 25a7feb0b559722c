"""Reads and writes suites as YAML. Values are read as the text that was typed, and an error names its line."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import cast

import yaml
from pydantic import ValidationError

from keepwell.core.errors import Invalid, TooLarge
from keepwell.core.shapes import JsonObject
from keepwell.core.storable import require_storable
from keepwell.core.yaml_files import compose_yaml
from keepwell.evaluation.suites.phrases import quoted
from keepwell.evaluation.suites.shapes import Suite

BUILTIN = Path(__file__).parents[1] / "builtin"
FILE_BYTES = 4 * 1024 * 1024
_MAX_DEPTH = 20
_CORE_TAG = "tag:yaml.org,2002:"
_VALUELESS_KEYS = ("stored", "held", "retired")
# Only under these keys are numbers, booleans and null read as such.
_TYPED_KEYS = ("filters", "metadata")
_JSON_SCALAR = re.compile(r"true|false|null|-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?(e[-+][0-9]{1,2})?")
_ACCIDENTAL_COMMENT = re.compile(r"[ \t]+#\w")


def read_suites(paths: Sequence[Path]) -> list[Suite]:
    """Reads the suites at these paths. A folder stands for the YAML files in it."""
    suites = [_read(file) for path in paths for file in _files(path)]
    names = Counter((suite.name, case.name) for suite in suites for case in suite.cases)
    [((suite_name, case_name), count)] = names.most_common(1)
    if count > 1:
        raise Invalid(
            f"{count} files named {suite_name!r} have a case named {case_name!r}; give each file its own `name`."
        )
    return suites


def write_suite(suite: JsonObject) -> str:
    return yaml.safe_dump(suite, sort_keys=False, allow_unicode=True, width=120)


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if files := sorted(one for one in path.iterdir() if one.suffix.lower() in (".yaml", ".yml")):
        return files
    raise Invalid(f"{path} holds no .yaml file.")


def _read(path: Path) -> Suite:
    try:
        with path.open("rb") as file:
            suite = _parsed(file.read(FILE_BYTES + 1))
    except OSError as error:
        raise Invalid(f"{path}: {error.strerror}.") from None
    except Invalid as error:
        raise Invalid(f"{path}: {error.detail}") from None
    return suite.model_copy(update={"name": suite.name or path.stem})


def _parsed(content: bytes) -> Suite:
    if len(content) > FILE_BYTES:
        raise TooLarge(f"A suite may have {FILE_BYTES:,} bytes at most.")
    root = compose_yaml(content)
    if not isinstance(root, yaml.MappingNode):
        raise Invalid("The file holds no suite. It needs `cases:`, and a list of them below.")
    try:
        return Suite.model_validate(_Reader().value(root))
    except ValidationError as error:
        problems = error.errors(include_input=False, include_url=False)
    # A misspelt field is reported as both unknown and missing. The unknown one is the cause, so it is shown.
    problem = min(problems, key=lambda one: one["type"] != "extra_forbidden")
    message = "is not a known field" if problem["type"] == "extra_forbidden" else problem["msg"]
    names = [part for part in problem["loc"] if isinstance(part, str) and part != "[key]"]
    subject = f"{quoted(names[-1])}: " if names else ""
    raise _error_at(_nearest(root, problem["loc"]), f"{subject}{message.removeprefix('Value error, ')}.")


class _Reader:
    """Converts YAML nodes to plain values, and limits the size that aliases can expand to."""

    def __init__(self) -> None:
        self._characters_left = FILE_BYTES

    def value(self, node: yaml.Node, *, typed: bool = False, depth: int = 0) -> object:
        if depth > _MAX_DEPTH:
            raise _error_at(node, f"This is nested more than {_MAX_DEPTH} levels deep.")
        if not node.tag.startswith(_CORE_TAG):
            raise _error_at(node, "Put quotes around a text that begins with `!`.")
        if isinstance(node, yaml.ScalarNode):
            return self._scalar(node, typed=typed)
        if isinstance(node, yaml.SequenceNode):
            return [self.value(one, typed=typed, depth=depth + 1) for one in node.value]
        merged = dict[object, object]()
        found = dict[object, object]()
        for key, member in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _error_at(key, "Put quotes around a text that begins with a brace or a bracket.")
            name = self._text(key)
            if name in found:
                raise _error_at(key, f"{quoted(name)} is given a second time. Is a dash missing before a step?")
            if member.tag == f"{_CORE_TAG}null" and not typed:
                if name not in _VALUELESS_KEYS:
                    raise _error_at(
                        key, f"{quoted(name)} has no value. If it is part of a text, put quotes around that."
                    )
                found[name] = None
            elif key.tag == f"{_CORE_TAG}merge" and isinstance(member, yaml.MappingNode):
                merged |= cast(dict[object, object], self.value(member, typed=typed, depth=depth + 1))
            else:
                found[name] = self.value(member, typed=typed or name in _TYPED_KEYS, depth=depth + 1)
        return merged | found

    def _scalar(self, node: yaml.ScalarNode, *, typed: bool) -> object:
        text = self._text(node)
        if node.style:
            return text
        if _ACCIDENTAL_COMMENT.match(node.end_mark.buffer or "", node.end_mark.pointer):
            raise _error_at(node, "`#` starts a comment. Put quotes around the text, or a space after the `#`.")
        return json.loads(text) if typed and _JSON_SCALAR.fullmatch(text) else text

    def _text(self, node: yaml.ScalarNode) -> str:
        text: str = node.value
        self._characters_left -= len(text)
        if self._characters_left < 0:
            raise TooLarge(f"A suite may have {FILE_BYTES:,} characters at most, with its aliases written out.")
        try:
            require_storable(text, ("This text",))
        except Invalid as error:
            raise _error_at(node, error.detail) from None
        return text


def _nearest(node: yaml.Node, path: Sequence[str | int]) -> yaml.Node:
    """Returns the node nearest to an error's path. Parts that the file's short forms leave out are skipped."""
    for part in path:
        if isinstance(node, yaml.MappingNode):
            node = next((member for key, member in node.value if key.value == part), node)
        elif isinstance(node, yaml.SequenceNode) and isinstance(part, int):
            node = node.value[part]
    return node


def _error_at(node: yaml.Node, problem: str) -> Invalid:
    return Invalid(f"line {node.start_mark.line + 1}: {problem}")
