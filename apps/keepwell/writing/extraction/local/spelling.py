"""Rewrites chat as the plain English that the parser was trained on."""

import re
from collections.abc import Collection

from keepwell.core.text import word_set
from keepwell.writing.extraction.local import lexicon
from keepwell.writing.extraction.local.language import in_dictionary
from keepwell.writing.extraction.local.lexicon import FUNCTION_WORDS, either

_SHORTHAND = {
    "i": "I",
    "im": "I am",
    "ive": "I have",
    "i'm": "I am",
    "iam": "I am",
    "u": "you",
    "ur": "your",
    "pls": "please",
    "can't": "can not",
    "cant": "can not",
    "cannot": "can not",
    "won't": "will not",
    "wont": "will not",
    "gonna": "going to",
    "wanna": "want to",
    "gotta": "have to",
    "kinda": "kind of",
    "dunno": "do not know",
    "bc": "because",
    "cuz": "because",
    "coz": "because",
    "'cause": "because",
    "tho": "though",
    "rn": "right now",
    "fav": "favorite",
    "fave": "favorite",
    "bday": "birthday",
    "yrs": "years",
    "luv": "love",
    "fam": "family",
    "gf": "girlfriend",
    "bf": "boyfriend",
    "hubby": "husband",
    "thats": "that is",
    "whats": "what is",
    "shes": "she is",
    "hes": "he is",
    "theyre": "they are",
    "youre": "you are",
    "let's": "let us",
    "ppl": "people",
    "teh": "the",
    "wiht": "with",
    "realy": "really",
    "rly": "really",
    "abt": "about",
    "tmrw": "tomorrow",
    "ain't": "am not",
    "idk": "I do not know",
    "co-worker": "coworker",
}
_PARTICIPLE = (
    r"(?:(?:always )?been|got|gotten|had|become|done|gone|made(?! of| from| in| with)|taken|given|grown|helped"
    r"|brought|taught|shown)"
)
_REWRITES = [
    (re.compile(pattern, re.I), replacement)
    for pattern, replacement in (
        (r"[\U0001F000-\U0001FAFF\u2600-\u27BF\uFE0F\u200D]+|(?<!\S)[:;]-?[()DP](?!\w)|\*\*|#{2,}\w*#*", " "),
        (r"\b(?:lol|lmao|haha+|hehe+|omg|tbh|ngl|imo|fwiw)\b,?", " "),
        (r"\b(do|does|did|is|are|was|were|have|has|had|could|would|should)n'?t\b", r"\1 not"),
        (r"(?<=\w)'ve\b", " have"),
        (r"(?<=\w)'re\b", " are"),
        (r"(?<=\w)'ll\b", " will"),
        (r"\b(I|we|he|she|they|you)'d(?= (?:\w+ly )?(?:\w+[^e ]ed|been|already)\b)", r"\1 had"),
        (r"\b(I|we|he|she|they|you|it|that)'d\b", r"\1 would"),
        (rf"(?<=\w)'s(?= {_PARTICIPLE}\b)", " has"),
        (r"\b(it|that|he|she|there|here|what|who|how|where|life|everything)'s\b", r"\1 is"),
        (r"(?<=\w)'s(?= (?:an?|the|my|so|really|definitely|always|not|very|called|named)\b)", " is"),
        (r"\b(my name)'?s\b", r"\1 is"),
        (r"^its(?= (?:an?|the|my|so|not|really|\w+ing)\b)", "it is"),
        (r"\b(I|we) have got(?= (?:an?|some|two|three|four|\d+|lots|no)\b)", r"\1 have"),
        (r"^me and ((?:my|the) \w+|\w+)", r"\1 and I"),
        (r"\bany more\b(?=\W*$|,| but| because| since)", "anymore"),
        (r"(?<=[a-z]{2})- |\s*(?:—|--+)\s*|\s–\s", " - "),
        (r"\b(why|how|where|what|when)'d\b", r"\1 did"),
        (r", thank(?:s| you) for [^,]{1,40}$", ""),
        (r",? you know,", ","),
        (r"\b(I|we) would rather(?! not)", r"\1 prefer to"),
        (r"\bit (has (?:always )?been) (?:a|my) (dream|goal) (?:of mine )?to\b", r"my \2 \1 to"),
        (r"(?:,| -) (?:check (?:it|this|them) out|take a look|have a look)(?=\W*$)", ""),
        (r"^(?:I will )?see you (?=(?:tomorrow|tonight|on|next|this|at) )", "I am meeting you "),
        (r", (?:(?:is|are|do|does|was) not (?:it|they|you)(?: think| agree)?|right|huh|you know)\?", "."),
        (r" -,", " -"),
        (r"\s+", " "),
    )
]
_OPENERS = re.compile(
    r"""(?:(?:hi|hiya|hey|hello)(?:\ there)?|yo|oh|ah|aw+|wow|whoa|woah|yeah|yea|yep|yup|nah|nope|ok|okay|hmm+|mm+|um+
    |ugh|brb|oops|oof|phew|uh\ oh|woohoo|btw|fyi|by\ the\ way|anyways?|actually|honestly|also|and|but|plus|guess\ what
    |so(?!\ (?:far|much|many))|unfortunately|luckily|fortunately|thankfully|sadly|basically|additionally|however
    |(?:good|great|nice)\ (?:idea|point|question|tip)s?,(?:\ except)?
    |meanwhile|(?:then|finally|lastly|overall),|besides(?=,)|to\ be\ honest
    |(?:it\ )?turn(?:s|ed)\ out(?:\ that)?(?=,?\ (?:I|my)\b)|funny\ you\ (?:should\ )?(?:mention|say|ask)(?:\ that
    |\ it)?
    |(?:some\ )?(?:big|good|great|bad|sad|exciting)\ news(?=\ ?[,:-])|to\ correct\ myself
    |(?:just\ )?(?:a\ )?(?:quick|small|little|life)\ (?:update|note|correction)(?=\ ?[,:-])|heads\ up
    |(?:\w+\ )?(?:change|news|update|twist)(?=:)|scratch\ that|I\ meant(?:\ to\ say)?(?=\ (?:I|we|my|s?he|it)\b)
    |believe\ it\ or\ not|I\ remember\ that(?=\ (?:I|we|my)\b)|I\ remember(?=\ when\ (?:I|we)\ [^,]*,)
    |in\ fact|on\ top\ of\ that|trust\ me|that\ is\ why|one\ more\ thing,
    |as\ for\ (?:me|the\ reason),|thank(?:s|\ you)\ for\ [^,]{1,40},|as\ you\ know|just\ so\ you\ know
    |(?:I\ )?(?:just\ )?wanted\ to\ (?:let\ you\ know|tell\ you)(?:\ that)?(?=\ (?:I|we|my)\b)
    |for\ (?:context|the\ record|example|instance)|like\ (?:I|you)\ said|that\ (?:being\ )?said|long\ time\ no\ \w+
    |as\ I\ (?:said|mentioned)(?:\ earlier|\ before)?|speaking\ of\ [^,]{1,50},|on\ (?:another|a\ \w+)\ note
    |since\ we\ (?:last\ \w+|\w+\ last|spoke|talked|chatted)
    |(?:yes|no|sure|well|right|great|cool|nice|awesome|thanks|thank\ you|sorry|man|like|look|now|alright|definitely
    |absolutely|totally|exactly|indeed|true|agreed|of\ course|update|note|correction|ps|good\ news|big\ news|I\ mean
    |still|though|congrats|good\ (?:morning|evening))(?=\ ?[,:!.-]|\ I\b|\ my\b)
    )(?![\w'])[\s,:!.-]*""",
    re.I | re.X,
)
_AFTERTHOUGHT = re.compile(
    r"(?:,| -) (?:speaking of|for example|(?:but,? )?of course|(?:I )?can not wait|I promise|so far so good"
    r"|thanks for \w+ \w+"
    r"|(?:and,? )?yikes|check (?:out )?this\b[^.A-Z]{0,15}"
    r"|which (?:is|was) (?:\w+ )?(?:exciting|great|awesome|cool|nice|amazing))\W*$"
)
_GREETING = re.compile(r"(?i:hi|hey|hello|thanks|thank you|wow|congrats),? [A-Z][a-z]+ ?[,!-]+ ?")
_ADVERBS = r"(?:(?:just|finally|recently|also|already|still|currently|really|even|never|always|actually|now) )*"
_PAST = (
    r"(?:\w{2,}[a-df-z]ed|used|got|went|had|took|made|bought|sold|met|saw|found|won|lost|ran|began|came|left|quit|spent"
    r"|gave|wrote|built|broke|flew|drove|ate|did|caught|paid|sent|felt|tore|hurt|fell|grew|taught|swam)"
)
_FEELINGS = (
    r"(?:excited|stoked|thrilled|interested|tired|scared|worried|married|based|blessed|pumped|inspired|allergic)"
)
_OF_MACHINES = r"(?:fail|crash|load|hang|freez|happen|throw|return|show|break|buffer|error|noth)ing"
_OBJECT = r"(?= (?!(?:is|are|was|were|has|have|can|will|by)\b)\w)"
_DROPPED_SUBJECTS = [
    (re.compile(pattern, re.I), subject)
    for pattern, subject in (
        (rf"{_ADVERBS}been\b", "I have"),
        (rf"{_ADVERBS}(?:so |super )?{_FEELINGS} (?:to|about|for|in|of)\b", "I am"),
        (
            rf"{_ADVERBS}(?:going to(?! be\b)|hoping to|planning|trying to|thinking (?:of|about)|looking (?:for|to))\b",
            "I am",
        ),
        (rf"(?:currently|still|now) (?!{_OF_MACHINES})\w+ing\b|working (?:on|to|at)\b", "I am"),
        (r"was (?:just|at|in)\b|can not wait to\b|no longer \w+[^g] ", "I"),
        (r"(?:really )?(?:helps|keeps|makes|gives|reminds|lets) me\b", "It"),
        (r"going to be\b", "It is"),
        (rf"{_ADVERBS}{_PAST}{_OBJECT}(?! \w+ (?:is|are)\b)", "I"),
        (rf"{_ADVERBS}(?:love|hate|prefer|live in|work (?:at|as|for)|am|can not stand|no longer){_OBJECT}", "I"),
        (r"(?:have|do) not (?:had|been|seen|like|eat|drink|\w+ed)\b", "I"),
    )
]
_BEFORE_A_NAME = re.compile(
    r"\b(?:(?:lives?|living|based|born|grew up) in|(?:moved?|moving|relocated|trip|flying) to|(?:back|am) from|joined"
    r"|(?:works?|working|job|started|study|studying) (?:at|for)|name is|call me|named|called) (?=([a-z][a-z ]{1,40}))"
)
_AFTER_A_ROLE = re.compile(
    rf"\b(my {either(lexicon.PEOPLE | lexicon.PETS)} )([a-z]+)\b(?= (?:\w+(?:s|ed)|is|has|was|just|and)\b|\W*$)", re.I
)
_NOT_NAMES = FUNCTION_WORDS | word_set("""
    home night nights town fear hope peace sales marketing finance tech school college university work bed hospital
    lunch dinner vacation holiday fun free money years months weekends least times noon constant student shared rural
    central downtown suburbia another remote back later sick like said says left died lives works loves likes hates
    went got came gave took made always never often usually really finally does needs wants plays
    """)
