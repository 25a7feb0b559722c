"""What is counted, and the plans that limit and price it."""

from collections.abc import Mapping
from decimal import Decimal
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Annotated, Literal, Self

from django.conf import settings
from pydantic import AfterValidator, Field, model_validator

from keepwell.core.errors import Invalid
from keepwell.core.shapes import Count, Name, Shape, parse
from keepwell.core.yaml_files import read_yaml

_SHIPPED = Path(__file__).with_name("plans.yaml")
_FILE_BYTES = 2**20

Money = Annotated[Decimal, Field(ge=0, le=10**9, decimal_places=2)]
"""In whole units of the currency: 29.50, not 2950."""
PlanName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_-]{0,39}$")]


class Meter(StrEnum):
    WRITES = "writes"
    EXTRACTED_MESSAGES = "extracted_messages"
    SEARCHES = "searches"
    DOCUMENT_PAGES = "document_pages"
    LLM_TOKENS = "llm_tokens"
    STORED_MEMORIES = "stored_memories"

    @property
    def words(self) -> str:
        return self.replace("_", " ").replace("llm", "LLM")


Amounts = Mapping[Meter, int]


class Quota(Shape):
    included: Annotated[Count, Field(ge=0, le=10**15)]
    limit: Literal["hard", "soft"]
    """Past a hard limit, work is refused. Past a soft one, it costs the overage price."""
    overage_price: Annotated[Decimal, Field(ge=0, le=10**6, decimal_places=5)] = Decimal(0)
    per: Literal[1, 10, 100, 1000, 10_000, 100_000, 1_000_000] = 1
    """How many units the overage price buys. A part of that costs its share."""

    @model_validator(mode="after")
    def _priced_only_if_soft(self) -> Self:
        if self.hard and self.overage_price:
            raise ValueError("a hard limit has no overage price")
        return self

    @property
    def hard(self) -> bool:
        return self.limit == "hard"

    @property
    def unit_price(self) -> Decimal:
        return self.overage_price / self.per

    def overage(self, used: int) -> Decimal:
        return max(used - self.included, 0) * self.unit_price


class Terms(Shape):
    title: Name
    price: Money
    """The price for a month."""
    currency: Annotated[str, Field(pattern="^[A-Za-z]{3}$"), AfterValidator(str.lower)]
    requests_per_minute: Annotated[Count, Field(ge=1, le=10**9)] | None = None
    """Null means no limit."""
    meters: dict[Meter, Quota]

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if missing := [meter for meter in Meter if meter not in self.meters]:
            raise ValueError(f"its meters lack {', '.join(missing)}")
        return self

    @property
    def paid(self) -> bool:
        return bool(self.price) or any(quota.overage_price for quota in self.meters.values())

    def overage(self, used: Amounts) -> Decimal:
        return sum((self.meters[meter].overage(amount) for meter, amount in used.items()), Decimal(0))


class Plan(Terms):
    name: str


class _File(Shape):
    default: PlanName
    plans: dict[PlanName, Terms]


def hosted() -> bool:
    """Whether this is a paid service. Otherwise usage is counted, and nothing else of this app applies."""
    return bool(settings.STRIPE_SECRET_KEY)


def all_plans() -> dict[str, Plan]:
    """Returns the plans by name, in the file's order."""
    return _read(settings.PLANS_FILE)[0]


def default_plan() -> Plan:
    return _read(settings.PLANS_FILE)[1]


@cache
def _read(path: str) -> tuple[dict[str, Plan], Plan]:
    try:
        with (Path(path).expanduser() if path else _SHIPPED).open("rb") as file:
            return _parse(file.read(_FILE_BYTES + 1))
    except OSError as error:
        raise Invalid(f"KEEPWELL_PLANS_FILE ({path}) cannot be read: {error.strerror}.") from None
    except Invalid as error:
        raise Invalid(f"KEEPWELL_PLANS_FILE ({path}): {error.detail}") from None


def _parse(content: bytes) -> tuple[dict[str, Plan], Plan]:
    if len(content) > _FILE_BYTES:
        raise Invalid(f"The file may have {_FILE_BYTES:,} bytes at most.")
    found = read_yaml(content)
    if not isinstance(found, dict):
        raise Invalid("The file must hold `default` and `plans`.")
    file = parse(_File, found)
    plans = {name: Plan(name=name, **dict(terms)) for name, terms in file.plans.items()}
    if file.default not in plans:
        raise Invalid.field("default", "must name one of the plans")
    if plans[file.default].paid:
        raise Invalid.field("default", "must name a plan without prices, since it needs no subscription")
    if len({plan.currency for plan in plans.values()}) > 1:
        raise Invalid.field("plans", "must share one currency, since a customer can move between them")
    return plans, plans[file.default]
