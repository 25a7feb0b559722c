"""Which of the local extractor's claims meet, and which leave each other alone."""

from datetime import UTC, datetime

import pytest

from keepwell.writing.extraction.facts import Turn
from keepwell.writing.extraction.local import get_extractor
from keepwell.writing.extraction.reading import read


def facts(text):
    turn = Turn("user", text, datetime(2024, 5, 15, tzinfo=UTC))
    return get_extractor().extract(read([turn], checkpoint=lambda: None).turns, checkpoint=lambda: None).facts


def claims(text):
    return [fact.relations[0] for fact in facts(text) if fact.kind == "semantic" and fact.relations]


def triples(fact):
    return [(one.subject.name, one.predicate, one.object.name) for one in fact.relations]


def retires(old, new):
    return any(
        before.question == after.question and before.stance.opposes(after.stance) and not after.unsure
        for before in claims(old)
        for after in claims(new)
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I live in Tartu.", "I have moved to Ghent."),
        ("I'm based in Cork.", "We relocated to São Paulo last month."),
        ("I live in Oslo.", "I used to live in Oslo."),
        ("Ana lives in Braga.", "My sister Ana moved to Porto."),
        ("I live in Utrecht.", "Home is Bergen now."),
        ("I'm based out of Chicago.", "I'm in Seattle now, moved in March."),
        ("My flat is in Hackney.", "We bought a house in Margate and moved in last month."),
        ("I live in Accra.", "I packed up and moved to Kumasi."),
        ("I work at Korvo as a designer.", "I got promoted to art director."),
        ("I'm an accountant at Brill.", "I changed jobs, I'm at Vantor now."),
        ("I work at Nordia.", "I'm no longer with Nordia."),
        ("I work at Korvo.", "Friday was my last day at Korvo."),
        ("I'm a nurse.", "I retrained as a midwife."),
        ("My girlfriend is Mara.", "Mara and I broke up."),
        ("My boyfriend Theo is a chef.", "I'm single now."),
        ("I have a dog named Rufus.", "My dog Rufus passed away last week."),
        ("I don't like cilantro.", "Turns out I like cilantro now."),
        ("I use Notion.", "I ditched Notion for Obsidian."),
        ("I work at Korvo.", "I got a new job at Fjordline."),
        ("I'm a data engineer at Plexo.", "I joined Halden Bank."),
        ("I work for Korvo.", "I left Korvo."),
        ("I'm a nurse.", "I now work as a paramedic."),
        ("I'm 34.", "I just turned 35."),
        ("I'm vegetarian.", "I went vegan."),
        ("I'm vegetarian.", "I'm no longer vegetarian."),
        ("My boyfriend is Tom.", "I broke up with Tom."),
        ("I report to Priya.", "My boss is Ingrid now."),
        ("I enjoy jogging.", "I don't enjoy jogging any more."),
        ("I love olives.", "I can't stand olives."),
        ("I play the oboe.", "I gave up the oboe."),
        ("I drink coffee every morning.", "I stopped drinking coffee."),
        ("I smoke.", "I quit smoking."),
        ("I have a canoe.", "I sold my canoe."),
        ("I have two cats.", "I have three cats now."),
        ("I use Vim.", "I switched from Vim to Emacs."),
        ("I drive a Volvo.", "My car is a Skoda."),
        ("My favorite color is red.", "Green is my favourite colour."),
        ("I prefer aisle seats.", "I prefer the window seat."),
        ("I prefer email.", "I'd rather be contacted by text."),
        ("Always answer in French.", "From now on, reply in German."),
        ("Our deploys happen on Tuesdays.", "Our deploys now happen on Thursdays."),
        ("The depot shuts at 17:00.", "The depot shuts at 19:30."),
    ],
)
def test_a_change_meets_the_fact_that_it_changes(old, new):
    assert retires(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I work at Brindle Foods.", "I run the chess club at Brindle Foods."),
        ("I work at Brindle Foods.", "I work at night."),
        ("I work at Brindle Foods.", "I also work at Korvo."),
        ("I work at Brindle Foods.", "I joined Ana for lunch."),
        ("I work at Quill.", "I'm at Heathrow now, flying out for a job interview."),
        ("I work at Quill.", "I'm with Maria, she wants a new job."),
        ("I work at Quill.", "I joined Strava last week."),
        ("I'm an engineer at Quill.", "I'm an engineer with ADHD."),
        ("I live in Porto.", "I'm in Paris now, my flight got moved."),
        ("I live in Porto.", "I left Riga for Vilnius."),
        ("I live in Porto.", "Maria is home now."),
        ("I live in Porto.", "We bought a house in Faro in 2009 and moved in."),
        ("I'm married to Elin.", "Elin and I broke up the old shed."),
        ("My boyfriend is Emil.", "My business partner is Lars."),
        ("My boyfriend is Emil.", "My climbing partner Lars lives in Bern."),
        ("My boss is Priya.", "My bank manager Tom lives in Bern."),
        ("I speak Czech.", "I speak Tamil."),
        ("I like jogging.", "I don't like jogging in the rain."),
        ("I live in Porto.", "I live in Portugal."),
        ("I live in Porto.", "I live in a small flat."),
        ("I live in Porto.", "I lived in Rome in 2010."),
        ("I live in Porto.", "I moved to Paris in 2015."),
        ("I live in Porto.", "I'm moving to Oslo next year."),
        ("I live in Porto.", "I almost moved to Rome."),
        ("I live in Porto.", "I don't live in Rome."),
        ("I live in Porto.", "My sister lives in Rome."),
        ("I live in Porto.", "My sister thinks I live in Rome."),
        ("I live in Porto.", "I moved to Linux."),
        ("I'm a nurse.", "I'm a runner."),
        ("My car is a Skoda.", "My car is dirty."),
        ("I have a dog named Bo.", "I have a cat named Miso."),
        ("I prefer French films.", "I prefer short films."),
    ],
)
def test_a_fact_that_may_still_be_true_is_left_alone(old, new):
    assert claims(old)
    assert not retires(old, new)


