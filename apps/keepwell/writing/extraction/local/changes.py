"""Puts news of a change into the plain words that a claim is read from. All in the first person."""

import re

from keepwell.writing.extraction.local import lexicon
from keepwell.writing.extraction.local.lexicon import either
from keepwell.writing.extraction.local.predicates import NAME, STREET

CONTEXT = 1000  # characters
_ADVERBS = r"(?:(?:have|just|finally|recently|officially|actually|now|also|since|completely|already) )*"
_I = rf"(?:I|[Ww]e) {_ADVERBS}"
_AM = rf"(?:I am|[Ww]e are) {_ADVERBS}"
_NOW = r"(?:now|these days|nowadays)"
_HOME = r"(?:home|house|flat|apartment|condo|place)"
_WHEN = (
    r"(?= (?:last|this|in|on|a(?= \w+ ago| few| couple)|two|three"
    r"|yesterday|today|recently|after|because|and|but|so|now)\b|[,.!]| -|$)"
)
_MODEL = r"i?[A-Z]\w*(?: [A-Z\d]\w*)*"
_HAD = rf"(?:[\w ]{{1,20}} was|{_I}had)"
_PET = either(lexicon.PETS)
_JOB = rf"(?:[\w-]+ ){{0,3}}{either(lexicon.OCCUPATIONS)}"
_PARTED = (
    rf"{_ADVERBS}(?:(?:broke|broken|split) up|(?:got |are )?(?:divorced|separated)|called it (?:off|quits)"
    r"|are (?:no longer together|not together anymore))"
)
_MOVING = (
    r"(?:^|[,.!-] |\b(?:I|we|I've|we've|and|just|finally) )(?:moved|relocated)(?: (?:in|here|there"
    r"|over|for|last|house)\b|[,.!]|$)"
    r"|\b(?:(?:my|our) new (?:flat|apartment|house|home|address)|for good|permanently)\b"
)
_RECALLING = r"^(?!.*\bif\b).*\b(?:as a (?:kid|child|teen\w*)|when (?:I was|we were)|growing up|back then|used to)\b"
_WORKING = (
    r"\b(?:(?:changed|switched|moved) (?:jobs|employers|companies)|(?:got|was) hired|(?:left|quit) my (?:old )?job)\b"
    r"|(?:^|\b(?:my|(?:I|I've)(?: \w+)? (?:got|have|started) a) )new (?:job|role|position|employer)\b"
)


class _Rule:
    def __init__(self, said: str, meant: tuple[str, ...], given: str = "") -> None:
        """The message must also hold `given`: "I am in Oslo now" tells of a home only beside a word about moving."""
        self._said, self._meant, self._given = re.compile(said), meant, re.compile(given, re.I)

    def apply(self, clause: str, message: str) -> list[str]:
        found = self._said.match(clause)
        if not found or not self._given.search(message[:CONTEXT]):
            return []
        return [found.expand(template) for template in self._meant]


