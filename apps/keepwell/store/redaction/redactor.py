"""Runs the detectors over text and JSON, and replaces what they find."""

import re
from bisect import bisect_right
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from typing import Any

from keepwell.core import limits
from keepwell.core.errors import TooLarge
from keepwell.store.redaction import answers
from keepwell.store.redaction.assignments import assigned_secret, find_connection_secrets, link_after
from keepwell.store.redaction.cards import find_cards
from keepwell.store.redaction.encoded import Keys, holds_json, member_name, rewrite_json
from keepwell.store.redaction.names import find_mentions, is_opaque, is_secret, secret_type_of
from keepwell.store.redaction.passwords import find_logins, find_passwords_near
from keepwell.store.redaction.personal import find_personal_data
from keepwell.store.redaction.private import find_private_text
from keepwell.store.redaction.providers import find_private_keys, find_provider_credentials
from keepwell.store.redaction.statements import names_the_secret_itself, phrase_at, stated_secrets
from keepwell.store.redaction.values import Hit
from keepwell.store.redaction.vocabulary import UNSPACED

PERSONAL_KINDS = frozenset({"email", "phone", "national_id", "iban", "ip_address"})

# Earlier markers are left alone. So are base64 files, whose random bytes sooner or later spell a key's prefix.
_LEFT_ALONE = re.compile(r"\[REDACTED:[a-z_]{1,20}\]|;base64,[A-Za-z0-9+/]++=*+")
_WORD = re.compile(rf"""[^\s"'`“”(),;{UNSPACED}]{{6,}}""")
# A message has its words in one of these members.
_MESSAGE_MEMBERS = ("content", "text")
# This is valid JSON, but in a message it is only a quotation.
_QUOTATION = re.compile(r'"[^"\\]*+"')
# Both bounds keep the work linear on input built to need one more round each time.
_MOST_PASSES = 5
_DEEPEST_ENCODING = 4


