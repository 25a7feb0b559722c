"""Sums up turns without a model, by choosing sentences and tool calls. Nothing here touches the database."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from keepwell.writing.conversations.chat import ChatMessage
from keepwell.writing.conversations.summary import MOST_LINES, Summary, one_line
from keepwell.writing.conversations.tools import Call, Result, calls_in, decoded, results_in


def _cue(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE)


_REQUEST = _cue(
    r"(?:i|we)(?:'d| would| also| really| just| still|'m| am|'re| are)* "
    r"(?:like|want|need|looking|hoping|trying) (?:to|help|an?|you)"
    r"|(?:can|could|would|will) (?:you|we|i)|please|help me|is it possible|remind me|(?:don't|do not) forget|todo"
)
_CHOICE = _cue(
    r"(?:i|we)(?:'ll| will) (?:go|take|use|keep|pay|stick|need)|go with|let's|prefer|rather|decided?|agreed?"
    r"|cho(?:ose|se)|(?:don't|do not|won't) (?:want|need|use|touch)|(?:want|like) to (?:use|keep|pay)"
    r"|instead|must|never|no longer|only|at most|no (?:later|more) than|^use|^keep"
)
_ASSENT = re.compile(
    r"\W*(?:yes|yeah|yep|ok(?:ay)?|sure|agreed|confirmed|sounds good|go ahead|do it|i confirm)\b", re.I
)
_CONSENT = _cue(r"proceed|go ahead|confirm(?:ed)?|do (?:it|that|so)")
_OFFER = _cue(
    r"shall i|should i|you(?:'d)? (?:like|want) me to|(?:would|do) you (?:like|want) to"
    r"|confirm|proceed|go ahead|how about"
)
_WITHDRAWN = _cue(r"never mind|forget (?:it|that)|leave it|keep it as")
_COMPLETED = _cue(
    r"(?:has|have|'ve) (?:all |now |also )?been (?:\w+ly )?(?:\w+ed|made|sent|set|built|written|paid|done|put)"
    r"|(?:i|we)(?:'ve| have)?(?: now| also| just)? "
    r"(?:(?!need|proceed|notic|check|look|retriev|locat)\w{2,}ed|made|sent|wrote|written|ran|built)"
    r"|successfully|(?:is|are) now|now pass(?:es)?|^done|^fixed"
)
_REFUSAL = _cue(r"cannot|can't|unable to|not (?:able|possible|allowed|eligible|permitted)")
_PROMISE = _cue(r"(?:i|we)(?:'ll| will)|next,? (?:i|we|step)|still (?:need|have) to|(?:is|are) left|remains? to|yet to")
_AWAITING = _cue(r"please|let me know|(?:i|we)(?:'ll| will)? (?:also |just )?need (?:your?|the following|to know)")
_FURTHER = _cue(r"and then|and also|, then")
_TERMS = _cue(r"(?:to|please) (?:use|keep|pay|make sure)|instead")
_CONDITIONAL = _cue(r"if|once|whether|unless")
_COURTESY = _cue(
    r"anything else|(?:further|other|more|additional) (?:questions|assistance|help)|feel free|thanks|thank you"
    r"|appreciate|let me know if|if anything|(?:help|assist)(?: me| you)? with (?:that|this)|sorry|apologi[sz]e"
)
_IDENTIFIER = re.compile(r"\b(?=[\w-]{0,40}\d)(?=[\w-]{0,40}[A-Za-z])(?!\d+(?:st|nd|rd|th|am|pm)\b)[\w-]{5,40}\b")
_FAILURE = re.compile(
    r"""\W*(?:\w*error|\w*exception|traceback|fail(?:ed|ure)|fatal|denied)\b(?!["']?: ?(?:null|false|""))""", re.I
)
_READING = _cue(r"get|list|search|find|read|fetch|look ?up|query|view|show|check|grep|glob|ls|describe|browse")
_OUTCOME = re.compile(r"(?i)(?:status|^state|url|result|message)$")
_MUSING = _cue(r"think|thought|reason|calculate|calculator")
_SENTENCE_END = re.compile(r"(?<=[^\d\s][.!?])\s+(?=[^a-z])|(?<=\d\d[.!?])\s+(?=[A-Z])|(?<=[。！？])|\n+")
_MARKUP = re.compile(r"^\s*(?:[-*•#]+|\d+[.)])\s+|\*\*|`")
_FILLER = _cue(
    r"the|and|your?|for|with|that|this|have|has|been|can|could|would|will|like|want|need|please|help|also|just|from"
    r"|are|was|not|but|all|any|get|let|know|now|successfully|about|there|what|which|them|they|how|our|make|sure|some"
)
# A request and the report of it seldom use the same verb.
_SAME = {"chang": "updat", "modif": "updat", "upgra": "updat", "downg": "updat", "switc": "updat", "add": "updat"}
_READ_CHARACTERS = 6000
_KEPT = 200


@dataclass
class _Line:
    text: str
    weight: int = 1
    topic: frozenset[str] = frozenset()
    kind: str = ""
    verbs: frozenset[str] = frozenset()
    """Of a request or a promise: what is still to be done before it is met."""


@dataclass
class _Reader:
    done: list[_Line] = field(default_factory=list)
    decided: list[_Line] = field(default_factory=list)
    remaining: list[_Line] = field(default_factory=list)
    calls: dict[str, Call] = field(default_factory=dict)
    offer: str = ""
    """What the assistant last asked leave to do."""
    opened: bool = False

    def read(self, message: ChatMessage) -> None:
        if message.role == "user" and message.spoken:
            self._user(list(_sentences(message.spoken)))
        elif message.role == "assistant" and message.spoken:
            self._assistant(list(_sentences(message.spoken)))
        self.calls |= {call.id: call for call in calls_in(message)}
        for result in results_in(message):
            if call := self.calls.pop(result.call_id, None):
                self._tool(call, result)
        for lines in (self.done, self.decided, self.remaining):
            if len(lines) > _KEPT:
                lines[:] = _best(lines, _KEPT // 2)

    def _user(self, sentences: list[str]) -> None:
        self._close("awaited")
        asked = False
        first = sentences[0] if sentences else ""
        # A long answer says for itself what it agrees to, and may not be what was offered.
        if self.offer and _ASSENT.match(first) and len(first) <= 80 and not _IDENTIFIER.search(first):
            self.decided.append(_Line(f'User said "{first}" to: {self.offer}', 3))
            sentences = sentences[1:]
        for sentence in sentences:
            line = _Line(f"User: {sentence}", 2, _topic(sentence), verbs=_verbs(sentence))
            requests = _REQUEST.search(sentence) and not _TERMS.search(sentence) and len(line.topic) > 1
            if _WITHDRAWN.search(sentence):
                self.remaining[:] = self.remaining[:-1]
                self.decided.append(line)
            elif (_CHOICE.search(sentence) or _TERMS.search(sentence)) and not (requests or sentence.endswith("?")):
                self.decided.append(line)
            elif _CONSENT.search(sentence) and not sentence.endswith("?"):
                self.decided += [line] * (len(line.topic) > 2)
            elif _COURTESY.search(sentence) and not _IDENTIFIER.search(sentence) and len(line.topic) < 6:
                continue
            elif sentence.endswith(("?", "\uff1f")) and len(line.topic) > 1:
                line.kind = "question"
                asked = True
                self.remaining.append(line)
            elif requests:
                line.kind = "request"
                asked = True
                self.decided += [line] * bool(_CHOICE.search(sentence))
                self.remaining.append(line)
            elif _IDENTIFIER.search(sentence):
                self.decided.append(line)
            elif self.opened and any(map(str.isdigit, sentence)):
                self.decided.append(_Line(line.text))
        if not (self.opened or asked) and len(longest := max(sentences, key=len, default="")) > 15:
            # Whatever its wording or language, the first thing of substance that a user says is the task.
            self.decided[:] = [line for line in self.decided if line.text != f"User: {longest}"]
            self.remaining.append(_Line(f"User: {longest}", 2, _topic(longest), "request", _verbs(longest)))
            asked = True
        self.opened = self.opened or asked
        self.offer = ""

    def _assistant(self, sentences: list[str]) -> None:
        awaited = []
        figure = ""
        for index, opening in enumerate(sentences):
            listed = takewhile(lambda item: len(item) < 70 and item[-1] not in ".?", sentences[index + 1 : index + 7])
            sentence = f"{opening} {'; '.join(listed)}".strip() if opening.endswith(":") else opening
            line = _Line(f"Assistant: {sentence}", 2, _topic(sentence))
            asks = sentence.endswith(("?", "\uff1f"))
            if _COURTESY.search(sentence) and not _REFUSAL.search(sentence):
                continue
            if asks or _AWAITING.search(sentence):
                awaited.append(sentence)
                if _OFFER.search(sentence):
                    lead = figure or next((one_line(one, 110) for one in sentences[:index] if len(one) > 30), "")
                    self.offer = one_line(f"{lead} {sentence}", 190)
            elif _REFUSAL.search(sentence):
                self.decided.append(line)
                self._settle(line.topic)
                self._refuse(line.topic)
            elif _CONDITIONAL.search(sentence):
                continue
            elif _COMPLETED.search(sentence):
                self.done.append(line)
                self._settle(line.topic)
            elif _PROMISE.search(sentence) and len(line.topic) > 1:
                self.remaining.append(_Line(line.text, 1, line.topic, "promise", _verbs(sentence)))
            elif not figure and len(sentence) > 30 and sentence.endswith(".") and any(map(str.isdigit, sentence)):
                figure = one_line(sentence, 110)
        if len(awaited) < len(sentences):
            self._close("question")
        if awaited:
            self.remaining.append(_Line(f"Assistant asked: {awaited[-1]}", 3, kind="awaited"))

    def _tool(self, call: Call, result: Result) -> None:
        words = _words(call.name)
        if _MUSING.search(words):
            return
        self._close(f"failed {call.name}")
        if result.flagged or _FAILURE.match(result.text[:200]):
            text = f"{_called(call, 100)} failed: {one_line(result.text, 150)}"
            self.remaining.append(_Line(text, 3, kind=f"failed {call.name}"))
        elif _READING.search(words):
            self.done.append(_Line(_called(call, 100), 0))
        else:
            self.done.append(_Line(f"{_called(call, 170)}{_outcome(call, result)}", 3))
            self._settle(_topic(words))
            self._close("question")
        self._settle(_topic(words), kinds=("promise",))

    def _close(self, kind: str) -> None:
        self.remaining[:] = [line for line in self.remaining if line.kind != kind]

    def _settle(self, topic: frozenset[str], *, kinds: Iterable[str] = ("request", "promise")) -> None:
        """Closes a line once all its verbs have been seen to, or one with a single verb that is mostly about this."""
        for line in self.remaining:
            if line.kind in kinds:
                single = len(line.verbs) < 2
                line.verbs = (had := line.verbs) - topic
                if (had and not line.verbs) or (single and len(line.topic & topic) > 2):
                    line.kind = "met"
        self._close("met")

    def _refuse(self, topic: frozenset[str]) -> None:
        """A refusal words things its own way, and answers the last request that it has anything in common with."""
        last = self.remaining[-1] if self.remaining else None
        if last and last.kind == "request" and len(last.verbs) < 2 and last.topic & topic:
            self.remaining.pop()


def by_rules(messages: Iterable[ChatMessage]) -> Summary:
    reader = _Reader()
    for message in messages:
        reader.read(message)
    unanswered = [call for call in reader.calls.values() if not _MUSING.search(_words(call.name))]
    reader.remaining += [_Line(f"{_called(call, 170)} has no result", 3) for call in unanswered]
    return Summary(
        **{
            part: [one_line(line.text) for line in _best(getattr(reader, part), MOST_LINES)]
            for part in Summary.model_fields
        }
    )


def _best(lines: list[_Line], count: int) -> list[_Line]:
    """The weightiest and then the latest, in their order. Look-ups only fill in where little else was done."""
    distinct = list({line.text: line for line in lines}.values())
    ranked = sorted(range(len(distinct)), key=lambda index: (distinct[index].weight, index), reverse=True)[:count]
    return [distinct[index] for index in sorted(i for rank, i in enumerate(ranked) if distinct[i].weight or rank < 5)]


def _sentences(text: str) -> Iterator[str]:
    half = _READ_CHARACTERS // 2
    text = text if len(text) <= _READ_CHARACTERS else f"{text[:half]}\n{text[-half:]}"
    prose = "\n".join(text.replace("\u2019", "'").split("```")[::2])
    return filter(None, (one_line(_MARKUP.sub("", piece)) for piece in _SENTENCE_END.split(prose)))


def _opening(word: str) -> str:
    """Coarser than a stem, so that "cancellation" meets "cancel"."""
    stem = re.sub(r"(?<=\w{3})(?:ing|ed|e|s)$", "", word.casefold())[:5]
    return _SAME.get(stem, stem)


def _topic(text: str) -> frozenset[str]:
    return frozenset(_opening(word) for word in re.findall(r"[^\W_]{3,}", text) if not _FILLER.match(word))


def _verbs(text: str) -> frozenset[str]:
    """The first word of substance after each phrase of asking or promising."""
    starts = [found.end() for cue in (_REQUEST, _PROMISE, _FURTHER) for found in cue.finditer(text)] or [0]
    rests = ([word for word in re.findall(r"[^\W_]{3,}", text[start:]) if not _FILLER.match(word)] for start in starts)
    return frozenset(_opening(words[0]) for words in rests if words)


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_.-]+", " ", name[:200])


def _called(call: Call, limit: int) -> str:
    return f"{one_line(call.name, 60)}({one_line(_brief(decoded(call.arguments)), limit)})"


def _outcome(call: Call, result: Result) -> str:
    """Of a record that comes back, only the plain members that say how it went, or name what it made."""
    value = decoded(result.text)
    given = decoded(call.arguments)
    if isinstance(value, dict):
        news = {name: one for name, one in value.items() if not isinstance(one, dict | list)}
        news = {name: one for name, one in news.items() if not isinstance(given, dict) or name not in given}
        about = _topic(_words(call.name)) | {"id"}
        telling = [name for name in news if _OUTCOME.search(name) or set(map(_opening, _words(name).split())) <= about]
        value = {name: news[name] for name in (telling or (news if len(value) <= 4 else []))}
    return f" gave {said}" if (said := one_line(_brief(value), 70)) else ""


def _brief(value: object, depth: int = 0) -> str:
    if isinstance(value, dict | list) and depth > 2:
        return "…"
    if isinstance(value, list):
        return "; ".join(_brief(item, depth + 1) for item in value[:6]) + "; …" * (len(value) > 6)
    if isinstance(value, dict):
        members = [(name, _brief(member, depth + 1)) for name, member in list(value.items())[:20]]
        return " ".join(text for _, text in members) if depth else ", ".join(f"{n}={text}" for n, text in members)
    return str(value)[:400]
