"""Cuts a sentence into clauses that each say one thing."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from keepwell.core.text import word_set
from keepwell.writing.extraction.local.changes import employer_and_job
from keepwell.writing.extraction.local.grammar import NOUNS, SUBJECTS, is_finite, next_verb, read_clause, written
from keepwell.writing.extraction.local.lexicon import TIMES

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span, Token

_QUESTION = (
    r"(?:(?:can|could|would|will|do|did|have|are|should) (?:you|I|we)\b|(?:is|are|was|does) (?:there|it|that|this)\b"
    r"|(?:what|which|how|where|when|why|who)(?: \w+){0,3}? (?:should|can|could|would|do|did|am) (?:I|you|we)\b"
    r"|(?:what|how|where|who) (?:is|are|does|about)\b"
    r"|any (?:\w+ )?(?:tips|ideas|advice|suggestions|recommendations|thoughts))"
)
_ASKS = re.compile(rf"{_QUESTION}|(?:what|which|how|why|who|is|are|does|should|can|could|would)\b", re.I)
_TURNS_TO_ASKING = re.compile(
    rf"(?:[,;:]| -) (?:(?:and|but|so|also),? )*(?={_QUESTION}|please\b|(?:want to|care to) [^,]*\?)"
    rf"| (?:(?:and|but|so) )?(?=(?:can|could) you\b|(?:what|how|where) (?:should|can|do) I\b|any (?:tips|ideas)\b)",
    re.I,
)
_JOINS = word_set("and but so yet , ; - :")
_SUBORDINATORS = word_set(
    "if when whenever because since although though while after before once unless until as whether"
)
_REPORTING = word_set(
    "think know say tell hope realize realise feel wonder hear guess believe mean notice remember sure"
)
_STATES = word_set(
    "live work speak play like love enjoy hate own use study have be move prefer drive leave quit join sell"
)
_LISTING = word_set("speak play like love enjoy hate dislike use own")
_ASKING = re.compile(
    r"\b(?:you|wonder(?:ing)?|need|looking for|want to (?:know|make sure)|would like|thought|not sure"
    r"|it is (?:great|good|nice) to)\b",
    re.I,
)


def is_question(text: str) -> bool:
    return (
        "?" in text[-3:]
        or (not text.endswith((".", "!")) and bool(_ASKS.match(text)))
        or bool(re.match(_QUESTION, text, re.I))
    )


def before_and_question(sentence: str) -> list[str]:
    """Parts "I am vegan, what should I cook?" where it turns to asking."""
    if re.match(_QUESTION, sentence, re.I) or not (found := _TURNS_TO_ASKING.search(sentence)):
        return [sentence]
    return [sentence[: found.start()], sentence[found.end() :].rstrip("?.!") + "?"]


def split(doc: Doc) -> list[str]:
    parts, start = [], 0
    for word in doc[1:-1]:
        if word.i > start and _starts_clause(word, doc[start : word.i]):
            parts.append(doc[start : word.i])
            start = word.i + (word.lower_ in _JOINS)
    if parts:
        return [re.sub(r"[, ]+(?:and|but)$", "", written(part)) for part in (*parts, doc[start:])]
    return employer_and_job(doc.text) or _shared_subject(doc) or _listed(doc) or [doc.text]


def _starts_clause(word: Token, before: Span) -> bool:
    after = word.doc[word.i + 1 :]
    if word.lower_ not in _JOINS:
        run_on = word.lower_ == "i" and word.head.dep_ in ("ROOT", "conj") and word.nbor(-1).pos_ in (*NOUNS, "ADJ")
        return run_on and _is_complete(before)
    if word.text in "-:" and not word.whitespace_:
        return False
    if before.text.count('"') % 2 or before.text.count("(") > before.text.count(")"):
        return False
    if word.text == ";":
        return True
    if word.text == "," and after[0].lower_ in _JOINS:
        return False
    if word.lower_ == "but" and before[0].tag_ in ("VB", "VBP") and after[0].tag_ == "VBD":
        return True  # both halves have dropped their "I"
    if word.lower_ == "so" and word.nbor(-1).text == "," and re.search(r"\byour?\b", after.text):
        return _is_complete(before) and not _is_open(before)  # what follows for the listener is a remark of its own
    if not _opens_with_subject(after):
        return False
    if word.text == "," and after[0].text == "I" and before[0].pos_ in ("ADJ", "INTJ") and len(before) < 7:
        return True  # an exclamation, such as "Funny you should ask"
    if word.text == "-":
        return before[0].lower_ not in _SUBORDINATORS or _is_complete(before)
    if not _is_complete(before) or _is_open(before):
        return False
    if word.lower_ == "so":
        return bool(_ASKING.search(after.text))  # otherwise it is a consequence, kept with its cause
    # In "she said it was closed and we left", the second half may still be what she said.
    conditional = any(other.lower_ in ("if", "unless", "whether") for other in before)
    return word.nbor(-1).text == "," or word.text == "," or not conditional


def _opens_with_subject(span: Span) -> bool:
    if span[0].lower_ in ("i", "we", "he", "she", "they") and span[1:2].text != "and":
        verb = next_verb(span[0])
        return verb is not None and verb.pos_ in ("VERB", "AUX")
    subject = None
    for word in span[:12]:
        if is_finite(word):
            verb = word.head if word.dep_ in ("aux", "auxpass") else word
            return subject is not None and subject.head == verb and verb.dep_ not in ("relcl", "acl", "pcomp")
        if word.lower_ in _SUBORDINATORS or word.tag_ in ("WDT", "WP", "WRB") or word.text in (",", "-"):
            return False
        if subject is None and word.dep_ in SUBJECTS:
            # Only words of time and manner may stand before it: in "and investors, and I spoke", a list is ending.
            before = span.doc[span.start : word.left_edge.i]
            if word.left_edge.i < span.start or any(one.pos_ in NOUNS and one.lemma_ not in TIMES for one in before):
                return False
            subject = word
    return False


def _is_open(span: Span) -> bool:
    """As in "I noticed that when I serve", which awaits its main clause."""
    return bool(
        re.search(r"\b(?:that|and|but) (?:when|whenever|if|since|after|while|as) [^,]*$|\bwhich ones?$", span.text)
    )


def _is_complete(span: Span) -> bool:
    if span[0].lower_ in _SUBORDINATORS and not any(word.text == "," for word in span[:-1]):
        return False
    if span[0].lower_ == "please" or span[0].tag_ == "VB":
        return span[-1].lemma_ not in _REPORTING and span[0].lower_ != "to"
    verbs = [word for word in span if is_finite(word) and (word.head if word.dep_ == "aux" else word).dep_ != "relcl"]
    return bool(verbs) and span[-1].lemma_ not in _REPORTING


def _shared_subject(doc: Doc) -> list[str]:
    """Parts "I live in Ghent and work at a bakery", since either half may change without the other."""
    clause = read_clause(doc)
    if not clause or clause.modal or clause.lemma not in _STATES:
        return []
    for word in clause.rest[1:-1]:
        verb = next_verb(word) if word.lower_ in ("and", "but") else None
        if verb is None or verb.lemma_ not in _STATES | {"do"} or verb.tag_ in ("VBG", "VBN"):
            continue
        placed = verb.i + 1 < len(doc) and verb.nbor().lower_ in ("at", "in", "as", "for")
        if (verb.head == clause.verb and verb.pos_ in ("VERB", "AUX")) or (
            placed and not any(other.tag_ == "TO" for other in doc[: word.i])
        ):
            if clause.negated and word.lower_ == "and":
                return []
            return [written(doc[: word.i]), f"{written(clause.who)} {written(doc[word.i + 1 :])}"]
    return []


def _listed(doc: Doc) -> list[str]:
    """Parts "I speak Czech and Tamil"."""
    clause = read_clause(doc)
    if not clause or clause.tense != "present" or clause.modal:
        return []
    allergy = clause.rest.text.startswith("allergic to ")
    if clause.lemma not in _LISTING and not allergy:
        return []
    start = clause.verb.i + (3 if allergy else 1)
    items = re.split(r",? (?:and|or) |, ", doc[start:].text.rstrip(".!"))
    plain = all(word.pos_ in (*NOUNS, "CCONJ", "PUNCT", "DET", "ADJ") or word.tag_ == "VBG" for word in doc[start:])
    plain = plain or (allergy and all(" " not in item for item in items))
    lengths = [len(re.sub(r"^(?:the|an?) ", "", item).split()) for item in items]
    # In "salt and vinegar crisps" and "Pride and Prejudice", the words belong together.
    title = clause.lemma not in ("speak", "use") and all(item[:1].isupper() for item in items)
    if not plain or title or not 1 < len(items) < 7 or max(lengths) > 2 or lengths[-1] != lengths[0]:
        return []
    return [f"{written(doc[:start])} {item}" for item in items]