_REWORDINGS = [
    _Rule(r"(I|We) would rather (?!not)(.+)", (r"\1 prefer to \2",)),
    _Rule(rf"{_I}had to stop ((?:eating|drinking|smoking|taking|using)\b.*)", (r"I stopped \1",)),
    _Rule(rf"{_I}had to (?:give up|quit|cut out) (.+)", (r"I have given up \1",)),
    _Rule(
        r"(I|We) would (?:all |often |always )?(?!(?:love|like|have|be|rather|not|never|say|\w+ly)\b)(.+)",
        (r"\1 used to \2",),
        _RECALLING,
    ),
    _Rule(
        rf"(?:(?:My|Our) (?:new )?home|Home)(?: base| city)? is (?:now )?(?:in )?({NAME}(?: {_NOW})?\W*)$",
        (r"I live in \1",),
    ),
    _Rule(rf"(?!This|That|It|Here)({NAME}) is (?:now )?(?:my|our) (?:new )?home(?: {_NOW})?\W*$", (r"I live in \1",)),
    _Rule(rf"(?:(?i:{_NOW}),? )?{_I}call ({NAME}) (?:my |our )?home(?: {_NOW})?\W*$", (r"I live in \1",)),
    _Rule(rf"{_AM}(?:an? )?({NAME}) (?:resident|local)s?( {_NOW})?\W*$", (r"I live in \1",)),
    _Rule(rf"({_I})(?:ended|wound) up (mov|relocat|join|switch|accept)ing (.+)", (r"\1\2ed \3",)),
    _Rule(rf"({NAME}) is where (?:I|we) live {_NOW}\W*$", (r"I live in \1 now",)),
    _Rule(r"M(um|om) ([a-z].+)", (r"My m\1 \2",)),
    _Rule(r"Dad ([a-z].+)", (r"My dad \1",)),
    _Rule(rf"{_AM}based out of (.+)", (r"I am based in \1",)),
    _Rule(rf"{_AM}in ({NAME}),? (?:and )?have been (for .+|since .+)", (r"I have lived in \1 \2",)),
    _Rule(rf"({_I})made the (?:big )?(?:move|jump) (to [A-Z].*)", (r"\1moved \2",)),
    _Rule(rf"({_I})made the switch (.+)", (r"\1switched \2",)),
    _Rule(
        rf"{_I}(?:come|came|grown|grew|learn(?:ed|t)|started) to ((?:love|like|enjoy|hate|prefer) .+)", (r"I now \1",)
    ),
    _Rule(rf"{_AM}back to (eating|drinking|playing|using) (.+)", (r"I started \1 \2",)),
    _Rule(
        rf"{_AM}(?:done with|over|sick of|off) ({either(lexicon.DRINKS | lexicon.FOODS | lexicon.PLAYED)}\b.*)",
        (r"I have given up \1",),
    ),
    _Rule(
        rf"{_AM}(?:seeing|with) (?:someone|somebody)(?: new)?,? (?:(?:his|her|their) name is|called|named) ({NAME})",
        (r"I am dating \1",),
    ),
]
_CONSEQUENCES = [
    _Rule(
        r"(?:Always|From now on,?) ((?:answer|reply|respond|write|speak)(?: to me)? in .+)",
        (r"I want the assistant to always \1",),
    ),
    _Rule(rf"(?:Please )?[Cc]all me ({NAME})", (r"I like to be called \1",)),
    _Rule(rf"{_AM}in ({NAME}),? (?:and )?(?:have )?(?:lived|been living) here", (r"I live in \1",)),
    _Rule(rf"(?:My|Our) (?:new )?{_HOME} is (?:now )?in ({NAME})(?: now)?\W*$", (r"I live in \1",)),
    _Rule(rf"{_I}been in ({NAME}) since (?:the|our|my) move\b", (r"I live in \1",)),
    _Rule(rf"{_AM}(?:over |up |down )?in ({NAME}) {_NOW}", (r"I live in \1",), _MOVING),
    _Rule(
        rf"{_AM}(?:all |fully )?settl(?:ed|ing) in(?:to)? (?:(?:to )?(?:my|our|the) new {_HOME} in )?({NAME})",
        (r"I live in \1",),
    ),
    _Rule(
        rf"{_I}(?:bought|rented|found|got) an? (?:\w+ )?{_HOME} in ({NAME})",
        (r"I live in \1",),
        r"\bmoved (?:in|there)\b",
    ),
    _Rule(
        rf"(?:(?:Ever since|Since|After)|I .{{1,60}} (?:since|after))"
        rf" (?:(?:I|we) moved|moving|(?:the|my|our) move) to ({NAME})",
        (r"I live in \1",),
        r"^(?!.*\b(?:will|going to|plan\w*|if|was|were|had)\b|.*'ll)",
    ),
    _Rule(
        rf".{{0,60}}\b[Mm]y new job (?:at|with) ({NAME})",
        (r"I work at \1",),
        r"^(?!.*\b(?:will|starts?|starting|before|next|if|second|side|weekend)\b)",
    ),
    _Rule(rf"{_I}(?:left|swapped|traded) {NAME} for ({NAME})", (r"I live in \1",), _MOVING),
    _Rule(rf"{_I}[\w ]{{1,40}} and (?:moved|relocated) (?:[a-z]+ ){{0,3}}to ({NAME}){_WHEN}", (r"I moved to \1",)),
    _Rule(rf"{_I}(?:[\w ]{{1,40}} and )?(?:gone|went|come|came) to live in ({NAME})", (r"I moved to \1",)),
    _Rule(rf"{_AM}(?:at|on) (\d+ {NAME}|{NAME} {STREET}) {_NOW}", (r"My address is \1",), _MOVING),
    _Rule(rf"(?:[\w ]{{1,20}} (?:from|in) |{_I}\w+ )(?:my|our) new {_HOME} in ({NAME})", (r"I live in \1",)),
    _Rule(r".{1,80},? so (I (?:am|work|live) [\w -]{1,40} now)\W*$", (r"\1",), r"^(?!.*\b(?:if|said|says)\b)"),
    _Rule(rf"{_I}(?:ended (?:things|it)|broke it off) with ({NAME})", (r"I am no longer dating \1",)),
    _Rule(
        rf"{_I}(?:left|quit) ({NAME}) (?:to (?:go freelance|join|start|become)|and joined)\b",
        (r"I no longer work at \1",),
    ),
    _Rule(rf"{_AM}(?:at|with) ({NAME})(?: {_NOW}|\W*$)", (r"I work at \1",), _WORKING),
    _Rule(
        rf"{_I}(?:left|quit) {NAME} (?:for|to join|and joined) (?:an? (?:\w+ )?(?:job|role) at )?({NAME})",
        (r"I work at \1",),
        rf"{_WORKING}|\bjoin|\bquit",
    ),
    _Rule(
        rf"{_HAD} my last day (?:at|with) ({NAME})", (r"I no longer work at \1",), r"^(?!.*(?:trip|holiday|vacation))"
    ),
    _Rule(
        rf"{_HAD} my first (?:day|week) (?:at|with) ({NAME})",
        (r"I work at \1",),
        rf"{_WORKING}|\b(?:colleagues|onboarding)\b",
    ),
    _Rule(rf"({NAME}) {_ADVERBS}(?:laid me off|let me go|fired me|made me redundant)", (r"I no longer work at \1",)),
    _Rule(rf"{_I}(?:retrained|started over) as (an? {_JOB})\b", (r"I work as \1",)),
    _Rule(
        rf"{_I}(?:joined|(?:started|got|took|accepted|landed) (?:\w+ ){{0,3}}(?:at|with)) {NAME} as (an? {_JOB})\b",
        (r"I work as \1",),
    ),
    _Rule(
        rf"{_I}(?:started|got|took|accepted|landed) (?:\w+ ){{0,3}}as (an? {_JOB}) (?:at|with) [A-Z]",
        (r"I work as \1",),
    ),
    _Rule(
        rf"({NAME}) (?:has )?(?:took over|taken over|replaced \w+) as my (manager|boss|doctor|dentist|landlord)",
        (r"My \2 is \1",),
    ),
    _Rule(rf"(?:My \w+ )?({NAME}) and I {_PARTED}{_WHEN}", (r"I am no longer dating \1",), r"^(?!.*divorce)"),
    _Rule(rf"(?:My \w+ )?({NAME}) and I {_PARTED}{_WHEN}", (r"I am no longer married to \1",), "divorce"),
    _Rule(rf"(?:My \w+ )?({NAME}) (?:dumped|broke up with) me\b", (r"I am no longer dating \1",)),
    _Rule(rf"(?:My \w+ )?({NAME}) and I {_ADVERBS}got (married|engaged){_WHEN}", (r"I am \2 to \1",)),
    _Rule(
        rf"(?:My|Our) ({_PET}),? ({NAME}),? (?:has )?(?:died|passed)",
        (r"I no longer have a \1 named \2",),
    ),
    _Rule(
        rf"{_I}(?:switched(?: over)? from [\w -]{{1,30}}? to|ditched {NAME} for)"
        rf" ({NAME}|{either(lexicon.DRINKS)}){_WHEN}",
        (r"I switched to \1",),
    ),
    _Rule(rf"{_I}lost (?:my|our) ({_PET}),? ({NAME}){_WHEN}", (r"I no longer have a \1 named \2",)),
    _Rule(
        rf"{_I}(?:switched from|traded(?: in)?|swapped|replaced|upgraded from) (?:my|our|the) (?:old )?({_MODEL})"
        rf"(?: in)? (?:to|for|with) (an? (?:new )?{_MODEL}){_WHEN}",
        (r"I no longer have my \1", r"I have \2"),
    ),
    _Rule(
        rf"{_I}traded in [\w -]{{1,30}}? for (an? {NAME})", (r"I drive \1",), r"\b(?:car|driv\w+|dealer\w*|mileage)\b"
    ),
    _Rule(
        rf"{_I}switched(?: over| back)?(?: from [\w ]{{1,20}}?)? to (\w+ (?:mode|theme|roast|units)){_WHEN}",
        (r"I prefer \1",),
    ),
]
_EMPLOYED = [
    re.compile(rf"{pattern}(?P<now> {_NOW})?[.!]*")
    for pattern in (
        rf"I (?:now |currently )?work (?P<firm>(?:at|for) {NAME}),? as (?P<job>(?:an?|the) [\w-]+(?: [\w-]+){{0,2}}?)",
        rf"I (?:now |currently )?work as (?P<job>an? [\w-]+(?: [\w-]+){{0,2}}) (?P<firm>(?:at|for) {NAME})",
        rf"I am (?:now |currently )?(?P<job>(?:an?|the) {_JOB}) (?P<firm>at {NAME})",
    )
]


def reworded(clause: str, message: str) -> str:
    """ "Home is Bergen now" gives "I live in Bergen now"."""
    return next((meant for rule in _REWORDINGS for meant in rule.apply(clause, message)), clause)


def states_after(clause: str, message: str) -> list[str]:
    """What holds after the event that a clause reports."""
    return [meant for rule in (*_REWORDINGS, *_CONSEQUENCES) for meant in rule.apply(clause, message)]


def employer_and_job(clause: str) -> list[str]:
    """Parts "I work at Korvo as a designer", since either half may change without the other."""
    for pattern in _EMPLOYED:
        if (found := pattern.fullmatch(clause)) and not re.search(r"volunteer|part-time|former|retired", clause):
            return [f"I work {found['firm'].rstrip('.')}", f"I work as {found['job']}"]
    return []
