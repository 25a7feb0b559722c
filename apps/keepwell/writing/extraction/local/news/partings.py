"""The wordings by which people say that something has stopped, gone or been replaced."""

import re

from keepwell.core.text import word_set
from keepwell.writing.extraction.endings import ACTIVE, ANY, Tie
from keepwell.writing.extraction.local import lexicon
from keepwell.writing.extraction.local.lexicon import either, one_of

_FILLER = one_of("""
    ha(?:ve|s)(?! (?:an?|the|my|our|no)\\b)|went (?:ahead )?and|just|finally|recently|officially|actually|now|also|since
    completely|totally|already|basically|pretty much|kind of|really|sadly|honestly|eventually|fully|both|all|so
    definitely|then|only|even|successfully|more or less|absolutely|simply|permanently|unfortunately|sort of
""")
FILLERS = rf"(?:{_FILLER} ){{0,3}}"
PET = either(lexicon.PETS | word_set("fish chicken hen rat pig"))
_AM = rf"(?:(?:am|is|are) )?{FILLERS}"
_GOT = rf"(?:(?:is|are|was|were|got|been|being|{_FILLER}) ){{0,5}}"
_GAVE, _MY = "(?:gave|given)", "(?:my|our|the|his|her)"
_CEASED = rf"stop(?:ped)?|quit|{_GAVE} up(?: on)?|no more"
_RIDE = rf"{_MY} (?:car|van|bike|train|bus|tram|plane|phone|horse)\b"
_VENTURE = "(?:account|card|business|company|startup|shop|store|studio|restaurant|cafe|bakery|practice|blog)"


def _naming(wordings: str) -> re.Pattern[str]:
    """One a line. X marks the thing, which otherwise follows."""
    lines = (line if "X" in line else f"(?:{line}) X" for line in _lines(wordings))
    return re.compile("|".join(line.replace("X", "(.+?)") for line in lines), re.I)


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.strip().splitlines()]