class Redactor:
    """Replaces each secret with "[REDACTED:<kind>]", and counts them in `found`."""

    def __init__(self, *, personal: bool = False) -> None:
        self.personal = personal
        self.found: Counter[str] = Counter()
        self._labels = 0
        # A secret that was found by its label is also redacted wherever else it appears. This has each one's kind.
        self._known: dict[str, str] = {}
        self._other_numbers: set[str] = set()
        self._earlier: Sequence[str] = ()
        self._messages: deque[str] = deque(maxlen=answers.EARLIER_MESSAGES)

    def text(self, text: str) -> str:
        redacted: str = self.json(text)
        return redacted

    def json(self, value: Any, *, earlier: Sequence[str] = ()) -> Any:
        """Returns a copy of the same shape. An integer that is a secret becomes a string.

        If the value is a message, `earlier` has the text of those before it, whose question it may answer.
        """
        known = len(self._known)
        self._earlier = earlier
        value = self._walk(value)
        # A second pass finds a secret that appeared before the label that identified it.
        return self._walk(value) if len(self._known) > known else value

    def _walk(self, value: Any) -> Any:
        self._messages.clear()
        # This uses a stack and not recursion, because the sender chooses the depth.
        root = [value]
        pending: list[tuple[Any, Any, str]] = [(root, 0, "")]
        while pending:
            container, place, name = pending.pop()
            item = container[place]
            if isinstance(item, str):
                container[place] = self._string(item, name)
            elif isinstance(item, dict):
                members: dict[Any, Any] = {}
                keys = Keys()
                inside = []
                for key, member in item.items():
                    kept = keys.distinct(key, self._string(key, "")) if isinstance(key, str) else key
                    members[kept] = member
                    inside.append((members, kept, member_name(str(key), name, keys)))
                container[place] = members
                pending.extend(reversed(inside))
            elif isinstance(item, list | tuple):
                items = list(item)
                container[place] = items
                pending.extend((items, index, name) for index in reversed(range(len(items))))
            elif isinstance(item, int) and 100 <= item < 10**40:
                redacted = self._string(str(item), name)
                container[place] = item if redacted.isdigit() else redacted
        return root[0]

    def _string(self, text: str, name: str, depth: int = 0) -> str:
        """Redacts one string. `name` is the JSON member that holds it, and `depth` counts the strings around it."""
        if (
            depth < _DEEPEST_ENCODING
            and holds_json(text)
            and not (name in _MESSAGE_MEMBERS and _QUOTATION.fullmatch(text))
        ):
            outer = "" if name in _MESSAGE_MEMBERS else name
            return rewrite_json(text, lambda value, member: self._string(value, member or outer, depth + 1))
        if kind := self._known.get(text):
            return self._replace(text, [Hit(0, len(text), kind)])
        if name not in _MESSAGE_MEMBERS:
            return self._without_secrets(text, name, ())
        # A value may hold a conversation of its own, as a saved state or a pasted export does.
        earlier = self._earlier if self._earlier and not depth else [*self._earlier, *self._messages]
        text = self._without_secrets(text, "", earlier)
        self._messages.append(text)
        return text

    def _without_secrets(self, text: str, name: str, earlier: Sequence[str]) -> str:
        secret_type = secret_type_of(name) if name else None
        # Replacing one secret changes the context of the words around it, so look again until nothing is found.
        for _ in range(_MOST_PASSES):
            if secret_type and is_secret(secret_type, text):
                hits = [Hit(0, len(text), secret_type.kind)]
            else:
                hits = self._find(text, name, earlier)
            if not hits:
                return text
            text = self._replace(text, hits)
        return self._replace(text, [Hit(0, len(text), "secret")])

    def _find(self, text: str, name: str, earlier: Sequence[str]) -> list[Hit]:
        question = answers.open_question(earlier)
        if len(text) < 6 and question is None:
            return []
        label = earlier[-1] if earlier else name
        hits = [
            *find_private_text(text),
            *find_private_keys(text),
            *find_provider_credentials(text),
            *find_cards(text, label, self._other_numbers),
            *find_connection_secrets(text),
            *self._find_named(text),
            *find_logins(text),
            *(answers.find_answers(text, question) if question else ()),
            *self._find_known(text),
            *(find_personal_data(text, label) if self.personal else ()),
            *answers.find_repeated_passwords(text, earlier),
        ]
        # A hit that lies wholly inside a protected span is dropped.
        protected = [(-1, -1), *(match.span() for match in _LEFT_ALONE.finditer(text))]
        return [hit for hit in hits if protected[bisect_right(protected, (hit.start, len(text))) - 1][1] < hit.end]

    def _find_named(self, text: str) -> list[Hit]:
        """Finds the secrets whose name is in the text: assigned to it, stated in a sentence, or given as an answer."""
        hits: list[Hit] = []
        mentions = []
        in_prose = []
        for mention in find_mentions(text):
            if hits and mention.start < hits[-1].end:
                continue
            self._labels += 1
            if self._labels > limits.SECRET_LABELS:
                raise TooLarge(
                    'This request has too many labels such as "password:" to check for secrets; '
                    f"the limit is {limits.SECRET_LABELS:,}. Send it in parts."
                )
            mentions.append(mention)
            link = link_after(text, mention)
            if link is None:
                hits += stated_secrets(text, mention)
                if mention.is_password and names_the_secret_itself(text, mention):
                    in_prose.append(mention.start)
            elif hit := phrase_at(text, link.end(), mention) or assigned_secret(text, mention, link):
                hits.append(hit)
        return [*hits, *answers.find_answers_in_transcript(text, mentions), *find_passwords_near(text, in_prose)]

    def _find_known(self, text: str) -> Iterator[Hit]:
        if not self._known:
            return
        for word in _WORD.finditer(text):
            for spelling in (word[0], word[0].rstrip(".:?"), word[0].rstrip(".:?!")):
                if kind := self._known.get(spelling):
                    yield Hit(word.start(), word.start() + len(spelling), kind)
                    break

    def _replace(self, text: str, hits: list[Hit]) -> str:
        """Replaces the hits with markers.

        Hits that overlap become one marker of the first one's kind. Of two that start at one place, the first is that
        of the more reliable detector, which `_find` lists earlier.
        """
        pieces: list[str] = []
        position = 0
        for hit in sorted(hits, key=lambda hit: hit.start):
            if hit.start >= position:
                pieces += text[position : hit.start], f"[REDACTED:{hit.kind}]"
                self.found[hit.kind] += 1
                secret = text[hit.start : hit.end]
                if is_opaque(secret, 6):
                    self._known[secret] = hit.kind
            # Page breaks stay, so that a document's pages keep their numbers.
            pieces.append("\f" * text.count("\f", max(position, hit.start), hit.end))
            position = max(position, hit.end)
        return "".join([*pieces, text[position:]])


def personal_kinds(value: Any) -> set[str]:
    """Returns the kinds of personal data that a text or a JSON value holds."""
    redactor = Redactor(personal=True)
    redactor.json(value)
    return set(redactor.found.keys() & PERSONAL_KINDS)
