"""What a later message retires, with the local extractor, and the look-alikes that retire nothing."""

import pytest

CHANGES = {
    "a move told in passing": ("I live in Madrid.", "Since moving to Valencia I've been sleeping so much better."),
    "a move to a postal district": ("I live in Madrid.", "I moved to Dublin 8."),
    "a firm joined": ("I work at Halden Bank.", "I joined Novaris, it's a biotech company."),
    "a job left": ("I work at Halden Bank.", "Handed in my notice at Halden."),
    "a habit stopped": ("I volunteer at the food bank on Fridays.", "I had to step back from the food bank."),
    "a habit resumed": ("I'm vegetarian.", "I went back to eating meat."),
    "a thing gone": ("I have an iPad.", "My iPad got stolen on the train."),
    "a pronoun": ("I have a PS4.", "I had a PS4 but I sold it."),
    "a death": ("I have a hamster named Biscuit.", "My hamster Biscuit died on Tuesday."),
    "a parting": ("I'm seeing someone called Raj.", "I broke up with Raj."),
    "a milestone": ("I'm pregnant.", "Our little girl was born on Sunday!"),
    "a rival product": ("I use Vim.", "I'm a VS Code person now."),
    "a taste reversed": ("I can't stand olives.", "Olives have really grown on me."),
    "a number": ("My rent is 1200 a month.", "Landlord put the rent up to 1350."),
    "a rate": ("I go to the gym twice a week.", "I go to the gym four times a week now."),
    "a schedule": ("My standup is at 9:30.", "They moved standup to 10."),
    "a correction": ("My daughter's name is Mia.", "I mistyped earlier, my daughter is called Maia."),
    "a plan dropped": ("I'm planning a trip to Japan.", "The Japan trip is off, unfortunately."),
    "somebody else's change": ("My dad smokes.", "Dad has finally quit smoking."),
}
LOOK_ALIKES = {
    "another pet": ("I have a dog named Rex.", "We got a puppy called Milo!"),
    "another skill": ("I code in Java.", "I'm learning Kotlin now."),
    "a wish": ("I have a Netflix subscription.", "I might cancel Netflix."),
    "somebody else": ("I play hockey.", "My son gave up hockey."),
    "long ago": ("I work at Novaris.", "I was laid off in 2012, it was rough."),
    "a joke": ("I work at Novaris.", "I quit my job. Just kidding."),
    "a pause": ("I eat chocolate every day.", "I gave up chocolate for Lent."),
    "one occasion": ("I go to therapy every week.", "I cancelled therapy on Tuesday because I was ill."),
    "one day": ("I have a car.", "I don't have the car today."),
    "a narrower denial": ("I drink coffee every morning.", "I don't drink coffee after 3pm anymore."),
    "another tie": ("I have a piano.", "I stopped playing the piano."),
    "an aversion": ("I'm allergic to cats.", "I no longer have a cat."),
    "another measure": ("My 5k best is 25 minutes.", "My 10k best is 55 minutes."),
    "a literal drop": ("I use an iPhone.", "I dropped my iPhone."),
    "a literal closing": ("I have a laptop.", "I closed my laptop."),
    "a numbered room": ("I live in Tartu.", "We moved to Hall B because it was too loud."),
    "a pastime described": ("I work at Novaris.", "I joined Eastgate Strings, it's an amateur orchestra."),
    "a pastime named": ("I work at Novaris.", "I joined Elmfield Harriers!"),
    "the end of a day": ("I work at Novaris.", "I'm done with work."),
}


def retired(agent, old, new):
    stored = agent.say(old, timestamp="2025-01-10")["result"]["added"]
    assert stored
    agent.say(new, timestamp="2025-10-10")
    return not {one["id"] for one in stored} <= {one["id"] for one in agent.memories()}


@pytest.mark.parametrize("kind", CHANGES)
def test_a_change_retires_what_it_makes_untrue(agent, kind):
    assert retired(agent, *CHANGES[kind])


@pytest.mark.parametrize("kind", LOOK_ALIKES)
def test_a_look_alike_retires_nothing(agent, kind):
    assert not retired(agent, *LOOK_ALIKES[kind])


def test_news_ends_what_the_same_write_said_before_it(agent):
    agent.say("I play in a band called Moss.", "The band split up.")

    [old] = agent.memories(status="superseded")
    assert "Moss" in old["text"]


def test_news_ends_nothing_that_is_newer_or_another_users(agent):
    agent.say("I play in a band called Moss.", timestamp="2025-06-01")
    agent.say("The band split up.", timestamp="2025-01-01")
    agent.say("The band split up.", timestamp="2025-09-01", user_id="somebody-else")

    assert agent.memories(status="superseded") == []


@pytest.mark.parametrize("news", ["I have a new phone.", "I no longer have a landline.", "My rent is 900 now."])
def test_news_said_twice_does_not_end_itself(agent, news):
    agent.say(news, timestamp="2025-01-01")
    agent.say(news, timestamp="2025-02-01")

    assert agent.memories(status="superseded") == []