# Each names the verb that no longer holds, and its object.
DENIALS = [
    re.compile(pattern, re.I)
    for pattern in _lines(rf"""
        (?:(?:do|does|can|will) not|no longer|never)(?: be)? {FILLERS}(?P<verb>\w+)(?P<what>.*)
        (?:{_CEASED}|{_AM}(?:not|no longer)) {FILLERS}(?P<verb>\w\w+ing)(?P<what> .*|)
        used to (?P<verb>\w+)(?P<what>.*)
        decided (?:not to|against) (?P<verb>\w+)(?P<what>.*)
        not (?P<verb>\w+)(?P<what>.*?) (?:in|for) (?:\w+ ){{0,3}}(?:months|years?|ages)
    """)
]
_STOPPED = rf"""
    quit|{_GAVE} up(?: on)?|dropped out of|abandoned|(?:pulled|backed|bowed) out of|shelved|withdr[ea]wn? from
    (?:resigned|retired|stepped (?:down|back|away)|walked away) (?:from|as)|cut out|kicked|no more|eliminated
    (?:c[ao]me|weaned(?: myself)?|moved|migrated|am|is|are|tapered|been taken) off(?! to | work| {_RIDE})(?: of)?
    got off(?! {_MY} | work)
    stopped(?! (?:at|by|for|in|to)\b| {_RIDE})|dropped(?! off| by| in| {_MY} (?!.*(?:class|course|habit|idea|plan)))
    (?:am|is|are) (?!so ){FILLERS}(?:done|finished|through) with(?! work)|discontinued
    (?:was|got|been) (?:laid off|fired|let go|kicked out|made redundant|sacked) (?:from|by|of|at)|parted ways with
    moved (?:out of|away from|on from)|graduated from|called off|sw[oa]rn? off|(?:packed|jacked) in|hung up
    (?:fell|fallen|got|gotten) out of the habit of|broke the habit of
    (?:handed in|gave|put in) (?:my |his |her )?(?:two weeks'? )?(?:notice|resignation) (?:at|to|with)
    {_GAVE} X up|packed X in|cut X out(?: of my \w+)?
    (?:put|set) X aside|left (?=the (?:council|army|navy|police|force|church|union|company|firm|agency|startup)$)X
    (?:cut|dropped|removed) X from my (?:diet|life|routine)
    (?:had|did|smoked|taught|worked|played) {_MY} (?:last|final)(?: ever)?(?: (?:day|shift) (?:at|as|with|of))? X
    (?:\w+ )+?(?:days|weeks|months?|years?) (?:without|off|free of|clean of|since my last) X
    (?:been|went|gone|am)(?: \w+ (?:months|years?))? X[- ]free(?: for .*)?
    (?:.* )?(?:took|taken) me off X
"""
_CANCELLED = rf"""
    cancell?ed|ditched|dumped|deleted|uninstalled|unsubscribed from|deactivated|scrapped|axed|paid off
    (?:closed(?: down)?|shut down)(?= .*{_VENTURE})|wiped(?= (?-i:[A-Z]))|(?:ended|fired)(?= my| our| (?-i:[A-Z]))
    did not renew|not renewing|made {_MY} (?:last|final) payment on
    (?:paid|called) X off
    let X (?:lapse|expire|go)
"""
_PARTED_WITH = rf"""
    {_GAVE} X (?:away|back|to (?:my|a|the|charity))\b.*
    (?:sold(?: off)?|{_GAVE} away|got(?:ten)? rid of|donated|returned|traded in|rehomed) X(?: (?:to|for|on|with) .*)?
    totall?ed|wrote off|thr[eo]wn? (?:out|away)|(?:shaved|chopped|cut) off|shaved(?= my beard| the beard)|binned
    (?:shaved|chopped|wrote|threw|traded|sent|handed) X (?:off|out|away|in|back)|cut X off
    said (?:our |my )?(?:last |final )goodbyes? to
    (?:lost|put down|said goodbye to) (?=(?:my|our) (?:\w+ )?{PET}\b)X
    put (?=(?-i:[A-Z])|.*{PET})X (?:down|to sleep)
    (?:had|got) X (?:removed|taken out|(?:taken )?off|put down|put to sleep|rehomed|disconnected)
    found (?:a )?(?:new|good) home for|(?:some(?:one|body)|thieves) (?:has )?(?:stolen?|nicked)
"""
_TIRED_OF = rf"""
    (?:am|is|are) {FILLERS}(?:over|(?:sick|tired|bored) (?:of|with))|(?:went|gone) (?:right |\w+ly )?off
    lost (?:all |my )?(?:interest in|taste for|love (?:of|for))
    (?:got|gotten|grown|grew) (?:sick|tired|bored) (?:of|with)
    changed my mind about|hate|can not (?:stand|stomach|bear)|(?:fell|fallen) out of love with|burn(?:ed|t) out on
    {_AM}(?:not|no longer) {FILLERS}(?:that )?(?:into|a (?:\w+ )?fan of|keen on)
"""
PARTINGS = [
    (_naming(_TIRED_OF), Tie.LIKES),
    (_naming(_PARTED_WITH), Tie.HAS),
    (_naming(_STOPPED), ACTIVE),
    (_naming(_CANCELLED), ANY),
    (_naming("got(?:ten)? over|outgr[eo]wn?|gr[eo]wn? out of|recovered from|overc[ao]me|conquered"), ANY | Tie.LIKES),
    (
        _naming(
            "finished(?: reading| writing| watching)?|completed|wrapped up|got to the end of"
            "|(?:passed|submitted)(?= the| my)"
        ),
        Tie.UNDERWAY,
    ),
]
LEFT = _naming(
    rf"left (?=(?-i:[A-Z])|\w+ing$|{_MY} .*\b(?:{either(lexicon.GROUPS - {'gym', 'party'})}|company|firm)$)X"
)

