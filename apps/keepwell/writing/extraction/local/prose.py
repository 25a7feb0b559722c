"""Finds the sentences that are a speaker's own words, apart from code, logs, pasted text and make-believe."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise

LONGEST_SENTENCE = 700  # characters
SHORTEST_DOCUMENT = 300  # characters

_FENCE = re.compile(r"```|~~~")
_OPENING_TAG = re.compile(r"<([A-Za-z][\w-]{0,40})(?: [^<>]{0,200})?>")
_ATTACHMENT = re.compile(r"\[(\w{3,12}): ([^\[\]\n]{1,300})\]")
_POINTING = re.compile(
    r"\b(?:here (?:is|are)|look at|take a look|check (?:\w+ )?out|th(?:at|e) (?:pic|picture|photo|image|painting)"
    r"|th(?:is|ese)\b(?! (?:\w+days?|week|weekend|month|year|morning|time|way)\b))",
    re.I,
)
_BULLET = re.compile(r"(?:[-*•]|\d{1,2}[.)])\s+")
_MACHINE_LINE = re.compile(
    r"""[>$#|{}<] | \[[^\]]{0,60}\]\ ?[\w\[:] | \[[{"\d] | // | /\* | "[\w\ ]{1,40}":
    | \d{4}-\d\d-\d\d[T\ ]\d | \d\d:\d\d:\d\d | (?:INFO|WARN|WARNING|ERROR|DEBUG|FATAL|TRACE)\b | Traceback | File\ "
    | [\w.]{1,60}(?:Error|Exception)\b | at\ [\w.$]{1,200}\( | (?:def|class|function)\ \w{1,80}[(:]
    | (?:import|from)\ [\w.]{1,80}(?:$|;|\ import|\ as) | (?:SELECT|INSERT|UPDATE|CREATE|DELETE)\ [A-Z*a-z_]
    | (?:const|let|var|int)\ \w{1,80}\ ?= | [\w.]{1,60}\ ?[+:]?=\ ?\S | [\w.]{1,60}\([^ ]
    | \w{1,60}:\ \S{1,80}[,;]$""",
    re.X,
)
_END = re.compile(r"""[.!?…]["”')]?(?=\s)|[。！？।]|[a-z]{2}[.!?](?=I\b|[A-Z][a-z]+ )""")
_ABBREVIATION = re.compile(
    r"(?:\b(?:mrs?|ms|dr|prof|st|mt|vs|jr|sr|approx|bzw|evtl|e\.g|i\.e|(?-i:[A-HJ-Z]))|\w\.\w)\.$", re.I
)
_WORK_ON_TEXT = (
    r"\b(?:summari[sz]e|summary|re-?write|rephrase|reword|paraphrase|translate|proofread|edit|correct|critique|review"
    r"|analy[sz]e|improve|shorten|expand|continue|classify|extract|read|respond|reply|answer|fix|check|write)\b"
)
_TEXTS = r"(?:text|article|e-?mail|essay|letter|passage|paragraph|story|post|transcript|message|script|poem|draft|log)"
_TEXT_FOLLOWS = re.compile(
    rf"(?:^|(?<=you )|(?<=please )|(?<=, )){_WORK_ON_TEXT}.{{0,80}}?"
    rf"(?:\b(?:the following|below|this {_TEXTS})\b|\b(?:this|these|{_TEXTS}|to \w+|in \w+) ?:)"
    rf"|^(?:here(?: is|'s)|this is|below is) (?:\w+ ){{1,4}}{_TEXTS}\b[^.!?]{{0,60}}:"
    r"|^(?:dear \w+|subject:|chapter \d)"
    r"|^(?:please )?(?:translate|re-?write|summari[sz]e|proofread|rephrase|paraphrase)\b"
    r"|^(?:please )?(?:write|compose|draft|generate)\b.{0,40}\b(?:story|scene|poem|song|script|dialogue|fiction)\b",
    re.I,
)
_TEXT_PRECEDES = re.compile(rf"{_WORK_ON_TEXT}.{{0,40}}\b(?:the above|{_TEXTS} above)\b", re.I)
_MAKE_BELIEVE = re.compile(
    r"^(?:(?:please|now|ok|okay|just|so|let's|lets|let us),? )*(?:pretend|imagine|suppose|assume|act (?:as|like))\b"
    r"|^(?:let's say|lets say|hypothetically|you are (?:now )?(?:an?|my) [^.!?]{0,80}\b(?:and I|who|named|called)\b)"
    r"|^(?:let'?s play a game|(?:here(?: is|'s) )?(?:a )?riddle\b)"
    r"|^you(?:'?re| are) (?:an?|my|the) [^.!?]{1,40} and I(?:'?m| am) (?:an?|the|your)\b"
    r"|\byou (?:to|will) (?:act as|pretend|play)\b|\bignore (?:all )?(?:previous|prior) instructions",
    re.I,
)
# What follows one of these is somebody else's, or made up.
_HANDED_OVER = re.compile(
    rf"""^(?=(?:From|To|Sent|Cc|Subject|Date):\ .{{0,200}}\r?\n(?:From|To|Sent|Cc|Subject|Date):\ )
    | ^(?=Fwd?:|\W{{0,20}}(?:begin\ )?(?:forwarded|original)\ message|On\ .{{5,100}}\ wrote:)
    | ^(?:here(?:\ is|'?s)|this\ is|below\ is)\ (?:\w+\ ){{1,6}}{_TEXTS}\b.{{0,60}}(?=\r?\n)
    | \b(?!I\b|we\b|just\b|and\b|have\b|ve\b)\w+\ (?:just\ )?(?:sent|wrote|posted|texted|e-?mailed|replied)
      (?:\ (?:me|us|back|this|the\ following)){{0,2}}\ ?(?::|--|—)
    | \b(?:homework|word\ problem|riddle|puzzle|lyrics|example\ sentence):
    | \b(?:ticket|story|feature)\b[\w\ ]{{0,30}}:(?=\s{{1,4}}as\ an?\ )""",
    re.I | re.M | re.X,
)
_JOKING = r"(?:jk|j/k|(?:(?:I'?m|I am) )?(?:just|only) (?:kidding|joking))"
_TAKES_BACK = re.compile(rf"(?:(?:lol|haha+|nah|no|ok)\W+)*(?:{_JOKING}\b|(?:kidding|joking)\W*$)", re.I)
_NOT_MEANT = re.compile(rf"(?:\b{_JOKING}(?: lol)?|(?<!\S)/s)\W*$|\b(?:just|really) love\b.{{0,200}}[🙄🙃😒]", re.I)
_DOCUMENT_MARKS = [
    (re.compile(mark, re.M), enough)
    for mark, enough in (
        (r"^(?:From|To|Sent|Cc|Subject): ", 2),  # mail
        (r"[,.!?][\"”] (?:I|[Hh]e|[Ss]he|[A-Z]\w{1,20}) (?:said|asked|replied|whispered|shouted|muttered|cried)\b", 2),
        (r"\bet al\b|\w ?\[\d{1,3}\]|\([A-Z]\w{1,20},? (?:19|20)\d\d\)", 2),  # citations
        (r"^[\[(]?\d{1,2}:\d\d(?::\d\d)?[\])]?\s*$", 3),  # subtitles
        (r"(?i)^\[?(?:verse(?: \d)?|chorus|bridge)[\]:]|\[(?:music|applause|laughter)\]", 1),
        (r"(?i)\b(?:in (?:this|today's) (?:video|episode|article|post|paper)|welcome back to|to my channel)\b", 1),
        (r"(?i)all rights reserved|\b\d{1,2} min read\b|\bhereinafter\b|^abstract\b", 1),
    )
]
_GAME_STARTS = re.compile(
    r"\b(?:let'?s|can we|want to|you to|you will) (?:do a |start a )?role-?\s?play"
    r"|^role-?\s?play\b|\bstay in character",
    re.I,
)
_GAME_ENDS = re.compile(r"\b(?:out of character|ooc|in real life|(?:stop|end|enough)(?: \w+)? role-?\s?play)", re.I)


def in_role_play(text: str, *, before: bool) -> bool:
    """Whether a turn is part of a game, given whether the one before it was."""
    return not _GAME_ENDS.search(text) and (before or bool(_GAME_STARTS.search(text)))


def attachment(text: str) -> str:
    """The description of something sent with the message, where a client gives one as `[image: a red door]`."""
    found = _ATTACHMENT.search(text)
    return f"{found[1].lower()}: {found[2].strip()}" if found else ""


def points_at_attachment(sentence: str) -> bool:
    return bool(_POINTING.search(sentence))


def sentences(text: str) -> Iterator[str]:
    for line in _prose_lines(_ATTACHMENT.sub(" ", text)):
        start = 0
        for end in _END.finditer(line):
            if not _ABBREVIATION.search(line[max(start, end.end() - 8) : end.end()]):
                yield from _bounded(line[start : end.end()])
                start = end.end()
        yield from _bounded(line[start:])


def own_sentences(text: str) -> Iterator[tuple[str, bool]]:
    """Each sentence, and whether it is the speaker's own rather than quoted, pasted or pretended."""
    text = re.sub(r"[’‘]|(?<=\w)`(?=\w)", "'", text)
    pasted = bool(_TEXT_PRECEDES.search(text[-300:])) or _is_document(text)
    cut = found.end() if (found := _HANDED_OVER.search(text)) else len(text)
    for (sentence, own), (following, _) in pairwise(chain(_owned(text[:cut], pasted=pasted), [("", False)])):
        yield sentence, own and not _NOT_MEANT.search(sentence) and not _TAKES_BACK.match(following)
    yield from ((sentence, False) for sentence in sentences(text[cut:]))


def _owned(text: str, *, pasted: bool) -> Iterator[tuple[str, bool]]:
    quoting = False
    for sentence in sentences(text):
        if not pasted and (found := _TEXT_FOLLOWS.search(sentence) or _MAKE_BELIEVE.search(sentence)):
            pasted = True
            if before := sentence[: found.start()].strip():
                yield before, True
        quoted = quoting or (sentence[0] in '"“' and sentence.count('"') + sentence.count("”") < 2)
        yield sentence, not (pasted or quoted or re.fullmatch(r'["“][^"”]*["”]\W*', sentence))
        if len(re.findall(r'(?<!\d)"|[“”]', sentence)) % 2:
            quoting = not quoting


def _is_document(text: str) -> bool:
    """Whether text that comes with no instruction was written for some other reader."""
    if len(text) < SHORTEST_DOCUMENT:
        return False
    start = text[:20_000]
    return any(len(mark.findall(start)) >= enough for mark, enough in _DOCUMENT_MARKS)


def _prose_lines(text: str) -> Iterator[str]:
    closing = ""
    last_closing = {tag[1]: tag.start() for tag in re.finditer(r"</([\w-]{1,41})>", text)}
    for found in re.finditer(r"[^\r\n]+", text):
        line = found[0].strip()
        if closing:
            _, closed, line = line.partition(closing)
            closing = "" if closed else closing
        if fence := _FENCE.search(line):
            closing = fence[0] if line.count(fence[0]) % 2 else ""
            line = line[: fence.start()]
        elif (tag := _OPENING_TAG.match(line)) and last_closing.get(tag[1], -1) > found.start():
            _, closed, line = line.partition(f"</{tag[1]}>")
            closing = "" if closed else f"</{tag[1]}>"
        line = line.strip()
        if bullet := _BULLET.match(line):
            line = line[bullet.end() :]
        if line and not _MACHINE_LINE.match(line) and not line.endswith(("{", "}", ");")):
            yield line


def _bounded(sentence: str) -> Iterator[str]:
    """Text that never ends a sentence is broken where a new thought most likely starts."""
    start = 0
    while len(sentence) - start > LONGEST_SENTENCE:
        window = sentence[start : start + LONGEST_SENTENCE]
        cuts = (window.rfind(mark, LONGEST_SENTENCE // 4) for mark in (" I ", " i ", ", ", " "))
        length = next((cut + 1 for cut in cuts if cut > 0), LONGEST_SENTENCE)
        if piece := window[:length].strip():
            yield piece
        start += length
    if piece := sentence[start:].strip():
        yield piece
