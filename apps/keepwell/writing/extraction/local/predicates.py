"""Brings the many wordings of a state to one predicate and a bare object, so that a change meets what it changes."""

import re
from dataclasses import dataclass, replace

from keepwell.core.text import word_set
from keepwell.store.memories.relations import EntityType
from keepwell.writing.extraction import sorts
from keepwell.writing.extraction.local import entity_types, lexicon
from keepwell.writing.extraction.local.grammar import gerund, third_person
from keepwell.writing.extraction.local.lexicon import either
from keepwell.writing.extraction.local.mentions import role_predicate, role_type

LONGEST_OBJECT = 6  # words


@dataclass(frozen=True)
class Reading:
    predicate: str
    object: str
    type: EntityType = "thing"
    negated: bool = False
    unsure: bool = False
    exclusive: bool | None = None

    def reversed(self) -> "Reading":
        return replace(self, negated=not self.negated)


_WORD = r"(?!I\b)[A-ZÀ-ÖØ-ÞĀ-Ž][\w&'.-]*"
NAME = rf"{_WORD}(?: (?:(?:of|de|am|upon|&|van) )?{_WORD})*"
_PLACE = (
    rf"(?:(?:an?|the) (?:[\w-]+ ){{1,3}}(?:in|of|outside|near) |the |(?:central|downtown|north|south"
    rf"|east|west)\w* )?(?P<x>{NAME})"
)
_FIRM = rf"(?:an? (?:\w+ ){{1,2}}called |the )?(?P<x>{NAME})"
_SCHOOL = "(?:University|College|School|Academy|Primary|Elementary)"
STREET = "(?:Street|Road|Avenue|Lane|Drive|Boulevard)"
_JOB = r"(?:an? |the )?(?P<job>[\w -]+?)"
_PREPOSITION = (
    r"(?:in|at|on|for|with|to|from|as|about|of|by|over|after|before|during|when|while|which|that|who|and|but)"
)
_NUMBER = r"(?:\d\d?|two|three|four|five|six|seven|eight|nine|ten)"
_ROLE = either(lexicon.PEOPLE | lexicon.PETS)
_CHANNEL = r"(e-?mail|phone|text|sms|slack|whatsapp|post|call)"
_HABIT = re.compile(
    r" (?:(?:almost )?every .*|(?:once|twice|\w+ times) (?:a|per) .*|daily|weekly|regularly|often|(?:on|at) (?:the )?"
    r"(?:\w+days|weekends?)\b.*|in the (?:morning|evening)s?|in (?:my|the) (?:free|spare) time|fluently|well|for fun)$"
)
# "Gate 12", "Hall B", "Plan C": no town is numbered or lettered, though a postal district is.
_NUMBERED = re.compile(
    r"(?:\w+ )?(?:Room|Gate|Hall|Floor|Level|Table|Seat|Row|Platform|Terminal|Court|Stage|Studio|Ward|Bay|Lane|Building"
    r"|Plan|Phase|Step|Chapter|Page|Tier|Version|Class|Grade|Year) (?:[A-Z]?\d+[A-Z]?|[A-Z])\b"
)
_NOT_IN_AN_OBJECT = word_set("it them that this these those her him there one i me us you what how")
_CLOSED: list[tuple[str, str, EntityType]] = [
    (rf"(?:live|reside|be (?:based|located|settled))(?: alone| with [\w ]{{1,25}}?)? in {_PLACE}", "lives_in", "place"),
    (rf"live (?:just )?outside(?: of)? {_PLACE}", "lives_in", "place"),
    (rf"live (?:on|at) (?=[^,]* {STREET}\b)(?P<x>(?:\d+ )?{NAME})", "has_address", "topic"),
    (
        rf"(?:work|be employed)(?: \w+ly| full-time| part-time| as [\w -]{{1,40}}?)? (?:at|for|by) {_FIRM}",
        "works_at",
        "organisation",
    ),
    (rf"(?:study(?: [\w ]{{1,30}}?)?|be an? (?:\w+ )?student|be enrolled) at {_FIRM}", "studies_at", "organisation"),
    (rf"(?:attend|go to) (?=.*{_SCHOOL}){_FIRM}", "studies_at", "organisation"),
    (rf"(?:be (?:married|engaged) to|date) (?P<x>{NAME})", "has_partner", "person"),
    (rf"report to (?P<x>{NAME})", "has_manager", "person"),
    (rf"(?:be|come) (?:originally )?from {_PLACE}", "comes_from", "place"),
    (rf"(?:like to be called|be called|be named|go by) (?P<x>{NAME})", "named", "person"),
    (r"be (?P<x>\d{1,3})(?: years? old\b|$)", "aged", "topic"),
    (r"be (?:\w+ly )?allergic to (?P<x>[\w ]+)$", "allergic_to", "thing"),
    (r"have an? (?:severe |mild |bad )?(?P<x>[\w ]+) allergy$", "allergic_to", "thing"),
    (r"have an allergy to (?P<x>[\w ]+)$", "allergic_to", "thing"),
    (r"drive an? (?=.*(?:[A-Z]|car|van|truck|hybrid|back$))(?P<x>[\w -]+)$", "current_car", "thing"),
    (
        rf"want the assistant to always (?:answer|reply|respond|write|speak)(?: to me)? in (?P<x>{NAME})$",
        "prefers_language",
        "topic",
    ),
]
_ATTRIBUTES = {
    "name": "named",
    "age": "aged",
    "birthday": "born_on",
    "date of birth": "born_on",
    "diet": "has_diet",
    "email": "has_email",
    "email address": "has_email",
    "address": "has_address",
    "home address": "has_address",
    "phone number": "has_phone",
    "number": "has_phone",
    "mobile number": "has_phone",
    "employer": "works_at",
    "time zone": "has_time_zone",
    "timezone": "has_time_zone",
    "job": "works_as",
    "job title": "works_as",
}


