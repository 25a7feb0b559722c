"""Payment card numbers: an issuer's prefix and length, a card's grouping, and the Luhn check."""

import re
from collections.abc import Iterator

from keepwell.policy.redaction.hits import WORD_START, Hit

_GAP = r"(?:[ .\t\u00a0\u2009\u202f\u3000\u2010-\u2015\uff0d-]|\ -\ |\ \ )"
# A lookahead, so that a number in front of the card cannot swallow its first group.
_CANDIDATE = re.compile(
    rf"""(?=\d{{4}}){WORD_START}(?<!\d-)(?=(
        (?<!\d\.)\d{{13,19}}(?!\.\d)
      | \d{{4}}(?P<gap>{_GAP})(?:\d{{6}}(?P=gap)\d{{4,5}}|\d{{4}}(?P=gap)\d{{4}}(?P=gap)\d{{3,4}})
    )(?![A-Za-z\d]|-\d{{4}})(?P<tail>(?P=gap)\d{{3}}(?!\d))?)""",
    re.VERBOSE,
)
_ISSUED = re.compile(
    r"""4\d{12}(?:\d{3}){0,2}                                       # Visa
      | (?:5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720)\d{12}  # Mastercard
      | 3[47]\d{13}                                                 # American Express
      | 3(?:0[0-5]|[689]\d)\d{11}(?:\d\d)?                          # Diners Club
      | (?:35(?:2[89]|[3-8]\d)|220[0-4])\d{12}(?:\d{3})?            # JCB, Mir
      | (?:60|62|64|65)\d{14}(?:\d{3})?                             # Discover, UnionPay, RuPay
      | (?:50(?:18|20|38)|5893|6304|6759|676[1-3])\d{12}(?:\d{3})?  # Maestro
    """,
    re.VERBOSE,
)
# One long number in ten passes the Luhn check by chance, so believe a label that calls it something else.
_OTHER_LABEL = re.compile(
    r"""(?:(?<![a-z])(?:order|tracking|invoice|reservation|booking|confirmation|ticket|serial|reference|transaction
                       |isbn|ean|imei|barcode|timestamp|seed)(?:[ _-]?(?:number|no\.?|id|code))?
          |(?<!card.)(?<![a-z])id|(?-i:(?<![Cc]ard)Id)|/status/)
        (?:\ is)?[\s"':=\#]{0,4}\Z""",
    re.VERBOSE | re.IGNORECASE,
)
_NOT_DIGIT = re.compile(r"\D")
_DOUBLED = (0, 2, 4, 6, 8, 1, 3, 5, 7, 9)


def find_cards(text: str, name: str = "") -> Iterator[Hit]:
    """`name` is the JSON member that holds the text, which labels it as words in front of it would."""
    taken = 0
    for match in _CANDIDATE.finditer(text):
        start = match.start()
        if start < taken:
            continue
        # Three digits after the fourth group are a security code, or the end of a 19-digit number.
        ends = (match.end(1), match.end("tail")) if match["tail"] else (match.end(1),)
        end = next((end for end in ends if _is_card(text[start:end])), None)
        if end and not _OTHER_LABEL.search(text[max(0, start - 32) : start] or name[-32:]):
            taken = end
            yield Hit(start, end, "card_number")


def _is_card(written: str) -> bool:
    number = _NOT_DIGIT.sub("", written)
    if not number.isascii():
        number = "".join(str(int(digit)) for digit in number)
    if not _ISSUED.fullmatch(number):
        return False
    return (sum(map(int, number[::-2])) + sum(_DOUBLED[int(digit)] for digit in number[-2::-2])) % 10 == 0
