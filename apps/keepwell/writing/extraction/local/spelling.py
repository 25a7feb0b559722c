"""Rewrites chat as the plain English that the parser was trained on."""

import re

from keepwell.core.text import word_set
from keepwell.writing.extraction.local import lexicon
from keepwell.writing.extraction.local.lexicon import FUNCTION_WORDS, either

_SHORTHAND = {
    "i": "I",
    "im": "I am",
    "i'm": "I am",
    "ive": "I have",
    "u": "you",
    "ur": "your",
    "can't": "can not",
    "cant": "can not",
    "cannot": "can not",
    "won't": "will not",
    "wont": "will not",
    "gonna": "going to",
    "wanna": "want to",
    "gotta": "have to",
    "cuz": "because",
    "fav": "favorite",
    "fave": "favorite",
    "thats": "that is",
    "shes": "she is",
    "hes": "he is",
    "theyre": "they are",
    "youre": "you are",
    "weve": "we have",
    "let's": "let us",
}
_PARTICIPLE = r"(?:(?:always |just |never )?(?:been|got|gotten|had|become|done|gone|taken|given|grown|shown))"
_REWRITES = [
    (re.compile(pattern, re.I), replacement)
    for pattern, replacement in (
        (r"[\U0001F000-\U0001FAFF\u2600-\u27BF\uFE0F\u200D]+|\b(?:lol|lmao|haha+|omg|tbh|btw)\b,?", " "),
        (r"\b(do|does|did|is|are|was|were|have|has|had|could|would|should)n'?t\b", r"\1 not"),
        (r"(?<=\w)'ve\b", " have"),
        (r"(?<=\w)'re\b", " are"),
        (r"(?<=\w)'ll\b", " will"),
        (r"\b(I|we|he|she|they|you)'d(?= (?:\w+ly |never )?(?:\w+[^e ]ed|been|already|had|gone|seen)\b)", r"\1 had"),
        (r"\b(I|we|he|she|they|you)'d\b", r"\1 would"),
        (rf"(?<=\w)'s(?= {_PARTICIPLE}\b)", " has"),
        (r"\b(it|that|he|she|there|here|what|who|where)'s\b(?! \w+ed\b)", r"\1 is"),
        (r"(?<=\w)'s(?= (?-i:an?|the|my|so|not) )", " is"),
        (r"\b(my name(?='?s\b)|my \w+(?='s (?:called|named)\b))'?s", r"\1 is"),
        (r"\bits(?= (?-i:an?|the|my|so|not|for|in|on|at) )", "it is"),
        (r"\b(I|we) have got(?= (?:an?|some|two|three|four|\d+|lots|no)\b)", r"\1 have"),
        (r"^me and ((?:my|the) \w+|\w+)", r"\1 and I"),
        (r"\bany more\W*$", "anymore"),
        (r"\s*—\s*|\s–\s", " - "),
        (r"\s+", " "),
    )
]
# A mark may take in the word that joins it to its neighbour.
_OPENERS = re.compile(
    r"(?:(?:and|but|also|plus|oh|btw|fyi|by the way|actually|since(?= (?:I|we|my)\b))\b[\s,:]*|[-*•] )+", re.I
)
_CLOSERS = re.compile(
    r"(?:[ ,]{1,3}(?:and|but|(?<!think )(?<!hope )so|because|btw|by the way|fyi|lol|idk|[-–—(])){1,3}$", re.I
)

_ADVERBS = r"(?:(?:just|finally|recently|also|already|still|currently|really|never|always|now) )*"
_PAST = (
    r"(?:\w{2,}[a-df-z]ed|got|went|had|took|made|bought|sold|met|saw|found|won|lost|ran|began|came|left|quit|spent"
    r"|gave|wrote|built|broke|flew|drove|ate|did|caught|paid|sent|tore|hurt|fell|grew|taught|swam)"
)
_STATE = (
    r"(?:(?:allergic|married|intolerant) to|based in|(?:scared|terrified) of|learning|studying|living in|training for)"
)
_JOB = rf"(?:an? )?((?:(?!{either(FUNCTION_WORDS)}\b)[\w-]+ ){{0,2}}{either(lexicon.OCCUPATIONS)})"
_TRAIT = (
    rf"{either(lexicon.DIETS)}|\w+[ -]intolerant|\w+[ -]free|diabetic|co?eliac|married|single|divorced|widowed|retired"
)
_WITHOUT_SUBJECT = [
    (re.compile(pattern, re.I), statement)
    for pattern, statement in (
        (r"([1-9]\d) ?(?:(?-i:[MF])|y/?o|years old)", "I am {} years old"),
        (rf"({_TRAIT})(?: here)?", "I am {}"),
        (rf"{_JOB}(?: here)?", "I am a {}"),
        (rf"((?:two|three|four|five|[2-9]) (?:children|(?:kid|son|daughter|{either(lexicon.PETS)})s))", "I have {}"),
        (rf"({_ADVERBS}{_STATE} .+)", "I am {}"),
        (rf"({_ADVERBS}been .+)", "I have {}"),
        # With a bare noun after it, a past form may be an adjective, as in "fried chicken".
        (rf"({_ADVERBS}{_PAST} (?:an?|the|my|our|to|from|in|into|at|up|off|back|over) .+)", "I {}"),
        (rf"({_ADVERBS}(?:started|stopped|quit|finished|joined|left|went) .+)", "I {}"),
        (
            rf"({_ADVERBS}(?:love|hate|prefer|live in|work (?:at|as|for)|have|can not stand|do not (?:like|eat)) .+)",
            "I {}",
        ),
    )
]

