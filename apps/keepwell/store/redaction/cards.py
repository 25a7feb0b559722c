"""Payment card numbers: an issuer's prefix and length, a card's grouping, and the Luhn check."""

import re
from collections.abc import Iterator

from keepwell.store.redaction.values import Hit
from keepwell.store.redaction.vocabulary import WORD_START, any_of

_GAP = r"(?:[ .\t\u00a0\u2009\u202f\u3000\u2010-\u2015\uff0d-]|\ -\ |\ \ )"
# This is a lookahead, so that a number in front of the card cannot swallow its first group.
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
    rf"""(?:{any_of("other")}|(?<=[a-z])Id|/status/)
        (?>(?:[ _-]?{any_of("other", "number")}){{0,4}})
        (?:[ ]{any_of("openers")}(?:[ ][\w-]{{1,20}}){{1,3}}?(?=[ ]{any_of("links")}))?
        (?:[ ,]{{0,2}}{any_of("links", "fillers", "asks_after")}){{0,3}}
        (?:[^\s?？]{{0,8}}[ ]?[?？]\s{{1,4}}(?:\w{{1,20}}[:：][ ]?)?  # a question, and who answers it
           (?:[ ,]{{0,2}}{any_of("offers", "links", "fillers")}){{0,3}})?
        [\s"':：=\#*(.–-]{{0,5}}(?:\d{{4}}[ ]){{0,3}}\Z""",
    re.VERBOSE,
)
_OTHER_LABEL_AFTER = re.compile(
    rf"[ ]{any_of('links')}[ ]{any_of('owners')}[ ](?:{any_of('number')}[ ]){{0,2}}{any_of('other')}"
)
# "The card for my order is ..." and "card id" name a card after all.
_PAYMENT = re.compile(rf"{any_of('payment')}(?:[ _-]?|[ ]{any_of('openers')}[ ](?:\w{{1,12}}[ ])?)\Z")
_NEARBY = 80
_DOUBLED = (0, 2, 4, 6, 8, 1, 3, 5, 7, 9)


def find_cards(text: str, label: str, other_numbers: set[str]) -> Iterator[Hit]:
    """`label` counts as words in front of the text: the JSON member that holds it, or the question that it answers.

    `other_numbers` collects those called something else, which a memory's entities then repeat with no label.
    """
    if text in other_numbers and not _PAYMENT.search(label):
        return
    taken = 0
    for match in _CANDIDATE.finditer(text):
        start = match.start()
        if start < taken:
            continue
        # Three digits after the fourth group are a security code, or the end of a 19-digit number.
        ends = (match.end(1), match.end("tail")) if match["tail"] else (match.end(1),)
        end = next((end for end in ends if _is_card(text[start:end])), None)
        if end is None:
            continue
        before = f"{label[-_NEARBY:]} {text[:start]}" if start < _NEARBY else text[start - _NEARBY : start]
        other = _OTHER_LABEL.search(before)
        if (other and not _PAYMENT.search(before, 0, other.start())) or _OTHER_LABEL_AFTER.match(text, end):
            other_numbers.add(text[start:end])
        else:
            taken = end
            yield Hit(start, end, "card_number")


def _is_card(written: str) -> bool:
    number = "".join(str(int(digit)) for digit in written if digit.isdecimal())
    if not _ISSUED.fullmatch(number):
        return False
    return (sum(map(int, number[::-2])) + sum(_DOUBLED[int(digit)] for digit in number[-2::-2])) % 10 == 0
