"""Which of a model's proposals are believed, with no server involved."""

import re
from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keepwell.writing.extraction.facts import Turn
from keepwell.writing.extraction.llm.citations import CitationChecker
from keepwell.writing.extraction.llm.linking import linked
from keepwell.writing.extraction.llm.proposals import ProposedFact, read_facts, read_relations
from keepwell.writing.extraction.llm.support import Unsupported
from keepwell.writing.extraction.llm.windows import windows

NOW = datetime(2022, 9, 15, 14, tzinfo=UTC)


def ground(fact, *said, cited=None, speaker="", episodic=False):
    """A turn is a user's text, or a role and a text. The fact cites the last, unless told otherwise."""
    pairs = [("user", one) if isinstance(one, str) else one for one in said]
    [window] = windows([Turn(role, text, NOW, speaker if role == "user" else "") for role, text in pairs], 4000)
    return CitationChecker(window).ground(ProposedFact(fact, (len(said),) if cited is None else cited, episodic))


@pytest.mark.parametrize(
    ("said", "fact"),
    [
        ("I get seasick, so I sit on the open deck.", "User sits on the open deck."),
        ("I get seasick, so I sit on the open deck.", "Gets seasick"),
        ("I've moved to Ghent.", "The user lives in Ghent."),
        ("im allergic to walnuts", "User has a walnut allergy."),
        ("I'm a midwife.", "User works as a midwife."),
        ("I'm 34.", "User is 34 years old."),
        ("Hi, I'm Oskar.", "User's name is Oskar."),
        ("We have three ferrets.", "User owns 3 ferrets."),
        ("I don't enjoy jogging any more.", "User no longer enjoys jogging."),
        ("I can't stand coriander.", "User dislikes coriander."),
        ("I hate queues", "User does not like queues."),
        ("I quit smoking.", "User no longer smokes."),
        ("I don't eat pork, squid or eggs.", "User does not eat squid."),
        ("No, I live in Cork.", "User lives in Cork."),
        ("I don't drive but I cycle to work.", "User cycles to work."),
        ("I live in a flat with no garden.", "User lives in a flat."),
        ("I can't wait to start my pottery course!", "User is starting a pottery course."),
        ("My neighbour Ilka flies gliders.", "Ilka flies gliders."),
        ("My neighbour Ilka flies gliders.", "User's neighbor Ilka flies gliders."),
        ("My favourite colour is teal.", "User's favorite color is teal."),
        ("Love crosswords", "User loves crosswords."),
        ("I'm vegan, can you suggest a soup?", "User is vegan."),
        ("I might move to Oslo.", "User might move to Oslo."),
        ("Remember that my locker is number 1,204.", "User's locker is number 1204."),
        ("Ich züchte Tomaten auf dem Balkon.", "Der Nutzer züchtet Tomaten auf dem Balkon."),
        ("Ich esse kein Fleisch.", "Der Nutzer esse kein Fleisch."),
        ("Vivo en Sevilla y tengo dos gatos.", "El usuario vive en Sevilla."),
        ("Je n'aime pas les huîtres.", "L'utilisateur n'aime pas les huîtres."),
        ("Я живу в Казани.", "Пользователь живёт в Казани."),
        ("我每周六去陶艺教室上课", "用户每周六去陶艺教室上课。"),
        ("我不吃香菜。", "用户不吃香菜"),
        ("私は京都に住んでいます。", "ユーザーは京都に住んでいる。"),
        ("저는 고양이를 키워요.", "사용자는 고양이를 키운다."),
        ("मैं जयपुर में रहता हूँ।", "उपयोगकर्ता जयपुर में रहता है।"),
    ],
)
def test_a_faithful_restatement_is_believed(said, fact):
    assert ground(fact, said).fact.text == fact


