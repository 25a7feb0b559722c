"""Attaches to each fact the proposed relations that its text supports. A wrong claim would retire a true memory."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from keepwell.core.actor import Origin
from keepwell.store.memories.relations import USER, Mention, Relation, name_key
from keepwell.writing.extraction.facts import Fact
from keepwell.writing.extraction.llm import subjects
from keepwell.writing.extraction.llm.citations import Grounded
from keepwell.writing.extraction.llm.proposals import ProposedRelation
from keepwell.writing.extraction.llm.support import Support
from keepwell.writing.extraction.llm.wording import Word, family, words_of

MOST_RELATIONS = 8
NAME_WORDS = 6
# Predicates that a fact states without using their words, as "User is vegan" does.
_IMPLICIT_PREDICATES = {"named", "aged", "works_as", "has_diet", "has_partner", "has_manager"}


def linked(facts: Sequence[Grounded], proposed: Sequence[ProposedRelation]) -> list[Fact]:
    return [
        _with_relations(grounded, [one for one in proposed if one.fact in (number, None)])
        for number, grounded in enumerate(facts, 1)
    ]


def _with_relations(grounded: Grounded, proposed: Sequence[ProposedRelation]) -> Fact:
    if grounded.fact.origin == Origin.MODEL or grounded.support.source.turn.by_proxy:
        return grounded.fact  # its "I" is not the user
    checked = [_verified(one.relation, grounded.support) for one in proposed]
    kept = tuple(dict.fromkeys(relation for relation in checked if relation))[:MOST_RELATIONS]
    if proposed and proposed[0].fact and not checked[0]:
        # The main claim was refused, and a side remark must not take its place as the first relation.
        named = dict.fromkeys(mention for relation in kept for mention in (relation.subject, relation.object))
        return replace(grounded.fact, entities=tuple(named))
    return replace(grounded.fact, relations=kept)


def _verified(relation: Relation, support: Support) -> Relation | None:
    """Returns the relation, with the speaker's name filled in, or None if the text does not support it."""
    speaker = support.source.turn.speaker
    me = Mention(name=speaker if speaker.strip() and support.source.turn.role == "user" else USER, type="person")
    names = subjects.names_of(speaker) | {"me", me.key}
    subject = me if relation.subject.key in names else relation.subject
    thing = me if relation.object.key in names else relation.object
    places = {mention: _words_for(mention, support) for mention in (subject, thing) if mention != me}
    if subject.key == thing.key or not all(places.values()):
        return None
    if thing != me and any(word.denied for word in places[thing]) != relation.negated:
        return None
    about_me = subjects.is_about_speaker(support.claims[0], support.clause, speaker)
    if subject == me and not about_me and not _belongs_to_speaker(relation, places[thing], support):
        return None
    english = support.claims[0].english
    # "Visited Cork" must not move anyone there: unless the fact has the predicate's word, both are kept and flagged.
    verb = next((part for part in relation.predicate.split("_") if part not in ("has", "current")), "")
    spoken = any(word.family == family(verb) for claim in support.claims for word in claim.words)
    unsure = english and relation.one_at_a_time and not spoken and relation.predicate not in _IMPLICIT_PREDICATES
    return relation.model_copy(update={"subject": subject, "object": thing, "unsure": unsure})


def _belongs_to_speaker(relation: Relation, thing: Sequence[Word], support: Support) -> bool:
    """Returns whether the thing is the speaker's. In "User's aunt Wen has a boat", the aunt is and the boat is not."""
    claim = support.claims[0]
    if not relation.predicate.startswith(("has_", "favourite_", "owns", "knows")):
        return False
    if not claim.english:
        return not relation.one_at_a_time or relation.predicate.startswith("favourite_")
    # The aunt's name comes straight after "aunt", with no verb between.
    named = {after.casefold() for word, after in pairwise(claim.tokens[:6]) if after[0].isupper() and _is_person(word)}
    return any(word.plain in named or _is_person(word.plain) for word in thing)


def _is_person(word: str) -> bool:
    return family(word.casefold()) in subjects.PEOPLE


def _words_for(mention: Mention, support: Support) -> list[Word]:
    """Returns the fact's words for the mention, or none unless every one of them was also said."""
    if len(mention.name.split()) > NAME_WORDS or mention.key == name_key(support.claims[0].sentence):
        return []  # a small model copies the whole fact
    found = []
    for word in words_of(mention.name, english=support.claims[0].english):
        counterpart = next((counterpart for claim in support.claims if (counterpart := claim.find(word))), None)
        if not counterpart or counterpart.plain in support.unsaid:
            return []
        found.append(counterpart)
    return found
