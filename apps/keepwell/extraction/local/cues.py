"""Hears that something has stopped, gone or been replaced, and what the words say that it was."""

import re
from collections.abc import Iterator
from dataclasses import replace

from keepwell.extraction.endings import KIN, Ending, Tie
from keepwell.extraction.local import doubts, lexicon
from keepwell.extraction.local.lexicon import either
from keepwell.extraction.terms import MONTH, WEEKDAY, root, roots, terms

LONGEST = 300  # characters
_ACTIVE = Tie.DOES | Tie.PLANS
_ANY = Tie.HAS | _ACTIVE
_BREAK = re.compile(
    r"(?:[,;:]| -) (?!not \w+(?: \w+)?$)(?:(?:and|but|so) )?|\(|\)"
    r"| (?:and(?! I (?:\w+ )?(?:broke|split|are|got|called))|but|so(?! (?:over|much|sick|done))|because|which|now that"
    r"|since(?= I| we| my| the)|after(?! all| \d| dinner| lunch| noon| work| dark)|due to|thanks to) "
)
_FILLERS = (
    r"(?:(?:ha(?:ve|s)(?! (?:an?|the|my|our|no)\b)|had to|ended up|decided to|went and|managed to|just|finally|recently|officially|actually|now|also"
    r"|since|completely|totally|already|basically|pretty much|kind of|really|sadly|honestly|eventually|fully|both|all"
    r"|so|definitely|then|only|even|successfully) )*"
)
_SUBJECT = re.compile(
    rf"(?:(?:(?:(?-i:[A-Z]\w+) and )?I|we|(?P<other>my (?:{KIN})(?: (?-i:[A-Z]\w+))?)) )?{_FILLERS}", re.I
)
_WHEN = re.compile(
    rf"\b(?:(?:(?:back |early |earlier )?(?:last|this(?: past)?|over the|in the|at the end of(?: the)?) (?:night|week(?:end)?|month|year"
    rf"|spring|summer|autumn|fall|winter|morning|semester|term|{MONTH}|{WEEKDAY})|yesterday|today|recently|lately"
    r"|(?:about |like )?(?:an? )?(?:\w+ (?:of )?)?(?:days?|weeks?|months?|years?|while|ages) (?:ago|back)"
    r"|for good|for real|cold turkey|after all|at all|at last|in the end|altogether|entirely|completely|permanently"
    r"|anymore|any longer|these days|nowadays|from now on|going forward|(?:right )?now|at the moment|though|sadly"
    r"|unfortunately|for me|at this point|the other day|as of \w+(?: week| month)?|starting (?:next )?\w+"
    rf"|since (?:last )?\w+))\b",
    re.I,
)
_DATED = re.compile(rf" (?:back )?(?:in|on) (?:{MONTH}|{WEEKDAY}|20\d\d)\b", re.I)
_LASTS = re.compile(r"\b(?:anymore|any longer|no longer|after all|for good)\b", re.I)
_NOW = re.compile(
    r"\b(?:now(?:adays)?|these days|going forward|instead|actually|new|as of|lately|correction|I meant|update|again)\b",
    re.I,
)
_SUCCESSOR = re.compile(
    r"(?:^(?:I|[Ww]e) (?:\w+ )?(?:have|got|found) a |^(?:My )?)[Nn]ew (\w+(?: \w+)??)(?: now)?(?:[,:]| -| called| named) "
    r"(?:(?:it|\w+ name) is )?(?=[A-Z\d+]|\S+@)"
)
_GOT = rf"(?:(?:is|are|was|were|got|has|have|been|being) )*{_FILLERS}"
_MOVED = (
    r"(?:switch|swapp|chang|mov|migrat|upgrad|downgrad|transferr|push|reschedul|postpon|bump|rais|increas|reduc|lower"
    r"|dropp|shift|extend|updat|renam|upp|dy|paint|convert)(?:ed)|(?:went|gone|go|cut|brought|am|is|are) (?:back|up|down|over)"
    r"|rose|fell|cut"
)
_PET = either(lexicon.PETS | lexicon.words("fish chicken hen rat"))

