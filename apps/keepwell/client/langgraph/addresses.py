"""Maps a LangGraph item's namespace and key to a memory's key, and to the user who owns the item."""

from collections.abc import Sequence
from urllib.parse import unquote

from langgraph.store.base import MatchCondition

Namespace = tuple[str, ...]
USER = "{user_id}"


def folder(namespace: Namespace) -> str:
    """Returns the prefix of a namespace's keys. Two slashes occur only at the start, so "contains" tests a prefix."""
    return "//" + "".join(f"{_escaped(label)}/" for label in namespace)


def key_of(namespace: Namespace, key: str) -> str:
    return folder(namespace) + _escaped(key)


def address_of(memory_key: str) -> tuple[Namespace, str]:
    *namespace, key = map(unquote, memory_key.removeprefix("//").split("/"))
    return tuple(namespace), key


def user_of(namespace: Namespace, patterns: Sequence[Namespace]) -> str | None:
    for pattern in patterns:
        if len(namespace) >= len(pattern) and _labels_match(pattern, namespace, ("*", USER)):
            return namespace[pattern.index(USER)]
    return None


def spans_users(prefix: Namespace, patterns: Sequence[Namespace]) -> bool:
    """Returns whether the namespaces under this prefix may belong to different users."""
    first = next((pattern for pattern in patterns if _labels_match(pattern, prefix, ("*", USER))), ())
    return len(first) > len(prefix)


def matches(namespace: Namespace, condition: MatchCondition) -> bool:
    step = {"prefix": 1, "suffix": -1}[condition.match_type]
    return len(namespace) >= len(condition.path) and _labels_match(condition.path[::step], namespace[::step], ("*",))


def _labels_match(pattern: Namespace, namespace: Namespace, wildcards: Namespace) -> bool:
    return all(wanted in (label, *wildcards) for wanted, label in zip(pattern, namespace, strict=False))


def _escaped(label: str) -> str:
    return label.replace("%", "%25").replace("/", "%2F")