@pytest.mark.parametrize(
    ("said", "fact", "reason"),
    [
        ("mm, alright then", "Owns a vineyard", "Nothing in"),
        ("I toured a vineyard.", "User owns a vineyard.", "says more"),
        ("I'm allergic to walnuts.", "User is allergic to shellfish.", "says more"),
        ("I play the oboe in a folk band.", "User plays the violin in a folk band.", "says more"),
        ("I fly gliders.", "Ilka flies gliders.", "says more"),
        ("I live in Austria.", "User lives in Australia.", "name or a number"),
        ("I have 2 ferrets.", "User has 3 ferrets.", "name or a number"),
        ("I'm in Cork.", "User works in Cork.", "says more"),
        ("I don't enjoy jogging any more.", "User enjoys jogging.", "denies"),
        ("I enjoy jogging.", "User does not enjoy jogging.", "denies"),
        ("I hate coriander.", "User likes coriander.", "denies"),
        ("I like tea, not coffee.", "User likes coffee.", "denies"),
        ("I don't eat pork, squid or eggs.", "User eats squid.", "denies"),
        ("I used to live in Tartu.", "User lives in Tartu.", "denies"),
        ("Should I move to Oslo?", "User moved to Oslo.", "asks or supposes"),
        ("If I had a yacht, I would sail to Malta.", "User has a yacht.", "asks or supposes"),
        ("I might move to Oslo.", "User lives in Oslo.", "asks or supposes"),
        ("My neighbour Ilka flies gliders.", "User flies gliders.", "someone else"),
        ("Ilka flies gliders.", "Flies gliders", "someone else"),
        ("My sister lives in Cork and breeds rare pigeons.", "User breeds rare pigeons.", "someone else"),
        ("Ich züchte Tomaten auf dem Balkon.", "Der Nutzer züchtet Gurken auf dem Balkon.", "name or a number"),
        ("Ich züchte Tomaten auf dem Balkon.", "User grows tomatoes on the balcony.", "says more"),
        ("Ich mag Oliven nicht.", "Der Nutzer mag Oliven.", "denies"),
        ("No bebo café.", "El usuario bebe café.", "denies"),
        ("Я живу в Казани.", "Пользователь живёт в Москве.", "name or a number"),
        ("我不吃香菜。", "用户吃香菜", "denies"),
        ("我住在南京。", "用户住在北京", "says more"),
        ("我每周六去陶艺教室上课", "用户每周三去陶艺教室上课", "name or a number"),
        ("肉は食べません。", "ユーザーは肉を食べる。", "denies"),
    ],
)
def test_a_fact_that_strays_from_the_message_is_refused_with_the_reason(said, fact, reason):
    with pytest.raises(Unsupported, match=reason):
        ground(fact, said)


@pytest.mark.parametrize(
    ("before", "said", "fact"),
    [
        (("assistant", "Where do you live?"), "Cork.", "User lives in Cork."),
        (("assistant", "Noted. Are you vegetarian?"), "Yes", "User is vegetarian."),
        (("assistant", "Do you drive?"), "No.", "User does not drive."),
        ("My sister Ana came by.", "She teaches chemistry.", "User's sister Ana teaches chemistry."),
    ],
)
def test_context_may_complete_a_fact(before, said, fact):
    assert ground(fact, before, said).fact.turns == (1,)


@pytest.mark.parametrize(
    ("recalled", "said"),
    [
        ("You own a vineyard in Cork.", "mm, alright then"),
        ("You own a vineyard in Cork.", "Yes"),
        ("You own a vineyard in Cork.", "It rains in Cork."),
        ("How is the vineyard you own in Cork?", "Cork is rainy."),
        ("Do you own a vineyard in Cork?", "No."),
    ],
)
@pytest.mark.parametrize("cited", [(), (1,), (2,), (1, 2)])
def test_the_assistant_cannot_supply_a_fact_however_it_is_cited(recalled, said, cited):
    with pytest.raises(Unsupported):
        ground("User owns a vineyard in Cork.", ("assistant", recalled), said, cited=cited)


def test_a_tools_words_stay_external_even_when_a_user_is_cited_beside_them():
    said = [("tool", '{"seat": "aisle", "tier": "gold"}'), "Thanks, good seat."]

    assert ground("User has an aisle seat.", *said, cited=(1, 2)).fact.origin == "external"
    assert ground("User has an aisle seat.", said[0], "I have an aisle seat.", cited=(1, 2)).fact.origin == "user"


def test_a_fact_without_a_citation_is_matched_to_its_turn():
    assert ground("Plays the oboe", "Hello.", "I play the oboe.", "Bye.", cited=()).fact.turns == (1,)


def test_a_named_speaker_may_be_named():
    assert ground("Maren plays the oboe.", "I play the oboe.", speaker="Maren").fact.turns == (0,)


@pytest.mark.parametrize(
    ("fact", "stored"),
    [
        ("User sold their canoe three days ago.", "User sold their canoe on 12 September 2022."),
        ("User sold their canoe.", "User sold their canoe."),
        ("User sold their canoe on 3 May 2021.", "User sold their canoe."),
    ],
)
def test_the_date_comes_from_the_message(fact, stored):
    found = ground(fact, "I swam yesterday. I sold my canoe three days ago.", episodic=True).fact

    assert (found.text, found.occurred) == (stored, (date(2022, 9, 12),) * 2)


def test_a_date_in_another_clause_does_not_date_a_lasting_fact():
    assert ground("User lives in Cork.", "I live in Cork and I swam yesterday.").fact.occurred is None


