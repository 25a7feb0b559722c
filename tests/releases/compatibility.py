"""Lists the changes that would break a program written for a release. Additions are not among them."""

from dataclasses import dataclass, field

_FLOORS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_CEILINGS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
_ANYTHING = ["string", "number", "boolean", "array", "object", "null"]


def openapi(old, new):
    sent, received = _Schemas(old, new, is_input=True), _Schemas(old, new, is_input=False)
    for path, methods in old["paths"].items():
        for method, before in methods.items():
            place = f"{method.upper()} {path}"
            if (after := new["paths"].get(path, {}).get(method)) is None:
                yield f"{place} was removed"
                continue
            yield from sent.compare(_parameters(before), _parameters(after), place)
            bodies = before.get("requestBody", {}), after.get("requestBody", {})
            if bodies[1].get("required") and not bodies[0].get("required"):
                yield f"{place} body is newly required"
            yield from _content(sent, *bodies, f"{place} body")
            for status, reply in before["responses"].items():
                if status in after["responses"]:
                    yield from _content(received, reply, after["responses"][status], f"{place} {status}")
                else:
                    yield f"{place} {status} was removed"


def tools(old, new):
    for name, tool in old.items():
        if name not in new:
            yield f"{name} was removed"
            continue
        for side, before in tool.items():
            after = new[name][side]
            yield from _Schemas(before, after, is_input=side == "input").compare(before, after, f"{name} {side}")


def calls(old, new):
    for name, before in old.items():
        if (after := new.get(name)) is None:
            yield f"{name} was removed"
            continue
        if after["positional"][: len(before["positional"])] != before["positional"]:
            yield f"{name} takes other positional arguments"
        for parameter, was in before["parameters"].items():
            if (now := after["parameters"].get(parameter)) is None:
                yield f"{name} {parameter} was removed"
            elif was.get("type") != now.get("type") or was.get("many", False) > now.get("many", False):
                yield f"{name} {parameter} was retyped"
            elif lost := set(was.get("choices", ())) - set(now.get("choices", ())):
                yield f"{name} {parameter} lost the value {min(lost)!r}"
        for parameter, now in after["parameters"].items():
            if now["required"] and not before["parameters"].get(parameter, {}).get("required"):
                yield f"{name} {parameter} is newly required"


def migrations(old, new):
    for name, digest in old.items():
        if new.get(name) != digest:
            yield f"{name} was {'edited' if name in new else 'removed'}"


CHECKS = {"openapi": openapi, "commands": calls, "client": calls, "tools": tools, "migrations": migrations}


def _parameters(operation):
    """As the schema of one object."""
    named = {f"{one['in']}.{one['name']}": one for one in operation.get("parameters", ())}
    return {
        "type": "object",
        "properties": {name: one.get("schema", {}) for name, one in named.items()},
        "required": [name for name, one in named.items() if one.get("required")],
    }


def _content(schemas, old, new, place):
    for media, before in old.get("content", {}).items():
        if (after := new.get("content", {}).get(media)) is None:
            yield f"{place} lost {media}"
        else:
            yield from schemas.compare(before.get("schema", {}), after.get("schema", {}), place)


@dataclass
class _Schemas:
    """Input may widen. Output may gain fields and enum values, but not types, and keeps what it promised."""

    old_document: dict
    new_document: dict
    is_input: bool
    _open: set = field(default_factory=set)

    def compare(self, old, new, place):
        if (pair := (id(old), id(new))) in self._open:
            return []  # a schema that refers to itself
        self._open.add(pair)
        before, after = _options(old, self.old_document), _options(new, self.new_document)
        problems = []
        for one in before:
            kinds = {one["type"], "number"} if self.is_input and one["type"] == "integer" else {one["type"]}
            tried = [list(self._plain(one, other, place)) for other in after if other["type"] in kinds]
            problems += min(tried, key=len, default=[f"{place} is no longer {one['type']}"])
        if not self.is_input:
            added = {one["type"] for one in after} - {one["type"] for one in before}
            problems += [f"{place} may now be {kind}" for kind in sorted(added)]
        self._open.remove(pair)
        return problems

    def _plain(self, old, new, place):
        if "enum" in new and "enum" not in old and self.is_input:
            yield f"{place} now takes only certain values"
        if "enum" in new:
            yield from (f"{place} lost the value {one!r}" for one in old.get("enum", ()) if one not in new["enum"])
        stricter, looser = (new, old) if self.is_input else (old, new)
        if stricter.get("format") not in (None, looser.get("format")):
            yield f"{place} has another format"
        for name in stricter.get("required", ()):
            if name not in looser.get("required", ()):
                yield f"{place}.{name} {'is newly required' if self.is_input else 'may now be missing'}"
        if self.is_input:
            yield from (f"{place} has a tighter {limit}" for limit in _tightened(old, new))
        for name, before in old.get("properties", {}).items():
            if name in new.get("properties", {}):
                yield from self.compare(before, new["properties"][name], f"{place}.{name}")
            else:
                yield f"{place}.{name} was removed"
        for keyword in ("items", "additionalProperties"):
            before, after = (one[keyword] if isinstance(one.get(keyword), dict) else {} for one in (old, new))
            if before or after:
                yield from self.compare(before, after, f"{place}[]")


def _tightened(old, new):
    yield from (name for name in _FLOORS if name in new and (name not in old or new[name] > old[name]))
    yield from (name for name in _CEILINGS if name in new and (name not in old or new[name] < old[name]))
    if new.get("pattern") not in (None, old.get("pattern")):
        yield "pattern"
    if new.get("additionalProperties") is False and old.get("additionalProperties") is not False:
        yield "additionalProperties"


def _options(schema, document):
    """The schemas of one type each that a schema allows."""
    if "$ref" in schema:
        target = document
        for step in schema["$ref"].split("/")[1:]:
            target = target[step]
        return _options(target, document)
    if members := schema.get("anyOf") or schema.get("oneOf"):
        return [one for member in members for one in _options(member, document)]
    assert "allOf" not in schema, "This check cannot read allOf yet."
    if "const" in schema:
        schema = schema | {"enum": [schema["const"]]}
    kinds = schema.get("type", _ANYTHING)
    return [schema | {"type": kind} for kind in ([kinds] if isinstance(kinds, str) else kinds)]
