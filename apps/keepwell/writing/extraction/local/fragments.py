"""Says in full what people tell about themselves with no verb, as in "52M, plumber, three kids"."""

import re

from keepwell.writing.extraction.local import lexicon, spelling
from keepwell.writing.extraction.local.lexicon import either

_JOB = rf"(?:an? )?((?:(?!{either(lexicon.FUNCTION_WORDS)}\b)[\w-]+ ){{0,2}}{either(lexicon.OCCUPATIONS)})"
_TRAIT = rf"(?:just |only )?({either(lexicon.DIETS)}|\w+[ -]intolerant|(?:gluten|dairy|nut)[ -]free|diabetic|co?eliac)"
_AGE = r"([1-9]\d) ?(?:(?-i:[MF])|y/?o|years old)"
_KIN = rf"(?:two|three|four|five|[2-9]) (?:children|(?:kid|son|daughter|{either(lexicon.PETS)})s)"
_FRAGMENTS = [
    (re.compile(pattern, re.I), statement)
    for pattern, statement in (
        (_AGE, "I am {} years old"),
        (_JOB, "I am a {}"),
        (_TRAIT, "I am {}"),
        (r"(married|single|divorced|widowed|retired)", "I am {}"),
        (rf"({_KIN})", "I have {}"),
        (r"((?:learning|studying|living in|training for) .+)", "I am {}"),
    )
]
_INTRODUCTION = re.compile(r"^\W*(?:(?:a (?:bit|little)|some (?:things|facts)) )?about me\b", re.I | re.M)
_ABOUT_NEEDS = re.compile(r"^(?:any|do you have|what are your)\b.*\b(?:diet|allerg|restriction|condition)", re.I)
_CONTACT = re.compile(
    r"(e-?mail|text|sms|phone|whatsapp) (?:is|works) (?:best|better|easiest)(?: for me| to reach me)?", re.I
)


def about_speaker(sentence: str, turn: str, question: str) -> list[str]:
    """A bare "vegan" may be a topic or an order, so something must show that it describes the speaker."""
    sentence = sentence.rstrip(".! ")
    if contact := _CONTACT.fullmatch(sentence):
        return [f"I prefer to be contacted by {contact[1].lower()}"]
    first, *others = sentence.split(", ")
    if re.fullmatch(rf"(?:{_JOB}|{_TRAIT}|{_AGE}) here", first, re.I):
        first = first[: -len(" here")]
    elif not (
        (others and re.fullmatch(_AGE, first, re.I))
        or _INTRODUCTION.search(turn[:200])
        or (_ABOUT_NEEDS.search(question) and re.fullmatch(_TRAIT, first, re.I))
    ):
        return []
    opening = _in_full(first)
    if opening is None or (sentence.endswith("?") and not others):
        return []
    said = [_in_full(one) for one in others]
    # "68F, light wind" is the weather.
    if re.fullmatch(_AGE, sentence.partition(", ")[0], re.I) and others and not any(said):
        return []
    return [opening, *filter(None, said)] if all(said) else [opening, ", ".join(others)]


def _in_full(fragment: str) -> str | None:
    for pattern, statement in _FRAGMENTS:
        if found := pattern.fullmatch(fragment):
            what = found[1] if found[1][:2].isupper() else found[1][0].lower() + found[1][1:]
            return re.sub(r"^I am a (?=[aeio])", "I am an ", statement.format(what))
    whole = spelling.with_subject(fragment)
    return whole if whole.startswith("I ") and whole != fragment else None
