"""Says which of a memory's other fields are cleared when its text is rewritten, since they would assert the old."""

import re
from collections.abc import Iterator

from keepwell.core.shapes import JsonObject
from keepwell.store.memories.state import State
from keepwell.store.passages.terms import passage_words

STRUCTURED = ("value", "episode", "procedure")
# So that "5,000" states 5000, and "e-mail" states "email".
_SEPARATORS = re.compile(r"(?<=\d)[,. ](?=\d{3}\b)|(?<=\w)-(?=\w)")


def outdated_by(state: State, text: str) -> dict[str, object]:
    """Returns the fields that a new text clears: relations, entities, and any with words that only the old text has."""
    if text == state.text:
        return {}
    old = _words(state.text)
    new = _words(text)
    outdated: dict[str, object] = {"relations": (), "entities": ()}
    for name, field in state.model_dump(include=set(STRUCTURED)).items():
        unstated = [part for part in _parts(field) if not part <= new]
        # A single value is the fact itself, even where the old text spelt it otherwise, as "5k" for 5000.
        is_single = not isinstance(field, dict | list)
        if any(is_single or part <= old for part in unstated):
            outdated[name] = None
    return outdated


def beside_text(state: State, proposed: JsonObject) -> JsonObject:
    """Returns, for a reviewer, all that a proposal says besides its text. `proposed` has a held correction's fields."""
    fields = state.model_dump(mode="json", include={*STRUCTURED, "metadata"}) | proposed
    said = {name: fields[name] for name in STRUCTURED if fields[name] is not None}
    # A decision's reason is kept there, and contexts quote it.
    if state.scope.shared and "reason" in (fields["metadata"] or {}):
        said["metadata"] = fields["metadata"]
    return said


def cleared(state: State, proposed: JsonObject) -> JsonObject:
    """Returns the edits that leave a proposal nothing but its text."""
    said = beside_text(state, proposed)
    edits: JsonObject = dict.fromkeys([*said, "relations", "entities"])
    if "metadata" in said:
        edits["metadata"] = {name: value for name, value in said["metadata"].items() if name != "reason"}
    return edits


def _parts(field: object) -> Iterator[set[str]]:
    """Yields the words of each string or number in a JSON value."""
    if isinstance(field, dict | list):
        for member in field.values() if isinstance(field, dict) else field:
            yield from _parts(member)
    elif field is not None:
        yield _words(str(field).removesuffix(".0"))


def _words(text: str) -> set[str]:
    return set(passage_words(_SEPARATORS.sub("", text).casefold()))
