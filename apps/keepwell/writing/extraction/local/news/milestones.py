"""Events in a life whose words do not name what they end, as "I graduated" ends being a student."""

import re

from keepwell.writing.extraction.endings import ANY, Ending, Tie
from keepwell.writing.extraction.local.lexicon import one_of
from keepwell.writing.extraction.terms import roots

_BECAME = r"(?:(?:was|got|been|am|is|are|went|gone|became|become|turned) )*(?:a |fully |newly )?"
_MATE = r"(?:wife|husband|partner|(?:girl|boy)friend|fianc\w+)"
_COUPLE = rf"(?:(?:my {_MATE}(?: \w+)? and I|we) )?(?:have |are |just |finally )*"
_BABY = r"(?:baby(?: boy| girl)?|son|daughter|little (?:boy|girl|one)|twins|kid|child)"
_HOME = r"(?:house|home|flat|apartment|condo|place)"
_EATING = (
    r"(?:(?:started|began|(?:am|went|gone) back to|am) eating|eat|reintroduced) (?:(?!fake|veg|mock"
    r"|soy|plant)\w+ ){0,3}"
)
_BORN = rf"""
    (?:had|welcomed) (?:the|my|our|her|their|a) (?:first )?{_BABY}
    gave birth\b.*|(?:became|am) a (?:new )?(?:mum|mom|dad)
    (?:(?:my|our|the) )?(?:first )?{_BABY}(?: \w+)? (?:was born|were born|(?:has )?arrived|is here)
"""
# What is ended, in the words that `endings.held` gives to a statement, and the events that end it.
_EVENTS = {
    "employer": rf"""
        {_BECAME}(?:laid off|fired|sacked|let go|made redundant|unemployed|between jobs|out of work|self-employed)
        resigned|quit|(?:lost|quit|left) (?:my|his|her) job
        (?:went|gone) freelance|(?:changed|switched) (?:jobs|employers)
        (?:handed in|gave|put in) (?:my )?(?:two weeks'? )?(?:notice|resignation)|(?:got|started|have) (?:a|my) new job
        (?:they|the company|work|my \w+) (?:let me go|laid me off|fired me|made me redundant)
    """,
    "job": rf"{_BECAME}retired|(?:changed|switched) careers|took early retirement",
    "career": rf"{_BECAME}promoted to .*",
    "jobless": r"""
        (?:got|found|landed|started|accepted|have|took) (?:an?|my|the) (?:[\w-]+ )?job\b(?! interview| offer).*
        (?:got|was) hired\b.*|start(?:ed)? work(?:ing)? (?:at|as|for) .*|(?:accepted|signed) (?:an?|the) offer\b.*
        (?:my |the )?job (?:hunt|search) is (?:finally )?over|work (?:at|for|as) .*|(?:am )?employed(?: again)?
    """,
    "school": r"""
        graduated(?: with .*)?|dropped out
        (?:finished|got|completed) my (?:degree|studies|diploma)|defended my \w+
    """,
    "subject": r"(?:switched|changed) (?:my )?(?:majors?|degree|course)\b.*",
    "partner": rf"""
        {_COUPLE}(?:broken? up|split(?: up)?|separated|{_BECAME}divorced|(?:not|no longer) together|ended things)
        {_COUPLE}(?:getting (?:a divorce|divorced)|divorcing|separating|splitting up|filed for divorce)
        (?:am|started) (?:seeing|dating) someone (?:else|new)
        {_COUPLE}(?:called (?:it (?:off|quits)|off (?:the|our) engagement)|(?:went|gone) our separate ways)
        {_BECAME}(?:single|widowed|dumped)(?: again)?
        (?:broke up with|split up with|ended things with|dumped) my {_MATE}
        my {_MATE} (?:left|dumped|broke up with) me|(?:finali[sz]ed|signed) (?:my|our|the) divorce(?: papers)?
        (?:my|our|the) divorce (?:is|was|came|went|has been|got) (?:\w+ )?(?:final\w*|through|official)
    """,
    "single": rf"""
        (?:have|got) a (?:new )?(?:girl|boy)friend\b.*|(?:am|started|been) (?:seeing someone|dating|in a relationship).*
        (?:got|am) (?:married|engaged)\b.*|my (?:new )?{_MATE}(?: is (?:called|named) .*)?
    """,
    "engaged": r"(?:got|am|are) married\b.*|tied the knot|called off (?:the|our) (?:wedding|engagement)",
    "pregnant": _BORN,
    "childless": _BORN,
    "alcohol": rf"{_BECAME}(?:\w+ \w+ )?(?:sober|teetotal)\b.*|(?:quit|stopped|gave up|given up) drinking",
    "meat": rf"{_BECAME}(?:vegan|vegetarian|veggie|plant-based)(?: for \w+ (?:months|years?))?",
    "meatless": rf"{_EATING}(?:meat|chicken|beef|pork|steak|bacon)(?! (?:sub|alt|free))\b.*",
    "fishless": rf"{_EATING}(?:fish|seafood)\b.*",
    "vegan": rf"{_EATING}(?:eggs|cheese|dairy)\b.*",
    "alone": r"""
        (?:.* )?moved in(?: (?:with|together)\b.*)|live with (?:my |a |(?-i:[A-Z])).*
        (?:got|have) a (?:new )?(?:room|flat|house)mate\b.*
    """,
    "sharing": rf"""
        live (?:alone|on my own|by myself)
        (?:got|have|moved into) (?:my|his|her) own {_HOME}|moved out|left home\b.*
    """,
    "tenant": rf"(?:bought|closed on) (?:a|our|my) (?:first |own )?{_HOME}|{_BECAME}homeowners?",
    "dwelling": rf"moved (?:in)?to (?:an?|our|my) (?:[\w-]+ ){{0,3}}{_HOME}\b.*",
    "unlicensed": r"passed my driving test|got my (?:driving |driver'?s )?licen[cs]e",
}
_PATTERNS = [(roots(ended), re.compile(one_of(events), re.I)) for ended, events in _EVENTS.items()]


def endings(who: frozenset[str], said: str) -> list[Ending]:
    return [Ending(who, ANY | Tie.LACKS, about, tacit=True) for about, event in _PATTERNS if event.fullmatch(said)]
