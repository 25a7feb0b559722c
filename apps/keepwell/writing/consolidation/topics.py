"""Picks the words of a memory that could be a recurring theme, and names a theme."""

import re
from collections import Counter
from collections.abc import Sequence

from keepwell.core.actor import Origin
from keepwell.core.text import word_set
from keepwell.store.memories.state import State
from keepwell.writing.extraction.local import lexicon
from keepwell.writing.extraction.local.parser import get_parser
from keepwell.writing.extraction.sameness import gist, stem

EACH_MEMORY = 12
_SAMPLED = 5
# Somebody else's question, a remark in brackets, and a compound such as "game-changer" are not what it is about.
_ASIDES = re.compile(r'"[^"]*\?"|\([^)]*\)|\b\w+(?:-\w+)+')
_GENERIC = frozenset(
    map(
        stem,
        lexicon.FUNCTION_WORDS
        | lexicon.LIGHT_NOUNS
        | word_set(
            """user assistant instruction mentioned
            like want need think plan try look use make find feel say said get got start keep take
            give new good great recently last next first own different similar specific current really interested
            item note number name set level area piece group list fact detail feature variety range style form size
            amount total home house room store project event trip visit job period pair theme session
            product technique pattern combination favourite man woman self distance mile minute"""
        ),
    )
)


def is_evidence(state: State) -> bool:
    """Returns whether an observation may cite it. External text is left out, as that would raise its origin."""
    kept_as_fact = state.kind in ("semantic", "episodic") and state.origin != Origin.EXTERNAL
    return kept_as_fact and not state.scope.shared and bool(gist(state.text))


def occasion(state: State) -> str:
    """Returns a label for its conversation and day. A subject recurs if it comes up under several labels."""
    if not state.sources:
        return str(state.id)
    source = state.sources[0]
    return f"{source.get('conversation_id') or source.get('id')} {state.valid_from.date()}"


def of(text: str) -> list[str]:
    """Returns the stems that could be a theme. The test is cheap and lets too many through; `name` is stricter."""
    words = [word for place, word in enumerate(gist(_ASIDES.sub(" ", text))) if not (place and word.capital)]
    stems = [word.stem for word in words if word.said.isalpha() and len(word.said) > 2 and word.stem not in _GENERIC]
    return list(dict.fromkeys(stems))[:EACH_MEMORY]


def name(topic: str, texts: Sequence[str]) -> str | None:
    """Returns what to call the theme, or None unless these texts use the word as a common English noun."""
    parser = get_parser()
    names = Counter[str]()
    sample = texts[:_SAMPLED]
    for parsed in parser.parse(sample):
        for token in parsed:
            if [word.stem for word in gist(token.lower_)] != [topic] or token.lemma_.lower() not in parser.dictionary:
                continue
            pastime = (
                token.tag_ == "VBG"
                and token.dep_ in ("xcomp", "dobj", "nsubj", "csubj")
                and not any(child.dep_ == "dobj" for child in token.children)
            )
            # What a sister or a manager does is about that person, and belongs in the entity graph.
            person = token.dep_ in ("nsubj", "poss") and token.lemma_.lower() in lexicon.PEOPLE
            if (token.pos_ == "NOUN" and not person) or pastime:
                names[token.lower_] += 1
                break
    if names.total() < 0.6 * len(sample):
        return None
    [(usual, _)] = names.most_common(1)
    return f"{usual}s" if f"{usual}s" in names else usual
