"""Tells places, activities, events and organisations from other things, by their nouns and the words around them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from keepwell.core.text import word_set
from keepwell.store.memories.relations import EntityType
from keepwell.writing.extraction.local import lexicon
from keepwell.writing.extraction.local.grammar import gerund

if TYPE_CHECKING:
    from spacy.tokens import Span, Token

_PASTIMES = word_set("""
    hike camp swim surf ski skate snowboard climb cycle jog kayak sail fish paint sketch knit sew bake cook garden dance
    sing meditate volunteer travel dive
    """)
_ACTIVITIES = lexicon.PLAYED - word_set(
    "piano guitar violin viola cello bass drums flute oboe clarinet saxophone"
) - word_set("trumpet trombone harp ukulele banjo") | word_set("""
    yoga pilates karate judo taekwondo aikido ballet salsa pottery ceramics photography meditation calligraphy crochet
    embroidery woodwork carpentry origami archery athletics gymnastics aerobics crossfit workout karaoke improv softball
    handball lacrosse pickleball hike walk swim jog
    """)
_NOT_ACTIVITIES = word_set("""
    building ceiling clothing wedding morning evening spring string ring king wing thing meeting pudding topping icing
    dressing seasoning setting listing booking rating ending opening offering warning funding housing lighting parking
    flooring packaging pricing earring sibling saving finding recording blessing upbringing surrounding being
    """)
_NOUNS: dict[EntityType, frozenset[str]] = {
    "place": word_set("""
        beach park lake river mountain forest woods island coast valley canyon desert trail countryside village town
        city hometown neighbourhood neighborhood museum gallery library cafe café restaurant bar pub bakery hotel hostel
        airport station stadium arena theatre theater cinema zoo aquarium gym studio church temple mosque cathedral
        castle shelter hospital clinic farm market mall campus campsite harbour harbor bay street avenue road square
        bridge garden sanctuary resort spa pool playground centre center county falls
        """),
    "event": word_set("""
        wedding funeral party festival fest concert gig conference convention summit workshop seminar meetup parade
        tournament competition contest championship marathon triathlon race ceremony graduation reunion fundraiser
        exhibition fair expo gala picnic barbecue trip vacation holiday honeymoon retreat interview hackathon
        anniversary birthday recital premiere rally protest olympics christmas thanksgiving easter halloween diwali
        """),
    "organisation": word_set("""
        company firm startup agency charity nonprofit organization organisation foundation association society club
        university college school academy institute bank council union league choir orchestra airlines inc ltd gmbh
        """),
    "activity": _ACTIVITIES,
}
_RECOGNISED: dict[str, EntityType] = {
    "PERSON": "person",
    "GPE": "place",
    "LOC": "place",
    "FAC": "place",
    "ORG": "organisation",
    "EVENT": "event",
    "LANGUAGE": "topic",
    "NORP": "topic",
}
_GOING = word_set("move relocate fly travel drive trip flight journey vacation holiday emigrate")
_STAYING = word_set("live stay grow bear base locate camp hike vacation holiday arrive land house flat apartment hotel")


def of_phrase(text: str) -> EntityType:
    """By the last word of a noun phrase, or by the first of such as "reading novels"."""
    said = text.lower().split() or [""]
    for kind, nouns in _NOUNS.items():
        if said[-1] in nouns or said[-1].removesuffix("s") in nouns:
            return kind
    return "activity" if said[-1].endswith("ing") and said[-1] not in _NOT_ACTIVITIES else "thing"


def of_name(name: Span) -> EntityType:
    """The recogniser is often wrong about a rare name, so plainer signs come first."""
    if name[0].lower_ in ("lake", "mount", "cape", "isle") and len(name) > 1:
        return "place"
    recognised = _RECOGNISED.get(name.root.ent_type_, "thing")
    kind = of_phrase(name.text)
    if kind not in ("thing", "activity") and (recognised != "person" or name[-1].lower_ not in ("park", "church")):
        return kind
    if name.text.lower() in lexicon.SOFTWARE:
        return "thing"
    if name.start and name.root.dep_ == "pobj":
        link, governor = name[0].nbor(-1).lower_, name.root.head.head.lemma_.lower()
        if (link == "to" and governor in _GOING) or (link in ("in", "near") and governor in _STAYING):
            return "place"
        if link in ("at", "for") and governor in ("work", "job", "intern", "internship", "study"):
            return "organisation"
    return recognised


def pastime(verb: Token) -> str:
    """ "hiking", given "went hiking" or "hiked"."""
    if verb.pos_ != "VERB" or verb.dep_ == "amod":
        return ""
    if verb.lemma_.lower() in _PASTIMES:
        return "skiing" if verb.lemma_ == "ski" else gerund(verb.lemma_.lower())
    enjoyed = verb.dep_ == "xcomp" and verb.head.lemma_ in ("go", "enjoy", "love", "like")
    return verb.lower_ if enjoyed and verb.tag_ == "VBG" and not verb.is_stop else ""
