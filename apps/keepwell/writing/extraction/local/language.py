"""Tells English from other languages, and a statement in another language from a greeting or a question."""

import re
import unicodedata

from keepwell.core.text import word_set
from keepwell.writing.extraction.local.lexicon import FUNCTION_WORDS

# Each of these is as common in some other language.
_SHARED = word_set(
    "a an am as at be by do he her i in is me mine my no of on or over so to us was we will also had has"
)
_SHORT_WORDS = word_set("""
    im ive uh oh woohoo id u ur lol omg btw idk thx pls yep yup yes nah wow hmm mm afk brb tbh ugh rn
    got get go see use try say let put run eat buy
    new old big bad fun job car cat dog day way lot one two six ten kid mom dad gym tea app own bye sec too yet fix add
    """)
_FOREIGN = word_set("""
    ich und der das ein eine ist bin nicht mein meine mit auf im je tu il le la les un une est suis et de du des mon ma
    pas en el los las es soy mi una uno y con por para que eu sou em um uma meu minha io sono di ho che non ik het
    een mijn ben van jag og och er jeg har ett min jest nie w na się jsem saya aku dan di ada bir ve ben olen ja on
    """) - {"on", "im"}
_ENDINGS = (("s", ""), ("es", ""), ("ies", "y"), ("ed", ""), ("ed", "e"), ("ied", "y"), ("ing", ""), ("ing", "e"))
_PLEASANTRY = re.compile(
    r"\W*(?:hallo|guten \w+|danke|vielen dank|tschüss|bonjour|bonsoir|salut|merci|au revoir|hola|buen[oa]s \w+"
    r"|(?:muchas )?gracias|adiós|ciao|buongiorno|grazie|olá|oi|bom dia|(?:muito )?obrigad[oa]|hoi|bedankt|dank je|hej"
    r"|tack|cześć|dzień dobry|dziękuję|ahoj|děkuji|merhaba|teşekkürler|terima kasih|привет|здравствуйте|спасибо"
    r"|你好|您好|谢谢|謝謝|再见|好的|こんにちは|こんばんは|おはよう|ありがとう|안녕하세요|감사합니다|مرحبا|شكرا|नमस्ते|धन्यवाद)"
    r"(?:[\s,，、]*\w{1,8}){0,2}\W*",
    re.I,
)


def is_english(sentence: str, dictionary: frozenset[str]) -> bool:
    letters = [character for character in sentence if character.isalpha()]
    other_script = sum(ord(letter) > 0x24F and "LATIN" not in unicodedata.name(letter, "") for letter in letters)
    found = re.findall(r"(?<![\w@./'-])[^\W\d_]+(?![\w@/]|\.\w)", sentence)
    plain = sum(word.lower() in FUNCTION_WORDS and word.lower() not in _SHARED for word in found)
    if other_script:
        return other_script * 2 < len(letters) and (plain > 0 or "I" in found or "My" in found)
    english = foreign = 0.0
    for position, written in enumerate(found):
        word = re.sub(r"(.)\1{2,}$", r"\1", written.lower())  # "sooo"
        if written == "I" or (word in FUNCTION_WORDS and word not in _SHARED):
            english += 2
        elif word in _SHARED:
            english += 0.5
        elif position and written[0].isupper():
            continue  # a name
        elif word in _FOREIGN or not word.isascii():
            foreign += 1.5
        elif word in _SHORT_WORDS or (len(word) > 3 and in_dictionary(word, dictionary)):
            english += 1
        else:
            foreign += 0.75 if position == 0 or word in dictionary else 1
    return english >= foreign or foreign < 1.5


def in_dictionary(word: str, dictionary: frozenset[str]) -> bool:
    stems = (word.removesuffix(ending) + stem for ending, stem in _ENDINGS if word.endswith(ending))
    return word in dictionary or any(
        stem in dictionary or (stem[-2:-1] == stem[-1:] and stem[:-1] in dictionary) for stem in stems
    )


def is_foreign_statement(sentence: str) -> bool:
    asks = re.search(r"[?？؟]\W{0,3}$|^¿|(?:吗|嗎|ですか|ますか)\W?$", sentence)
    enough = len(sentence.split()) > 1 or sum(ord(character) > 0xDFF for character in sentence) > 3
    header = re.search(r"^\w{1,12}: .*(?:\d:\d|@)|\d:\d\d:\d\d|[|│└├\\={}]|\w\(\)|^--|\bet al\b", sentence)
    return (
        enough
        and not asks
        and not header
        and not sentence.endswith((":", "："))
        and not _PLEASANTRY.fullmatch(sentence)
    )
