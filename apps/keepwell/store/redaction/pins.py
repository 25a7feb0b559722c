"""PINs and short codes, told apart from the postal codes that India also calls PIN."""

import re

from keepwell.store.redaction.hits import Hit
from keepwell.store.redaction.names import POSTAL_CODE
from keepwell.store.redaction.values import is_amount
from keepwell.store.redaction.vocabulary import UNSPACED, any_of

_CODE = re.compile(
    rf"""["'`“「*]{{0,2}}
        (?P<code>\d{{3}}[ -]\d{{3}} | \d{{4}}[ ]\d{{4}} | \d\d?(?:-\d\d?){{2,3}} | \d(?:[ ]\d){{3,7}} | \d{{3,8}}
          | (?P<lettered>(?=[A-Za-z-]{{0,9}}\d)
                         (?:[A-Z\d]{{5,10}}|[A-Z]-\d{{6}}|[A-Za-z\d]{{4,5}}(?:-[A-Za-z\d]{{4,5}}){{1,3}})))
        (?![^\W{UNSPACED}]|[.,:/-]\d|-\w|%|[ ]\d{{3}})""",
    re.VERBOSE,
)
_POSTAL_NAME = re.compile(r"pin[ _-]?(?:code|number)?", re.IGNORECASE)
_SETTING = re.compile(rf"{any_of('locks')}|(?P<address>{any_of('address')})")
_PLACE = re.compile(r"(?<![A-Za-z])[A-Z][a-z]{2,20}[ ]?[,(\n–-][ ]?(?i:pin(?:[ ]?code)?)[ :.-]{1,3}\Z")
_NEARBY = 80


def pin_at(text: str, start: int, name: str, question: str = "") -> Hit | None:
    """Returns the PIN that begins at `start`. `name` is what the text, or the `question` that it answers, calls it."""
    match = _CODE.match(text, start)
    if match is None or is_amount(text, match.end()):
        return None
    # A chip's pins have short numbers, and names such as GPIO17.
    if name.lower() == "pin" and (match["lettered"] or (name != "PIN" and len(match["code"]) < 4)):
        return None
    if _POSTAL_NAME.fullmatch(name) and POSTAL_CODE.fullmatch(match["code"]):
        before = question[-_NEARBY:] + text[max(0, start - _NEARBY) : start]
        if _is_in_address(before, text[match.end() : match.end() + _NEARBY]):
            return None
    return Hit(*match.span("code"), "pin")


def _is_in_address(before: str, after: str) -> bool:
    """Decides by the nearest word for a lock or an address: the last before the number, or else the first after."""
    earlier = list(_SETTING.finditer(before))
    nearest = earlier[-1] if earlier else _SETTING.search(after)
    if nearest:
        return nearest["address"] is not None
    return _PLACE.search(before) is not None