_BEFORE_A_NAME = re.compile(
    r"\b(?:(?:lives?|living|based|born|grew up) in|(?:moved?|moving|relocated|trip|flying) to|(?:back|am) from|joined"
    r"|(?:works?|working|job|started|study|studying) (?:at|for)|name is|call me|named|called) (?=([a-z][a-z ]{1,40}))"
)
_AFTER_A_ROLE = re.compile(
    rf"\b(my {either(lexicon.PEOPLE | lexicon.PETS)} )([a-z]+)\b(?= (?:\w+(?:s|ed)|is|has|was|just|and)\b|\W*$)", re.I
)
_ALWAYS_CAPITAL = re.compile(
    rf"\b{either(lexicon.WEEKDAYS | lexicon.LANGUAGES | lexicon.MONTHS - {'may', 'march'})}s?\b"
)
_NOT_NAMES = FUNCTION_WORDS | word_set("""
    home night nights town sales marketing finance tech school college university work hospital vacation holiday years
    months weekends central downtown another back later like said says left died lives works went got came gave took
    made always never often usually really finally fear hope peace constant student shared rural bed lunch dinner fun
    free money least times remote sick
    """)


def trimmed(words: str) -> str:
    opener = _OPENERS.match(words)
    return _CLOSERS.sub("", words[opener.end() :] if opener else words).strip(" ,;:") or words


def tidy(text: str, dictionary: frozenset[str]) -> str:
    careless = text[1:] == text[1:].lower() and (text[:1].islower() or text.startswith(("I ", "My ")))
    text = re.sub(r"(?<![\w./@`-])[A-Za-z]+(?:'[a-z]+)?(?![\w/@`-]|\.\w)", _spelt_out, text.replace("’", "'"))
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    text = re.sub(r"(?<![\w./-])i(?= )", "I", text).strip()
    return _with_capitals(text, dictionary) if careless else text


def with_subject(words: str) -> str:
    """Restores the "I" of "just got back from Rome" or "52M". The words must be known to be about the speaker."""
    for pattern, statement in _WITHOUT_SUBJECT:
        if found := pattern.fullmatch(words):
            what = found[1] if found[1][:2].isupper() else found[1][0].lower() + found[1][1:]
            return re.sub(r"^I am a (?=[aeio])", "I am an ", statement.format(what))
    return words


def in_dictionary(word: str, dictionary: frozenset[str]) -> bool:
    return any(form in dictionary for form in (word, word.removesuffix("s"), word.removesuffix("ed"), word[:-1]))


def _spelt_out(word: re.Match[str]) -> str:
    is_abbreviation = word[0].isupper() and word[0] != "I"
    return word[0] if is_abbreviation else _SHORTHAND.get(word[0].lower(), word[0])


def _with_capitals(text: str, dictionary: frozenset[str]) -> str:
    """Gives capitals to the names in a text that has none, since the parser knows a name by them."""
    for found in _BEFORE_A_NAME.finditer(text):
        name: list[str] = []
        for word in found[1].split(" ")[:3]:
            if not word or word in _NOT_NAMES or (name and in_dictionary(word, dictionary) and len(name[-1]) > 3):
                break
            name.append(word.capitalize())
        written = " ".join(name)
        text = text[: found.start(1)] + written + text[found.start(1) + len(written) :]

    def after_role(found: re.Match[str]) -> str:
        word = found[2]
        is_common = word in _NOT_NAMES or (len(word) > 4 and in_dictionary(word, dictionary))
        return found[0] if is_common else found[1] + word.capitalize()

    return _ALWAYS_CAPITAL.sub(lambda found: found[0].capitalize(), _AFTER_A_ROLE.sub(after_role, text))
