"""Signs that words are no news of a lasting change: they are not meant, hold for a while only, or add to what is."""

import re

from keepwell.writing.extraction.terms import WEEKDAY

SHORT = 300  # characters; in a longer message, a joke may be about anything
_SUPPOSED = re.compile(
    r"\b(?:if|unless|wish|hope|hopefully|maybe|perhaps|might|almost(?! \w+ (?:years?|months?))|nearly|imagine|suppose"
    r"|pretend\w*|dream[te]\w*|one more \w+|can not wait|not (?:like|true|that)(?= I)|when I was"
    r"|(?:thinks|says|said|told \w+|claims|assumed|heard|rumou?r)|as a (?:kid|child|teen\w*)|back then)\b",
    re.I,
)
_TAKEN_BACK = re.compile(
    r"\b(?:just kidding|kidding|jk|joking|as if|yeah right|in my dreams|april fools?|said no one|I wish\W*$"
    r"|but I did(?: not|n'?t)\W*$|(?:and|but) (?:I )?still (?:do|am)|then I woke up|(?:did not|didn'?t) last"
    r"|write (?:me )?an? (?:\w+ )?(?:story|poem|song|scene)|lasted (?:\w+ ){1,3}(?:hours?|days?|weeks?))\b|(?<!\S)/s\b",
    re.I,
)
_RESUMED = re.compile(r"\b(?:but|then) (?:[\w']+ ){0,4}(?:again|back|found)\b", re.I)
_PASSING = re.compile(
    r"\b(?<!is now )(?<!moved to )(?:today|tonight|tomorrow|(?<!a )while|early|with me"
    r"|(?<!as of )(?<!starting )(?<!from )(?:this|next)"
    rf" (?:week(?:end)?|month|morning|evening|afternoon|time|once|{WEEKDAY}))\b",
    re.I,
)
_BRIEF = re.compile(
    r"\b(?:for (?:now|lent|the (?:day|night|week(?:end)?|month|summer|winter|holidays|moment|time being)"
    r"|a (?:bit|day|week|month|few \w+|couple)|\w+ (?:days|weeks)(?! now)|the (?:flight|trip|journey"
    r"|ride|evening))|temporarily|(?<!postponed )(?<!delayed )(?<!extended )until|till|"
    r"on (?:holiday|vacation))\b",
    re.I,
)
_ADDING = re.compile(
    r"\b(?:also|too|as well|second|another|other|on the side|sometimes|now and (?:then|again)|occasionally"
    r"|both|extra|spare)\b",
    re.I,
)
_PASTIME = re.compile(
    r"\b(?:club|gym|band|choir|chorus|orchestra|singers|league|society|runners|harriers|ramblers|FC|scouts|Rotary"
    r"|Toastmasters|parkrun|CrossFit|meetup|amateur|volunteer\w*)\b",
    re.I,
)
_LASTING = re.compile(r"\b(?:any ?more|any longer|no longer|after all|for good|ever again|permanently|forever)\b", re.I)


def lasting(text: str) -> bool:
    return bool(_LASTING.search(text))


def joking(message: str) -> bool:
    return len(message) <= SHORT and bool(_TAKEN_BACK.search(message))


def resumed(message: str) -> bool:
    return len(message) <= SHORT and bool(_RESUMED.search(message))


def pastime(message: str) -> bool:
    """It names something that one joins without being hired."""
    return len(message) <= SHORT and bool(_PASTIME.search(message))


def unreal(clause: str, message: str) -> bool:
    return bool(_SUPPOSED.search(clause)) or joking(message)


def passing(text: str) -> bool:
    """ "Today" limits a state, though not an event."""
    return bool(_PASSING.search(text)) or brief(text)


def brief(text: str) -> bool:
    return bool(_BRIEF.search(text)) and not re.search(r"\bbeen\b.* for ", text)


def adds(text: str) -> bool:
    return bool(_ADDING.search(text))