_ALWAYS_CAPITAL = re.compile(
    rf"\b{either(lexicon.WEEKDAYS | lexicon.LANGUAGES | lexicon.MONTHS - {'may', 'march'})}s?\b"
)


def tidy(sentence: str, dictionary: frozenset[str]) -> str:
    careless = sentence[1:] == sentence[1:].lower() and (sentence[0].islower() or sentence.startswith("I "))
    sentence = re.sub(r"(?<![\w./@-])'?[A-Za-z]+(?:['-][a-z]+)?(?![\w/@-]|\.\w)", _spelt_out, sentence)
    for pattern, replacement in _REWRITES:
        sentence = pattern.sub(replacement, sentence)
    sentence = re.sub(r"(?<![\w./-])i(?= )", "I", sentence).strip()
    return _with_capitals(sentence, dictionary) if careless else sentence


def _spelt_out(word: re.Match[str]) -> str:
    abbreviation = len(word[0]) > 1 and word[0].isupper()
    return word[0] if abbreviation or word[0] == "U" else _SHORTHAND.get(word[0].lower(), word[0])


def _with_capitals(sentence: str, dictionary: frozenset[str]) -> str:
    for found in _BEFORE_A_NAME.finditer(sentence):
        name: list[str] = []
        for word in found[1].split(" ")[:3]:
            if not word or word in _NOT_NAMES or (word.endswith("ly") and name):
                break
            name.append(word.capitalize())
        start, written = found.start(1), " ".join(name)
        sentence = sentence[:start] + written + sentence[start + len(written) :]

    def after_role(found: re.Match[str]) -> str:
        word = found[2]
        common = word in _NOT_NAMES or (len(word) > 4 and in_dictionary(word, dictionary))
        return found[0] if common else found[1] + word.capitalize()

    if (greeted := re.fullmatch(r"((?:hi|hey|hello)\W+I am )([a-z]+)\W*", sentence)) and greeted[
        2
    ] not in lexicon.VAGUE_ADJECTIVES | lexicon.DIETS:
        return greeted[1] + greeted[2].capitalize()
    return _ALWAYS_CAPITAL.sub(lambda found: found[0].capitalize(), _AFTER_A_ROLE.sub(after_role, sentence))


