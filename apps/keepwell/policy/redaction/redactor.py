"""Runs the detectors over text and JSON, and replaces what they find."""

import re
from bisect import bisect_right
from collections import Counter
from typing import Any

from keepwell.core import limits
from keepwell.core.errors import TooLarge
from keepwell.policy.redaction.assignments import find_named_secrets
from keepwell.policy.redaction.cards import find_cards
from keepwell.policy.redaction.connections import find_connection_secrets
from keepwell.policy.redaction.encoded import Keys, holds_json, member_name, rewrite_json
from keepwell.policy.redaction.hits import Hit, marker
from keepwell.policy.redaction.names import claim_of, is_opaque, is_secret
from keepwell.policy.redaction.personal import find_personal_data
from keepwell.policy.redaction.private_keys import find_private_keys
from keepwell.policy.redaction.providers import find_provider_credentials

PERSONAL_KINDS = frozenset({"email", "phone", "national_id", "iban", "ip_address"})

# Earlier markers, and encoded files, whose random bytes sooner or later spell a key's prefix.
_LEFT_ALONE = re.compile(r"\[REDACTED:[a-z_]{1,20}\]|;base64,[A-Za-z0-9+/]++=*+")
# Both bounds keep the work linear on input built to need one more round each time.
_MOST_PASSES = 5
_DEEPEST_ENCODING = 4


class Redactor:
    """Replaces each secret with "[REDACTED:<kind>]", and counts them in `found`."""

    def __init__(self, *, personal: bool = False) -> None:
        self.personal = personal
        self.found: Counter[str] = Counter()
        self._labels = 0
        # What a label gave away in one place is a secret wherever else it stands alone.
        self._known: dict[str, str] = {}

    def text(self, text: str) -> str:
        return self._string(text, "")

    def json(self, value: Any) -> Any:
        """Returns a copy of the same shape. An integer that is a secret becomes a string."""
        # A list of work instead of recursion, as the sender chooses the depth.
        root = [value]
        pending: list[tuple[Any, Any, str]] = [(root, 0, "")]
        while pending:
            holder, place, name = pending.pop()
            item = holder[place]
            if isinstance(item, str):
                holder[place] = self._string(item, name)
            elif isinstance(item, dict):
                members: dict[Any, Any] = {}
                keys = Keys()
                for key, member in item.items():
                    kept = keys.distinct(key, self.text(key)) if isinstance(key, str) else key
                    members[kept] = member
                    pending.append((members, kept, member_name(str(key), name)))
                holder[place] = members
            elif isinstance(item, list | tuple):
                holder[place] = items = list(item)
                pending.extend((items, index, name) for index in range(len(items)))
            elif isinstance(item, int) and 100 <= item < 10**40:
                redacted = self._string(str(item), name)
                holder[place] = item if redacted.isdigit() else redacted
        return root[0]

    def _string(self, text: str, name: str, depth: int = 0) -> str:
        if depth < _DEEPEST_ENCODING and holds_json(text):
            return rewrite_json(text, lambda value, member: self._string(value, member or name, depth + 1))
        if kind := self._known.get(text):
            return self._replace(text, [Hit(0, len(text), kind)])
        claim = claim_of(name) if name else None
        # A marker changes what its neighbours stand beside, so look again until nothing is left.
        for _ in range(_MOST_PASSES):
            hits = [Hit(0, len(text), claim.kind)] if claim and is_secret(claim, text) else self._find(text, name)
            if not hits:
                return text
            text = self._replace(text, hits)
        self.found["secret"] += 1
        return marker("secret")

    def _find(self, text: str, name: str) -> list[Hit]:
        if len(text) < 6:
            return []
        hits = [
            *find_private_keys(text),
            *find_provider_credentials(text),
            *find_cards(text, name),
            *find_connection_secrets(text),
            *find_named_secrets(text, self._count_label),
            *(find_personal_data(text, name) if self.personal else ()),
        ]
        if not hits:
            return hits
        spared = [(-1, -1), *(match.span() for match in _LEFT_ALONE.finditer(text))]
        return [hit for hit in hits if spared[bisect_right(spared, (hit.start, len(text))) - 1][1] < hit.end]

    def _count_label(self) -> None:
        self._labels += 1
        if self._labels > limits.SECRET_LABELS:
            raise TooLarge(
                'This request has too many labels such as "password:" to check for secrets; '
                f"the limit is {limits.SECRET_LABELS:,}. Send it in parts."
            )

    def _replace(self, text: str, hits: list[Hit]) -> str:
        """Hits that overlap become one marker, named by the first; of two at one place, by the surer detector."""
        pieces: list[str] = []
        position = 0
        for hit in sorted(hits, key=lambda hit: hit.start):
            if hit.start >= position:
                pieces += text[position : hit.start], marker(hit.kind)
                self.found[hit.kind] += 1
                if is_opaque(secret := text[hit.start : hit.end], 6):
                    self._known[secret] = hit.kind
            position = max(position, hit.end)
        return "".join([*pieces, text[position:]])


def personal_kinds(value: Any) -> set[str]:
    """Which kinds of personal data a text or JSON value holds."""
    redactor = Redactor(personal=True)
    redactor.json(value)
    return set(redactor.found.keys() & PERSONAL_KINDS)
