"""Decides which stored statements a piece of news ends. The news has to name what it ends."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Flag, auto
from functools import lru_cache

from keepwell.extraction import sorts
from keepwell.extraction.sameness import words_in
from keepwell.extraction.terms import DAY, LIGHT, NAME, NUMBER, WRAPPERS, Terms, root, roots, terms


class Tie(Flag):
    """How somebody stands to a thing. Who sells their guitar may still play it, and love it."""

    HAS = auto()
    DOES = auto()
    LIKES = auto()
    PLANS = auto()
    LACKS = auto()
    """Does not have, do or like it."""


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
    (Tie.LACKS, re.compile(r"(?:hates?|dislikes?|detests?|ha(?:s|ve) (?:no|never))\b")),
    (Tie.PLANS, re.compile(r"(?:will|would|wants?|plan\w*|hop\w+|think\w+|consider\w+|going|saving|intends?)\b")),
    (Tie.LIKES, re.compile(r"(?:lik|lov|enjoy|ador|prefer|into|obsessed|fond|keen|an? (?:\w+ ){0,2}fan\b)")),
    (Tie.HAS | Tie.DOES, re.compile(r"(?:drives?|rides?|uses?|wears?|keeps?|rents?|suffers?)\b")),
    (Tie.HAS, re.compile(r"(?:has|have|owns?)\b")),
]
# What a statement is about without saying so.
_IMPLIED = [
    (re.compile(pattern), roots(implied))
    for pattern, implied in (
        (r"^(?:\w+ ){0,2}(?:work(?:s|ing)?|employed) (?:at|for|by) |\b(?:job|employer) (?:is|at)\b", "job employer"),
        (r"^(?:\w+ ){0,2}work(?:s|ing)? (?:as|in) ", "job career"),
        (
            r"^(?:is|are) (?:\w+ )?(?:unemployed|jobless|between jobs|out of work)|job.hunt|ing for (?:a \w* ?job|work)",
            "jobless",
        ),
        (
            r"\bstudent\b|^(?:\w+ ){0,2}stud(?:y|ies|ying) .*\bat |\b(?:PhD|degree|masters?)\b",
            "studies university school degree",
        ),
        (r"^(?:\w+ ){0,2}stud(?:y|ies|ying) ", "school degree"),
        (r"^(?:\w+ ){0,2}(?:dating|married|engaged|in a relationship|seeing [A-Z])", "partner relationship"),
        (r"^(?:(?:has|have) an? |[A-Z]\w+ is \W*)?(?:wife|husband|partner|girlfriend|boyfriend|fianc)", "partner"),
        (r"\b(?:wife|husband)\b", "married"),
        (r"\bfianc|\bengaged\b|\bgetting married\b", "engaged engagement wedding"),
        (r"^(?:\w+ ){0,2}drives? an? ", "car"),
        (r"^(?:\w+ ){0,2}drinks?(?: socially| a lot| on| at|\W*$)", "alcohol"),
        (r"^(?:\w+ ){0,2}reports? to ", "boss"),
        (r"^(?:\w+ ){0,2}liv(?:es?|ing) (?:alone|on their own|by them)", "alone"),
        (r"\bexpecting\b", "pregnant"),
        (r"\bsober\b|\bteetotal", "alcohol"),
    )
]
# One takes up another of these without giving up the last.
_MANY = LIGHT | roots("""
    like play speak watch eat drink read know learn study listen follow visit teach cook see friend colleague coworker
    neighbour client customer student cat dog pet kid son daughter sister brother hobby project book game
""")
_LINKS = words_in("""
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
        verb = "" if re.match("is |are ", opening) and not first.endswith("ing") else "".join(roots(first))
    elif re.search(r"\bfavou?rite\b", said):
        tie = Tie.LIKES
    implied = {word for pattern, words in _IMPLIED if pattern.search(said) for word in words}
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
    if not tie & ending.ties or (ending.unless and ending.unless <= old.words):
        return False
    if ending.update:
        return _updates(ending.update, old, outright=ending.outright)
    about = ending.about - WRAPPERS or ending.about
    if not about or not about <= old.words | old.implied:
        return False
    if tie is Tie.LACKS and not old.words - WRAPPERS - LIGHT - {old.verb} <= about | {ending.verb}:
        return False
    verbs = {ending.verb, old.verb} - LIGHT - {""}
    if (
        len(verbs) > 1
        and ending.verb not in old.words | old.implied
        and tie is not Tie.PLANS
        and verbs != {"write", "code"}
    ):
        return False
    return not _only_qualifies(about, old)


def _only_qualifies(about: frozenset[str], old: Held) -> bool:
    """As coffee does in "owns a coffee grinder", and running in "buys shoes for running"."""
    said = re.findall(r"[\w']+|[,;(]", old.said)
    places = [place for place, word in enumerate(said) if root(word) in about]
    if not places or about & old.implied or root(said[places[-1]]) == old.verb:
        return False
    after = said[places[-1] + 1 : places[-1] + 2]
    if any(word.isalpha() and word.islower() and word not in _LINKS and not word.endswith("ly") for word in after):
        return not roots(after[0]) <= WRAPPERS | old.implied | roots("regularly days nights mornings evenings downtown")
    return old.tie is Tie.HAS and any(word in ("for", "with", "from", "about") for word in said[: places[0]])


def _updates(new: Terms, old: Held, *, outright: bool) -> bool:
    before = terms(old.said)
    topic, known = new.topic - LIGHT - WRAPPERS, old.words | old.implied
    changed, shared = set(), set()
    for sort, values in new.values.items():
        counterparts = [own for other, own in before.values.items() if other == sort or sort == NUMBER == other[0]]
        if not counterparts:
            if not outright and sort != NAME and sort[0] != NUMBER:
                return False  # "on Sundays" narrows what it says
        elif any(values <= own or (sort in sorts.PRODUCTS and values & own) for own in counterparts):
            shared.add(sort)
        else:
            changed.add(sort)
    if not changed:
        return False
    if changed & (sorts.PRODUCTS | {"email"}):
        return topic - _MANY - roots("drive wear code write") <= known
    if len(changed) > 1 and not outright and DAY in changed:
        return False
    if NAME in new.values and NAME not in shared | changed:
        return False
    if not topic <= known:
        return False
    if shared & (sorts.PRODUCTS | {NAME}):
        return True
    if NAME in changed or changed <= sorts.MANNERS:
        return bool(topic - _MANY) or bool(topic and shared) or (changed <= {"site", "hours", "shade"} and outright)
    return bool(topic) or not before.topic - roots("years old")