def test_a_paraphrase_makes_the_same_claim():
    assert claims("The oboe is the instrument I play.") == claims("I play the oboe.") != []


def test_a_fact_about_somebody_else_is_theirs():
    (fact,) = facts("My neighbour Ilka flies gliders.")
    assert triples(fact) == [("Ilka", "flies", "glider"), ("user", "has_neighbour", "Ilka")]
    assert fact.relations[0].subject.type == "person"


def test_an_unnamed_relative_is_named_after_the_speaker():
    assert claims("My sister lives in Rome.")[0].subject.name == "user's sister"


def test_an_introduction_is_never_the_claim_of_a_fact_that_says_more():
    plan, introduction = facts("My sister Ana is planning a wedding in Porto.")
    assert plan.relations == ()
    assert triples(introduction) == [("user", "has_sister", "Ana")]


@pytest.mark.parametrize(
    ("said", "cause", "effect"),
    [
        ("Coffee gives me headaches.", "coffee", "headache"),
        ("I sold my car last year because of the rust.", "rust", "selling car"),
    ],
)
def test_a_cause_points_at_its_effect(said, cause, effect):
    assert (cause, "causes", effect) in triples(facts(said)[0])


@pytest.mark.parametrize(
    ("said", "name", "kind"),
    [
        ("I went snorkelling with my niece.", "snorkelling", "activity"),
        ("I do yoga on the roof.", "yoga", "activity"),
        ("I sketched gulls at the harbour.", "harbour", "place"),
        ("I flew to Zarnovia with my tuba.", "Zarnovia", "place"),
        ("I sold jam at a folk festival.", "folk festival", "event"),
        ("I gave my tuba to the Tarn Valley Orchestra.", "Tarn Valley Orchestra", "organisation"),
        ("I fixed the ceiling with plaster.", "ceiling", "thing"),
    ],
)
def test_an_entity_has_a_type(said, name, kind):
    (fact,) = facts(said)
    named = (*fact.entities, *(relation.object for relation in fact.relations))
    assert {one.type for one in named if one.name == name} == {kind}


def test_entities_are_the_other_names_and_key_phrases():
    (fact,) = facts("I bought two oak barrels in Bordeaux for my brother.")
    named = {entity.name for entity in fact.entities} | {relation.object.name for relation in fact.relations}
    assert named == {"oak barrel", "Bordeaux", "user's brother"}
