"""Decides whether two statements say the same thing, from their words alone.

A statement is boiled down to its gist: the words that carry meaning, in order, each in one standard wording. Any word
that is not known to be empty counts, so a number, a name, a date, a negation or a detail always tells two apart.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from keepwell.core.text import word_set
from keepwell.store.memories.relations import USER

LONGEST = 600
"""Characters. A longer text is not one statement, and has no gist."""

NOT = "not"
ANYMORE = "anymore"
PAST = "(past)"
OWNS = "'s"


_ARTICLES = word_set("a an the")
_EMPTY = _ARTICLES | word_set(
    """am is are be being do does that which who whom what really truly actually definitely certainly
    absolutely honestly basically indeed also currently still quite very"""
)
# Moving one of these changes what it applies to.
_FOCUSING = word_set("only just even not never")
_COUNTS = "zero one two three four five six seven eight nine ten eleven twelve"
_SYNONYMS = {
    USER: "i me myself",
    "like": "love loves loving enjoy enjoys enjoying adore adores",
    "liked": "loved enjoyed adored",
    "have": "has owns possesses",
    "live": "reside resides residing",
    "want": "wishes",
    "need": "require requires",
    "bought": "purchased",
    "buy": "purchase purchases",
    "started": "began begun",
    "finished": "completed",
    "named": "called",
    "afraid": "scared frightened terrified",
    "mother": "mum mom",
    "father": "dad",
    "child": "kid",
    "children": "kids",
    "bike": "bicycle",
    "film": "movie",
    "films": "movies",
    "favourite": "favorite fave",
    "colour": "color",
    "big": "large",
    "usually": "normally typically generally",
    "often": "frequently",
    "every": "each",
    "in": "at",
    "shut": "close closes",
    PAST: "was were did",
    **{str(number): word for number, word in enumerate(_COUNTS.split())},
}
_STANDARD = {word: standard for standard, words in _SYNONYMS.items() for word in words.split()}

# Nouns that only say what sort of thing is being named: nobody learns from "the instrument" that an oboe is one.
_SORT = (
    "(?:thing|one|something|someone|person|place|city|town|country|company|firm|(?:musical )?instrument|language|sport"
    "|game|food|dish|drink|beverage|hobby|activity|subject|animal|pet|colou?r|car|vehicle|tool|editor|genre|music"
    "|team|club|band|fruit|vegetable|crop|bike|scooter|phone|laptop|browser|app|bank|airline|brand|school|university"
    "|field|job|religion|cuisine|book|show|newspaper)s?"
)
_PLAYERS = {"pianist": "piano", "cellist": "cello", "oboist": "oboe", "flautist": "flute", "drummer": "drums"}
_PLAYERS |= {f"{instrument}ist": instrument for instrument in ("guitar", "violin", "harp", "bass", "clarinet")}
_BE = "(?:am|is|are)"
_WHO = r"(?=(?:that|which|where|who|I|the user|s?he|they|we|(?-i:[A-Z]\w+))\b)"
_PHRASE = r"([\w-]+(?: [\w-]+)?)"
_REWORDINGS = [
    (re.compile(pattern, re.IGNORECASE), standard)
    for pattern, standard in [
        (r"\b(?:can't|cannot)", "can not"),
        (r"\bwon't", "will not"),
        (r"n't\b", " not"),
        (r"'m\b", " am"),
        (r"'re\b", " are"),
        (r"'ve\b", " have"),
        (r"\bmy\b", "user's"),
        (r"\bno longer\b(.*?)\W*$", r"not\1 anymore"),
        (r"\bany (?:more|longer)\W*$", "anymore"),
        (r"\b(?:very much|a lot|these days|nowadays|as well|, too)\W*$", ""),
        (rf"\b{_BE} (?:the|an?|one) {_SORT} {_WHO}|\b{_BE} (?:something|someone) {_WHO}", "is "),
        (rf"^(?:the|an?|one) {_SORT} {_WHO}(?=.* {_BE} )", ""),
        (rf"^where (.*) {_BE} ", r"\1 in "),
        (rf"\b{_BE} where (.*?)\W*$", r"is \1 in"),
        (r"\b(?:has|have) got\b", "has"),
        (r"\b(I|not) own\b", r"\1 have"),
        (rf"\b{_BE} the owner of\b", "has"),
        (r"\b(?:dislikes?|hates?|detests?|can not stand)\b", "not like"),
        (rf"\b{_BE} (not )?(?:(?:really|very) )?(?:fond of|keen on|into|an? (?:big |huge )?fan of)\b", r"\1like"),
        (rf"\b{_BE} an? (?:big |huge )?{_PHRASE} (?:fan|lover)\b", r"like \1"),
        (r"\b(likes?|loves?) to\b", r"\1"),
        (rf"\b{_BE} an? {_PHRASE} (play|speak|drink|teach|collect)[eo]r\b", r"\2 \1"),
        *((rf"\b{_BE} an? {player}\b", f"play {instrument}") for player, instrument in _PLAYERS.items()),
        (r"'s (?:instrument|sport)(?: is\b|\W*$)", " play"),
        (r"'s preference(?: is(?: for)?\b|\W*$)|\b(?:has|have) a preference for\b", " prefer"),
        (r"'s (?:birthplace|place of birth)(?: is\b|\W*$)", " was born in"),
        (r"\bgo(?:es)? for an? (run|walk|swim|jog)\b", r"\1"),
        (rf"^it is (?={_PHRASE} that )", ""),
        (r"\b(?:can|knows? how to) (speak|play)\b", r"\1"),
        (r"\b(?:has|have) an allergy to\b", "is allergic to"),
        (rf"\b(?:has|have) an? {_PHRASE} allergy\b", r"is allergic to \1"),
        (r"\b(?:has|have) a fear of\b", "is afraid of"),
        (rf"'s home (?:city |town )?is(?: in)?\b|\b{_BE} (?:based in|a resident of)\b", " live in"),
        (r"'s home\W*$", " live in"),
        (rf"\bworks? for\b(?! (?:\d|an? ))|\b{_BE} employed (?:by|at)\b|'s employer(?: is\b|\W*$)", " work at"),
        (r"\b(?:works?|working) as\b|'s (?:job|profession|occupation) is\b", " is"),
        (r"\bby (?:profession|trade)\b|\bfor a living\b", ""),
        (r"\bcomes? from\b", "is from"),
        (r"\b(\d+) years (?:old|of age)\b|(?:\baged|'s age is) (\d+)\b", r" is \1\2"),
        (r"'s name is\b", " is named"),
        (rf" (?:has|have|owns) an? {_PHRASE},? (?:named|called)\b", r"'s \1 is named"),
        (rf"'s {_PHRASE}(?:'s)? is (?:named|called)\b", r"'s \1 is"),
        (r"\b(?:has|have) (?=(?:\w+ed|bought|begun)\W+(?:to|an?|the)\b)", ""),
    ]
]
# A symbol is a word, so that C++ is not C, nor $5 five euros.
_TOKEN = re.compile(r"'s\b|(?<!\w)[-.]?\d+(?:[.,:/-]\d+)*\w*|\w+(?:[.@/]\w+)*|[^\w\s.,;:!\"'()“”—–-]")


@dataclass(frozen=True)
class Word:
    stem: str
    said: str
    """As it was written, in lower case."""
    capital: bool = False
    determined: bool = False
    """It follows an article or an owner, so it matters whether it is plural."""

    def matches(self, other: "Word") -> bool:
        if self.said == other.said:
            return True
        if self.stem != other.stem or (self.capital and other.capital):
            return False
        single, plural = sorted((self, other), key=lambda word: word.said.endswith("s"))
        inflected = single.said.endswith("ing") or not plural.said.endswith("s")
        return inflected or not single.determined

    @property
    def is_number(self) -> bool:
        return self.stem.lstrip("-.")[:1].isdigit()


Gist = tuple[Word, ...]


@lru_cache(maxsize=4096)
def gist(text: str) -> Gist:
    if len(text) > LONGEST:
        return ()
    plain = " ".join(unicodedata.normalize("NFC", text).replace("’", "'").split())
    for pattern, standard in _REWORDINGS:
        plain = pattern.sub(standard, plain)
    tokens = _TOKEN.findall(plain)
    determined = False
    words = []
    for position, token in enumerate(tokens):
        # Letter case tells codes apart, and "vitamin A" from an article.
        said = token if token[1:] != token[1:].lower() and not token.isupper() else token.lower()
        name = position > 0 and token[0].isupper() and token != "I"
        if said in _EMPTY and not name:
            determined = said in _ARTICLES
            continue
        said = said if name else _STANDARD.get(said, said)
        words.append(Word(stem(said), said, token[0].isupper() and said != USER, determined))
        determined = said == OWNS or (determined and said != USER)
    return tuple(words)


def stem(word: str) -> str:
    """Without the endings of the plural and the present. The past keeps its own, since it says something else."""
    if not word.isalpha() or len(word) < 4 or word in (USER, ANYMORE, "news", "note", "notes"):
        return word
    word = re.sub(r"(?<=..)ies$", "y", word)
    word = re.sub(r"(?<![su])s$", "", word)
    if (bare := word.removesuffix("ing")) != word and len(bare) > 2 and re.search("[aeiouy]", bare):
        # running, hiking, cooking
        if re.search(r"([^aeioulsz])\1$", bare):
            return bare[:-1]
        word = f"{bare}e" if re.fullmatch(r"[^aeiou]*[aeiou][^aeiouwxy]", bare) else bare
    # A short word keeps its e, or a plane would be a plan.
    return word if re.fullmatch(r"[^aeiou]*[aeiou][^aeiou]e", word) else word.removesuffix("e")


def same(one: Gist, other: Gist) -> bool:
    """Either end may have been moved to the other, as in "Cork is where Ana lives".

    That keeps who does what to whom, which any other change of order may not.
    """
    if len(one) != len(other):
        shorter, longer = sorted((one, other), key=len)
        # Notes often leave their subject out: "Lives in Cork".
        return bool(shorter) and longer[0].stem == USER and _alike(shorter, longer[1:])
    cuts = [cut for cut in range(len(one)) if not cut or _FOCUSING.isdisjoint((one[0].said, other[0].said))]
    return any(_alike(one[cut:] + one[:cut], other) for cut in (cuts if len(one) > 2 else cuts[:1]))


def anchors(words: Gist) -> list[list[str]]:
    """Sets of words, one of which every other wording of it has in full."""
    spelt = [word for word in words if word.said.isalnum() and word.stem != USER]
    if fixed := [word.said for word in spelt if word.stem not in _REWORDED]:
        return [fixed]
    return [[other] for word in spelt[-1:] for other in (word.said, *_SYNONYMS.get(word.said, "").split())]


def _alike(one: Sequence[Word], other: Sequence[Word]) -> bool:
    return len(one) == len(other) and all(mine.matches(theirs) for mine, theirs in zip(one, other, strict=True))


_PUT_IN = word_set("not anymore work play speak drink teach collect prefer born allergic to from of can")
_REWORDED = {stem(word) for word in (*_SYNONYMS, *_PLAYERS.values(), *_PUT_IN)}