# Each names the verb that no longer holds, and its object.
_DENIALS = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"(?:(?:do|does|can|will) not|no longer|never) {_FILLERS}(?P<verb>\w+)(?P<what>.*)",
        rf"(?:stop(?:ped)?|quit|g[ai]ven? up(?: on)?|(?:am|is|are) (?:done|not|no longer)|not|no more) {_FILLERS}"
        r"(?P<verb>\w{2,}ing)\b(?P<what>.*)",
        r"used to (?P<verb>\w+)(?P<what>.*)",
        r"decided (?:not to|against) (?P<verb>\w+)(?P<what>.*)",
        r"not (?P<verb>\w+)(?P<what>.*?) (?:in|for) (?:\w+ ){0,3}(?:months|years?|ages)",
    )
]
# Each names a thing, and which ties to it are over.
_PARTINGS = [
    (re.compile(pattern, re.I), ties)
    for pattern, ties in (
        (
            r"(?:quit|g[ai]ven? up(?: on)?|drop(?:ped)?(?: out of)?|abandon(?:ed)?|(?:pull|back)(?:ed)? out of|shelved"
            r"|withdr[ea]wn? from|(?:resigned|retired|stepped (?:down|back|away)) (?:from|as)|cut out|kicked|no more"
            r"|(?:come|came|weaned(?: myself)?|moved|migrated|am|is|are|got|gotten) off(?: of)?|stop(?:ped)?(?! (?:at|by|for|in|to)\b)"
            rf"|(?:am|is|are) {_FILLERS}(?:done|finished|through) with|(?:was|got|been) (?:laid off|fired|let go|kicked out)"
            r" (?:from|by|of|at)|mov(?:ed) (?:out of|away from)|graduated from|called off|sw[oa]rn? off) (?P<what>.+)",
            _ACTIVE,
        ),
        (r"(?:left|finished(?: (?:reading|writing|watching))?|completed|wrapped up) (?P<what>.+)", _ACTIVE),
        (r"(?:my |the )?(?:doctor|doc|gp|\w+ist|they) (?:has )?(?:took|taken) me off (?P<what>.+)", _ANY),
        (
            r"(?:cancell?(?:ed)?|ditch(?:ed)?|dumped|deleted|uninstalled|unsubscribed from|deactivated|closed(?= my| our)"
            r"|shut down|wiped|scrapped|paid off|ended|fired) (?P<what>.+)",
            _ANY,
        ),
        (r"(?:gave|given) (?P<what>(?:my|our|the) .+?) (?:away|back|to (?:my|a|the|charity))\b.*", Tie.HAS),
        (
            r"(?:s(?:old|ell)(?: off)?|g[ai]ven? away|g[eo]t(?:ten)? rid of|donated|returned|traded in|totall?ed|wrote off"
            r"|rehomed?|thr[eo]wn? (?:out|away)|shaved(?: off)?) (?P<what>.+?)(?: (?:to|for|on) .*)?",
            Tie.HAS,
        ),
        (rf"(?:lost|put down|said goodbye to) (?P<what>(?:my|our) (?:\w+ )?{_PET}(?: \w+)?)", Tie.HAS),
        (r"put (?P<what>.+?) (?:down|to sleep)", Tie.HAS),
        (
            r"(?:got(?:ten)? over|outgr[eo]wn?|gr[eo]wn? out of|recovered from|overc[ao]me|beat) (?P<what>.+)",
            _ANY | Tie.LIKES,
        ),
        (
            rf"(?:(?:am|is|are) {_FILLERS}(?:over|(?:sick|tired|bored) (?:of|with))|(?:went|gone) off|lost interest in|got(?:ten)? (?:sick|tired|bored) (?:of|with)"
            rf"|hate|can not stand|(?:(?:am|is|are) )?(?:not|no longer) {_FILLERS}(?:that )?(?:into|a (?:\w+ )?fan of|keen on)) (?P<what>.+)",
            Tie.LIKES,
        ),
    )
]
_NOT_ANY_MORE = re.compile(r"(?:(?:am|is|are) )?(?:not|no longer) (?P<what>.+)", re.I)
_GONE = re.compile(
    rf"(?P<what>.+?) {_GOT}(?:(?P<dead>died|dead|passed(?: away| on)?|put (?:down|to sleep))|stolen|nicked|sold|gone"
    r"|went away|healed(?: up)?|cleared(?: up)?|cured|resolved|totall?ed|written off|folded|disbanded|dissolved"
    r"|(?:closed|shut) down|went (?:bust|under)|ended|over|cancell?ed|called off|off|fell through|not happening|scrapped"
    r"|expired|lapsed|paid off|moved out|broke up|split up|history|no more)",
    re.I,
)
_SWAPS = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"(?:.* )?(?:{_MOVED}|went|switch)(?: \w+){{0,3}}? from (?P<old>.+?) to (?P<new>.+)",
        r"(?:replaced|swapped(?: out)?|traded(?: in)?|ditched|dropped|dumped|left|quit|gave up) (?P<old>.+?)(?: in)? (?:with|for) (?P<new>.+)",
        r"(?P<new>.+?) (?:has )?(?:replaced|taken over from|took over from) (?P<old>.+?)(?: as .*)?",
        r"(?P<new>.+?),? (?:instead of|rather than|in place of) (?P<old>.+)",
        r"(?P<new>.+?), not (?P<old>.+)",
    )
]
_UPDATE = re.compile(
    rf"(?:(?P<topic>.+?) )??{_GOT}(?:{_MOVED}|made the switch)(?: (?P<object>.+?))??(?: (?:back|over|up|down|forward))?"
    r"(?: from .+?)? (?:to|until) (?P<value>.+)",
    re.I,
)
_TAKEN_UP = re.compile(
    r"(?:(?:started|begun|began|taken up|took up|learn(?:ed|t)(?: how)?|am back|back|come|grown|can|am)(?: to| on)? )*"
    r"(?:(?P<got>bought|got|adopted|have) )?(?P<what>.+)",
    re.I,
)
# Events whose words do not name what they end.
_MILESTONES = [
    (re.compile(pattern, re.I), ties, about)
    for pattern, ties, about in (
        (
            r"(?:(?:was|got|been|am|is) )?(?:laid off|fired|sacked|let go|made redundant|unemployed|between jobs|out of work"
            r"|resigned|quit|self-employed)|(?:lost|quit|left) (?:my|his|her) job\b.*|(?:went|gone) freelance",
            _ANY,
            "employer",
        ),
        (r"(?:(?:am|is) )?retired", _ANY, "job"),
        (
            r"(?:got|found|landed|started|accepted|have) (?:an?|my|the) (?:\w+ )?job\b(?! interview| offer).*|(?:got|was) hired\b.*|start(?:ed)? work(?:ing)? (?:at|as|for) .*",
            _ANY,
            "jobless",
        ),
        (r"graduated(?: from .*)?|dropped out", Tie.DOES, "school"),
        (
            r"(?:(?:my \w+|we) (?:and I )?)?(?:have |are |just )*(?:broke(?:n)? up|split(?: up)?|separated|(?:got |am |is )?divorced)"
            r"|\w+ is my ex(?:-\w+)?|called (?:it (?:off|quits)|off (?:the|our) (?:engagement|wedding))"
            r"|(?:am|is) (?:newly )?(?:single|widowed)(?: again)?|(?:broke up|split up|ended things) with my \w+friend"
            r"|my (?:wife|husband|partner|\w+friend) (?:left|dumped|broke up with) me|(?:my|the) divorce (?:is|was|came|went) (?:final\w*|through)",
            _ANY,
            "partner",
        ),
        (
            r"(?:have|got) a (?:new )?(?:girl|boy)friend\b.*|(?:am|started) (?:seeing someone|dating|in a relationship).*|(?:got|am) (?:married|engaged)\b.*",
            Tie.DOES,
            "single",
        ),
        (r"got married\b.*|tied the knot", _ANY, "engaged"),
        (
            r"had (?:the|my|our|a) baby\b.*|gave birth\b.*|(?:(?:my|our|the) )?(?:baby|son|daughter) (?:was born|arrived|is here)",
            _ANY,
            "pregnant",
        ),
        (
            r"(?:had|have) (?:our|a|my) (?:first )?(?:baby|kid|child|son|daughter)\b.*|(?:my|our) (?:baby|son|daughter) was born",
            Tie.LACKS,
            "kid",
        ),
        (r"(?:am|been|got|went) (?:\w+ \w+ )?(?:sober|teetotal)\b.*", Tie.DOES, "alcohol"),
        (r"(?:am|went|gone|became|turned) (?:fully |a )?(?:vegan|vegetarian)", Tie.DOES, "meat"),
        (
            r".*\bmoved in (?:with|together)\b.*|live with .*|(?:got|have) a (?:new )?(?:room|flat|house)mate\b.*",
            Tie.DOES,
            "alone",
        ),
        (r"live (?:alone|on my own|by myself)|got my own (?:place|flat|apartment)", Tie.DOES, "live parents"),
        (r"bought (?:a|our|my) (?:first |own )?(?:house|home|flat|apartment|condo|place)", Tie.DOES, "rent home"),
    )
]