def relate(said, fact, *triples, speaker=""):
    names = ("subject", "predicate", "object", "negated")
    proposed = read_relations([{"fact": 1, **dict(zip(names, triple, strict=False))} for triple in triples])
    [found] = linked([ground(fact, said, speaker=speaker)], proposed)
    return [(one.subject.name, one.predicate, one.object.name, one.negated, one.unsure) for one in found.relations]


def test_relations_that_the_fact_bears_out_are_kept_in_order():
    triples = [("Ana", "lives in", "Cork"), ("User", "has_sister", "Ana"), ("Ana", "works_at", "Brindle")]

    assert relate("My sister Ana lives in Cork.", "User's sister Ana lives in Cork.", *triples) == [
        ("Ana", "lives_in", "Cork", False, False),
        ("user", "has_sister", "Ana", False, False),
    ]


@pytest.mark.parametrize(
    ("said", "fact", "triple"),
    [
        ("My sister Ana lives in Cork.", "User's sister Ana lives in Cork.", ("user", "lives_in", "Cork")),
        ("Ana lives in Cork.", "Ana lives in Cork.", ("user", "lives_in", "Cork")),
        ("My aunt has a boat.", "User's aunt has a boat.", ("user", "owns", "boat")),
        ("I live in Cork.", "User lives in Cork.", ("user", "lives_in", "Ghent")),
        ("I live in Cork.", "User lives in Cork.", ("user", "lives_in", "Cork", True)),
        ("I don't live in Cork.", "User does not live in Cork.", ("user", "lives_in", "Cork")),
        ("I play the oboe.", "User plays the oboe.", ("User plays the oboe.", "has_oboe", "oboe")),
        ("Meine Tante wohnt in Ulm.", "Die Tante des Nutzers wohnt in Ulm.", ("user", "lives_in", "Ulm")),
    ],
)
def test_a_relation_that_could_retire_the_wrong_memory_is_dropped(said, fact, triple):
    assert relate(said, fact, triple) == []


def test_a_claim_whose_verb_was_not_said_is_unsure():
    [(*_, unsure)] = relate("I visited Cork.", "User visited Cork.", ("user", "lives_in", "Cork"))

    assert unsure


def test_a_dislike_is_a_negated_like_of_the_named_speaker():
    found = relate("I hate fog.", "Maren hates fog.", ("user", "dislikes", "fog"), speaker="Maren")

    assert found == [("Maren", "likes", "fog", True, False)]


@pytest.mark.parametrize(
    ("answer", "cited"),
    [
        (["Sails"], ()),
        ({"facts": ["Sails", ""]}, ()),
        ({"facts": [], "memory": [{"id": "0", "text": "Sails", "event": "ADD"}]}, ()),
        ({"memories": [{"fact": "Sails", "source": "user", "evidence": "I sail"}]}, ()),
        ([{"text": "Sails", "message_ids": ["2", "m3", 4.0]}], (2, 3, 4)),
        ({"text": "Sails", "source": 2}, (2,)),
        ([{"text": "Sails", "sources": ["b7e1-44", -1]}], (None, None)),
    ],
)
def test_facts_are_read_from_many_shapes(answer, cited):
    assert read_facts(answer) == [ProposedFact("Sails", cited)]


@pytest.mark.parametrize("answer", [{}, {"error": "overloaded"}, {"facts": 3}, [{"subject": "x"}], 7])
def test_an_answer_about_something_else_is_not_an_empty_one(answer):
    with pytest.raises(ValueError, match="not facts"):
        read_facts(answer)


WORDS = st.sampled_from(re.split(" ", "I my not No , . ? and Ana 's 3 yesterday sister the User 不 我 ß İ ¬ Yes \n"))
TEXTS = st.lists(WORDS | st.text(max_size=3), min_size=1, max_size=8).map(" ".join).filter(str.strip)


@given(TEXTS, TEXTS, TEXTS)
def test_any_fact_is_either_refused_or_rests_on_the_users_turn(before, said, fact):
    for text in (fact, said):
        try:
            grounded = ground(" ".join(text.split()), ("assistant", before), said)
        except Unsupported:
            continue
        [found] = linked([grounded], read_relations([["user", "likes", fact], [said, "likes", "user"]]))
        assert found.turns == (1,)


@given(st.lists(st.lists(st.sampled_from(["oak ", "陶艺", ". ", "\n", "x" * 90]), max_size=200), max_size=5))
def test_windows_fit_and_lose_no_text(parts):
    turns = [Turn("user", "".join(part), NOW) for part in parts]
    found = list(windows(turns, 500))

    assert all(sum(piece.size for piece in window.pieces) <= 500 for window in found)
    for index, turn in enumerate(turns):
        sent = iter("".join(piece.text for window in found for piece in window.pieces if piece.index == index))
        assert all(character in sent for character in "".join(turn.text.split()))
