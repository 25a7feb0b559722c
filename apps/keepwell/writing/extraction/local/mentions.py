"""The people, places and things that a clause names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from keepwell.core import limits
from keepwell.store.memories.relations import EntityType, Mention, Relation
from keepwell.writing.extraction.local import entity_types, lexicon
from keepwell.writing.extraction.local.grammar import NOUNS, is_animate, is_specific, written

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span, Token

KEY_PHRASES = 5


def mention(name: str, kind: EntityType = "thing") -> Mention:
    return Mention(name=name.strip()[: limits.ID_CHARACTERS], type=kind)


def role_predicate(role: str) -> str:
    return f"has_{lexicon.SAME_ROLE.get(role, role)}"


def role_type(role: str) -> EntityType:
    return "animal" if role in lexicon.PETS else "person" if role in lexicon.PEOPLE else "thing"


def is_name(word: Token) -> bool:
    lower = word.lower_
    if lower in lexicon.FUNCTION_WORDS or lower.removesuffix("s") in lexicon.WEEKDAYS or lower in lexicon.MONTHS:
        return False
    return word.text[0].isalpha() and not word.is_lower and (word.i > 0 or word.pos_ == "PROPN")


def name_from(first: Token) -> Span:
    end = first.i
    while end < len(first.doc) and is_name(first.doc[end]):
        end += 1
    return first.doc[first.i : end]


def name_of(role: Token) -> str:
    """ "Ana", given the "sister" of "my sister Ana", "my sister, Ana," or "a sister called Ana"."""
    after = role.doc[role.i + 1 : role.i + 4]
    skipped = re.match(r"(?:, )?(?:(?:named|called) )?", after.text)
    start = len(skipped[0].split()) if skipped else 0
    if start >= len(after) or not (name := name_from(after[start])):
        return ""
    following = role.doc[name.end : name.end + 1].text
    # In "with my sister, Ana went home", the comma ends a phrase.
    return "" if after[0].text == "," and start == 1 and following not in ("", ",", ".", "!", "-", "?") else name.text


def introductions(doc: Doc, speaker: Mention) -> Iterator[tuple[Token, Relation]]:
    """The speaker's people and pets that come with a name, each with the noun for its role."""
    for word in doc:
        if is_animate(word) and word.is_lower and _is_speakers(word) and (name := name_of(word)):
            role = word.lemma_.lower()
            # A business partner does not take the place of a partner.
            qualified = word.nbor(-1).lower_ not in ("my", "our", "new", "a") if word.i else False
            filler, exclusive = mention(name, role_type(role)), False if qualified else None
            yield word, Relation(subject=speaker, predicate=role_predicate(role), object=filler, exclusive=exclusive)


def _is_speakers(noun: Token) -> bool:
    for word in reversed(list(noun.doc[max(0, noun.i - 5) : noun.i])):
        if word.lower_ in ("my", "our"):
            return True
        if word.lower_ in ("old", "ex", "former", "late") and word.nbor(-1 if word.i else 0).text != "-":
            return False
        if word.pos_ not in ("ADJ", "NOUN", "NUM", "PROPN") and word.text != "-":
            break
    return bool(
        re.match(r"(?:I|We) (?:\w+ )?(?:have|got|adopted) ", noun.doc.text)
    ) and "named" in noun.doc.text.replace("called", "named")


def named(name: Span) -> Mention:
    return mention(name.text, entity_types.of_name(name))


def phrase(noun: Token) -> str:
    """A noun as a lemma, with the nouns that qualify it."""
    start = noun.i
    while start and noun.doc[start - 1].dep_ == "compound" and noun.doc[start - 1].is_alpha:
        start -= 1
    return f"{written(noun.doc[start : noun.i])} {noun.lemma_ if noun.is_lower else noun.text}".strip()


def referent(noun: Token, speaker: Mention) -> Mention | None:
    """Whom or what a noun stands for."""
    role = noun.lemma_.lower()
    if noun.lower_ in ("i", "we", "me", "us"):
        return speaker
    if is_animate(noun) and (name := name_of(noun)):
        return mention(name, role_type(role))
    if is_name(noun):
        start = noun.i
        while start and is_name(noun.doc[start - 1]):
            start -= 1
        before = noun.doc[start - 1].lemma_.lower() if start else ""
        whole = name_from(noun.doc[start])
        return named(whole) if role_type(before) == "thing" else mention(whole.text, role_type(before))
    if noun.pos_ not in NOUNS and noun.tag_ != "VBG" and not (noun.i and noun.nbor(-1).lower_ in ("my", "our", "the")):
        return None
    owner = next((child for child in noun.lefts if child.dep_ == "poss"), None)
    if owner is None and noun.i and noun.nbor(-1).lower_ in ("my", "our"):
        owner = noun.nbor(-1)
    if owner is None:
        return mention(phrase(noun).lower(), role_type(role) if is_animate(noun) else entity_types.of_phrase(role))
    whose = speaker if owner.lower_ in ("my", "our") else referent(owner, speaker)
    return whose and mention(f"{whose.name}'s {phrase(noun)}", role_type(role))


def entities(doc: Doc, speaker: Mention) -> list[Mention]:
    names, phrases = [], []
    for word in doc:
        if is_name(word):
            if not (word.i and is_name(word.nbor(-1))) and (found := referent(word, speaker)):
                names.append(found)
        elif word.pos_ == "NOUN" and word.dep_ != "compound" and word.is_alpha and is_specific(word):
            if not is_animate(word):
                phrases.append(mention(phrase(word).lower(), entity_types.of_phrase(word.lemma_)))
            elif not name_of(word) and (found := referent(word, speaker)):
                names.append(found)
        elif doing := entity_types.pastime(word):
            phrases.append(mention(doing, "activity"))
    phrases.sort(key=lambda one: one.type == "thing")
    return names + phrases[:KEY_PHRASES]