def endings(clause: str, message: str, speaker: str) -> list[Ending]:
    """`clause` is in the first person, and a part of `message`."""
    if len(clause) > LONGEST or doubts.unreal(clause, message):
        return []
    found: list[Ending] = []
    who = frozenset([speaker])
    for part in filter(None, map(str.strip, _BREAK.split(_SUCCESSOR.sub(r"my new \1 is ", clause.rstrip(".! "))))):
        subject = _SUBJECT.match(part)
        assert subject
        if subject["other"]:
            who = roots(subject["other"])
        elif re.match(r"(?:I|we|my|our)\b", part, re.I):
            who = frozenset([speaker])
        elif re.match(r"(?:he|she|his|her|their|you|your)\b", part, re.I):
            break
        said = " ".join(_WHEN.sub("", part[subject.end() :]).split())
        whole = " ".join(_WHEN.sub("", part).split())
        found += _milestones(who, _DATED.sub("", said))
        if subject["other"]:
            found += (
                _milestones(frozenset([speaker]), _DATED.sub("", whole))
                if re.search(r"\b(?:I|me|born)\b", part)
                else []
            )
        found += _gone(frozenset([speaker]), _DATED.sub("", whole), part)
        over = list(_over(who, said, part))
        found += over
        if not doubts.passing(part) and not doubts.adds(clause):
            found += _replaced(who, said, part, cued=bool(_NOW.search(part) or _NOW.match(message)), denied=bool(over))
    return [one for one in found if one.ties is Tie.LACKS or not doubts.resumed(message)]


