"""Reads a text in any script as clauses of content words, each denied or not."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property

from keepwell.writing.extraction.llm import lexicon

_HAN = "\u3400-\u9fff\uf900-\ufaff"
_HIRAGANA = "\u3040-\u309f"
_KATAKANA = "\u30a1-\u30fa\u30fc"
_THAI = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # with Lao, Burmese and Khmer, which also use no spaces
_HANGUL = re.compile("[\uac00-\ud7a3]")
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0981-\u0dff"
_NUMERALS = frozenset("二两兩三四五六七八九十百千万萬")
_DENIAL = "¬"
_TOKEN = re.compile(
    rf"\d+(?:[.,:]\d+)*|[{_HAN}{_DENIAL}]|[{_HIRAGANA}]+|[{_KATAKANA}]+|[{_THAI}]+"
    rf"|(?:(?![{_HAN}{_HIRAGANA}{_KATAKANA}{_THAI}])[^\W\d_]|[{_MARKS}])+"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。।؟])|(?<=[^\x00-\x7f][!?])|\n+")
_BREAK = re.compile(
    r"([;—、]|,(?!\d)|:\s| - |\b(?:and|or|but|because|so|although|though|while|und|aber|sondern|pero|mais|но)\b|但)",
    re.I,
)
_LISTING = (",", "、", "and", "or", "und")
_REWRITES = [
    (re.compile(pattern, re.I), plain)
    for pattern, plain in (
        (r"\b(?:can'?t|cannot) (?=wait|believe|stop|get enough)|\bnot (?=only|just)|\bno (?=doubt|wonder)", ""),
        (r"\b(?:don't|never) (?=forget)", ""),
        (r"\b(?:can'?t|cannot|won't)\b", "can not"),
        (r"n't\b|(?<=\bdo)nt\b|(?<=\bdoes)nt\b|(?<=\bdid)nt\b", " not"),
        (r"(?<!am )(?<!'m )(?<!is )(?<!get )\bused to\b|\b(?:gave|given) up\b", "formerly"),
        (r"'m\b|(?<=\bi)m\b", " am"),
        (r"'ve\b", " have"),
        (r"'(?:re|ll|d)\b", ""),
        (lexicon.UNSPACED_NEGATION, f" {_DENIAL} "),
        (f"(?:{lexicon.UNSPACED_SPEAKER})[的の의]", " user s "),
        (f"(?:{lexicon.UNSPACED_SPEAKER})[는가]?", " user "),
    )
]
_SUPPOSING = re.compile(r"\b(?:if|suppose|supposing|imagine|pretend|hypothetically|i wish|wishes)\b", re.I)
_HEDGED = re.compile(r"\b(?:might|maybe|perhaps|considering|thinking (?:of|about))\b", re.I)
_ASKING = re.compile(r"\b(?:do|did|am|was|have|should|could|would|can|shall|will) (?:i|we)\b|^\W*(?:is|does) ", re.I)
_SUFFIX = re.compile(r"(?<=\w{3})(?:ing|ed)$|(?<=\w\w[^su])s$")


@dataclass(frozen=True)
class Word:
    plain: str
    family: str
    exact: bool = False
    """True for a name or a number, for which no other word can stand."""
    denied: bool = False


@dataclass(frozen=True)
class Clause:
    text: str
    sentence: str
    tokens: tuple[str, ...]
    """All its words as they were written, function words included."""
    words: tuple[Word, ...]
    english: bool
    asked: bool = False
    doubtful: bool = False
    """True if it is supposed or hedged rather than stated."""

    @cached_property
    def lowered(self) -> frozenset[str]:
        return frozenset(token.casefold() for token in self.tokens)

    def find(self, word: Word) -> Word | None:
        return next((own for own in self.words if same(word, own, english=self.english)), None)


def is_english(text: str) -> bool:
    """Returns whether the text is English. One too short to tell counts as English, which is checked more strictly."""
    words = re.findall(r"[^\W\d_]+", text.casefold())
    english = sum(word in lexicon.ENGLISH for word in words)
    foreign = sum(word in lexicon.FOREIGN_FUNCTION or not word.isascii() for word in words)
    return english >= foreign


def clauses(text: str, *, english: bool) -> list[Clause]:
    found = []
    for sentence in _SENTENCE_END.split(unicodedata.normalize("NFKC", text).replace("’", "'")):
        question = sentence.rstrip().endswith(("?", "؟"))
        supposed = bool(english and _SUPPOSING.search(sentence))
        for part in _parts(sentence):
            tokens = tuple(_tokens(part))
            # "Where can my son Ivo swim?" still says that there is a son.
            asked = question and (not english or bool(_ASKING.search(part)))
            doubtful = supposed or bool(english and _HEDGED.search(part))
            words = tuple(_words(tokens, english=english))
            found.append(Clause(part, sentence, tokens, words, english, asked, doubtful))
    return [clause for clause in found if clause.tokens]


def words_of(text: str, *, english: bool) -> list[Word]:
    return [word for clause in clauses(text, english=english) for word in clause.words]


def same(one: Word, other: Word, *, english: bool) -> bool:
    if one.plain == other.plain:
        return True
    a = one.plain
    b = other.plain
    if a[0].isdigit() or b[0].isdigit():
        return False
    if english and one.exact:
        return a.removesuffix("s") == b.removesuffix("s")
    if english and one.family == other.family:
        return True
    if a[0] != b[0]:
        return False
    shorter, longer = sorted((len(a), len(b)))
    shared = next((at for at in range(shorter) if a[at] != b[at]), shorter)
    if _HANGUL.match(a):
        return shared >= min(2, max(1, shorter - 2))  # particles and endings follow a stem of a syllable or two
    # Without a stemmer for every language, inflection is taken to change only a word's end.
    return shared >= max(5 if english else 3, shorter - 2, longer - 4)


def family(word: str) -> str:
    """Returns a word's family, which is looser than a stem: "moved", "resides" and "home" share one."""
    bare = _bare(word)
    return _synonyms().get(word) or _synonyms().get(bare, bare)


