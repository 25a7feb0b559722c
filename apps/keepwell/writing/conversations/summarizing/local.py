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
_THINKING = _cue(r"think|thought|reason|calculate|calculator")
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
class _Note:
    """A candidate line of the summary."""

    text: str
    weight: int = 1
    topic: frozenset[str] = frozenset()
    kind: str = ""
    verbs: frozenset[str] = frozenset()
    """For a request or a promise, the verbs that have not been carried out yet."""


@dataclass
class _Summarizer:
    """Reads messages in order, and sorts what they say into done, decided and remaining."""

    done: list[_Note] = field(default_factory=list)
    decided: list[_Note] = field(default_factory=list)
    remaining: list[_Note] = field(default_factory=list)
    calls: dict[str, Call] = field(default_factory=dict)
    offer: str = ""
    """What the assistant last asked permission to do."""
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
        for notes in (self.done, self.decided, self.remaining):
            if len(notes) > _KEPT:
                notes[:] = _best(notes, _KEPT // 2)

    def _user(self, sentences: list[str]) -> None:
        self._close("awaited")
        asked = False
        first = sentences[0] if sentences else ""
        # A long answer says for itself what it agrees to, and may not be what was offered.
        if self.offer and _ASSENT.match(first) and len(first) <= 80 and not _IDENTIFIER.search(first):
            self.decided.append(_Note(f'User said "{first}" to: {self.offer}', 3))
            sentences = sentences[1:]
        for sentence in sentences:
            note = _Note(f"User: {sentence}", 2, _topic(sentence), verbs=_verbs(sentence))
            requests = _REQUEST.search(sentence) and not _TERMS.search(sentence) and len(note.topic) > 1
            if _WITHDRAWN.search(sentence):
                self.remaining[:] = self.remaining[:-1]
                self.decided.append(note)
            elif (_CHOICE.search(sentence) or _TERMS.search(sentence)) and not (requests or sentence.endswith("?")):
                self.decided.append(note)
            elif _CONSENT.search(sentence) and not sentence.endswith("?"):
                if len(note.topic) > 2:
                    self.decided.append(note)
            elif _COURTESY.search(sentence) and not _IDENTIFIER.search(sentence) and len(note.topic) < 6:
                continue
            elif sentence.endswith(("?", "\uff1f")) and len(note.topic) > 1:
                note.kind = "question"
                asked = True
                self.remaining.append(note)
            elif requests:
                note.kind = "request"
                asked = True
                if _CHOICE.search(sentence):
                    self.decided.append(note)
                self.remaining.append(note)
            elif _IDENTIFIER.search(sentence):
                self.decided.append(note)
            elif self.opened and any(map(str.isdigit, sentence)):
                self.decided.append(_Note(note.text))
        longest = max(sentences, key=len, default="")
        if not (self.opened or asked) and len(longest) > 15:
            # Whatever its wording or language, the first thing of substance that a user says is the task.
            self.decided[:] = [note for note in self.decided if note.text != f"User: {longest}"]
            self.remaining.append(_Note(f"User: {longest}", 2, _topic(longest), "request", _verbs(longest)))
            asked = True
        self.opened = self.opened or asked
        self.offer = ""

    def _assistant(self, sentences: list[str]) -> None:
        awaited = []
        figure = ""
        for index, opening in enumerate(sentences):
            listed = takewhile(lambda item: len(item) < 70 and item[-1] not in ".?", sentences[index + 1 : index + 7])
            sentence = f"{opening} {'; '.join(listed)}".strip() if opening.endswith(":") else opening
            note = _Note(f"Assistant: {sentence}", 2, _topic(sentence))
            asks = sentence.endswith(("?", "\uff1f"))
            if _COURTESY.search(sentence) and not _REFUSAL.search(sentence):
                continue
            if asks or _AWAITING.search(sentence):
                awaited.append(sentence)
                if _OFFER.search(sentence):
                    lead = figure or next((one_line(one, 110) for one in sentences[:index] if len(one) > 30), "")
                    self.offer = one_line(f"{lead} {sentence}", 190)
            elif _REFUSAL.search(sentence):
                self.decided.append(note)
                self._settle(note.topic)
                self._refuse(note.topic)
            elif _CONDITIONAL.search(sentence):
                continue
            elif _COMPLETED.search(sentence):
                self.done.append(note)
                self._settle(note.topic)
            elif _PROMISE.search(sentence) and len(note.topic) > 1:
                self.remaining.append(_Note(note.text, 1, note.topic, "promise", _verbs(sentence)))
            elif not figure and len(sentence) > 30 and sentence.endswith(".") and any(map(str.isdigit, sentence)):
                figure = one_line(sentence, 110)
        if len(awaited) < len(sentences):
            self._close("question")
        if awaited:
            self.remaining.append(_Note(f"Assistant asked: {awaited[-1]}", 3, kind="awaited"))

    def _tool(self, call: Call, result: Result) -> None:
        words = _words(call.name)
        if _THINKING.search(words):
            return
        self._close(f"failed {call.name}")
        if result.flagged or _FAILURE.match(result.text[:200]):
            text = f"{_describe_call(call, 100)} failed: {one_line(result.text, 150)}"
            self.remaining.append(_Note(text, 3, kind=f"failed {call.name}"))
        elif _READING.search(words):
            self.done.append(_Note(_describe_call(call, 100), 0))
        else:
            self.done.append(_Note(f"{_describe_call(call, 170)}{_outcome(call, result)}", 3))
            self._settle(_topic(words))
            self._close("question")
        self._settle(_topic(words), kinds=("promise",))

    def _close(self, kind: str) -> None:
        self.remaining[:] = [note for note in self.remaining if note.kind != kind]

    def _settle(self, topic: frozenset[str], *, kinds: Iterable[str] = ("request", "promise")) -> None:
        """Closes each note whose verbs are all done, and each with a single verb that is mostly about this topic."""
        for note in self.remaining:
            if note.kind in kinds:
                single = len(note.verbs) < 2
                had = note.verbs
                note.verbs = had - topic
                if (had and not note.verbs) or (single and len(note.topic & topic) > 2):
                    note.kind = "met"
        self._close("met")

    def _refuse(self, topic: frozenset[str]) -> None:
        """Closes the last request if it shares any word with a refusal, which seldom repeats the request's wording."""
        last = self.remaining[-1] if self.remaining else None
        if last and last.kind == "request" and len(last.verbs) < 2 and last.topic & topic:
            self.remaining.pop()


def by_rules(messages: Iterable[ChatMessage]) -> Summary:
    summarizer = _Summarizer()
    for message in messages:
        summarizer.read(message)
    unanswered = [call for call in summarizer.calls.values() if not _THINKING.search(_words(call.name))]
    summarizer.remaining += [_Note(f"{_describe_call(call, 170)} has no result", 3) for call in unanswered]
    return Summary(
        **{
            part: [one_line(note.text) for note in _best(getattr(summarizer, part), MOST_LINES)]
            for part in Summary.model_fields
        }
    )


def _best(notes: list[_Note], count: int) -> list[_Note]:
    """Returns the heaviest and then the latest notes, in order. Look-ups only fill in where little else was done."""
    distinct = list({note.text: note for note in notes}.values())
    ranked = sorted(range(len(distinct)), key=lambda index: (distinct[index].weight, index), reverse=True)[:count]
    chosen = [index for rank, index in enumerate(ranked) if distinct[index].weight or rank < 5]
    return [distinct[index] for index in sorted(chosen)]


def _sentences(text: str) -> Iterator[str]:
    half = _READ_CHARACTERS // 2
    text = text if len(text) <= _READ_CHARACTERS else f"{text[:half]}\n{text[-half:]}"
    prose = "\n".join(text.replace("\u2019", "'").split("```")[::2])
    return filter(None, (one_line(_MARKUP.sub("", piece)) for piece in _SENTENCE_END.split(prose)))


def _root(word: str) -> str:
    """Returns something coarser than a stem, so that "cancellation" matches "cancel"."""
    stem = re.sub(r"(?<=\w{3})(?:ing|ed|e|s)$", "", word.casefold())[:5]
    return _SAME.get(stem, stem)


def _topic(text: str) -> frozenset[str]:
    return frozenset(_root(word) for word in re.findall(r"[^\W_]{3,}", text) if not _FILLER.match(word))


def _verbs(text: str) -> frozenset[str]:
    """Returns the first content word after each phrase of asking or promising."""
    starts = [found.end() for cue in (_REQUEST, _PROMISE, _FURTHER) for found in cue.finditer(text)] or [0]
    rests = ([word for word in re.findall(r"[^\W_]{3,}", text[start:]) if not _FILLER.match(word)] for start in starts)
    return frozenset(_root(words[0]) for words in rests if words)


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_.-]+", " ", name[:200])