def is_product(name: str) -> bool:
    return name.lower() in lexicon.SOFTWARE or sorts.is_product(name)


def bare(text: str) -> str:
    return re.sub(
        r"^(?:(?:a lot of|lots of|the|an?|my|our|some|any|all|(?-i:new)|own|both) )+",
        "",
        text.strip(" ,\"'"),
        flags=re.I,
    )


def _head(text: str) -> str:
    """The noun phrase that a text starts with."""
    return bare(re.split(rf",| {_PREPOSITION} | - ", text)[0])


def state(verb: str, rest: str, *, negated: bool) -> list[Reading]:
    """What "<verb> <rest>" says of its subject, with the chief reading first. A negation keeps its qualifiers."""
    said = f"{verb} {rest}".strip()
    if said == "be single":
        return [Reading("has_partner", "nobody", "topic", negated=negated)]
    found = _job(said) or _closed(said, whole=negated) or _diet(said) or _having(verb, rest, negated=negated)
    whole = negated or re.fullmatch(r"on \w+days", rest)
    found = found or _open(verb, rest if whole else _HABIT.sub("", f" {rest}").strip(), negated=negated)
    return [found[0].reversed()] if negated and found else found


def _closed(said: str, *, whole: bool) -> list[Reading]:
    for pattern, predicate, kind in _CLOSED:
        if found := re.match(pattern, said):
            after = said[found.end() :]
            if (whole and after) or (found["x"].endswith("'s") and predicate != "works_at"):
                return []
            if found["x"].lower().removesuffix("s") in lexicon.WEEKDAYS | lexicon.MONTHS:
                return []
            partly = re.search(
                r"\b(?:part-time|weekends?|summers?|winters?|during|half|on the side|\w+days)\b|^ and [A-Z]", after
            )
            return [Reading(predicate, found["x"], kind, unsure=bool(partly) or "part-time" in said)]
    return []


def _job(said: str) -> list[Reading]:
    how = rf"(?P<how>work (?:(?:at|for) {NAME} )?as|be(?= an? | the ))"
    pattern = rf"{how} {_JOB}(?: (?:at|for|with(?! [A-Z]+\b)) {_FIRM}|$|,| {_PREPOSITION} )"
    found = re.match(pattern, said)
    if not found or (found["how"] == "be" and found["job"].split()[-1].lower() not in lexicon.OCCUPATIONS):
        return []
    if re.search(r"\b(?:former|retired|aspiring|amateur|volunteer|home|good|bad|terrible|great|big)\b", found["job"]):
        return []
    job = Reading("works_as", found["job"], "topic")
    employer = [Reading("works_at", found["x"], "organisation")] if found["x"] else _closed(said, whole=False)
    return [*employer, job]


def _diet(said: str) -> list[Reading]:
    found = re.fullmatch(
        rf"(?:be|eat|follow|be on)(?: an?| the)?(?: strict| fully| just| only)?"
        rf" ({either(lexicon.DIETS)})(?: diet)?",
        said,
        re.I,
    )
    return [Reading("has_diet", found[1].lower(), "topic", unsure=found[1] in ("keto", "paleo"))] if found else []


