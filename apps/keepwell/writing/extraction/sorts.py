"""Things of one sort: a word for the sort stands for any of them, and taking up one may replace another."""

import re
from collections.abc import Iterator

from keepwell.core.text import word_set

OCCUPATIONS = word_set("""
    accountant actor actress administrator adviser advisor agent analyst architect assistant attorney auditor baker
    banker barber barista bartender biologist bookkeeper builder butcher buyer carpenter cashier ceo cfo chef chemist
    cleaner clerk consultant contractor coordinator copywriter counsellor counselor courier cto curator dentist
    designer developer dietitian director doctor economist editor electrician engineer executive farmer firefighter
    florist hairdresser illustrator inspector instructor intern interpreter journalist judge lawyer lead lecturer
    librarian manager marketer mechanic midwife nurse officer optician paralegal paramedic pharmacist physician
    physicist physiotherapist pilot planner plumber producer professor programmer psychologist receptionist recruiter
    rep representative researcher salesperson scientist secretary solicitor specialist statistician strategist
    supervisor surgeon surveyor tailor teacher technician tester therapist translator vet veterinarian waiter waitress
    welder driver
""")

# "I switched to Firefox" needs to say no more for Chrome to be out.
_PRODUCTS = {
    "editor": "vs ?code|visual studio|(?:neo|n)?vim|emacs|sublime|intellij|pycharm|webstorm|zed|helix|cursor|eclipse",
    "browser": "chrome|firefox|safari|edge|brave|opera|vivaldi|arc",
    "computer": "windows|linux|ubuntu|fedora|debian|arch|mac ?os|mac|pc",
    "laptop": "macbook|thinkpad|chromebook|dell|xps|lenovo|asus|acer|hp",
    "phone": "iphone|ios|android|pixel|galaxy|samsung|oneplus|xiaomi|huawei|motorola|nokia",
    "car": "toyota|honda|ford|volvo|vw|volkswagen|bmw|audi|mercedes|tesla|kia|hyundai|mazda|nissan|subaru|skoda|fiat"
    "|renault|peugeot|jeep|chevy|lexus|prius|corolla|civic|camry",
    "database": "postgres(?:ql)?|mysql|mariadb|sqlite|mongo(?:db)?|oracle|dynamodb|sql server",
    "hosting": "aws|azure|gcp|google cloud|heroku|vercel|netlify|digitalocean|hetzner",
    "tracker": "jira|linear|trello|asana|clickup|basecamp",
    "notebook": "notion|obsidian|evernote|onenote|logseq|roam",
    "messenger": "slack|(?:microsoft|ms) teams|(?-i:Teams)|discord|mattermost",
    "builds": "jenkins|circleci|travis|github actions|buildkite",
    "forge": "github|gitlab|bitbucket",
    "mailbox": "gmail|outlook|proton ?mail|fastmail|hotmail",
    "player": "spotify|apple music|tidal|deezer|youtube music",
    "carrier": "verizon|at&t|t-mobile|vodafone|o2",
    "bank": "barclays|hsbc|lloyds|natwest|monzo|revolut|starling|santander|(?-i:Chase)|wells fargo|citibank",
    "coding": "python|java|javascript|typescript|rust|golang|(?-i:Go)|kotlin|ruby|php|scala",
    "framework": "react|vue|angular|svelte",
    "installer": "npm|yarn|pnpm|bun",
    "shell": "bash|zsh",
    "indentation": "tabs|spaces",
    "measures": "metric|imperial|celsius|fahrenheit",
    "timezone": "[ecmp][sd]t|gmt|bst|ces?t",
    "eyewear": "glasses|contacts|contact lenses",
    "brew": "coffee|tea|decaf|matcha",
}
# These say how something else is done or is, which has to be named too.
_MANNERS = {
    "transport": r"bus|train|tram|subway|metro|tube|ferry|(?:cycl|bik|driv)(?:e|es|ing)|walk(?:s|ing)?|car|scooter",
    "site": "(?:from|at) home|wfh|remote(?:ly)?|(?:in|from|at|to) (?:the|an) office|on-?site|hybrid",
    "hours": "(?:full|part)[- ]time",
    "daytime": "mornings?|afternoons?|evenings?|nights?|day(?= shift)|(?<=work )days|(?<=on )days",
    "seat": "aisle|window",
    "shade": "dark|light",
    "milk": r"(?:(?:oat|soy|almond|whole|skimmed|dairy) )?milk|cream|(?<=coffee )black|black(?= coffee)",
    "colour": "blonde?|brown|brunette|black|red|grey|gray|white|blue|green|pink|purple|yellow",
    "length": "short(?:er)?|long(?:er)?|brief|concise|detailed",
    "tenure": "rent(?:s|ing)?(?= an?| their| my| our)|own(?= (?:an?|their|my|our) (?:house|home|flat|apartment))",
}
PRODUCTS = frozenset(_PRODUCTS)
MANNERS = frozenset(_MANNERS)
# Several of these go together, so one never replaces another.
_FAMILIES = {
    "alcohol": "wine|beers?|whiske?y|gin|vodka|cocktails?|pints?",
    "meat": "beef|pork|chicken|steaks?|bacon|burgers?|lamb",
    "dairy": "cheese|yogh?urt",
    "caffeine": "coffees?|espressos?|lattes?",
    "coffee": "espressos?|lattes?|cappuccinos?",
    "dog": "puppy|labrador|retriever|terrier|poodle|beagle|spaniel|collie|greyhound",
    "cat": "kitten|tabby",
    "pet": "dogs?|cats?|rabbits?|hamsters?|parrots?",
    "kid": "sons?|daughters?|baby",
    "home": "house|flat|apartment|condo",
}


def _any_of(sorts: dict[str, str]) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(f'(?P<{sort}>{members})' for sort, members in sorts.items())})\b", re.I)


_RIVALS = _any_of(_PRODUCTS | _MANNERS)
_KINDRED = _any_of(_FAMILIES)


def rivals_in(text: str) -> Iterator[re.Match[str]]:
    """The `lastgroup` of each is its sort."""
    return _RIVALS.finditer(text)


def is_product(name: str) -> bool:
    return bool((found := _RIVALS.fullmatch(name)) and found.lastgroup in PRODUCTS)


def sorts_in(text: str) -> set[str]:
    products = {found.lastgroup or "" for found in rivals_in(text)} & PRODUCTS
    families = {found.lastgroup or "" for found in _KINDRED.finditer(text)}
    return products | families | ({"pet"} if families & {"dog", "cat"} else set())
