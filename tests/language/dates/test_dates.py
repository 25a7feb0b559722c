from datetime import UTC, date, datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keepwell.language.dates import find_dates, occurred

THURSDAY = datetime(2022, 9, 15, 14, tzinfo=UTC)


def days(written):
    first, _, last = written.partition(" ")
    return date.fromisoformat(first), date.fromisoformat(last or first)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I sold my canoe three days ago.", "2022-09-12"),
        ("The boiler broke the day before yesterday", "2022-09-13"),
        ("Couldn't sleep last night", "2022-09-14"),
        ("vet tmrw", "2022-09-16"),
        ("Call the vet on Monday", "2022-09-19"),
        ("It shipped 20 hours ago", "2022-09-14"),
        ("We met a couple of weeks back", "2022-09-01"),
        ("I quit a year and a half ago", "2021-03-15"),
        ("It was laid 2 years and 3 days ago", "2020-09-12"),
        ("She swam it two Sundays ago", "2022-09-04"),
        ("The lease ends in twenty-one days", "2022-10-06"),
        ("We sail a week from tomorrow", "2022-09-23"),
        ("I saw her on Friday", "2022-09-09"),
        ("I'm seeing her on Friday", "2022-09-16"),
        ("On Monday we painted the shed", "2022-09-12"),
        ("I lost it, but I'll look on Monday", "2022-09-19"),
        ("Dinner last Tues was fun", "2022-09-13"),
        ("See you next Friday", "2022-09-23"),
        ("Let's try Tuesday next week", "2022-09-20"),
        ("It is due on the 3rd", "2022-10-03"),
        ("I paid last month, on the 2nd", "2022-08-02"),
        ("Notes of Monday, 3 October", "2022-10-03"),
        ("We married on the twenty-second of June 2019", "2019-06-22"),
        ("Signed Sept. 3rd, 2021", "2021-09-03"),
        ("Deployed 2021-03-04T10:00:00Z", "2021-03-04"),
        ("Invoice of 25/12/2020", "2020-12-25"),
        ("It snowed last Christmas", "2021-12-25"),
        ("We vote on the first Tuesday of next month", "2022-10-04"),
        ("I ran last week", "2022-09-05 2022-09-11"),
        ("We hiked this weekend", "2022-09-10 2022-09-11"),
        ("We'll hike this weekend", "2022-09-17 2022-09-18"),
        ("Sales fell last quarter", "2022-04-01 2022-06-30"),
        ("I moved the year before last", "2020-01-01 2020-12-31"),
        ("We sailed last summer", "2022-06-01 2022-08-31"),
        ("It froze last winter", "2021-12-01 2022-02-28"),
        ("I moved in March", "2022-03-01 2022-03-31"),
        ("I will move in March", "2023-03-01 2023-03-31"),
        ("We toured Peru in 2019, arriving in May", "2019-05-01 2019-05-31"),
        ("It rained in early June", "2022-06-01 2022-06-15"),
        ("It ships at the end of next month", "2022-10-21 2022-10-31"),
        ("I've rowed since 2019", "2019-01-01 2022-09-15"),
        ("I was away from 28 December to 3 January", "2021-12-28 2022-01-03"),
        ("I'm away October 3-7", "2022-10-03 2022-10-07"),
        ("I'm off from Monday to Wednesday next week", "2022-09-19 2022-09-21"),
        ("I'm off for two weeks starting tomorrow", "2022-09-16 2022-09-29"),
        ("I'm off from tomorrow for two weeks", "2022-09-16 2022-09-29"),
        ("I'm busy between now and Sunday", "2022-09-15 2022-09-18"),
        ("It will land within ten days", "2022-09-15 2022-09-25"),
        ("I joined less than a week ago", "2022-09-08 2022-09-15"),
        ("I'm free for the rest of the month", "2022-09-15 2022-09-30"),
        ("Revenue in Q3 2021", "2021-07-01 2021-09-30"),
        ("She taught in the 1990s", "1990-01-01 1999-12-31"),
        ("Yesterday I booked a trip for next year", "2022-09-14"),
    ],
)
def test_a_statement_is_dated_from_when_it_was_said(text, expected):
    assert occurred(text, THURSDAY) == days(expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("purchases in November", "2021-11-01 2021-11-30"),
        ("Where will I be in November?", "2022-11-01 2022-11-30"),
        ("lunch on Friday", "2022-09-09"),
        ("Who called on 8 May, 2021?", "2021-05-08"),
        ("Who called in the first week of August 2021?", "2021-08-01 2021-08-08"),
        ("Who called on the last weekend of May?", "2022-05-28 2022-05-29"),
        ("Who called between June and August 2020?", "2020-06-01 2020-08-31"),
        ("Who called in the past two months?", "2022-07-15 2022-09-15"),
        ("Who called two weeks ago?", "2022-08-29 2022-09-04"),
        ("Who called the Friday before 9 May 2022?", "2022-05-06"),
        ("Who called in May 2020 and in July 2020?", "2020-05-01 2020-07-31"),
    ],
)
def test_a_question_looks_backwards_unless_its_tense_says_otherwise(text, expected):
    assert occurred(text, THURSDAY, question=True) == days(expected)