def _having(verb: str, rest: str, *, negated: bool) -> list[Reading]:
    if verb not in ("have", "own") or not rest or rest.startswith("to "):
        return []
    if rest.startswith("no "):
        return [reading.reversed() for reading in _having(verb, rest[3:], negated=True)]
    if found := re.match(rf"(?:[\w-]+ ){{0,4}}?({_ROLE}),? (?:named |called )?({NAME})$", rest):
        qualified = bare(rest[: found.start(1)] + found[1]) != found[1]
        return [
            Reading(role_predicate(found[1]), found[2], role_type(found[1]), exclusive=False if qualified else None)
        ]
    thing = bare(rest) if negated else _head(rest)
    if " and " in rest or not 0 < len(thing.split()) <= LONGEST_OBJECT:
        return []
    noun = thing.split()[-1].lower()
    if counted := re.fullmatch(rf"({_NUMBER}) ([a-z]+s|children)", bare(rest)):
        return [Reading(f"current_number_of_{counted[2]}", counted[1], "topic")]
    if noun in lexicon.PEOPLE | lexicon.PETS:
        return [Reading(role_predicate(noun), thing, role_type(noun), exclusive=False)]
    if lexicon.LIGHT_NOUNS.intersection(thing.lower().split()[-2:]) and noun not in lexicon.NOT_POSSESSIONS:
        return []
    return [Reading("has" if noun in lexicon.NOT_POSSESSIONS else "owns", thing)]


def _open(verb: str, rest: str, *, negated: bool) -> list[Reading]:
    if verb == "be" and (fan := re.fullmatch(r"(?:an? (?:big |huge )?fan of|into|fond of|keen on) (.+)", rest)):
        verb, rest = "like", fan[1]
    if verb == "be" and (weary := re.fullmatch(r"(?:sick|tired) of (.+)", rest)):
        verb, rest = "dislike", weary[1]
    if verb == "prefer":
        return _preference(rest)
    if verb in ("like", "love", "enjoy", "adore", "hate", "dislike", "detest", "loathe", "stand"):
        liked = re.sub(r"^to (\w+)", lambda found: gerund(found[1]), rest)
        liked = re.sub(rf"^(?:going (?=\w+ing)|(?:eating|drinking|playing|doing) (?!{_PREPOSITION} ))", "", liked)
        dislikes = verb in ("hate", "dislike", "detest", "loathe")
        if (verb == "stand" and not negated) or (dislikes and negated):
            return []
        return _reading("likes", liked, negated=dislikes)
    if verb == "go" and re.match(r"\w+ing\b", rest):
        verb = "do"
    if not rest:
        return [] if verb in ("be", "have", "do", "play") else [Reading("does", gerund(verb), "activity")]
    if verb in ("speak", "play", "use") and not negated and not re.match(_PREPOSITION + " ", rest):
        rest = _head(re.sub(r"^(?:fluent|a little|a bit of|basic) ", "", rest))
    if verb == "be" and len(bare(rest).split()) > 2 and not re.match(r"(?:on|at) ", rest):
        return []
    predicate = third_person(verb)
    if re.match(r"(?:and|but|that|which|who)\b|(?:up|out|off)$", rest):
        return []
    if found := re.match(rf"((?:(?:up|out|off) )?{_PREPOSITION}) (.+)", rest):
        predicate, rest = f"{predicate}_{found[1].replace(' ', '_')}", found[2]
    readings = _reading(predicate, rest)
    # "I work at a bakery" names nobody, so it cannot replace a named employer.
    return (
        [replace(reading, exclusive=False) for reading in readings]
        if verb in ("live", "work", "study", "report")
        else readings
    )


def _reading(predicate: str, text: str, *, negated: bool = False) -> list[Reading]:
    text = bare(text)
    said = text.lower().split()
    if not 0 < len(said) <= LONGEST_OBJECT or _NOT_IN_AN_OBJECT.intersection(said) or text.count('"') % 2:
        return []
    if len(said) == 1 and said[0].removesuffix("s") in ("kind", "sort", "type", "lot", "thing", "way", "bit", "couple"):
        return []
    kind: EntityType = "topic" if predicate in ("speaks", "is") else "activity" if said[0].endswith("ing") else "thing"
    kind = entity_types.of_phrase(text) if kind == "thing" and len(said) < 4 else kind
    return [Reading(predicate, text, kind, negated=negated)]


