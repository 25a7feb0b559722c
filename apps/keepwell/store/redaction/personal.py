"""Personal data with a recognisable form: e-mail addresses, phone numbers, national ids, IBANs, IP addresses."""

import ipaddress
import re
from collections.abc import Iterator
from itertools import accumulate

import phonenumbers

from keepwell.store.redaction.values import Hit
from keepwell.store.redaction.vocabulary import WORD_START

_LETTER = r"A-Za-z0-9\u00c0-\u024f\u0400-\u04ff"
_EMAIL = re.compile(
    rf"(?<![{_LETTER}_%+-])[{_LETTER}_][{_LETTER}_.%+'-]{{0,63}}+@(?:[{_LETTER}-]{{1,63}}+\.){{1,8}}[A-Za-z]{{2,24}}+"
)
_NOT_EMAIL = re.compile(r"^git@|\.(?:png|jpe?g|gif|svg|webp)$")
_URL_USER = re.compile(r"://(?:[^\s/@]*:)?\Z")

_START = r"(?<![A-Za-z0-9_])(?<!\d[.-])"
_END = r"(?![A-Za-z0-9_]|[.-]\d)"
_INTERNATIONAL = re.compile(rf"\+(?<![A-Za-z0-9]\+) ?[1-9](?:[ .()\u00a0-]{{0,2}}\d){{6,16}}{_END}")
_NORTH_AMERICAN = re.compile(rf"{_START}(?:1[ .-])?(?:\([2-9]\d\d\) ?|[2-9]\d\d[.-])\d{{3}}[ .-]\d{{4}}{_END}")
# Without a country code or the North American grouping, only a label tells a phone number from any other.
_NATIONAL = re.compile(rf"{_START}\(?\d(?:[ .()-]{{0,2}}\d){{6,13}}{_END}")
_FILLER = r"(?:[ _-]?(?:number|no|is|me|us|at|on|to)){0,3}(?:号码|番号|号)?[是は]?[\W_]{0,5}\Z"
_PHONE_LABEL = re.compile(
    rf"(?:phone|(?<![a-z])(?:tel|mobile|cell|fax|whatsapp|call|text me|reach me|my number)|电话|電話|手机){_FILLER}",
    re.IGNORECASE,
)
_SSN_LABEL = re.compile(rf"(?:(?<![a-z])ssn|social[ _]?security){_FILLER}", re.IGNORECASE)
_DATE = re.compile(r"\d{4}[.-]\d\d[.-]\d\d(?!\d)|\d\d?[.-]\d\d?[.-]\d{4}(?!\d)")
_NATIONAL_ID = re.compile(
    rf"""{_START}(?:
        (?!000|666)\d{{3}}-(?!00)\d\d-(?!0000)\d{{4}}                            # United States: SSN, ITIN
      | [A-CEGHJ-PR-TW-Z][A-CEGHJ-NPR-TW-Z](?:\ \d\d\ \d\d\ \d\d\ |\d{{6}})[A-D]  # United Kingdom
      | \d{{3}}\.\d{{3}}\.\d{{3}}-\d\d                                           # Brazil
      | (?P<chinese>[1-8]\d{{5}}(?:19|20)\d\d[01]\d[0-3]\d{{4}}[\dX])
    ){_END}""",
    re.VERBOSE | re.ASCII,
)
_OTHER_LABEL = re.compile(
    rf"(?<![a-z])(?:order|tracking|invoice|reservation|booking|ticket|serial|part|sku|isbn|version|v|section|build)"
    rf"{_FILLER}|==\Z",
    re.IGNORECASE,
)
_IBAN = re.compile(
    rf"{WORD_START}[A-Z]{{2}}\d\d(?:[A-Z0-9]{{11,30}}|(?: [A-Z0-9]{{4}}){{2,7}}(?: [A-Z0-9]{{1,3}})?)(?![A-Za-z0-9])",
    re.ASCII,
)
# Four single digits that open a line are a heading's number.
_IPV4 = re.compile(
    rf"(?!(?m:^)\d\.\d\.\d\.\d\.? +[A-Z]){_START}\d{{1,3}}(?:\.\d{{1,3}}){{3}}(?![A-Za-z0-9_]|\.\d)", re.ASCII
)
_IPV6 = re.compile(r"(?<![\w:])[0-9a-f]{4}(?::[0-9a-f]{0,4}){2,7}(?<![^:]:)(?!\w|:\w)", re.ASCII | re.IGNORECASE)
_DIGIT = re.compile(r"\d")


def find_personal_data(text: str, name: str = "") -> Iterator[Hit]:
    """`name` is the JSON member that holds the text, which labels it as words in front of it would."""

    def before(match: re.Match[str]) -> str:
        return text[max(0, match.start() - 40) : match.start()] or name[-40:]

    if "@" in text:
        for match in _EMAIL.finditer(text):
            if not _NOT_EMAIL.search(match[0]) and not _URL_USER.search(before(match)):
                yield Hit(*match.span(), "email")
    if not _DIGIT.search(text):
        return
    for match in _IBAN.finditer(text):
        if length := _iban_length(match[0]):
            yield Hit(match.start(), match.start() + length, "iban")
    for match in _INTERNATIONAL.finditer(text):
        if length := _phone_length(match[0]):
            yield Hit(match.start(), match.start() + length, "phone")
    for pattern, kind, is_valid in (
        (_NATIONAL_ID, "national_id", _is_national_id),
        (_NORTH_AMERICAN, "phone", bool),
        (_IPV4, "ip_address", _is_host_address),
        (_IPV6, "ip_address", _is_host_address),
    ):
        for match in pattern.finditer(text):
            if is_valid(match) and not _OTHER_LABEL.search(before(match)):
                yield Hit(*match.span(), kind)
    for match in _NATIONAL.finditer(text):
        if _SSN_LABEL.search(before(match)):
            yield Hit(*match.span(), "national_id")
        elif _PHONE_LABEL.search(before(match)) and not _DATE.match(match[0]):
            yield Hit(*match.span(), "phone")


def _readings(written: str) -> list[str]:
    """Returns the match, and the match without its last one and two groups, which may belong to what follows."""
    return list(accumulate(written.split(" "), lambda left, right: f"{left} {right}"))[:-4:-1]


def _iban_length(written: str) -> int:
    for reading in _readings(written):
        iban = reading.replace(" ", "")
        if len(iban) >= 15 and int("".join(str(int(character, 36)) for character in iban[4:] + iban[:4])) % 97 == 1:
            return len(reading)
    return 0


def _phone_length(written: str) -> int:
    for reading in _readings(written):
        try:
            number = phonenumbers.parse(reading)
        except phonenumbers.NumberParseException:
            continue
        if phonenumbers.is_possible_number_with_reason(number) == phonenumbers.ValidationResult.IS_POSSIBLE:
            return len(reading)
    return 0


def _is_national_id(match: re.Match[str]) -> bool:
    if number := match["chinese"]:
        return sum(int(digit.replace("X", "10")) << place for place, digit in enumerate(reversed(number))) % 11 == 1
    return True


def _is_host_address(match: re.Match[str]) -> bool:
    """Loopback, masks and the like are the same on every machine, so they identify nobody."""
    try:
        address = ipaddress.ip_address(match[0])
    except ValueError:
        return False
    return not (address.is_loopback or address.is_unspecified or address.is_reserved or address.is_multicast)
