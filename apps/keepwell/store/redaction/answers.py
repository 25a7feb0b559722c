"""Secrets that are given as the answer to a question, in the next message or on the next line of a transcript."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from keepwell.store.redaction.names import Mention, find_mentions
from keepwell.store.redaction.passwords import find_passwords, is_labelled
from keepwell.store.redaction.statements import names_the_secret_itself, secret_at
from keepwell.store.redaction.values import Hit
from keepwell.store.redaction.vocabulary import UNSPACED, any_of, words

# How many messages back a question can be. "One moment" and "Try again" come between it and its answer.
EARLIER_MESSAGES = 4
# How much is read of the end of a question, and of the start of an answer.
_QUESTION_CHARACTERS = 600
_ANSWER_CHARACTERS = 200

_SENTENCE = re.compile(r"(?:[^.!?\n。！？]|[.!](?=\w))+[?？]?")
_ASKS_BEFORE = re.compile(rf"{any_of('asks')}(?:[ ]?[^\s,]{{1,20}}[ ]){{0,5}}?[{UNSPACED}]{{0,10}}[ ]?\Z")
_ASKS_AFTER = re.compile(rf"[ ]?{any_of('asks_after')}|[ ]?{any_of('links')}[ ]?[:：]?\Z")
_OWNED = re.compile(rf"{any_of('owners')}[ ](?:\w{{1,20}}+[ ])?\Z")
_PROMPT = re.compile(r"\W{0,4}(?:[\w'’-]{1,20}[ ,]{1,2}){0,3}\w{0,8}\Z")
_PROMPT_END = re.compile(
    rf"""(?:[ ]for(?:[ ][\w@.-]{{1,30}}+){{1,3}})?(?:[ ,]{{0,2}}{any_of("fillers", "links")}){{0,2}}[ ]?[?？:：][ ]?\Z
       | ,?[ ]please""",
    re.VERBOSE,
)
# Where an answer's value may begin: with the answer or one of its clauses, or after "it's", "I tried" and the like.
_LEAD = re.compile(
    rf"(?:\A|[\n、。，]|[,.;:!/–—-][ ]|{any_of('links', 'offers')}(?:[ ]|(?<=[{UNSPACED}])))\s{{0,4}}(?=\S)"
)
_PLAIN_ANSWER = re.compile(
    rf"\s{{0,4}}(?:{any_of('offers')}[,.!]?[ ])?(?:(?:{any_of('fillers', 'links')}[ ]?){{1,3}}[ :]{{0,2}})?(?=\S)"
)
_AFTER_ANSWER = re.compile(r"""["'`”*.!\s]{0,8}\Z""")

_TIME = r"[\[(]?\d[\d:./, -]{2,20}(?:[AaPp][Mm])?[\])]?"
_TURN = re.compile(
    rf"""[ \t>*-]{{0,8}}(?:{_TIME}[ -]{{0,3}})?
         (?P<speaker>[^\W\d][\w ]{{0,24}}(?:{_TIME})?\*{{0,2}}(?::\*{{0,2}}[ ]|：)|<\w{{1,24}}>[ ])?[ ]{{0,4}}
         (?P<said>(?:[^\n?.]|\.(?![ ]\w{{1,24}}:[ ]))*\??)\.?""",
    re.VERBOSE,
)
_ONE_WORD = re.compile(r'[^\s"]++\s*')
_HEADING = re.compile(rf"(?:[^\W\d][\w ]{{0,24}}[ ]\[?\d\d?:\d\d[ APMapm\]]{{0,4}}|{any_of('speakers')}:?)\s?")


@dataclass(frozen=True)
class Question:
    """A question is a sentence that asks for a secret, with how strictly its answer is recognised."""

    sentence: str
    mention: Mention
    plain: bool = True
    """If true, a word without digits or signs is taken for the answer."""
    terse: bool = False
    """If true, the answer counts only in a message that has little else in it."""


def open_question(earlier: Sequence[str]) -> Question | None:
    """Returns the request for a secret that the message after these is expected to answer."""
    since = ""
    for text in reversed(earlier[-EARLIER_MESSAGES:]):
        ending = text[-_QUESTION_CHARACTERS:]
        if question := _question_in(ending):
            if not since:
                return question
            # A later question closes one for a PIN, since a number may answer that too. A password rarely would.
            moved_on = words("other").search(since) or (question.mention.secret_type.kind == "pin" and "?" in since)
            return None if moved_on else replace(question, plain=False, terse=True)
        since += f"{ending}\n"
    return None


def find_repeated_passwords(text: str, earlier: Sequence[str]) -> Iterator[Hit]:
    """Finds the password that a reply repeats. The password was not kept, so its marker and its form must do."""
    redacted = ["[REDACTED:password]" in message for message in earlier[-EARLIER_MESSAGES:]]
    if any(redacted):
        yield from find_passwords(text, 0, len(text), strict=not redacted[-1] or len(text) > _QUESTION_CHARACTERS)