def _preference(rest: str) -> list[Reading]:
    chosen, *other = re.split(r" (?:over|rather than|instead of|to(?! be)) (?=\w)", bare(rest), maxsplit=1)
    if found := re.fullmatch(
        rf"(?:.*\b(?:contact|reach)\w* (?:me )?(?:by|via|on|through) )?{_CHANNEL}s?(?: (?:calls|messages|for .*))?",
        chosen,
        re.I,
    ):
        channel = found[1].lower().replace("-", "")
        return [Reading("prefers_contact", {"call": "phone", "sms": "text"}.get(channel, channel), "topic")]
    if found := re.search(r"\b(aisle|window|middle)(?: seats?)?$", chosen):
        return [Reading("prefers_seat", found[1], "topic")]
    if chosen in ("tea", "coffee") and not other:
        return [Reading("prefers_coffee_or_tea", chosen)]
    *quality, noun = chosen.split() or [""]
    if len(quality) in (1, 2) and noun.removesuffix("s") in lexicon.CHOICES and quality[0] != "to":
        return [Reading(f"prefers_{noun.removesuffix('s')}", " ".join(quality), "topic")]
    if other and re.fullmatch(r"\w{1,24}", chosen) and re.fullmatch(r"\w{1,24}", other[0]):
        return [Reading("prefers_{}_or_{}".format(*sorted((chosen.lower(), other[0].lower()))), chosen)]
    return _reading("prefers", re.sub(r"^to ", "", rest))


def attribute(noun: str, value: str) -> list[Reading]:
    """What "my <noun> is <value>" says of the speaker."""
    noun = re.sub(r"^(?:(?:new|current|all-time|absolute|full) )+", "", noun.lower())
    slug = re.sub(r"\W+", "_", noun)
    if (
        not bare(value)
        or len(value.split()) > 2 * LONGEST_OBJECT
        or len(slug) > 40
        or re.search(r"\b(?:old|previous|first|last|other)\b", noun)
    ):
        return []
    if found := re.fullmatch(r"favou?rite_(\w+)", slug):
        return [Reading(f"favourite_{found[1].replace('color', 'colour')}", bare(value))]
    if found := re.fullmatch(r"preferred_(\w+)", slug):
        return [Reading(f"prefers_{'contact' if 'contact' in slug else found[1]}", bare(value), "topic")]
    if found := re.fullmatch(rf"(?:\w+ )?({_ROLE})(?:'s name)?", noun):
        name, role = re.fullmatch(rf"(?:called |named )?({NAME})", value), found[1]
        if not name or name[1].lower() in lexicon.LANGUAGES:
            return []
        exclusive = False if found.start(1) else role in lexicon.SINGLE or None
        return [Reading(role_predicate(role), name[1], role_type(role), exclusive=exclusive)]
    # "My car is a Volvo" says which it is, and "my car is dirty" only how it is.
    identifies = re.match(r"(?:an? |the |(?:on |at |about |around )?[^a-z ])|\S*[\d@_/]", value)
    if noun in _ATTRIBUTES and identifies:
        types: dict[str, EntityType] = {"name": "person", "employer": "organisation"}
        return [Reading(_ATTRIBUTES[noun], bare(value.removeprefix("on ")), types.get(noun, "topic"))]
    if (
        identifies
        and noun.split()[-1] in lexicon.SINGLE
        and "'" not in noun
        and not value.startswith(("a bit", "a little", "a mess"))
    ):
        return [Reading(f"current_{slug}", bare(value))]
    return []


def habit_of(thing: str) -> list[Reading]:
    """What one gives up or takes up, as in "I gave up coffee"."""
    thing = bare(thing)
    noun = thing.lower().rpartition(" ")[2]
    if noun in lexicon.DIETS:
        return _diet(f"be {noun}")
    verbs = (("drinks", lexicon.DRINKS), ("eats", lexicon.FOODS), ("plays", lexicon.PLAYED))
    default = "does" if thing.islower() else "uses"
    return _reading(next((verb for verb, nouns in verbs if noun in nouns), default), thing)


