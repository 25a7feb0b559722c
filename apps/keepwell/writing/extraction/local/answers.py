"""Puts a plain question and a reply of a few words together as one statement, in the first person."""

import re

from keepwell.core.text import word_set
from keepwell.writing.extraction.local import lexicon

_NOT_NAMES = lexicon.FUNCTION_WORDS | word_set("alone abroad home nowhere none remote remotely retired")
_YES = re.compile(r"yes|yeah|yep|yup", re.I)
_NO = re.compile(r"no|nope|nah", re.I)
_POLAR = re.compile(r"(do|are) you ((?:(?!\b(?:or|you|me|that|this|it)\b)[^,?]){3,80})\?", re.I)
_NAME = r"[A-Z][\w-]*(?: [A-Z][\w-]*){0,2}"
_JOB = rf"(?i:(?:an? )?(?:\w+ )?{lexicon.either(lexicon.OCCUPATIONS)})"
# Each has a question, the form that its reply must have, and the statement that the two make.
_OPEN = [
    (re.compile(rf"{question}\?", re.I), re.compile(reply), statement)
    for question, reply, statement in (
        (r"where (?:do you live|are you (?:based|living))(?: now| these days)?", _NAME, "I live in {reply}"),
        (r"where do you (work|study)", _NAME, "I {0} at {reply}"),
        (r"what do you do(?: for (?:work|a living))?", _JOB, "I work as {reply}"),
        (r"how old are you", r"\d{1,3}", "I am {reply}"),
        (r"(?:what|who) (is|are) your ([\w' ]{2,40})", r"[\w@.+-]+(?: [A-Z\d][\w-]*){0,2}", "My {1} {0} {reply}"),
    )
]


def combined(question: str, reply: str) -> str | None:
    """Returns None unless both are so plain that the statement can say nothing else than they do."""
    if polar := _POLAR.fullmatch(question):
        about = re.sub(r"\byour\b", "my", polar[2])
        is_state = polar[1].lower() == "are"
        if _NO.fullmatch(reply):
            return f"I {'am' if is_state else 'do'} not {about}"
        if _YES.fullmatch(reply) and not re.search(r"\bany", about):
            return f"I am {about}" if is_state else f"I {about}"
        return None
    if reply.lower() in _NOT_NAMES:
        return None
    for asked, form, statement in _OPEN:
        if (found := asked.fullmatch(question)) and form.fullmatch(reply):
            return statement.format(*found.groups(), reply=reply)
    return None
