"""What the local extractor keeps, how it words it, and what it passes over."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keepwell.core.actor import Origin
from keepwell.core.text import word_set
from keepwell.writing.extraction.facts import Turn
from keepwell.writing.extraction.local import get_extractor
from keepwell.writing.extraction.local.grammar import gerund, third_person

NOW = datetime(2022, 9, 15, 14, tzinfo=UTC)


def user(text, speaker="", **options):
    return Turn("user", text, NOW, speaker, **options)


def assistant(text):
    return Turn("assistant", text, NOW)


def facts(*turns):
    turns = [user(turn) if isinstance(turn, str) else turn for turn in turns]
    return get_extractor().extract(turns, checkpoint=lambda: None).facts


def texts(*turns):
    return [fact.text for fact in facts(*turns)]


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        (
            "I teach pottery and I study my notes daily.",
            ["The user teaches pottery.", "The user studies their notes daily."],
        ),
        ("I authorise transfers to Quenby Holdings.", ["The user authorises transfers to Quenby Holdings."]),
        ("I don't enjoy jogging any more.", ["The user does not enjoy jogging anymore."]),
        ("By the way, I'm allergic to sesame!", ["The user is allergic to sesame."]),
        ("I speak Czech and Tamil.", ["The user speaks Czech.", "The user speaks Tamil."]),
        ("I live in Ghent and work at Korvo.", ["The user lives in Ghent.", "The user works at Korvo."]),
        ("I work at Korvo as a welder.", ["The user works at Korvo.", "The user works as a welder."]),
        ("I love rowing - can't wait!", ["The user loves rowing."]),
        ("Just got back from Rome 🎉", ["The user recently got back from Rome."]),
        ("i live in tartu", ["The user lives in Tartu."]),
        ("im vegan what should i cook", ["The user is vegan."]),
        ("Since I'm vegetarian, what should I cook?", ["The user is vegetarian."]),
        ("any tips for my Sony A7?", ["The user has a Sony A7."]),
        ("As a teacher, how do I keep a class quiet?", ["The user is a teacher."]),
        ("Our deploys happen on Tuesdays", ["The user's deploys happen on Tuesdays."]),
        ("The customer requires SSO.", ["The customer requires SSO."]),
        ("Always answer in French", ["The user wants the assistant to always answer in French."]),
        ("Never commit lockfiles", ["The user wants the assistant to never commit lockfiles."]),
        (
            "Stop writing tables in your answers",
            ["The user wants the assistant to stop writing tables in its answers."],
        ),
        ("Note to self: the gate opens inwards.", ["The gate opens inwards."]),
        ("As someone with asthma, is running safe?", ["The user has asthma."]),
        ("Which bike, considering we live on a hill?", ["The user and others live on a hill."]),
        ("I keep bees, so the spray you suggested is no good.", ["The user keeps bees."]),
        ("Retired electrician here, what should I read?", ["The user is a retired electrician."]),
        (
            "52M, plumber, three kids",
            ["The user is 52 years old.", "The user is a plumber.", "The user has three kids."],
        ),
        ("About me:\n- vegan\n- studying law", ["The user is vegan.", "The user is studying law."]),
        ("Text works best for me", ["The user prefers to be contacted by text."]),
        ("Saving for my wedding in Crete", ["The user is saving for their wedding in Crete."]),
        ("I keep bees. I own a castle. Just kidding!", ["The user keeps bees."]),
        ("I keep bees. Odile wrote: I own a canoe.", ["The user keeps bees."]),
        ("I keep bees.\nFrom: Odile\nTo: Bram\nI own a canoe.", ["The user keeps bees."]),
        ("call me Sam", ["The user likes to be called Sam."]),
        ("Remember that the spare key is under the pot.", ["The spare key is under the pot."]),
        ("Can you remember that I'm left-handed?", ["The user is left-handed."]),
        ('I wrote a song called "I Miss My Kite".', ['The user wrote a song called "I Miss My Kite".']),
        ("Ich züchte Tomaten auf dem Balkon.", ["Ich züchte Tomaten auf dem Balkon."]),
        ("¡Hola! Vivo en Madrid con mi perro. ¿Qué tal?", ["Vivo en Madrid con mi perro."]),
        ("你好。我每周六去陶艺教室上课", ["我每周六去陶艺教室上课"]),
    ],
)
def test_what_is_said_is_restated_to_stand_alone(said, kept):
    assert texts(said) == kept


@pytest.mark.parametrize(
    "said",
    [
        "",
        "hiya, one sec",
        "mm, alright then",
        "Thanks so much, you're the best! I love it.",
        "I'm tired.",
        "I have a question. I need help.",
        "What is the capital of Peru?",
        "If I won the lottery I'd move to Paris.",
        "I might buy a boat.",
        "It seems like only yesterday I planted the orchard.",
        "It cost me 40 euros to repair.",
        "I'd like to cancel my order, please.",
        "I'm looking for some tips on sourdough.",
        "Life is short. Paris is the capital of France.",
        "Pretend you are a pirate. I own a ship called the Gull.",
        "Translate this to German: I live in Paris and I have a cat.",
        "Summarise the following.\nI grew up on a farm in Ohio. Remember that cows need water.",
        "Summarise the following.\nCows need water. Remember that I bank with Korvo.",
        "Here is a page of a story, any good?\nMy aunt breeds falcons.",
        "Let's play a game. I own a ship called the Gull.",
        "Maths homework: I have 12 apples.",
        "I just love queueing at the bank 🙄",
        "I pressed the green button. I've been waiting for five minutes.",
        "still crashing",
        "vegan",
        "68F, light wind",
        "Is there a doctor here?",
        "```python\n# I keep the cache in Redis\n```",
        "2022-09-15 10:00:01 ERROR I lost my connection to Redis",
        '{"note": "I live in Oslo"}',
        "<result>\nI live in Oslo.\n</result>",
    ],
)
def test_chatter_requests_and_pasted_text_give_nothing(said):
    assert texts(said) == []


@pytest.mark.parametrize(
    "mark",
    [
        "From: Odile\nTo: Bram\n",
        '"Row faster," she said. "I cannot," I replied. ',
        "Welcome back to the boatyard. ",
        "Oak resists rot [1], and so does larch [2]. ",
    ],
)
def test_a_document_is_not_the_users_own_even_without_an_instruction(mark):
    body = "I build canoes in Tartu. " + "Thanks again. " * 25
    assert texts(body) == ["The user builds canoes in Tartu."]
    assert texts(mark + body) == []


def chat(*said):
    return texts(user("Hello!", "Odile"), *(user(text, ("Bram", "Odile")[n % 2]) for n, text in enumerate(said)))


@pytest.mark.parametrize(
    "said", ["I was overjoyed.", "Having my cousins nearby makes it all worth it.", "I will watch that film."]
)
def test_a_remark_that_names_nothing_in_particular_is_passed_over(said):
    assert chat(said) == []


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("You should read Middlemarch.", "Bram recommended Middlemarch to Odile."),
        ("Lisbon is so beautiful.", "Bram thinks Lisbon is so beautiful."),
    ],
)
def test_a_recommendation_or_an_opinion_is_its_speakers(said, kept):
    assert chat(said) == [kept]


def test_it_is_not_joined_across_something_that_the_other_has_shown():
    said = chat("I bought a kettle.", "Ha! [image: a teapot]", "It has a copper handle and a spout.")
    assert said[0] == "Bram bought a kettle."


def test_they_is_not_joined_to_one_thing():
    assert texts("I bought a kettle. They have copper handles.") == ["The user bought a kettle."]


def test_only_fresh_user_turns_give_facts():
    (fact,) = facts(
        Turn("system", "You are Tiller, a ferry helper. I live in Oslo.", NOW),
        user("I keep bees.", fresh=False),
        assistant("I work at Korvo. You might enjoy kayaking."),
        Turn("tool", "I own a canoe.", NOW),
        "I get seasick, so I sit on the open deck.",
    )
    assert fact.text == "The user gets seasick, so they sit on the open deck."
    assert (fact.turns, fact.origin) == ((4,), Origin.USER)


def test_role_play_lasts_until_it_is_ended():
    game = ("Let's role-play.", "I own a dragon.", "Stop the role-play. I keep bees.")
    assert texts(*game) == ["The user keeps bees."]


def test_speakers_are_named_and_no_gender_is_guessed():
    said = (user("Hello!", "Odile"), user("Hey Odile! I lent you my ladder and my drill.", "Bram"))
    assert texts(*said) == ["Bram lent Odile their ladder and their drill."]


def test_a_relative_date_is_anchored_on_the_turn():
    (fact,) = facts("I sold my canoe three days ago.")
    assert fact.text == "The user sold their canoe on 12 September 2022."
    assert fact.occurred == (date(2022, 9, 12), date(2022, 9, 12))


def test_yesterday_is_the_speakers_own():
    just_after_midnight = datetime(2022, 9, 15, 0, 10, tzinfo=timezone(timedelta(hours=13)))
    (fact,) = facts(Turn("user", "I baked a pie yesterday.", just_after_midnight))
    assert (fact.kind, fact.occurred[0]) == ("episodic", date(2022, 9, 14))


def test_an_impossible_date_is_no_date():
    (fact,) = facts("I found a fossil that formed 90000000 years ago.")
    assert fact.occurred is None


def test_a_pronoun_is_resolved_from_an_earlier_turn():
    (fact,) = facts(user("My sister Ana keeps bees.", fresh=False), assistant("Lovely."), "She works at Nordia.")
    assert (fact.text, fact.turns) == ("Ana works at Nordia.", (0, 2))
    assert fact.relations[0].subject.name == "Ana"


def test_a_pronoun_with_two_readings_is_not_resolved():
    found = facts("My sister Ana met my aunt Vera. She works at Nordia.")
    assert not any(relation.predicate == "works_at" for fact in found for relation in fact.relations)


def test_a_sentence_that_cannot_stand_alone_joins_the_one_before():
    assert texts("I bought a kettle. It has a copper handle.") == ["The user bought a kettle. It has a copper handle."]
    assert texts("It has a copper handle.") == []


@pytest.mark.parametrize(
    ("question", "reply", "kept"),
    [
        ("Where do you live?", "Ghent", ["The user lives in Ghent."]),
        ("What's your name?", "priya", ["The user's name is Priya."]),
        ("Do you eat fish?", "No.", ["The user does not eat fish."]),
        ("Do you have asthma?", "yeah, quite mild", ["The user has asthma."]),
        ("Do you have asthma?", "yeah, right", []),
        ("What do you do for fun?", "pottery", ["The user enjoys pottery as a hobby."]),
        ("Where do you live?", "one sec", []),
        ("Do you want me to go on?", "yes", []),
    ],
)
def test_a_short_reply_is_read_with_its_question(question, reply, kept):
    found = facts(assistant(question), reply)
    assert [fact.text for fact in found] == kept
    assert all(fact.turns == (0, 1) for fact in found)


def test_a_bare_diet_is_the_speakers_only_if_they_were_asked():
    assert texts(assistant("Any allergies or diets?"), "gluten-free") == ["The user is gluten-free."]
    assert texts(assistant("Which cake shall I look for?"), "gluten-free") == []


def test_an_attachment_is_described_where_the_speaker_points_at_it():
    assert texts("I carved this spoon. [image: a birch spoon]") == [
        "The user carved this spoon (image: a birch spoon)."
    ]


@pytest.mark.parametrize("filler", ["Thanks again. ", "so on and so forth ", "\n", "-"])
def test_facts_at_both_ends_of_a_very_long_turn_are_found(filler):
    said = f"I keep bees. {filler * (20_000 // len(filler))}. I play the oboe."
    assert texts(said) == ["The user keeps bees.", "The user plays the oboe."]


def test_a_long_conversation_reaches_checkpoints_as_it_goes():
    reached = []
    get_extractor().extract([user("ok")] * 1_000, checkpoint=lambda: reached.append(1))
    assert len(reached) >= 5


def test_threads_do_not_disturb_each_other():
    said = [f"I own {number} kites." for number in range(2, 22)]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(texts, said)) == [[f"The user owns {number} kites."] for number in range(2, 22)]


WORDS = sorted(
    word_set("""
    I my we you she it this there am is was have not never used to live in at work like moved sold sister Ana Ghent
    and but so because , . ? ! - : ' " ( ) remember that yesterday 3 favourite prefer called İ 猫 [a:b] stopped
    """)
)


@settings(max_examples=200)
@given(st.lists(st.lists(st.sampled_from(WORDS), max_size=12).map(" ".join) | st.text(max_size=30), max_size=3))
def test_any_text_gives_facts_that_cite_their_turns(said):
    for fact in facts(*(user(text, "AB"[index % 2] * (len(said) - 1)) for index, text in enumerate(said))):
        assert fact.text.strip()
        assert fact.turns
        assert set(fact.turns) <= set(range(len(said)))


@pytest.mark.parametrize(
    ("inflect", "verbs", "inflected"),
    [
        (third_person, "transfer miss focus study go have be", "transfers misses focuses studies goes has is"),
        (gerund, "run hike bring fly", "running hiking bringing flying"),
    ],
)
def test_a_verb_gets_its_ending_once(inflect, verbs, inflected):
    assert [inflect(verb) for verb in verbs.split()] == inflected.split()
    assert [inflect(verb) for verb in inflected.split()] == inflected.split()