def change(verb: str, rest: str) -> list[Reading]:
    """The state that a past event leaves, as "I moved to Cork" does."""
    said = f"{verb} {rest}"
    moved = r"(?:move|relocate|emigrate|retire)(?: back| over| here| house| up| down| out| across the \w+| abroad)?"
    moved += rf"(?: from {NAME}(?:, {NAME})?)?"
    if found := re.match(
        rf"(?:{moved} to|settle in) {_PLACE}",
        said,
    ):
        if is_product(found["x"]):
            return _used(found["x"])
        no_town = found["x"].lower() in lexicon.WEEKDAYS or _NUMBERED.match(said, found.start("x"))
        return [] if no_town else [Reading("lives_in", found["x"], "place")]
    if found := re.match(rf"move (?:out of|away from) {_PLACE}", said):
        return [Reading("lives_in", found["x"], "place", negated=True)]
    hired = (
        r"(?:(?:get|start|accept|take|land|begin) (?:an?|my) (?:[\w-]+ ){0,2}(?:job|position|role)|(?:get|be) hired"
        r"|accept (?:an|the|a job) offer)"
    )
    if found := re.match(
        rf"(?:(?:{hired}|start(?: work)?|switch jobs)(?: as {_JOB})? (?:at|with|by|(?<=offer )from)|join"
        rf"|jump ship to) {_FIRM}",
        said,
    ):
        pastime = lexicon.GROUPS.intersection(said.lower().split()) or (
            re.match(r" [a-z]+(?<!as)(?<!in)(?<!on)\b", said[found.end() :]) and verb == "join"
        )
        if re.search(_SCHOOL, found["x"]) and verb in ("start", "join") and "job" not in said:
            return [Reading("studies_at", found["x"], "organisation", unsure=verb == "join")]
        if found["x"].lower() in lexicon.SOFTWARE and verb == "join" and " as " not in said:
            return []
        return [] if pastime else [Reading("works_at", found["x"], "organisation")]
    if found := re.match(
        rf"(?:{hired} as|(?:get|be) promoted to|become(?= an? )) {_JOB}(?:$|,| {_PREPOSITION} )", said
    ):
        known = verb != "become" or found["job"].split()[-1] in lexicon.OCCUPATIONS
        return [Reading("works_as", found["job"], "topic")] if known else _diet(f"be {rest}")
    left = (
        r"(?:(?:leave|quit|lose) my (?:job|role|position) (?:at|with)|leave|quit"
        r"|(?:resign|retire|(?:be|get) (?:fired|laid off|let go|made redundant)) (?:from|by))"
    )
    if found := re.fullmatch(rf"{left} {_FIRM}", said):
        return [Reading("works_at", found["x"], "organisation", negated=True)]
    if found := re.match(rf"(graduate from|drop out of|enroll? (?:at|in)|transfer to) {_FIRM}$", said):
        return [Reading("studies_at", found["x"], "organisation", negated=verb in ("graduate", "drop"))]
    if found := re.match(rf"(?:(break up with|split up with|divorce)|marry|get (?:married|engaged) to) ({NAME})", said):
        return [Reading("has_partner", found[2], "person", negated=bool(found[1]))]
    if found := re.fullmatch(rf"(?:cancel|uninstall|ditch|(?:move|migrate) off) ({NAME})(?: for {NAME})?", said):
        return _reading("uses", found[1], negated=True)
    if found := re.fullmatch(r"give up on (\w+)", said):
        return _reading("learns", found[1], negated=True) if found[1].lower() in lexicon.LANGUAGES else []
    if found := re.fullmatch(r"(?:go off|lose interest in|fall out of love with) (.+)", said):
        return _reading("likes", found[1], negated=True)
    if found := re.fullmatch(r"turn (\d{1,3})", said):
        return [Reading("aged", found[1], "topic")]
    if found := re.match(rf"be born (?:in (?P<x>{NAME})|(?:on|in) (?P<day>.+))", said):
        return [Reading("born_in", found["x"], "place") if found["x"] else Reading("born_on", found["day"], "topic")]
    if found := re.match(r"(?:sell|get rid of|give away|donate) ((?:my|our|the) .+)", said):
        return [reading.reversed() for reading in _having("own", _head(found[1]), negated=True)]
    if found := re.fullmatch(r"(?:change|update) (?:my|our) ([\w ]+?)(?: from .+)? to (.+)", said):
        return attribute(found[1], found[2])
    if found := re.match(r"(?:switch|migrate|change)(?: over)? from (.+?) to (.+)", said):
        old, new = (_used(_head(thing)) for thing in found.groups())
        return new if new and new[0].predicate == "has_diet" else [reading.reversed() for reading in old] + new
    if found := re.match(r"switch(?: over| back)? to (.+)", said):
        if found[1].lower().removesuffix("s") in lexicon.TIMES:
            return []
        return _diet(f"be {found[1]}") or _used(_head(found[1]))
    if found := re.fullmatch(r"(?:(quit|give up|cut out|stop)|take up) (.+)", said):
        habits = [] if re.match(r"(?:my|by|at|to|for|on|in)\b|[A-Z]\w* to ", found[2]) else habit_of(found[2])
        return [reading.reversed() if found[1] else reading for reading in habits]
    return _diet(f"be {rest}") if verb in ("go", "become", "turn") else []


def _used(thing: str) -> list[Reading]:
    return [replace(one, predicate="uses") if one.predicate == "does" else one for one in habit_of(thing)]
