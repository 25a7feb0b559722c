"""The words that redaction goes by: one file for each language in `languages/`, and patterns made from them.

A file has lists of words with commas between them. A `*` stands for the rest of a word. Every list is optional.

    password, passphrase, pin   Names of a secret.
    maybe_password              Names that have an everyday sense too.
    login                       Names of a user name and a password together.
    code, locks                 A code is a PIN only near one of the `locks`: "the code for the door".
    address                     Near one of these, a PIN of six digits is an Indian postal code.
    other, number               Names of what is no secret, and what may follow them: "order" and "number".
    payment                     Words that show a card to be meant.
    units                       After one of these a number is an amount: "128 bits".
    links, fillers              What joins a name to its value, and what may stand beside that: "is" and "now".
    openers, breaks             What begins a description of the secret, and what ends its clause: "for" and "but".
    unlinked                    Openers whose description needs no link after it.
    changes, from, into         A verb, and the links that it needs: "changed", "from" and "to".
    places                      After one of these, a word is a product or an account: "on" and "for".
    grammar                     Other common words, which a password of several words does not have: "too".
    as, owners                  For a value that comes first: "as" and "my".
    asks, asks_after, refusals  What asks for a secret, before its name or after it, and what takes that back.
    asks_about                  What opens a question about a secret, rather than for it: "how".
    offers                      What leads up to an answer: "sure".
    speakers                    Who answers in a transcript.
    ordinary                    What people say about a password, or in place of one: "expired", "sorry".
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import yaml

# Chinese and Japanese have no spaces, and Korean joins its particles to the word before.
UNSPACED = r"\u2e80-\ud7af\uff00-\uffef"
LETTER = "[A-Za-zÀ-ÖØ-öø-ɏЀ-ӿ]"
# This is not \b, because CJK text has no spaces, and in logs and URLs a word may follow an escape such as \n or %20.
WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%20)|(?<=%22)|(?<=%3[Dd]))"
CLAUSE_END = r"[,;.!?](?!\w)|[\r\n)。，、；！？]|\Z"

_WORDS: dict[str, dict[str, str]] = {
    path.stem: yaml.safe_load(path.read_bytes())
    for path in sorted(Path(__file__).with_name("languages").glob("*.yaml"))
}
LANGUAGES = tuple(_WORDS)


def any_of(*lists: str, languages: Sequence[str] = LANGUAGES) -> str:
    """Returns the source of a pattern that matches one whole word or phrase of the lists, the longest first."""
    written = (_WORDS[language].get(name, "") for language in languages for name in lists)
    entries = {word.strip() for line in written for word in line.split(",")} - {""}
    # Words with the same boundaries share one check for them, which is quicker both to compile and to run.
    groups = defaultdict[tuple[str, str], list[str]](list)
    for word in sorted(entries, key=lambda word: (-len(word), word)):
        before = f"(?<!{LETTER})" if re.match(LETTER, word[0]) else ""
        after = f"(?!{LETTER})" if re.match(rf"\*|{LETTER}", word[-1]) else ""
        groups[before, after].append(word.removeprefix("*"))
    sources = [before + _by_first_letter(group) + after for (before, after), group in groups.items()]
    return f"(?:{'|'.join(sources) or '(?!)'})"


@cache
def words(*lists: str, languages: tuple[str, ...] = LANGUAGES) -> re.Pattern[str]:
    return re.compile(any_of(*lists, languages=languages))


def languages_of(name: str) -> tuple[str, ...]:
    """Returns English, and the languages in which `name` means a password."""
    return tuple(one for one in LANGUAGES if one == "en" or words("password", languages=(one,)).search(name))


def _by_first_letter(entries: Sequence[str]) -> str:
    """Groups the words by first letter, so that one character rules out most places in a text."""
    endings = defaultdict[str, list[str]](list)
    for word in entries:
        ending = re.escape(word[1:]).replace(r"\*", r"[^\W\d_]{0,24}").replace(r"\ ", "[ _]")
        endings[re.escape(word[0] + word[0].upper())].append(ending)
    branches = [f"[{first}](?i:{'|'.join(rest)})" for first, rest in endings.items()]
    return f"(?=[{''.join(endings)}])(?:{'|'.join(branches)})"
