"""Which statements say the same thing. The pairs are model-labelled."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keepwell.writing.extraction.sameness import gist, same


def pairs(listing):
    return [tuple(part.strip() for part in line.split("|")) for line in listing.strip().splitlines()]


SAME = pairs("""
    The user plays the oboe. | The oboe is the instrument the user plays.
    The user plays the oboe. | The instrument that the user plays is the oboe.
    The user plays the oboe. | The user is an oboe player.
    The user speaks Czech. | Czech is a language the user speaks.
    Mira drives a Skoda. | A Skoda is the car Mira drives.
    I live in Tartu. | Tartu is where I live.
    Lives in Tartu | The user's home is in Tartu.
    The user works at Brindle Foods. | The user is employed by Brindle Foods.
    The user works as a nurse. | I'm a nurse.
    The user is allergic to peanuts. | The user has a peanut allergy.
    The user likes jazz. | The user is a big fan of jazz.
    The user enjoys hiking. | The user really loves to hike.
    My favourite colour is green. | Green is my favorite color.
    The user has a dog named Rex. | The user's dog is called Rex.
    The user has two cats. | I've got 2 cats.
    The user swims on Tuesdays. | On Tuesdays, the user swims.
    The user doesn't like olives. | The user dislikes olives.
    The user no longer smokes. | The user does not smoke any more.
    The user is 34 years old. | The user is 34.
    The user bought a bicycle. | The user purchased a bike.
    Ana is the user's manager. | The user's manager is Ana.
    The user teaches chemistry. | The user is a chemistry teacher.
    The user plays the cello. | I'm a cellist.
    My sister is called Ana. | Ana is my sister.
    Ich züchte Tomaten. | ich züchte Tomaten!
""")
DIFFERENT = pairs("""
    The user plays the oboe. | The user plays the oboe on Tuesdays.
    The user plays the oboe. | The user played the oboe.
    The user plays the oboe. | The user does not play the oboe.
    The user plays the oboe. | The user wants to play the oboe.
    The user plays the oboe. | The user's sister plays the oboe.
    The user plays the oboe. | The oboe is the only instrument the user plays.
    The user trusts Ana. | Ana is the colleague the user trusts.
    The user trusts Ana. | Ana trusts the user.
    Ana is Bo's manager. | Bo is Ana's manager.
    Prefers tea to coffee | Prefers coffee to tea
    Flies from Oslo to Riga | Flies to Oslo from Riga
    Has 2 cats and 3 dogs | Has 3 cats and 2 dogs
    Likes milk chocolate | Likes chocolate milk
    The user has a daughter. | The user has daughters.
    The user is a nurse. | The user was a nurse.
    The user is a nurse. | The user has a nurse.
    The user is a dentist. | The user is at the dentist.
    The user writes C++. | The user writes C#.
    The fee is $5. | The fee is €5.
    The freezer is at -18. | The freezer is at 18.
    The dose is 2.5 mg. | The dose is 25 mg.
    The code is aB3x. | The code is Ab3X.
    Takes vitamin A daily | Takes vitamin daily
    The user met William. | The user met Williams.
    The user has a plan. | The user has a plane.
    Only Ana drinks tea. | Ana drinks tea only.
    The heating is on. | The heating is off.
    The user likes tea. | The user likes tea?
    我喜欢茶 | 我不喜欢茶
""")


@pytest.mark.parametrize(("one", "other"), SAME)
def test_another_wording_is_the_same(one, other):
    assert same(gist(one), gist(other))
    assert same(gist(other), gist(one))


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_a_statement_that_adds_or_alters_anything_is_not(one, other):
    assert not same(gist(one), gist(other))
    assert not same(gist(other), gist(one))


@given(st.sampled_from(SAME), st.sampled_from(["not", "never", "17", "Oslo", "tomorrow"]), st.integers(1, 9))
def test_a_number_name_date_or_negation_counts_wherever_it_stands(pair, extra, place):
    words = pair[1].split()
    words.insert(place, extra)

    assert not same(gist(pair[0]), gist(" ".join(words)))


@given(st.text(max_size=700))
def test_any_text_with_a_gist_is_the_same_as_itself(text):
    assert same(gist(text), gist(text)) == bool(gist(text))