def without_openers(clause: str, listeners: Collection[str]) -> str:
    """Drops interjections, and the name of whoever is addressed."""
    while True:
        first = re.match(r"(\w+) ?[,!:-]+ ?", clause)
        addressed = first if first and _is_listener(first[1], listeners) else None
        if not (found := _GREETING.match(clause) or _OPENERS.match(clause) or addressed):
            break
        clause = clause[found.end() :]
    clause = re.sub(r", (\w+)(?=[,.!?]|$| -)", lambda m: "" if _is_listener(m[1], listeners) else m[0], clause)
    clause = re.sub(r",? (?:by the way|btw|though)(?=\W*$)|, (?:actually|please|thanks|right|huh)(?=\W*$)", "", clause)
    return _AFTERTHOUGHT.sub("", clause).strip(" ,;:-")


def _is_listener(word: str, listeners: Collection[str]) -> bool:
    return len(word) > 2 and word[0].isupper() and any(name.startswith(word) for name in listeners)


def with_subject(clause: str) -> str:
    """Restores the "I" of "Just got back from Rome"."""
    if not clause.endswith("?"):
        for pattern, subject in _DROPPED_SUBJECTS:
            if pattern.match(clause):
                return f"{subject} {clause[0].lower()}{clause[1:]}"
    return clause