@pytest.mark.parametrize(
    "text",
    [
        "I swim on Fridays",
        "I swam every Monday",
        "I used to swim on Friday evenings",
        "I have class on Monday, Wednesday and Friday",
        "We are open Monday to Friday",
        "My birthday is on 3 October",
        "I was born on 3 March",
        "I booked a table for Friday",
        "I rowed for three years",
        "I read it in two days",
        "It was a while ago",
        "It was a few weeks ago",
        "It was more than a year ago",
        "It was two hundred and five years ago",
        "I left before 2019",
        "This may hurt, and these 2 may fail",
        "I got a card from April",
        "We sat in the sun",
        "My last name is March",
        "It was my last week",
        "I hated the last year of school",
        "I read about the fall of Rome",
        "I took flight 2019",
        "It sold for $2000",
        "I wrote it in 2000 words",
        "We filmed in 1080p",
        "See example.com/2021/03/04/post",
        "I paid on 03/04/2020",
        "It was 90000000 years ago",
        "It was on 31 February 2021",
        "They fought on 14 October 1066",
    ],
)
def test_habits_durations_lookalikes_and_impossible_dates_give_none(text):
    assert occurred(text, THURSDAY) is None


def test_yesterday_is_the_speakers_yesterday():
    after_midnight = datetime(2022, 9, 15, 0, 5, tzinfo=timezone(timedelta(hours=13)))
    assert occurred("yesterday", after_midnight) == days("2022-09-14")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("İpek left three days ago.", "İpek left on 12 September 2022."),
        ("I ran last week.", "I ran in the week of 5 September 2022."),
        ("I ran on Friday morning.", "I ran on the morning of 9 September 2022."),
        ("I moved back in March.", "I moved back in March 2022."),
        ("I moved two years ago.", "I moved around 2020."),
        ("It is due by tomorrow.", "It is due by 16 September 2022."),
        ("I liked yesterday’s talk.", "I liked 14 September 2022’s talk."),
        ("I've rowed since last spring.", "I've rowed since spring 2022."),
        ("I was away from May to July.", "I was away from May 2022 to July 2022."),
    ],
)
def test_the_spoken_form_fits_where_the_expression_stood(text, expected):
    (found,) = find_dates(text, THURSDAY)
    assert text[: found.span[0]] + found.wording + text[found.span[1] :] == expected


def test_only_a_date_without_its_year_is_relative():
    found = find_dates("I came on 3 May. She came between June and August 2020.", THURSDAY)
    assert [span.relative for span in found] == [True, False]


WORDS = (
    "I was will the of in on from to between and since last next this first 5th end early before after ago for "
    "starting a two 0 29 31 2020 9999 99999999999 day week weekend months quarter year decade fortnight half Friday "
    "Feb May winter Christmas today now rest within q4 h3 2/29 2020-13-45 the 90s İ ٣ - , ."
)


@settings(max_examples=400, derandomize=True, deadline=None)
@given(
    words=st.lists(st.sampled_from(WORDS.split()), max_size=12),
    said_at=st.sampled_from([THURSDAY, datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)]),
    question=st.booleans(),
)
def test_any_words_at_any_time_give_ordered_spans_that_do_not_overlap(words, said_at, question):
    text = " ".join(words)
    done = 0
    for found in find_dates(text, said_at, question=question):
        assert done <= found.span[0] < found.span[1] <= len(text)
        assert found.start <= found.end
        done = found.span[1]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    day=st.dates(date(1950, 1, 1), date(2020, 1, 1)),
    words=st.sampled_from(
        ["yesterday", "last week", "last weekend", "last winter", "last quarter", "early last month", "last year"]
    ),
)
def test_the_spoken_form_means_the_same_days_whenever_it_is_read(day, words):
    (found,) = find_dates(f"It rained {words}", datetime(day.year, day.month, day.day, tzinfo=UTC))
    assert occurred(f"It rained {found.wording}", THURSDAY) == (found.start, found.end)