def find_answers(text: str, question: Question) -> Iterator[Hit]:
    if question.plain and (lead := _PLAIN_ANSWER.match(text)):
        hit = secret_at(text, lead.end(), question.mention, plain=True, question=question.sentence)
        if hit and _AFTER_ANSWER.match(text, hit.end):
            yield hit
            return
    if question.mention.is_password and not question.terse:
        yield from find_passwords(text, 0, len(text), strict=len(text) > _ANSWER_CHARACTERS)
    for lead in _LEAD.finditer(text, 0, _ANSWER_CHARACTERS):
        hit = secret_at(text, lead.end(), question.mention, plain=False, question=question.sentence)
        if hit is None or is_labelled(text, lead.end()):
            continue
        # Words in quotation marks inside a longer reply are no password.
        is_quotation = hit.kind == "password" and " " in text[hit.start : hit.end]
        is_alone = len(text[: hit.start].split()) < 4 and _AFTER_ANSWER.match(text, hit.end)
        if not is_quotation and (is_alone or not question.terse):
            yield hit


def find_answers_in_transcript(text: str, mentions: Sequence[Mention]) -> Iterator[Hit]:
    """Reads the turns that follow each line on which a secret is named."""
    read_up_to = 0
    for mention in mentions:
        if mention.start < read_up_to:
            continue
        start = max(read_up_to, mention.start - _QUESTION_CHARACTERS)
        lines = _TURN.finditer(text, max(start, text.rfind("\n", start, mention.start) + 1))
        turns = (turn for turn in lines if turn["said"].strip() and not _HEADING.fullmatch(turn["said"]))
        asking = next((turn for turn in turns if turn.end() >= mention.end), None)
        if asking is None:
            return
        read_up_to = asking.end()
        if question := _question_in(asking["said"][-_QUESTION_CHARACTERS:]):
            yield from _answers_after(asking, question, turns)


def _answers_after(asking: re.Match[str], question: Question, turns: Iterator[re.Match[str]]) -> Iterator[Hit]:
    """Yields the answers in the turns after a question.

    Forms, code and settings have lines like a transcript's, so without speakers only a bare answer counts.
    """
    earlier = deque([asking["said"][-_QUESTION_CHARACTERS:]], maxlen=EARLIER_MESSAGES)
    for turn in islice(turns, EARLIER_MESSAGES):
        asked = open_question(list(earlier))
        if asked is None:
            return
        speaker = turn["speaker"] or ""
        if is_labelled(speaker, len(speaker)) and not words("speakers").search(speaker):
            return
        spoken = "?" in question.sentence or words("speakers").search(speaker)
        if not (speaker and spoken):
            if speaker or len(earlier) > 1 or not (spoken or _ONE_WORD.fullmatch(turn["said"])):
                return
            asked = replace(asked, plain=bool(spoken), terse=True)
        offset = turn.start("said")
        for hit in find_answers(turn["said"], asked):
            yield Hit(offset + hit.start, offset + hit.end, hit.kind)
        earlier.append(turn["said"])


def _question_in(text: str) -> Question | None:
    """Returns the text's last request for a secret."""
    for match in reversed(list(_SENTENCE.finditer(text))):
        sentence = match[0].replace("*", "").strip()
        for mention in find_mentions(sentence):
            if _is_asked_for(sentence, mention):
                return Question(sentence, mention)
    return None


def _is_asked_for(sentence: str, mention: Mention) -> bool:
    if words("asks_about").match(sentence.lstrip("¿")) or _has_everyday_sense(sentence, mention):
        return False
    if words("refusals").search(sentence) and not sentence.endswith(("?", "？")):
        return False
    if _ASKS_AFTER.match(sentence, mention.end):
        return True
    if _PROMPT.match(sentence, 0, mention.start) and _PROMPT_END.match(sentence, mention.end):
        return True
    # "Which password did you try?" has the name inside the words that ask.
    if any(asks.start() < mention.start < asks.end() for asks in words("asks").finditer(sentence)):
        return not words("other").match(sentence, mention.end + 1)
    before = _ASKS_BEFORE.search(sentence, max(0, mention.start - 80), mention.start)
    return before is not None and names_the_secret_itself(sentence, mention)


def _has_everyday_sense(sentence: str, mention: Mention) -> bool:
    """True of "the secret of your success" and "you need to pass it", but not of "your pass"."""
    if mention.secret_type.certain or mention.secret_type.kind == "pin":
        return False
    return mention.secret_type.kind == "secret" or not _OWNED.search(sentence, 0, mention.start)