def _describe_call(call: Call, limit: int) -> str:
    return f"{one_line(call.name, 60)}({one_line(_brief(decoded(call.arguments)), limit)})"


def _outcome(call: Call, result: Result) -> str:
    """Describes a result. Of a record it keeps only the plain members that say how it went or name what it made."""
    value = decoded(result.text)
    given = decoded(call.arguments)
    if isinstance(value, dict):
        members = {name: one for name, one in value.items() if not isinstance(one, dict | list)}
        members = {name: one for name, one in members.items() if not isinstance(given, dict) or name not in given}
        about = _topic(_words(call.name)) | {"id"}
        relevant = [name for name in members if _OUTCOME.search(name) or set(map(_root, _words(name).split())) <= about]
        if not relevant and len(value) <= 4:
            relevant = list(members)
        value = {name: members[name] for name in relevant}
    said = one_line(_brief(value), 70)
    return f" gave {said}" if said else ""


def _brief(value: object, depth: int = 0) -> str:
    if isinstance(value, dict | list) and depth > 2:
        return "…"
    if isinstance(value, list):
        more = "; …" if len(value) > 6 else ""
        return "; ".join(_brief(item, depth + 1) for item in value[:6]) + more
    if isinstance(value, dict):
        members = [(name, _brief(member, depth + 1)) for name, member in list(value.items())[:20]]
        return " ".join(text for _, text in members) if depth else ", ".join(f"{n}={text}" for n, text in members)
    return str(value)[:400]