@cache
def _synonyms() -> dict[str, str]:
    return {form: first for word, first in lexicon.SYNONYMS.items() for form in (word, _bare(word))}


def _bare(word: str) -> str:
    word = re.sub(r"(?<=\w\w)ie[sd]$", "y", word)
    return re.sub(r"(?<=\w\w)(\w)\1$", r"\1", re.sub(r"(?<=\w{3})e$", "", _SUFFIX.sub("", word)))


def _parts(sentence: str) -> Iterator[str]:
    """Splits a sentence into clauses. The items of a list stay with their verb, and so with its "not"."""
    first, *rest = _BREAK.split(sentence)
    current = [first]
    for separator, part in zip(rest[::2], rest[1::2], strict=True):
        lowered = [token.casefold() for token in _tokens(part)]
        stands_alone = len(lowered) > 2 or not (lexicon.FIRST_PERSON | lexicon.NEGATORS).isdisjoint(lowered)
        only_an_answer = len(current) == 1 and current[0].strip().casefold() in lexicon.NO
        if separator.lower() in _LISTING and not stands_alone and not only_an_answer:
            current += [separator, part]
        else:
            yield "".join(current)
            current = [part]
    yield "".join(current)


def _tokens(text: str) -> Iterator[str]:
    for pattern, plain in _REWRITES:
        text = pattern.sub(plain, text)
    for token in _TOKEN.findall(text):
        if re.match(f"[{_THAI}]", token):
            yield from (token[start : start + 3] for start in range(max(1, len(token) - 2)))
        elif not re.match(f"[{_HIRAGANA}]", token):  # mostly grammar
            yield token


def _words(tokens: tuple[str, ...], *, english: bool) -> Iterator[Word]:
    plain = [token.casefold() for token in tokens]
    negators = lexicon.NEGATORS | lexicon.ENDINGS if english else lexicon.FOREIGN_NEGATORS
    function = lexicon.FUNCTION if english else lexicon.FOREIGN_FUNCTION
    # English denies what follows. Other languages may put their "not" last.
    denied = not english and any(word == _DENIAL or word in negators for word in plain)
    for position, (token, word) in enumerate(zip(tokens, plain, strict=True)):
        if word == _DENIAL or word in negators:
            denied = True
        elif english and word in lexicon.DISLIKES:
            denied = not denied
            yield Word(word, "like", denied=denied)
        elif word in function or word in lexicon.SPEAKER or word in lexicon.UNSPACED_FUNCTION:
            continue
        elif word[0].isdigit() or (english and word in lexicon.NUMBERS):
            number = lexicon.NUMBERS.get(word) or re.sub(r",(?=\d{3}\b)", "", word)
            yield Word(number, number, exact=True, denied=denied)
        elif english or len(word) > 2 or unicodedata.east_asian_width(word[0]) == "W":
            found = Word(word, family(word) if english else word, denied=denied)
            yield replace(found, exact=True) if (position and token[0].isupper()) or word in _NUMERALS else found
