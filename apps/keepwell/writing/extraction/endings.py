"""Decides which stored statements a piece of news ends. The news has to name what it ends."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Flag, auto
from functools import lru_cache

from keepwell.core.text import word_set
from keepwell.writing.extraction import sorts
from keepwell.writing.extraction.terms import DAY, LIGHT, NAME, NUMBER, WRAPPERS, Terms, root, roots, terms


class Tie(Flag):
    """How somebody stands to a thing. Who sells their guitar may still play it, and love it."""

    HAS = auto()
    DOES = auto()
    LIKES = auto()
    PLANS = auto()
    LACKS = auto()
    """Does not have, do or like it."""
    UNDERWAY = auto()
    """Is in the middle of it, so it can be finished."""


ACTIVE = Tie.DOES | Tie.PLANS
ANY = Tie.HAS | ACTIVE


@dataclass(frozen=True)
class Ending:
    who: frozenset[str]
    """Any of the ways to refer to the one that it is about."""
    ties: Tie
    about: frozenset[str] = frozenset()
    """The statement has to hold all of these."""
    verb: str = ""
    """And no verb that means something else."""
    unless: frozenset[str] = frozenset()
    """What has taken its place."""
    update: Terms | None = None
    """In place of `about`: it ends a statement with the same topic and another value."""
    outright: bool = False
    """The update says in so many words that something was replaced."""
    guarded: bool = False
    """Nothing marks the update as one, so the topic has to be the very same, and the value a number or a day."""
    tacit: bool = False
    """`about` is a condition that a statement implies, such as being employed."""


@dataclass(frozen=True)
class Held:
    """A stored statement, as far as an ending needs to know it."""

    who: frozenset[str]
    tie: Tie
    verb: str
    said: str
    """Without its subject."""
    words: frozenset[str]
    implied: frozenset[str]


KIN = (
    "wife|husband|partner|girlfriend|boyfriend|fianc[eé]e?|mother|mom|mum|father|dad|parents|sister|brother|son"
    "|daughter|kids?|aunt|uncle|cousin|niece|nephew|grandm\\w+|grandfather|grandpa|friend|neighbou?r|roommate|flatmate"
    "|colleague|coworker|boss|manager|dog|cat"
)
_OTHER = re.compile(rf"((?:\w+ )?(?:{KIN})(?:,? [A-Z]\w+,?)?)(?:'s (?!name)| (?!is (?:called |named )?[A-Z])(?=[a-z]))")
_OPENING = re.compile(
    r"(?:(?:is|are|has been|have been|does|do|can|cannot|not|never|no longer|also|still|now|just|always|often"
    r"|(?!apply|fly|reply)\w+ly) )*"
)
_TIES = [
    (Tie(0), re.compile(r"(?:used to|was|were|had|did|knows?|thinks?|miss(?:es)?|wish(?:es)?|remembers?)\b")),
    (
        Tie.LACKS,
        re.compile(r"(?:hates?|dislikes?|detests?|avoids?|ha(?:s|ve) (?:no|never)|\w+[- ]free$|sober|teetotal)\b"),
    ),
    (Tie.PLANS, re.compile(r"(?:will|would|wants?|plan\w*|hop\w+|think\w+|consider\w+|going|saving|intends?)\b")),
    (Tie.LIKES | Tie.DOES, re.compile("prefer")),
    (Tie.LIKES, re.compile(r"(?:lik|lov|enjoy|ador|into|obsessed|fond|keen|an? (?:\w+ ){0,2}fan\b)")),
    (Tie.HAS | Tie.DOES, re.compile(r"(?:drives?|rides?|uses?|wears?|keeps?|rents?|suffers?|collects?|runs? an?)\b")),
    (Tie.HAS, re.compile(r"(?:has|have|owns?)\b")),
]
_IS = r"^(?:\w+ ){0,2}"
# What a statement is about without saying so.
_IMPLIED = [
    (re.compile(pattern), roots(implied))
    for pattern, implied in (
        (
            rf"{_IS}(?:work(?:s|ing)?|employed) (?:at|for|by) (?!home|night)|\b(?:job|employer) (?:is|at)\b",
            "job employer",
        ),
        (rf"{_IS}work(?:s|ing)? (?:as|in) |{_IS}teach(?:es)? .*\bat ", "job career"),
        (rf"^is an? (?:\w+ ){{0,2}}(?:{'|'.join(sorted(sorts.OCCUPATIONS))})\b(?!-)", "job career"),
        (rf"{_IS}works? (?:remotely|from home)", "job"),
        (
            r"^is (?:\w+ )?(?:unemployed|jobless|between jobs|out of work)|job.hunt|ing for (?:a ?\w* job|work)",
            "jobless",
        ),
        (
            rf"\bstudent\b(?! loan)|{_IS}stud(?:y|ies|ying) .*\bat |ing .*\b(?:PhD|degree|master)",
            "studies university school",
        ),
        (rf"{_IS}stud(?:y|ies|ying) |\byear (?:of|at) (?:uni|college|\w+ school)", "school degree subject"),
        (rf"{_IS}(?:dating|married|engaged|in a relationship|seeing [A-Z])", "partner relationship"),
        (r"^(?:(?:has|have) an? |[A-Z]\w+ is \W*)?(?:wife|husband|partner|girlfriend|boyfriend|fianc)", "partner"),
        (r"\b(?:wife|husband)\b", "married"),
        (r"\bfianc|^is engaged\b|\bgetting married\b", "engaged engagement wedding"),
        (r"^is (?:\w+ )?single(?! \w+(?:er|ad|um|om|nt)\b)", "single"),
        (rf"{_IS}drives? an? ", "car"),
        (rf"{_IS}drinks?(?: socially| a lot| on| at|\W*$)|\bsober\b|\bteetotal", "alcohol"),
        (rf"{_IS}reports? to ", "boss"),
        (rf"{_IS}liv(?:es?|ing) (?:alone|on their own|by them)", "alone"),
        (rf"{_IS}liv(?:es?|ing) (?:at home|with |in a \w+ ?share)|^(?:has an? )?(?:room|flat|house)mate", "sharing"),
        (
            rf"{_IS}(?:liv(?:es?|ing) in|rent(?:s|ing)?) an? (?:[\w-]+ ){{0,2}}(?:flat|apartment|studio|house|room)$",
            "dwelling",
        ),
        (rf"{_IS}(?:rent(?:s|ing)?(?:$| .*(?:flat|apartment|house|place))|saving .*(?:house|deposit))", "tenant"),
        (r"\b(?:called|named|name is) [A-Z]", "naming"),
        (r"^commutes? .*\bcar\b", "driving"),
        (r"^ha(?:s|ve) (?:two|three|four|five|six|\d+) ", "several"),
        (r"\bexpecting\b|\bpregnant\b", "pregnant"),
        (r"(?:not have|has no|have no) (?:any )?(?:kids|children)", "childless"),
        (r"not have an? dri\w+'?s? licen|cannot drive$|learning to drive|driving lessons", "unlicensed"),
        (r"^(?:is|are|has been) (?:an? |\w+ly )?(?:veg(?:etari)?an|pesc.tarian)\b", "meatless"),
        (r"^(?:is|are|has been) (?:an? |\w+ly )?veg(?:etari)?an\b", "fishless"),
        (r"^(?:is|are|has been) (?:an? |\w+ly )?vegan\b", "vegan"),
    )
]
_OCCASIONS = roots("trip holiday wedding party interview appointment")
_AVERSIONS = roots("allergic afraid intolerant sensitive")
# A way of putting it, which the older statement need not share.
_MANNER_OF_SPEECH = roots("drive wear code write person give see fan dose only let")
# One takes up another of these without giving up the last.
_MANY = LIGHT | roots("""
    like play speak watch eat drink read know learn study listen follow visit teach cook see friend colleague coworker
    neighbour client customer student cat dog pet kid son daughter sister brother hobby project book game
