"""A memory has the same status in Python and in SQL."""

from datetime import UTC, datetime, timedelta
from itertools import product

import pytest

from keepwell.core.sql import sql
from keepwell.store.memories.clocks import IN_FORCE, Clocks, Status
from keepwell.store.memories.state import Standing, State

NOW = datetime(2024, 6, 1, tzinfo=UTC)
DAY = timedelta(days=1)
TIMES = [NOW - 2 * DAY, NOW - DAY, NOW, NOW + DAY]


def memory(standing="accepted", valid_to=None, expires_at=None, last_verified_at=NOW):
    return State.model_construct(
        standing=standing, valid_to=valid_to, expires_at=expires_at, last_verified_at=last_verified_at
    )


def evaluated(expression, states):
    rows = sql(
        """SELECT %(expression)s FROM (
               SELECT *, standing = 'deleted' AS hidden, %(start)s::timestamptz AS valid_from,
                      %(start)s::timestamptz AS known_from, NULL::timestamptz AS known_to
               FROM unnest(
                   %(standing)s::text[], %(valid_to)s::timestamptz[], %(expires_at)s::timestamptz[],
                   %(last_verified_at)s::timestamptz[]
               ) WITH ORDINALITY AS given (standing, valid_to, expires_at, last_verified_at, place)
           ) memory ORDER BY place""",
        expression=expression,
        start=TIMES[0],
        standing=[str(state.standing) for state in states],
        valid_to=[state.valid_to for state in states],
        expires_at=[state.expires_at for state in states],
        last_verified_at=[state.last_verified_at for state in states],
    ).fetch()
    return [value for (value,) in rows]


@pytest.mark.parametrize("stale_after", [None, DAY])
@pytest.mark.parametrize("asked", [{}, {"as_of": NOW - DAY}, {"as_of": NOW + DAY}, {"known_at": NOW - DAY}])
def test_python_and_sql_agree(database, asked, stale_after):
    clocks = Clocks(**asked, stale_after=stale_after, now=NOW)
    states = [memory(*fields) for fields in product(Standing, [None, *TIMES], [None, *TIMES], TIMES)]
    statuses = [clocks.status(state) for state in states]

    assert evaluated(clocks.status_sql, states) == statuses
    for wanted in [IN_FORCE, *({status} for status in Status)]:
        assert evaluated(clocks.condition(wanted), states) == [status in wanted for status in statuses]


@pytest.mark.parametrize(
    ("state", "as_of", "status"),
    [
        (memory(valid_to=NOW + DAY), None, "superseded"),
        (memory(valid_to=NOW + DAY), NOW, "active"),
        (memory(valid_to=NOW, expires_at=NOW), NOW, "superseded"),
        (memory(expires_at=NOW, last_verified_at=NOW - 2 * DAY), None, "expired"),
        (memory(last_verified_at=NOW - DAY), None, "active"),
        (memory(last_verified_at=NOW - 2 * DAY), None, "stale"),
        (memory("pending", expires_at=NOW), None, "pending"),
    ],
)
def test_the_first_rule_that_applies_decides(state, as_of, status):
    assert Clocks(as_of, stale_after=DAY, now=NOW).status(state) == status
