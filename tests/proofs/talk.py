"""Made-up things to store and to ask."""

from random import Random

_WORDS = {
    "person": "sister neighbour landlord dentist colleague cousin coach editor tutor plumber",
    "deed": "bought sold repaired painted borrowed ordered inspected donated designed rented",
    "quality": "red old small heavy wooden electric cheap antique blue folding",
    "thing": "bicycle piano laptop kettle sofa camera tent violin ladder printer kayak oven lamp drone telescope",
    "place": "Lisbon Oslo Nairobi Lima Osaka Cork Tartu Ghent Quito Perth Hanoi Accra",
    "month": "January March April June August September November",
}
_QUESTIONS = (
    "Who {deed} the {quality} {thing}?",
    "What did my {person} do in {place}?",
    "Which {thing} was {deed} in {month}, and where?",
)


def statement(rng: Random, mark: str) -> str:
    return _filled(rng, "My {person} {deed} a {quality} {thing} in {place} in {month}") + f", with receipt {mark}."


def question(rng: Random) -> str:
    return _filled(rng, rng.choice(_QUESTIONS))


def _filled(rng: Random, form: str) -> str:
    return form.format(**{part: rng.choice(words.split()) for part, words in _WORDS.items()})
