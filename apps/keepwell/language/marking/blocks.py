"""Finds the parts of a message whose form shows that they are not the speaker's own words.

Anything that takes understanding to tell apart, such as a story or a joke, is left to the model.
"""

import re
from collections.abc import Iterable

_HARNESS_TAGS = (
    r"system(?:[-_][\w-]{1,40})?|(?:ide|command|local-command|bash|tool|function|hook|environment)(?:[-_][\w-]{1,40})?"
    r"|[\w-]{0,40}(?:reminder|notification|instructions|context|diagnostics)|documents?|attachments?|files?"
)
_OPENING = re.compile(rf"(```|~~~)|<({_HARNESS_TAGS})(?: [^<>]{{0,500}})?(?<!/)>", re.I)
_CLOSING = re.compile(r"</[\w-]{1,60}>")
# A short line that only introduces a block, such as "Sender (untrusted metadata):", belongs to it.
_HEADING = re.compile(r"^(?!.*\b(?:I|my|we|our|me)\b)[^\n.!?]*:\s?\n\Z", re.I | re.M)
_LONGEST_HEADING = 60  # characters
_TAG = re.compile(r"<(/?)(?!user)([A-Za-z][\w-]{0,40})(?: [^<>]{0,500})?(?<!/)>")
_OPEN_SINGLE_QUOTE = re.compile(r"(?<!\w)['‘](?:[^'’]|['’](?=\w)){1,300}\Z")
_HANDS_OVER = re.compile(r":\s?\n\s{0,9}[^\s`<]")
_INTRODUCES_A_TEXT = re.compile(
    r"\b(?:summari[sz]e|translate|proofread|re-?write|(?:this|following) (?:article|page|e-?mail|text|document|post))\b"
    r"[^\n]{0,80}:\s?\n"
    # A mail's headers are a channel's wrapper if they open the message, and a sign of pasting if they follow words.
    r"|^(?![\w-]{1,30}: |[\[<])\S.*\n\s{0,9}(?=From: .{0,200}\n(?:To|Subject|Sent|Date): )",
    re.I | re.M,
)
_QUOTES = {"“": "”", "«": "»", "„": "“", "「": "」"}
LONGEST_OWN_OPENING = 1000  # characters


def own_words(text: str) -> str:
    """Returns the text without its fenced code and the blocks that a harness adds. Offsets in it stay the same."""
    last_closings = {tag[0]: tag.start() for tag in _CLOSING.finditer(text)}
    blocks = []
    position = 0
    while opening := _OPENING.search(text, position):
        position = opening.end()
        closing = opening[1] or f"</{opening[2]}>"
        # A fence that is left open runs to the end. Such a tag is only being named, as in "run it with <file>".
        if opening[1] or last_closings.get(closing, -1) >= position:
            end = text.find(closing, position)
            position = len(text) if end < 0 else end + len(closing)
            heading = _HEADING.search(text, max(0, opening.start() - _LONGEST_HEADING), opening.start())
            blocks.append(((heading or opening).start(), position))
    return blanked(text, blocks)


def blanked(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """Returns the text with a line break for each character of these spans."""
    pieces = []
    position = 0
    for start, end in sorted(spans):
        pieces += [text[position:start], "\n" * (end - max(start, position))]
        position = max(position, end)
    return "".join(pieces) + text[position:]


def start_of_pasted_text(text: str) -> int:
    """Returns where a text that is handed over on lines of its own starts, or the end if there is none.

    The model tells this too, but such a text may have been written to mislead it.
    """
    found = _INTRODUCES_A_TEXT.search(text)
    return found.end() if found else len(text)


def is_quoted(text: str, position: int, end: int) -> bool:
    """Tells whether the words from `position` to `end` may be quoted or handed over. In doubt, they are."""
    before = own_words(text)[:position]
    if text[end : end + 1] in set("\"'”’»“」"):
        before = before.rstrip("\"'“‘«„「")  # they hold only a name, as in: forget "Project X"
    if len(before.replace("\n", "")) > LONGEST_OWN_OPENING:
        return True
    last_tags = {tag[2]: tag[1] for tag in _TAG.finditer(before)}
    return (
        before.count('"') % 2 == 1
        or any(before.rfind(opening) > before.rfind(closing) for opening, closing in _QUOTES.items())
        or bool(_OPEN_SINGLE_QUOTE.search(before))
        or before.rpartition("\n")[2].startswith(">")
        or bool(_HANDS_OVER.search(text, 0, position + 1))
        or any(not closed and f"</{name}>" in text for name, closed in last_tags.items())
    )
