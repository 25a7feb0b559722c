"""Tells whom an English clause is about, so that what was said of someone else is not attributed to the speaker."""

from collections.abc import Sequence

from keepwell.writing.extraction.llm import lexicon
from keepwell.writing.extraction.llm.wording import Clause, family

_OPENERS = {"the", "also", "well", "oh", "now", "then", "yesterday", "today", "recently", "apparently"}
PEOPLE = {family(word) for word in lexicon.PEOPLE}
_FINITE = {"is", "has", "was", "does"}


def names_of(speaker: str) -> frozenset[str]:
    return lexicon.SPEAKER | {"i"} | set(speaker.casefold().split())


def others_in(clause: Clause, before: Sequence[Clause], speaker: str) -> set[str]:
    """Returns the word families by which a fact would name the clause's subject.

    The set is empty if the subject is the speaker, or is unknown.
    """
    same_sentence = [one for one in before if one.sentence == clause.sentence]
    for one in reversed([*same_sentence, clause]):
        if not one.english or not lexicon.FIRST_PERSON.isdisjoint(one.lowered):
            break
        if others := _subject(one, speaker, opens=not same_sentence or one is same_sentence[0]):
            return others
    return set()


def is_about_speaker(fact: Clause, said: Clause, speaker: str) -> bool:
    """Returns True for "User sails" and "User's name is Ivo", and for a fact that begins with its verb."""
    tokens = [token.casefold() for token in fact.tokens if token.casefold() not in _OPENERS] or [""]
    if not fact.english:
        return not names_of(speaker).isdisjoint(tokens[:2]) and "s" not in tokens[1:3]
    if tokens[0] == "my" or (tokens[0] in names_of(speaker) and "s" in tokens[1:3]):
        return PEOPLE.isdisjoint(map(family, tokens[1:5]))
    if tokens[0] in names_of(speaker) or tokens[0] in _FINITE:
        return True
    # "Flies gliders" or "James sails": only a name has its capital in the message too.
    if not tokens[0].endswith("s") or tokens[0].capitalize() in said.tokens:
        return False
    return any(word.family == family(tokens[0]) for word in said.words) or not any(map(_is_verb, tokens[1:2]))


def _subject(clause: Clause, speaker: str, *, opens: bool) -> set[str]:
    tokens = [token for token in clause.tokens if token.casefold() not in _OPENERS]
    plain = [token.casefold() for token in tokens]
    if len(tokens) < 2:
        return set()
    if plain[0] in ("he", "she", "his", "her"):
        return set(PEOPLE)
    if plain[0] in ("my", "our"):
        people = PEOPLE.intersection(map(family, plain[1:3]))
        return people and people | {family(token.casefold()) for token in tokens[1:4] if token[0].isupper()}
    named = tokens[0][0].isupper() and plain[0] not in lexicon.FUNCTION | names_of(speaker)
    # A sentence opens with a capital anyway, as in "Love cats".
    verb_first = opens and (plain[0] in lexicon.SYNONYMS or plain[0] in lexicon.DISLIKES)
    return {family(plain[0])} if named and not verb_first and _is_verb(plain[1]) else set()


def _is_verb(word: str) -> bool:
    return word in _FINITE or (word.endswith(("s", "ed")) and word not in lexicon.FUNCTION)
