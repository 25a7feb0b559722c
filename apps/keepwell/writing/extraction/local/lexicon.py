"""The classes of English words that the rules refer to. Nouns and verbs are listed as lemmas."""

from keepwell.core.text import word_set
from keepwell.writing.extraction import sorts


def either(choices: frozenset[str]) -> str:
    """A pattern for any one of them."""
    return f"(?:{'|'.join(sorted(choices, key=lambda choice: (-len(choice), choice)))})"


def one_of(patterns: str) -> str:
    """A pattern for what any line matches."""
    return f"(?:{'|'.join(line.strip() for line in patterns.strip().splitlines())})"


SINGULAR = word_set("i me my mine myself")
PLURAL = word_set("we us our ours ourselves")
FIRST_PERSON = SINGULAR | PLURAL
SECOND_PERSON = word_set("you your yours yourself yourselves")
HE_OR_SHE = word_set("he him his she her")
THEY = word_set("they them their")
DEMONSTRATIVES = word_set("this that these those")
MODALS = word_set("will would can could may might must shall should")
AUXILIARIES = MODALS | word_set("am is are was were do does did have has had")
FUNCTION_WORDS = (
    FIRST_PERSON
    | SECOND_PERSON
    | HE_OR_SHE
    | THEY
    | DEMONSTRATIVES
    | AUXILIARIES
    | word_set("""
    a an the and or but so if because since as than then when while where what which who whom whose why how it its
    be been being not no yes of to in on at by for from with without about into over under after before until
    during between through around near up down out off some any every each all both more most much many very too
    also just now still again here there please thanks hi hello hey ok okay last next ago anymore today yesterday
    tomorrow recently currently these days something anything everything nothing someone anyone everyone others
    """)
)
WEEKDAYS = word_set("monday tuesday wednesday thursday friday saturday sunday")
MONTHS = word_set("january february march april may june july august september october november december")
TIMES = (
    WEEKDAYS
    | MONTHS
    | word_set("""
    time day week weekend weekday month year hour minute second moment morning afternoon evening night tonight today
    yesterday tomorrow while future past spring summer autumn fall winter ages
    """)
)
LANGUAGES = word_set("""
    english french german spanish italian portuguese dutch swedish norwegian danish finnish czech russian ukrainian
    greek turkish arabic hebrew hindi tamil urdu bengali chinese mandarin cantonese japanese korean thai vietnamese
    """)

PARTNERS = word_set("wife husband partner spouse girlfriend boyfriend fiance fiancee fiancé fiancée")
PETS = word_set("""
    pet dog cat puppy pup kitten kitty rabbit bunny hamster parrot bird horse pony turtle tortoise snake lizard gecko
    goldfish ferret budgie labrador retriever terrier poodle beagle spaniel
    """)
PEOPLE = PARTNERS | word_set("""
    mother mom mum father dad parent sister brother sibling son daughter child kid baby toddler twin aunt uncle cousin
    niece nephew grandmother grandma grandfather grandpa grandparent grandson granddaughter stepson stepdaughter
    friend buddy pal neighbour neighbor roommate flatmate housemate colleague coworker teammate classmate boss manager
    supervisor mentor coach teacher tutor student doctor dentist therapist vet lawyer accountant landlord landlady
    client customer assistant cofounder trainer ex
    """)
SAME_ROLE = {
    **dict.fromkeys(PARTNERS, "partner"),
    **dict.fromkeys(PETS, "pet"),
    "mom": "mother",
    "mum": "mother",
    "dad": "father",
    "grandma": "grandmother",
    "grandpa": "grandfather",
    "kid": "child",
    "buddy": "friend",
    "pal": "friend",
    "neighbor": "neighbour",
    "coworker": "colleague",
    "boss": "manager",
    "supervisor": "manager",
    "flatmate": "roommate",
    "housemate": "roommate",
}
OCCUPATIONS = sorts.OCCUPATIONS
DIETS = word_set("vegetarian vegan pescatarian pescetarian flexitarian omnivore carnivore keto paleo")
DRINKS = word_set("coffee tea alcohol beer wine soda cola milk juice caffeine decaf espresso matcha water")
FOODS = word_set("meat beef pork chicken fish seafood dairy cheese egg eggs gluten sugar bread carbs chocolate sweets")
PLAYED = word_set("""
    piano guitar violin viola cello bass drums flute oboe clarinet saxophone trumpet trombone harp ukulele banjo chess
    tennis football soccer basketball baseball volleyball golf hockey rugby cricket squash badminton poker padel
    """)
# "My <noun> is X" has one answer at a time.
SINGLE = word_set("""
    car phone laptop computer bank gym doctor dentist therapist vet landlord accountant budget salary rent mortgage
    id number username handle size weight height major editor ide browser provider carrier insurer airport plan tier
    deadline team title role office desk shift database stack language currency score record best nickname pronoun
    pronouns limit target balance rate status level dose dosage code postcode type version system commute
    """)
# Choices of which one is preferred at a time, unlike "French films" and "short films".
CHOICES = word_set("""
    seat mode theme class cabin unit language format editor airline answer reply response meeting flight room
    delivery payment time tone style milk roast size font indentation
    """)
NOT_POSSESSIONS = word_set("""
    meeting appointment interview exam test trip flight party wedding deadline class lesson session presentation
    event game match race concert plan goal habit passion interest background degree experience fear problem issue
    trouble allergy condition diabetes asthma anxiety pain injury job routine tendency reservation booking budget
    """)
WORKPLACE = word_set("""
    customer client team company office vendor supplier contract project deadline release deploy deployment server
    database api service app repo repository build pipeline meeting standup sprint budget invoice policy warehouse
    depot store shop factory staging production board manager launch audit backup rent lease
    """)
SOFTWARE = word_set("""
    python java javascript typescript rust go kotlin swift react linux ubuntu windows mac macos android ios slack teams
    zoom notion jira github gitlab postgres postgresql mysql aws azure kubernetes docker vim emacs chrome firefox gmail
    facebook instagram twitter tiktok linkedin reddit discord mastodon strava tinder duolingo goodreads excel figma
    photoshop
    """)
GROUPS = word_set("club gym group class team band choir league course program programme community society party call")

# A noun phrase that ends in one of these names nothing.
LIGHT_NOUNS = TIMES | word_set("thing stuff way lot bit kind sort type one part couple bunch ton rest people person")