def _milestones(who: frozenset[str], said: str) -> list[Ending]:
    return [Ending(who, ties, roots(about)) for pattern, ties, about in _MILESTONES if pattern.fullmatch(said)]


def _thing(text: str) -> frozenset[str]:
    """ "My old Volvo" is the Volvo, but "my old guitar" may be one of two."""
    return roots(
        re.sub(r"\bold (?=[A-Z])|'s? (?:place|house)$|\b(?:whole|stupid|damn|poor|beloved|little|dear) ", "", text)
    )


def _over(who: frozenset[str], said: str, part: str) -> Iterator[Ending]:
    lasts = bool(_LASTS.search(part))
    if doubts.passing(part) and not lasts and not re.match("sold|quit|gave|got rid|cancel|resigned", said, re.I):
        return
    past = _DATED.sub("", said)
    for pattern in _DENIALS:
        if found := pattern.fullmatch(said if pattern is _DENIALS[0] else past):
            plain = re.match(r"(?:do|does|can|will|am|is|are) not|never", said, re.I) and not lasts
            if plain and (not re.match("do", said) or re.match(r" (?:the|th[aie]\w+)\b", found["what"])):
                break
            verb, about = "".join(roots(found["verb"])), _thing(found["what"])
            if verb == root("drink") and not about:
                about = roots("alcohol")
            ties = Tie.LIKES if verb == root("like") else _ANY if verb in ("", "own", "suffer", "keep") else _ACTIVE
            if not (plain and verb in ("need", "want", "know", "go", "take")):
                yield Ending(who, ties, about or frozenset([verb]), verb)
            return
    for pattern, ties in _PARTINGS:
        if found := pattern.fullmatch(past):
            yield Ending(who, ties, _thing(found["what"]))
            return
    if lasts and (found := _NOT_ANY_MORE.fullmatch(said)):
        yield Ending(who, _ANY, _thing(found["what"]))