""")
_LINKS = word_set("""
    a an the and or but so that which who in on at for to with from as by of about every each most twice once daily
    weekly is are has have named called now too when while since because before after during all almost three two
""")


@lru_cache(maxsize=4096)
def held(text: str, speaker: str) -> Held:
    """`speaker` is what the text calls the one who brings the news."""
    sentence = re.split(r"(?<=\w{3}\.) (?=[A-Z])", text)[0].rstrip(".")
    name = re.escape(speaker)
    who, tie, verb = frozenset([speaker]), Tie.HAS | Tie.DOES, ""
    own = re.match(rf"(?:[\w ]{{1,25}}?,? )??{name}(?: and others)?('s)? (.*)", sentence, re.I)
    owned = bool(own and own[1])
    if own and (not owned or own.start(1) == len(speaker)):
        said = own[2]
        if owned and (other := _OTHER.match(said)):
            who, said, owned = roots(other[1]), said[other.end() :], "'s" in other[0]
    elif sentence.startswith("The ") or re.search(rf" is {name}'s ", sentence, re.I):
        said, owned = re.sub(rf"^The |{name}'s ", "", sentence, flags=re.I), True
    else:
        first, _, rest = sentence.partition(" ")
        who, said = roots(first), rest
    if not owned:
        opening = found[0] if (found := _OPENING.match(said)) else ""
        phrase = said[len(opening) :]
        tie = next((tie for tie, pattern in _TIES if pattern.match(phrase)), Tie.DOES)
        tie = Tie.LACKS if re.search(r"not |never |no longer ", opening) else tie
        first = phrase.partition(" ")[0]
        tie |= (
            Tie.UNDERWAY
            if tie in ACTIVE and re.match(r"\w+ing\b|in the middle|halfway|on |takes? ", phrase)
            else Tie(0)
        )
        verb = "" if re.match("is |are ", opening) and not first.endswith("ing") else "".join(roots(first))
    elif re.search(r"\bfavou?rite\b", said):
        tie = Tie.LIKES
    implied: set[str] = set()
    if ranked := re.fullmatch(r"(prefers? (?!to ).+?) (?:to|over|rather than) (.+)", said):
        said, implied = ranked[1], {f"not {word}" for word in roots(ranked[2])}
    implied |= {word for pattern, words in _IMPLIED if pattern.search(said) for word in words}
    implied |= {root(sort) for sort in sorts.sorts_in(said)}
    implied |= {root(f"{doer}ing") for doer in re.findall(r"\ban? (?:\w+ )?(\w{3,})er\b", said) if not owned}
    return Held(who, tie, verb, said, roots(said), frozenset(implied))


def ended(endings: Sequence[Ending], statements: Sequence[Held]) -> list[int]:
    """Their positions. A new value that fits several statements ends none, since it may be meant for any."""
    found: set[int] = set()
    for ending in endings:
        fitting = [position for position, old in enumerate(statements) if _ends(ending, old)]
        if not ending.update or len(fitting) == 1:
            found.update(fitting)
    return sorted(found)


def _ends(ending: Ending, old: Held) -> bool:
    if ending.who.isdisjoint(old.who):
        return False
    # Cancelling the gym ends having a membership of it, though giving up the guitar does not end having one.
    tie = old.tie | Tie.DOES if old.tie is Tie.HAS and old.words & WRAPPERS else old.tie
    tie |= Tie.PLANS if tie & Tie.HAS and old.words & _OCCASIONS else Tie(0)
    if not tie & ending.ties or (ending.unless and ending.unless <= old.words):
        return False
    if ending.tacit:
        return ending.about <= old.implied and (tie is not Tie.LACKS or ending.about <= roots("childless unlicensed"))
    if ending.update:
        return _updates(ending, ending.update, old)
    verbs = {ending.verb, old.verb} - LIGHT - {"", "avoid", "prefer", "doing"}
    disliked = tie is Tie.LACKS and old.verb in roots("hate like detest dislike stand")
    if disliked and ending.verb not in ("", root("like")):
        return False
    if len(verbs) > 1 and not disliked and ending.verb not in old.words | old.implied and Tie.PLANS not in tie:
        return False
    if tie is Tie.LACKS:
        lacked = old.words - WRAPPERS - LIGHT - roots("free sober teetotal stand") - {old.verb}
        lacked = lacked or old.implied or frozenset([old.verb])
        return lacked <= ending.about
    about = ending.about - WRAPPERS or ending.about
    return bool(about) and about <= old.words | old.implied and not _only_qualifies(about, old)


def _only_qualifies(about: frozenset[str], old: Held) -> bool:
    """As coffee does in "owns a coffee grinder", and running in "buys shoes for running"."""
    if old.words & _AVERSIONS and not about & _AVERSIONS:
        return True
    said = re.findall(r"[\w']+|[,;(]", old.said)
    places = [place for place, word in enumerate(said) if root(word) in about]
    if not places or about & old.implied or root(said[places[-1]]) == old.verb:
        return False
    after = said[places[-1] + 1 : places[-1] + 2]
    if any(word.isalpha() and word.islower() and word not in _LINKS and not word.endswith("ly") for word in after):
        return not roots(after[0]) <= WRAPPERS | old.implied | roots("regularly days nights mornings evenings downtown")
    return old.tie is Tie.HAS and any(word in ("for", "with", "from", "about") for word in said[: places[0]])


def _updates(ending: Ending, new: Terms, old: Held) -> bool:
    topic, known = new.topic - LIGHT - _MANNER_OF_SPEECH, old.words | old.implied
    topic = topic - WRAPPERS or topic
    if not topic - _MANY <= known:
        return False
    before, outright = terms(old.said), ending.outright
    changed, shared = set(), set()
    for sort, values in new.values.items():
        counterparts = [
            own for other, own in before.values.items() if sort in (other, other[0]) or other == NUMBER == sort[0]
        ]
        if not counterparts:
            if not outright and sort not in (NAME, "rate") and sort[0] != NUMBER:
                return False  # "on Sundays" narrows what it says
        elif any(values <= own or (sort in sorts.PRODUCTS and values & own) for own in counterparts):
            shared.add(sort)
        else:
            changed.add(sort)
    if not changed:
        return False
    measured = len(changed) == 1 and all(sort == DAY or sort[0] == NUMBER for sort in changed)
    if ending.guarded and not (measured and new.topic == before.topic):
        return False
    if changed & (sorts.PRODUCTS | {"email"}):
        return topic & roots("learn study teach") <= known
    if len(changed) > 1 and not outright and any(sort.startswith((DAY, "which")) for sort in changed):
        return False
    if NAME in new.values and NAME not in shared | changed:
        return False
    if not topic <= known:
        return False
    if shared & (sorts.PRODUCTS | {NAME, "transport"}):
        return True
    if NAME in changed or changed <= sorts.MANNERS:
        telling = {"site", "seat", "hours", "shade"} if outright else {"site", "seat"}
        return bool(topic - _MANY) or bool(topic and shared) or changed <= telling
    return bool(topic) or not before.topic - roots("years old")
