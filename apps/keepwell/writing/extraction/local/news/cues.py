"""Hears that something has stopped, gone or been replaced, and what the words say that it was."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from keepwell.writing.extraction import sorts
from keepwell.writing.extraction.endings import ACTIVE, ANY, KIN, Ending, Tie
from keepwell.writing.extraction.local import doubts, lexicon
from keepwell.writing.extraction.local.grammar import gerund
from keepwell.writing.extraction.local.lexicon import either, one_of
from keepwell.writing.extraction.local.news import milestones, partings
from keepwell.writing.extraction.terms import MONTH, WEEKDAY, WRAPPERS, root, roots, terms

LONGEST = 300  # characters
_TOGETHER = "broke|split|are|got|called|tied|ended|separated|divorced|went|finali|parted"
_BREAK = re.compile(
    one_of(rf"""
        (?:[,;:]| -)[ ](?!not \w+(?: \w+){{0,2}}$)(?:(?:and|but|so) )?|[()]
        [ ](?:and(?<!between me and)(?<!now and)(?! I (?:\w+ )?(?:{_TOGETHER}))|but|because)[ ]
        [ ](?:so(?! (?:over|much|sick|done))|which|now that|since(?= I| we| my(?! last)| the| \w+ing ))[ ]
        [ ](?:due to|thanks to|after(?! all| \d| dinner| lunch| noon| work| dark))[ ]
    """)
)
_GIVEN = re.compile(r"^(?:(?:Ever )?[Ss]ince|Now that|After) ((?:I|we|my|\w+ing) .+?)(?:,| (?=(?:I|we|my|it) ))")
_SUBJECT = re.compile(
    rf"(?:(?:(?:(?-i:[A-Z]\w+) and )?I|we|(?P<other>(?:my |our )?(?:{KIN})(?: (?-i:[A-Z]\w+))?"
    rf"|(?!just |finally |it |they )(?-i:[A-Z]\w+)(?= {partings.FILLERS}(?:quit|stopped|gave|given"
    rf"|sold|does not)\b))) )?"
    rf"{partings.FILLERS}",
    re.I,
)
_FORCED = re.compile(
    r"^(?:(?:(?:had|decided|managed|chose|.* (?:forced|got) me) to|.* made me) (?!not )(\w+)|ended up (\w+ing))\b", re.I
)
_IRREGULAR = {"give": "gave", "sell": "sold", "leave": "left", "get": "got", "say": "said", "go": "went"}
_PAST = {gerund(verb): past for verb, past in _IRREGULAR.items()}
_PAST |= {gerund(verb): verb for verb in ("put", "cut", "let", "shut")} | {"quitting": "quit", "quiting": "quit"}
_WHEN = one_of(rf"""
    (?:earlier )?(?:last|this(?: past)?|over the|at the(?: end of the)?) (?:night|week(?:end)?|month|quarter|year)
    (?:back |early |earlier )?(?:last|this|over the|in the) (?:spring|summer|autumn|fall|winter|semester|term)
    (?:last|this|at the end of) (?:morning|{MONTH}|{WEEKDAY})|yesterday|today|recently|lately|the other day
    (?:about |like )?(?:an? )?(?:\w+ (?:of )?)?(?:days?|weeks?|months?|years?|while|ages) (?:ago|back)
    for good|for real|cold turkey|after all|at all|at last|in the end|altogether|entirely|completely|permanently
    any ?more|any longer|these days|nowadays|from now on|going forward|(?:right )?now|at the moment|though|sadly
    unfortunately|(?<!not )(?<!it )for me|at this point|as of \w+(?: week| month)?|starting (?:next )?\w+|finally
    since (?:last |the )?\w+$|ever again|forever|for the last time
