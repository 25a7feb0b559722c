"""Says outright what a question, a request, an instruction or a short answer only implies. All in the first person."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import TYPE_CHECKING

from keepwell.writing.extraction.local import lexicon
from keepwell.writing.extraction.local.grammar import NOUNS, is_past, written
from keepwell.writing.extraction.local.mentions import is_name
from keepwell.writing.extraction.local.predicates import NAME
from keepwell.writing.extraction.local.worth import substance

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

_REMEMBER = re.compile(
    r"(?:(?:please|can you|could you|I want you to|just|always),? )*"
    r"(?:remember|(?:keep|bear) in mind|do not forget|make a note|note(?= that| down)"
    r"|note (?:for later|to self)|for (?:future reference|next time)(?=:))"
    r"(?: that\b,?| this:|[:,]| down:?|(?= (?:I|my|we|our)\b)) ?(?P<what>.*\w.*)",
    re.I,
)
_STANDING = re.compile(
    r"(?:please,? )?(?:(?P<lasting>from now on|going forward|in (?:the )?future),? )?(?:please )?"
    r"(?P<order>(?P<always>always |never |do not ever )?(?:do not |only |stop )?"
    r"(?:answer|reply|respond|write|speak|talk|use|give|show|include|format|keep|send|ask|call|address|refer|suggest"
    r"|recommend|mention|book|add|put|explain|cite|check|confirm|contact|email|schedule|be|run|avoid"
    r"|push|commit|merge|deploy|delete|edit|open|install|us(?=ing)|giv(?=ing)|writ(?=ing)|includ(?=ing))(?:ing)?\b"
    r".*?)(?P<trailing>,? (?:from now on|going forward))?[.!]*",
    re.I,
)
_EVERY_REPLY = re.compile(r"\b(?:your (?:replies|answers|responses)|every (?:reply|answer|response))\b", re.I)
_CALL_ME = re.compile(
    r"(?:(?i:please|just|you can|everyone|people|friends) )*(?i:calls? me|I go by) ([A-Z]\w+)(?:,? "
    r"(?:from now on|now|instead|please))*\W*"
)
_GIVEN = re.compile(
    r"\b(?:since|because|given(?: that)?|now that|did I (?:mention|tell you)(?: that)?"
    r"|considering(?: that)?|while|(?<!such )(?<!long )(?<!soon )as) "
    r"((?:I|we|my|our) [^,;?]+)",
    re.I,
)
_PROPOSAL = re.compile(
    r"(?:.* - )?(?:let us|(?:maybe )?we (?:could|should)(?= (?:write|build|plan|visit|meet|start|organi[sz]e) )"
    r"|how about we|shall we|why do not we) (?P<what>[^?!.]+?)(?: then)?\W*",
    re.I,
)
_RECOMMENDING = re.compile(
    r"(?:(?:maybe |perhaps )?you (?:should|could)(?: \w+ly)? (?:try|check out|read|watch|visit|get|look into)"
    r"|(?:maybe|perhaps) (?:try|check out|look into)|have you (?:considered|thought (?:about|of))"
    r"|I (?:would )?(?:\w+ly )?(?:recommend|suggest)) (?!(?:it|that|this|them|you|one|out|to)\b)(?P<what>[^?!;]+?)"
    r"(?:(?: - |[;,] (?=it|they|I)| because ).*)?[.?!]*",
    re.I,
)
_OPINION = re.compile(
    rf"(?:The )?(?P<what>{NAME}) (?:is|are) (?:(?:so|really|such|an?|just) )*"
    r"(?:great|amazing|awesome|brilliant|excellent|fantastic|beautiful|incredible|solid|overrated|terrible|awful"
    r"|boring)"
    r"(?: (?!and|but|for|to|at|in|with)[a-z]+$)?"
)
_ADVISING = re.compile(
    r"(?:Remember to |Make sure to |Just )?((?:get|find|try|use|buy|add|look for|start with|focus on) .+)", re.I
)
_AS_A = re.compile(r"(?:as|being) (an? [^,?]{3,60})(?:,|$)", re.I)
_YES = re.compile(r"(?:yes|yeah|yep|yup|I do|I am)(?:,? I (?:do|am))?\W*", re.I)
_NO = re.compile(r"(?:no|nope|nah)(?:,? I (?:do|am) not)?\W*", re.I)
_ANSWERS = [
    (re.compile(rf"{question}\W*", re.I), statement)
    for question, statement in (
        (r"where (?:do you live|are you (?:based|living))(?: now| these days)?", "I live in {answer}"),
        (r"(?:which|what) (?:city|town) (?:do you live|are you) in", "I live in {answer}"),
        (r"where do you (work|study)(?: now| these days)?", "I {0} at {answer}"),
        (r"where are you from", "I am from {answer}"),
        (r"what do you do(?: for (?:work|a living))?", "I work as {answer}"),
        (r"what do you do (?:for fun|to (?:relax|unwind)|in your (?:free|spare) time)", "I enjoy {answer} as a hobby"),
        (r"how old are you", "I am {answer}"),
        (r"what should I call you", "My name is {answer}"),
        (r"(?:what|who|when) (is|are) your ([\w' ]{2,40})", "My {1} {0} {answer}"),
        (
            r".*\b(?:provide|give|tell|share|have)(?: me)?(?: with)? your ((?!.* and )[\w ]{2,25}?)(?:,? please)?",
            "My {0} is {answer}",
        ),
        (r"(?:what|which)(?: \w+){0,3} do you (like|love|enjoy|play|speak|use|drive|prefer|have)", "I {0} {answer}"),
    )
]
_OWN = {"your": "my", "yours": "mine", "yourself": "myself"}


def to_remember(sentence: str) -> str | None:
    """What follows "Remember that"."""
    found = _REMEMBER.fullmatch(sentence)
    if not found or (sentence.endswith("?") and not re.match(r"c(?:an|ould) you", sentence, re.I)):
        return None
    # "Remember that trip we took" points at something, and states nothing.
    return None if re.match(r"(?:time|day|night) (?:we|I|when|you)\b", found["what"]) else found["what"].rstrip("?")


def standing_instruction(sentence: str) -> str | None:
    if name := _CALL_ME.fullmatch(sentence):
        return f"I like to be called {name[1]}"
    if task := re.fullmatch(r"(?:please )?(?:remember|do not forget) (to [^?]+)", sentence, re.I):
        return f"I asked the assistant to remember {task[1]}"
    found = _STANDING.fullmatch(sentence)
    if not found or not (found["lasting"] or found["always"] or found["trailing"] or _EVERY_REPLY.search(sentence)):
        return None
    order = re.sub(r"^do not(?: ever)? ", "never ", found["order"][0].lower() + found["order"][1:])
    order = re.sub(r"\byour\b", "its", order)
    return f"I want the assistant to {order if re.match('always|never|stop', order) else f'always {order}'}"


def proposal(sentence: str) -> str | None:
    """An arrangement between people, if it has a day or a place."""
    found = _PROPOSAL.fullmatch(sentence)
    if not found or not re.search(
        r" [A-Z]\w|\b(?:tomorrow|tonight|next|weekend)\b|^(?:plan|book|write|build|organi[sz]e) (?:an?|some) ",
        found["what"],
    ):
        return None
    return f"I suggested to you that we {re.split(r', (?=I |we )', found['what'])[0]}"


def recommendation(sentence: str) -> str | None:
    if not (found := _RECOMMENDING.fullmatch(sentence)) or re.search(r"\b(?:your?|it|them)\b", found["what"]):
        return None
    return f"I recommended {found['what']} to you"


def view(doc: Doc, listeners: Collection[str]) -> str | None:
    """An opinion of something with a name, or a piece of practical advice."""
    text = doc.text.rstrip(".! ")
    if judged := _OPINION.match(text):
        addressed = any(name.startswith(judged["what"]) for name in listeners)
        named = any(word.pos_ == "PROPN" and is_name(word) for word in doc[:2])
        return f"I think {judged[0]}" if named and not addressed else None
    advised = _ADVISING.fullmatch(text)
    if not advised or re.search(r"\b(?:it|them|that|this|me|I)\b", advised[1]) or substance(doc) < 3:
        return None
    order = re.sub(r"\b(while|when|if|as|so|and|what|until) you\b", r"\1 they", advised[1])
    order = re.sub(r"\byour?\b", lambda found: "their" if found[0] == "your" else "them", order)
    return f"I advised you to {order[0].lower()}{order[1:]}"


def from_answer(question: str, answer: str) -> str | None:
    """The statement that a reply of a few words makes."""
    if polar := re.fullmatch(r"(do|are) you ([^,?]{3,80})\?", question, re.I):
        about = " ".join(_OWN.get(word, word) for word in polar[2].split())
        if re.search(r"\b(?:or|you|me|want|need|sure|ready|agree|confirm|mean|wish|that|this|it|questions?)\b", about):
            return None
        verb = "am " if polar[1].lower() == "are" else ""
        if _NO.fullmatch(answer):
            return f"I {verb or 'do '}not {about}"
        return f"I {verb}{about.replace('any ', '')}" if _YES.fullmatch(answer) else None
    answer = re.sub(r"^(?:(?:it is|that would be|probably|mostly|definitely|in|at|from) )+", "", answer, flags=re.I)
    said = re.findall(r"[\w'@.-]*\w", answer.lower())
    chatter = {"not", "no", "why", "sec", "thanks", "sorry", "sure", "ok", "okay", "yes", "nothing", "nowhere", "none"}
    if not 0 < len(said) < 7 or (lexicon.FIRST_PERSON | lexicon.AUXILIARIES | chatter).intersection(said):
        return None
    for pattern, statement in _ANSWERS:
        if found := pattern.fullmatch(question):
            if re.search(r"\b(?:where|city|town|name|call)\b", question, re.I) and answer.islower():
                answer = answer if said[0] in lexicon.FUNCTION_WORDS else answer.title()
            answer = re.sub(r"^(?:An?|The)\b", lambda article: article[0].lower(), answer)
            return statement.format(*found.groups(), answer=answer.rstrip(".!"))
    return None


def taken_for_granted(doc: Doc) -> list[str]:
    """What a question or a request presumes about the speaker."""
    if re.search(r"\b(?:(?<!wondering )(?<!know )(?<!sure )if|suppose|imagine) (?:I|we|my)\b", doc.text, re.I):
        return []
    found = [given[1] for given in _GIVEN.finditer(doc.text)]
    if role := _AS_A.match(doc.text):
        found.append(f"I am {role[1]}")
    if had := re.match(r"as (?:someone|somebody) (?:with|who has) ([^,?]{3,60})(?:,|$)", doc.text, re.I):
        found.append(f"I have {had[1]}")
    for word in doc:
        if word.pos_ in NOUNS and not any(word.text in statement for statement in found):
            statement = _done_to(word) or _possession(word)
            found.extend([statement] if statement else [])
    return found


def _done_to(noun: Token) -> str | None:
    """ "The tent I bought in May" gives "I bought the tent in May"."""
    verb = next((child for child in noun.rights if child.dep_ == "relcl"), None)
    if verb is None or not is_past(verb) or noun.lemma_ in lexicon.VAGUE_NOUNS:
        return None
    subject = next((child for child in verb.lefts if child.lower_ in ("i", "we")), None)
    if subject is None or any(child.dep_ in ("dobj", "xcomp", "ccomp") for child in verb.rights):
        return None
    if (
        verb.lemma_ in ("mention", "make", "say", "ask", "give", "provide", "send", "be")
        or verb.right_edge.pos_ == "ADP"
    ):
        return None
    doc = noun.doc
    thing = written(doc[noun.left_edge.i : noun.i + 1])
    return f"{written(doc[subject.i : verb.i + 1])} {thing} {written(doc[verb.i + 1 : verb.right_edge.i + 1])}".strip()


def _possession(noun: Token) -> str | None:
    """Only what is named or particular: everybody has "my question" and "my order"."""
    doc, first = noun.doc, noun.left_edge
    if first.lower_ not in ("my", "our") or noun.dep_ in ("compound", "poss", "nmod") or first.head != noun:
        return None
    end = noun.i + 1
    while end < len(doc) and (doc[end].text[0].isdigit() or is_name(doc[end])) and noun.pos_ == "PROPN":
        end += 1
    described = doc[first.i + 1 : end]
    if any(word.lower_ in ("favorite", "favourite", "own", "next", "first", "last", "future") for word in described):
        return None
    text, lemma = written(described), noun.lemma_.lower()
    name = next((child for child in noun.rights if child.dep_ == "appos" and child.text.istitle()), None)
    initials = len(described) == 1 and noun.is_upper and noun.is_alpha
    particular = not initials and any(is_name(word) for word in described)
    if len(described) == 2 and described[0].lower_ in lexicon.SAME_ROLE.keys() | lexicon.PEOPLE and noun.is_title:
        text = f"{described[0]} named {noun}"
    elif lemma in lexicon.PEOPLE | lexicon.PETS:
        if name is None and lemma not in lexicon.PETS | lexicon.PARTNERS | {
            "son",
            "daughter",
            "sister",
            "brother",
            "kid",
        }:
            return None
        text += f" named {name}" if name else ""
        relative = next((child for child in noun.rights if child.dep_ == "relcl"), None)
        if relative is not None and relative.left_edge.lower_ == "who":
            text += f" {written(relative.subtree).rstrip('?')}"
    elif lemma in ("trip", "wedding", "move", "holiday", "vacation") and any(c.dep_ == "prep" for c in noun.rights):
        text = written(doc[first.i + 1 : noun.right_edge.i + 1])
        if not any(word.pos_ == "PROPN" for word in noun.subtree) or "recent" in text:
            return None
    elif (
        lemma in lexicon.VAGUE_NOUNS
        or (noun.tag_ == "NNS" and described[0].lower_ != "new")
        or not (particular or described[0].lower_ == "new")
    ):
        return None
    article = "" if noun.tag_ in ("NNS", "NNPS") else "an " if text[0].lower() in "aeio" or text[:2] == "up" else "a "
    return f"I have {article}{text}"