def _gone(who: frozenset[str], said: str, part: str) -> Iterator[Ending]:
    found = _GONE.fullmatch(said)
    if not found or re.match(r"(?:I|we)\b", said, re.I):
        return
    about = _thing(found["what"])
    if found["dead"]:
        # A phone that has died is charged again.
        if re.search(rf"\b(?:{_PET}|{KIN})s?\b", found["what"]) or not re.match(r"(?:my|our|the) ", said, re.I):
            yield Ending(who, Tie.HAS, about)
    elif not doubts.passing(part) or "stolen" in said:
        yield Ending(who, _ANY, about)


def _replaced(who: frozenset[str], said: str, part: str, *, cued: bool, denied: bool) -> Iterator[Ending]:
    for pattern in _SWAPS:
        if found := pattern.fullmatch(said):
            old = _thing(found["old"])
            if not re.search(r"\b(?:not|never|no)\b", found["new"]):
                ties = _ANY | Tie.LIKES if re.search("prefer|favou?rite|like", said) else _ANY
                if not re.fullmatch(r"[\d\W]+(?:[ap]m)?", found["old"]):
                    yield Ending(who, ties, old, unless=_thing(_DATED.sub("", found["new"])) - old)
            break
    if denied or re.search(r"\b(?:not|never|no|will|would|want|going to)\b", re.sub(", not .*", "", said)):
        return
    if found := _UPDATE.fullmatch(said):
        topic = f"{found['topic'] or ''} {found['object'] or ''}".strip()
        value = found["value"] if terms(_DATED.sub("", found["value"])).values == {} else _DATED.sub("", found["value"])
        subject = roots(topic.partition(" ")[0])
        yield Ending(who | subject, _ANY | Tie.LIKES, update=terms(f"{_uncapitalised(topic)} {value}"), outright=True)
    elif (cued and not re.match(r"\w+ed\b|was|were|had|went|took", said)) or re.match(r"started|learn", said, re.I):
        said = re.sub(r",? (?:not|instead of) .*", "", said)
        liking = re.search(r"\b(?:prefer|like|favou?rite|take)", said)
        update = Ending(who | roots(said.partition(" ")[0]), _ANY | Tie.LIKES if liking else _ANY)
        if cued:
            yield replace(update, update=terms(_uncapitalised(re.sub(r"^make (?=\W?\d)", "earn ", said))))
        yield from _taken_up(who, said)
    elif re.match(r"(?:bought|got|adopted) an? ", said):
        yield from _taken_up(who, said)


def _taken_up(who: frozenset[str], said: str) -> Iterator[Ending]:
    if found := _TAKEN_UP.fullmatch(_DATED.sub("", said)):
        about = roots(found["what"])
        verb = "" if found["got"] else "".join(roots(found["what"].partition(" ")[0]))
        about = roots("alcohol") if about == roots("drink") else about - {verb} or about
        yield Ending(who, Tie.LACKS, about, verb or "own")


def _uncapitalised(text: str) -> str:
    return text[:1].lower() + text[1:]