""")
_UNDATED = re.compile(rf"\b{_WHEN}\b", re.I)
_DATED = re.compile(rf" (?:back )?(?:in|on|at|over) (?:{MONTH}|{WEEKDAY}|20\d\d|Christmas|Easter|New Year)\b", re.I)
_NOW = re.compile(
    r"\b(?:now(?:adays)?(?! and)|these days|going forward|instead|new|as of|again|from next|made me)\b", re.I
)
_CORRECTING = re.compile(
    r"\b(?:actually|correction|I meant?|update|scratch that|sorry|oops|typo|my (?:mistake|bad)|wait|turns out"
    r"|changed?|from now on|mis(?:spoke|typed|read|remembered)|I was wrong|got (?:that|it) wrong)\b",
    re.I,
)
_REPLACING = re.compile(r"\b(?:(?:bought|got|get) (?:an? (?:i?[A-Z]|new one|replacement)|another)|replac(?:ed|ing) it)")
_SUCCESSOR = re.compile(
    r"(?:^(?:I|[Ww]e) (?:\w+ )?(?:have|got|found) a |^(?:My )?)[Nn]ew (\w+(?: \w+)??)(?: now)?"
    r"(?:[,:]| -| called| named) (?:(?:it|\w+ name) is )?(?=[A-Z\d+]|\S+@)"
)
# These have one value, so another needs no "now" to replace it.
_MEASURED = re.compile(r"(?:my|our|the) (?!next|other|last)[\w' ]+ (?:is|are|starts) |(?:weigh|earn|wake up) ", re.I)
_TAKEN_UP = re.compile(
    r"(?:(?:started|begun|began|taken up|took up|learn(?:ed|t)(?: how)?|went|gone|back|come|grown|can|am)"
    r"(?: a?round)?(?: to| on)? )*"
    r"(?:(?P<got>bought|got|adopted|have) )?(?P<what>.+)",
    re.I,
)
_CALLED = re.compile(r"(?i:my|our) (\w+)(?:'s name is| is called| is named) ([A-Z]\w+)")
_BEGUN = re.compile(
    r"started|learn|took up|(?:went|gone|am) back|c[ao]me a?round to|bec[ao]me an? .*(?:lover|fan)"
    r"|(?:bought|got|adopted) an? "
)
# These are "over" or "gone" until the next time.
_RECURRING = re.compile(rf"\b(?:{either(lexicon.PEOPLE)}s?|work|school|shift|class|lesson|meeting|practice)$", re.I)
_HOUSEHOLD = re.compile(rf"(?:my |our )?(\w+(?: \w+)?) {partings.FILLERS}moved (?:out|away|into (?!my|our).*)", re.I)


@dataclass(frozen=True)
class _Part:
    """A stretch of a clause with one verb."""

    who: frozenset[str]
    speaker: frozenset[str]
    text: str
    whole: str
    """Without words of time."""
    said: str
    """Without its subject either."""

    @property
    def lasts(self) -> bool:
        return doubts.lasting(self.text)


def endings(clause: str, message: str, speaker: str, *, long_ago: bool) -> list[Ending]:
    """`clause` is in the first person, and a part of `message`."""
    if len(clause) > LONGEST or doubts.unreal(clause, message):
        return []
    found: list[Ending] = []
    correcting = len(message) <= doubts.SHORT and bool(_CORRECTING.search(message))
    replaced = len(message) <= doubts.SHORT and bool(_REPLACING.search(message))
    for part in _parts(clause, frozenset([speaker])):
        over = [*_denied(part)] or [*_parted(part)]
        found += [*over, *_gone(part, replaced=replaced), *_over(part)]
        if long_ago or doubts.brief(part.text):
            continue
        found += _milestones(part)
        if correcting and (named := _CALLED.fullmatch(part.whole)):
            found.append(Ending(part.speaker, ANY, roots(f"{named[1]} naming"), unless=roots(named[2])))
        if not doubts.adds(part.text) and not (doubts.passing(part.text) and not partings.RENEWED.match(part.said)):
            found += _swapped(part)
            found += [] if over else _updated(part, cued=correcting or bool(_NOW.search(part.text)))
    return [one for one in found if one.ties is Tie.LACKS or one.update or not doubts.resumed(message)]


def _parts(clause: str, speaker: frozenset[str]) -> Iterator[_Part]:
    clause = _GIVEN.sub(r"\1, ", _SUCCESSOR.sub(r"my new \1 is ", clause.rstrip(".! ")))
    clause = re.sub(r"^(?=(?:quitt|leav|sell|giv|stopp|cancell?|ditch|switch)ing .*, )", "I ended up ", clause)
    who = speaker
    for text in filter(None, map(str.strip, _BREAK.split(clause))):
        whole = " ".join(_UNDATED.sub("", text).split())
        subject = _SUBJECT.match(whole)
        if subject is None or re.match(r"(?:he|she|his|her|their|you|your)\b", text, re.I):
            return
        if subject["other"]:
            who = roots(subject["other"])
        elif re.match(r"(?:I|we|my|our)\b", whole, re.I):
            who = speaker
        yield _Part(who, speaker, text, whole, _FORCED.sub(_past, whole[subject.end() :]))
        if re.match(r"The |[A-Z]\w+ (?:got|was|went|had) ", text):
            who = frozenset()  # what follows may go on about them


def _past(found: re.Match[str]) -> str:
    """ "Had to stop" tells as much as "stopped"."""
    doing = found[2] or gerund(found[1])
    return _PAST.get(doing, f"{doing.removesuffix('ing')}ed")


def _thing(text: str) -> frozenset[str]:
    """ "My old Volvo" is the Volvo, but "my old guitar" may be one of two."""
    fond = r"\b(?:whole|stupid|damn|poor|beloved|little|dear|sweet|trusty|daily|(?:taste|smell|sight|lease) o[fn]) "
    text = re.sub(r"\b(smok|runn|drink|vap|swimm|gam)er\b", r"\1ing", text)
    return roots(re.sub(rf"\bold (?=[A-Z])|'s? (?:place|house)$|{fond}|^my (?:job|role) (?:at|as|with) ", "", text))


def _named(pattern: re.Pattern[str], text: str) -> str:
    found = pattern.fullmatch(_DATED.sub("", text))
    return next(filter(None, found.groups())) if found else ""


def _milestones(part: _Part) -> list[Ending]:
    if part.said == "quit" and part.whole == part.said:
        return []  # "and quit" goes on about something else
    found = milestones.endings(part.who, _DATED.sub("", part.said))
    if part.who != part.speaker:
        found += milestones.endings(part.speaker, _DATED.sub("", part.whole))
    if (moved := _named(_HOUSEHOLD, part.whole)) and roots(moved):
        found += [Ending(part.speaker, ANY, roots(f"{moved} sharing")), Ending(roots(moved), ANY, roots("sharing"))]
    return found


def _denied(part: _Part) -> Iterator[Ending]:
    if doubts.passing(part.text) and not part.lasts and not re.match("quit|gave|given", part.said):
        return
    long = re.search(rf"\bsince (?:last year|the \w+er|{MONTH}|Christmas|New Year|20\d\d)", part.text, re.I)
    said = part.said + " in ages" * bool(long and part.said.startswith("not "))
    for pattern in partings.DENIALS:
        if found := pattern.fullmatch(said if pattern is partings.DENIALS[0] else _DATED.sub("", said)):
            verb, about = "".join(roots(found["verb"])), _thing(found["what"])
            plain = not part.lasts and re.match(r"(?:do|does|can|will|am|is|are) not|never", part.said, re.I)
            particular = re.match(r" (?:the|th[aie]\w+)\b", found["what"])
            if plain and (particular or not part.said.startswith("do") or verb in roots("need want know go take")):
                return
            about = about or (roots("alcohol") if verb == root("drink") else frozenset([verb]))
            if verb in roots("bother touch support follow") and about != {verb}:
                yield Ending(part.who, ACTIVE | Tie.LIKES if verb == "support" else ACTIVE, about)
            elif verb in roots("mind hate dislike"):
                yield Ending(part.who, Tie.LACKS, about)
            elif verb in roots("like handle stand stomach care"):
                yield Ending(part.who, Tie.LIKES | (Tie.DOES if verb == root("handle") else Tie(0)), about)
            else:
                yield Ending(part.who, ANY if verb in ("", "own", "suffer", "keep", "need") else ACTIVE, about, verb)
            return


def _parted(part: _Part) -> Iterator[Ending]:
    done = re.match(
        r"sold|quit|gave|got rid|cancel|resigned|shaved|made|paid|had|got my|finished|passed|\w+ months", part.said
    )
    if doubts.brief(part.text) or (doubts.passing(part.text) and not part.lasts and not done):
        return
    if what := _named(partings.LEFT, part.said):
        yield Ending(part.who, ACTIVE, _thing(what), unless=roots("" if part.lasts else "live"))
    elif what := re.sub(r"^(?:left|lost) my job (?:at|as|with) (.+)|.*", r"\1", _DATED.sub("", part.said)):
        yield Ending(part.who, ACTIVE, _thing(what))
    elif part.lasts and (found := re.fullmatch(r"(?:am |is |are )?(?:not|no longer) (.+)", part.said)):
        yield Ending(part.who, ANY | Tie.LIKES, _thing(found[1]))
    for pattern, ties in partings.PARTINGS:
        if what := _named(pattern, part.said):
            # What is cancelled on one day may be that day's alone.
            dated = part.said.startswith("cancel") and re.search(rf"(?:to|yester)day|{WEEKDAY}", part.text, re.I)
            once = dated and what.islower() and not roots(what) & (WRAPPERS - roots("class lesson session"))
            yield Ending(part.who, Tie.PLANS if once else ties, _thing(what))
            return


def _gone(part: _Part, *, replaced: bool) -> Iterator[Ending]:
    if pet := re.fullmatch(r"lost ([A-Z]\w+)", _DATED.sub("", part.said)):
        yield Ending(part.who, Tie.HAS, roots(f"{pet[1]} pet"))
    if replaced and (what := _named(partings.BROKEN, part.said)):
        yield Ending(part.who, Tie.HAS, _thing(what))
    if re.match(r"(?:I|we)\b", part.whole, re.I):
        return
    if what := _named(partings.DEAD, part.whole):
        # A phone that has died is charged again.
        if re.search(rf"\b(?:{partings.PET}|{KIN})s?\b", what) or not re.match(r"(?:my|our|the) ", what, re.I):
            yield Ending(part.speaker, Tie.HAS, _thing(re.sub(r"(?i)^one of ", "several ", what)))
            yield Ending(part.speaker, Tie.DOES, _thing(what) | roots("partner"))
    elif not doubts.passing(part.text) or "stolen" in part.whole:
        for pattern, ties in partings.GONE:
            what = _named(pattern, part.whole)
            what += " fear" if what and re.search("scare|frighten", part.whole) else ""
            if what and not _RECURRING.search(what):
                yield Ending(part.speaker, ties, _thing(re.sub(r"(?<=ing) days$| nights$", "", what)))


def _over(part: _Part) -> Iterator[Ending]:
    """Wherever the words for an end stand, the rest says what has ended."""
    text = _DATED.sub("", part.whole if part.who == part.speaker else part.said)
    text = re.sub(r"\bnot\b", "no longer", text) if part.lasts else text
    rest, cues = partings.OVER.subn(" ", text)
    if cues and not re.search(r"\b(?:not|never|will|would|should|want)\b", rest) and not doubts.passing(part.text):
        ties = ANY | Tie.LIKES if re.search("favou?rite|my thing|fan", text) else ANY
        yield Ending(part.who, ties, _thing(re.sub(r"\b(?:[Tt]hings?|between|favou?rite)\b", "", rest)))


def _swapped(part: _Part) -> Iterator[Ending]:
    found = next(filter(None, (pattern.fullmatch(part.said) for pattern in partings.SWAPS)), None)
    if found and not re.search(r"\b(?:not|never|no)\b", found["new"]) and not re.match(r"[\d\W]", found["old"]):
        old = _thing(found["old"])
        ties = ANY | Tie.LIKES if re.search("prefer|favou?rite|like", part.said) else ANY
        yield Ending(part.who, ties, old, unless=_thing(_DATED.sub("", found["new"])) - old)
    if (preferred := re.fullmatch(r"prefer (.+)", part.said)) and roots(preferred[1]):
        yield Ending(part.who, Tie.LIKES, frozenset(f"not {word}" for word in roots(preferred[1])), tacit=True)
    if what := _named(partings.RENEWED, part.said):
        yield Ending(part.who, Tie.HAS, roots(what))


def _updated(part: _Part, *, cued: bool) -> Iterator[Ending]:
    said = re.sub(
        r",? (?:not|instead of) .*|^want the assistant to always |^(?:they|work) (?:have |has )?made me "
        r"| (?:works?|suits? me) (?:better|best)",
        "",
        part.said,
    )
    here = re.fullmatch(r"(?:am|are) (?:at|in|on) (?:the \w+|home)|have an? \w+ (?:meeting|call)", said)
    if here or re.search(r"\b(?:not|never|no|will|would|want|going to|should|could|need to)\b", said):
        return
    if found := partings.UPDATE.fullmatch(said):
        topic, what, who = found["topic"] or "", found["object"] or "", part.who
        if re.match(r"(?:my|our|the) ", what) or (what and topic.lower() == "they"):
            topic, who = "", part.speaker  # whoever changed it
        value = _DATED.sub("", found["value"])
        update = terms(f"{_uncapitalised(topic)} {what} {value if terms(value).values else found['value']}")
        yield Ending(
            who | roots(f"{topic} {what}".split()[0] if topic or what else ""),
            ANY | Tie.LIKES,
            update=update,
            outright=True,
        )
    past = re.match(r"\w+(?<!e)ed\b|was|were|had|went|took", said)
    if (cued or _MEASURED.match(part.whole if part.who != part.speaker else said)) and not past and not found:
        ties = (
            ANY | Tie.LIKES
            if re.search(r"\b(?:prefer|like|favou?rite|take|person|go for|the assistant)", part.said)
            else ANY
        )
        update = terms(_uncapitalised(re.sub(r"^make (?=\W?\d)", "earn ", said)))
        yield Ending(part.who | roots(said.partition(" ")[0]), ties, update=update, guarded=not cued)
    if (cued and not past) or _BEGUN.match(said):
        yield from _taken_up(part.who, said)


def _taken_up(who: frozenset[str], said: str) -> Iterator[Ending]:
    found = _TAKEN_UP.fullmatch(_DATED.sub("", said))
    if found and not re.search(r"\bfor (?:my|a|the|our)\b", said):
        first, _, rest = found["what"].partition(" ")
        verb = "own" if found["got"] else "".join(roots(first)) if rest and not first.startswith("bec") else ""
        about = roots(f"{found['what']} {' '.join(sorts.sorts_in(found['what']))}")
        yield Ending(who, Tie.LACKS, about | roots("alcohol" if about == roots("drink") else ""), verb)


def _uncapitalised(text: str) -> str:
    return text[:1].lower() + text[1:]
