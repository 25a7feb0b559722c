"""Follows who and where was last spoken of, to resolve "she" and "there" when only one reading is possible."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from keepwell.core.text import word_set
from keepwell.store.memories.relations import Mention
from keepwell.writing.extraction.local import lexicon
from keepwell.writing.extraction.local.grammar import SUBJECTS, capitalised
from keepwell.writing.extraction.local.mentions import introductions, is_name, mention, name_of, referent
from keepwell.writing.extraction.local.remarks import Setting
from keepwell.writing.extraction.local.worth import is_animate

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span, Token

REACH = 2  # turns
_WOMEN = word_set("wife girlfriend mother mom mum sister daughter aunt niece grandmother grandma granddaughter")
_MEN = word_set("husband boyfriend father dad brother son uncle nephew grandfather grandpa grandson")


@dataclass(frozen=True)
class Referent:
    words: str
    """What stands in for the pronoun."""
    entity: Mention
    turn: int
    speaker: str
    role: str = ""


class Referents:
    def __init__(self) -> None:
        self._people: list[Referent] = []
        self._places: list[Referent] = []
        self._introduced: set[str] = set()

    def knows(self, name: str) -> bool:
        return name in self._introduced

    def notice(self, doc: Doc, setting: Setting) -> None:
        voice = setting.voice
        speaker = mention(voice.entity, "person")
        self._introduced.update(relation.object.name for _, relation in introductions(doc, speaker))
        people: dict[str, Referent] = {}
        places: dict[str, Referent] = {}
        for word in doc:
            role = word.lemma_.lower() if is_animate(word) and word.tag_ == "NN" and word.dep_ != "compound" else ""
            if not (role or is_name(word)) or not (entity := referent(word, speaker)):
                continue
            words = entity.name.replace(f"{voice.entity}'s ", f"{voice.name}'s ")
            if role and "'s " not in words and not name_of(word):
                words = f"the {words}"
            found = Referent(words, entity, setting.index, voice.speaker, role)
            if entity.type == "place" or (entity.type == "organisation" and word.head.lower_ in ("at", "in", "to")):
                places[entity.key] = found
            elif any(name.startswith(entity.name) for name in (voice.speaker, *setting.listeners)):
                continue
            elif role or entity.type == "person" or self.knows(entity.name) or word.dep_ in SUBJECTS:
                people.setdefault(entity.key, found)
        self._people = list(people.values()) or self._people
        self._places = list(places.values()) or self._places

    def resolve(self, pronouns: Sequence[Token], setting: Setting) -> dict[int, Referent]:
        """By position. Later pronouns of the clause can lean on the first, and are given unchanged."""
        meant: dict[int, Referent] = {}
        for word in pronouns:
            if word.lower_ in lexicon.HE_OR_SHE:
                unlike = _MEN if word.lower_ in ("she", "her") else _WOMEN
                near = [one for one in self._people if setting.index - one.turn <= REACH and one.role not in unlike]
            elif word.lower_ == "there":
                near = [one for one in self._places if one.turn == setting.index]
            else:
                continue
            if len(near) == 1 and near[0].speaker == setting.voice.speaker:
                meant[word.i] = near[0]
        return meant


def first_thing(span: Span) -> str:
    """What a clause is most likely about, apart from its speaker."""
    things = (chunk for chunk in span.noun_chunks if chunk.root.pos_ != "PRON")
    text = next((chunk.text for chunk in things if chunk.root.lemma_.lower() not in lexicon.TIMES), "")
    return re.sub(r"^(?:an?|that|those|the) ", "the ", re.sub(r"^(?:My|Our)\b", "my", text), flags=re.I)


def spelt_out(doc: Doc, thing: str) -> str:
    """ "I sold it" with the thing in it. A guess, good only for finding a memory that names the same."""
    for word in doc:
        pronoun = word.lower_ in ("it", "them", "him", "her", "he", "she") and word.tag_ == "PRP"
        if pronoun and (meant := first_thing(doc[: word.i]) or thing):
            return capitalised(doc.text[: word.idx] + meant + doc.text[word.idx + len(word) :])
    return doc.text
