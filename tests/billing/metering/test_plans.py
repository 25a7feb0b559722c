"""The file of plans, and periods."""

from datetime import UTC, datetime, timedelta

import pytest
import yaml
from django.apps import apps
from hypothesis import given
from hypothesis import strategies as st

from keepwell.billing.metering.models import Allowance
from keepwell.billing.metering.periods import period_at
from keepwell.billing.metering.plans import all_plans, default_plan
from keepwell.core.errors import Invalid
from tests.billing.metering.plans import plans_file

GOOD = yaml.safe_dump(plans_file())


def test_the_shipped_plans_are_a_free_one_with_hard_limits_and_two_paid_ones():
    assert [(name, plan.paid) for name, plan in all_plans().items()] == [
        ("free", False),
        ("pro", True),
        ("scale", True),
    ]
    assert all(quota.hard for quota in default_plan().meters.values())


def test_a_file_saved_on_windows_reads_the_same(settings, tmp_path):
    read = []
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        (file := tmp_path / encoding).write_text(GOOD, encoding, newline="\r\n")
        settings.PLANS_FILE = str(file)
        read.append(all_plans())

    assert read[0] == read[1] == read[2]
    assert read[0]["pro"].currency == "eur"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "cannot be read"),
        ("", "must hold `default` and `plans`"),
        ("plans: [", "not valid YAML"),
        (GOOD + "default: free\n", "a second time"),
        (GOOD.replace("default: free", "default: gold"), "default: must name one of the plans"),
        (GOOD.replace("default: free", "default: pro"), "without prices"),
        (GOOD.replace("searches:", "serches:"), "plans.free.meters.serches"),
        (GOOD.replace("1000000", "1,000,000"), "included: Input should be a valid integer"),
        (GOOD.replace("soft", "hard"), "a hard limit has no overage price"),
        (GOOD.replace("EUR", "USD", 1), "one currency"),
        (GOOD.replace("      writes:\n        included: 1000000\n        limit: hard\n", ""), "lack writes"),
    ],
)
def test_a_bad_file_stops_the_start_and_names_the_cause(settings, tmp_path, content, cause):
    settings.PLANS_FILE = str(file := tmp_path / "plans.yaml")
    if content is not None:
        file.write_text(content)

    with pytest.raises(Invalid, match=f"KEEPWELL_PLANS_FILE .*{cause}"):
        apps.get_app_config("metering").ready()


@given(
    st.integers(1_700_000_000, 1_900_000_000).map(lambda seconds: datetime.fromtimestamp(seconds, UTC)),
    st.one_of(st.none(), st.integers(1, 366)),
    st.timedeltas(timedelta(), timedelta(days=800)),
)
def test_periods_follow_each_other_without_gap_or_overlap(start, days, later):
    allowance = Allowance(period_start=start, period_end=start + timedelta(days)) if days else Allowance()

    period = period_at(allowance, start + later)

    assert period.start <= start + later < period.end
    assert period_at(allowance, period.start) == period == period_at(allowance, period.end - timedelta.resolution)
    assert period_at(allowance, period.end).start == period.end