# Here the thing is the subject.
DEAD = _naming(rf"""
    X {_GOT}(?:dead|passed(?: on)?|put (?:down|to sleep)|crossed the rainbow bridge)
    X {_GOT}(?:\w+ly )?(?:died|passed away)(?: \w+ly)?(?: (?:in|of|from|at|aged) (?!laugh|embarr|bored).*)?
""")
BROKEN = _naming(rf"X {_GOT}(?:died|dead|broken?(?: down)?|stopped working|packed up)|lost {_MY} X")
GONE = [
    (_naming("\n".join(f"X {_GOT}(?:{line})" for line in _lines(wordings))), ties)
    for wordings, ties in (
        (
            """(?:stolen|nicked)(?: (?:on|at|from|in|outside) .*)?|sold|gone|went to live with .*
            (?<=(?:ship|tion) )(?:ran|run) out|went away
            healed(?: up)?|cleared(?: up)?|cured|resolved|totall?ed|written off
            paid off|expired|lapsed|rehomed|removed|(?:came|come) off|gave up the ghost|bit the dust|beyond repair
            (?:went|gone) to (?:the scrap\\w*|a new home)|all better|back to normal""",
            Tie.HAS,
        ),
        ("cancell?ed|called off|fell through|fallen through|not happening|scrapped", Tie.HAS | Tie.PLANS),
        (
            """folded|disbanded|dissolved|(?:closed|shut)(?: down)?(?<!is closed)(?<!was closed)
            (?:went|gone) (?:bust|under|out of business)|ended|over|(?<=(?:sses|sons|urse) )finished
            broken? up|split up|no more|a thing of the past|behind me|not for me|did not work out|fizzled out
            (?:came|come) to an end|wrapped up""",
            ANY,
        ),
        ("off", Tie.PLANS),
        ("finished|done|completed?", Tie.UNDERWAY),
        ("do(?:es)? not do it for me|lost (?:its|their) (?:appeal|charm)|bores? me|makes? me (?:sick|gag)", Tie.LIKES),
        ("gr[eo]wn? on me|growing on me|won me over", Tie.LACKS),
        ("(?:do(?:es)? not|no longer) (?:scare|frighten|bother|hurt)s?(?: me)?", ANY),
    )
]

_OVER = one_of(r"""
    (?:is|are|was) (?:all |\w+ly )?over(?= between| with)|did not work out|parted (?:ways|company)|used to be|an ex-
    (?:is|are) no longer(?: (?:with us|a thing|part of my life|in the picture|around|happening))?|a former
    (?:is|are) (?:now )?my ex\b(?:-\w+)?|called it (?:quits|a day)
    pulled the plug|threw in the towel|put an end|are through
    (?:is|are) (?:done|finished|through) for me|ended (?:things|it)|broke (?:it|things) off
""")
OVER = re.compile(rf"\b{_OVER}", re.I)

_MOVED = one_of("""
    (?:switch|swapp|chang|mov|migrat|upgrad|downgrad|transferr|push|reschedul|postpon|bump|rais|increas|reduc|lower)ed
    (?:dropp|shift|extend|updat|renam|upp|dy|paint|convert|delay|doubl|halv|decreas|jump|slipp|hik|promot|revis)ed
    (?:went|gone|go|cut|brought|am|is|are|put) (?:back|up|down|over)
    rose|risen|fell|cut|grew|grown|shrank|made the switch
    (?:put|brought|set)(?= .* (?:up|down|back|forward) to)|ported
""")
SWAPS = [
    re.compile(pattern, re.I)
    for pattern in _lines(rf"""
        (?:.* )?(?:{_MOVED}|went|switch)(?: \w+){{0,3}}? from (?P<old>.+?) to (?P<new>.+)
        (?:swapped|traded|ditched|dropped|dumped|quit|gave up) (?P<old>.+?)(?: in| out)? for (?P<new>.+)
        (?:replaced|swapped) (?P<old>.+?) with (?P<new>.+)
        left (?P<old>(?-i:[A-Z]).*?) for (?P<new>(?-i:[A-Z]).+|an? (?:\w+ )?(?:job|role|startup).*)
        (?P<new>.+?) (?:has )?(?:replaced|(?:taken|took) over from|overtaken|overtook|dethroned) (?P<old>.+?)(?: as .*)?
        (?P<new>.+?),? (?:instead of|rather than|in place of) (?P<old>.+)
        (?P<new>.+?), not (?P<old>.+)
    """)
]
UPDATE = re.compile(
    rf"(?:(?P<topic>.+?) )??{_GOT}(?:{_MOVED}|(?P<booked>rebooked|rescheduled)|(?P<written>rewrote|rewritten))"
    r"(?: (?P<object>.+?))??"
    r"(?: (?:back|over|up|down|forward))?(?: from .+?)? (?:to|until|(?(booked)for|(?(written)in|to))) (?P<value>.+)",
    re.I,
)
_ONE_OF = "phone|laptop|car|bank|gym|doctor|gp|dentist|therapist|vet|landlord|manager|boss|school|team|number"
# One has one of these, so another is its successor.
RENEWED = re.compile(
    rf"(?:(?:changed|switched) |(?:got|have|found|bought|picked up|joined) (?:myself )?"
    rf"(?:a|my|our) (?:new|different) )({_ONE_OF})s?",
    re.I,
)
