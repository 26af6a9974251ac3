"""What a policy can say about what a loan earns and loses."""

from contextlib import suppress
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from riskpilot.data.section import OneOrMore, Section

Behaviour = Literal["exposure", "lgd", "interest_lost_to_prepayment", "interest_before_default"]
"""How loans behave, each as a share from 0 to 1."""
LOSS: tuple[Behaviour, ...] = ("exposure", "lgd")
INCOME: tuple[Behaviour, ...] = ("interest_lost_to_prepayment", "interest_before_default")
STRESS = (1.25, 1.5, 2.0, 3.0)
_FOR_PROFIT = (*INCOME, "funding_cost", "servicing_cost", "cost_per_loan", "fee", "affordable_instalment")


def _fraction(number: float) -> float:
    if not 0 <= number <= 1:
        raise ValueError(f"{number:g} is not a share from 0 to 1. Write 8% as 0.08.")
    return number


def _share(text: str) -> str:
    number = 0.0
    with suppress(ValueError):
        number = float(text.removesuffix("%"))
    if text.endswith("%"):
        raise ValueError(f"write it as a share from 0 to 1, such as {number / 100:g}.")
    _fraction(number)
    return text


def _rising(ends: tuple[float, float]) -> tuple[float, float]:
    if not 0 <= ends[0] <= ends[1]:
        raise ValueError("give the lowest and then the highest, neither below 0.")
    return ends


Fraction = Annotated[float, AfterValidator(_fraction)]
Share = Annotated[str, AfterValidator(_share)]
"""A number, or an expression."""
Range = Annotated[tuple[float, float], AfterValidator(_rising)]


class CashFlows(Section):
    """What each past loan brought in over its whole life, as expressions."""

    principal: str
    """Repaid before any default."""
    interest: str | None = None
    recoveries: str = "0"
    """After a default, and net of the cost of collecting."""


class MoneySpec(Section):
    """With `amount` alone there is an expected loss. `rate` and `term` add the expected profit."""

    amount: str
    rate: str | None = None
    """Nominal and yearly, as a fraction."""
    term: str | None = None
    """The number of equal monthly instalments."""
    rate_range: Range | None = None
    term_range: Range | None = None

    exposure: Share | None = None
    """Of the amount, what is still owed at default."""
    lgd: Share | None = None
    """Of the exposure, what is never recovered."""
    interest_lost_to_prepayment: Share | None = None
    """Of the scheduled interest, what a good loan does not pay."""
    interest_before_default: Share | None = None
    """Of the scheduled interest, what a bad loan pays."""
    cash_flows: CashFlows | None = None
    """The shares that are not stated are fitted to these."""
    by: str | None = None
    """The segments that they are fitted in. The default is the term."""

    funding_cost: Fraction = 0
    servicing_cost: Fraction = 0
    """Like the funding cost, yearly and on the balance."""
    cost_per_loan: float = Field(0, ge=0)
    fee: Fraction = 0
    """Of the amount, earned when the loan is made."""

    affordable_instalment: str | None = None
    stress: OneOrMore[Annotated[float, Field(gt=1, le=100)]] = STRESS
    """What the report multiplies every PD by."""

    @property
    def behaviours(self) -> tuple[Behaviour, ...]:
        return (*LOSS, *INCOME) if self.rate else LOSS

    @property
    def fitted(self) -> tuple[Behaviour, ...]:
        return tuple(key for key in self.behaviours if self.cash_flows and getattr(self, key) is None)

    @property
    def segment(self) -> str | None:
        return (self.by or self.term) if self.fitted else None

    @property
    def per_applicant(self) -> dict[str, str]:
        """The expressions that must be known at the decision, by their key."""
        keys = ("amount", "rate", "term", *self.behaviours, "by", "affordable_instalment")
        return {key: text for key in keys if (text := getattr(self, key)) is not None}

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if (self.rate is None) != (self.term is None):
            raise ValueError("profit needs both rate and term. For expected loss alone, give neither.")
        if self.lgd is None and self.cash_flows is None:
            raise ValueError("state lgd, as in  lgd: 0.6, or name cash_flows to fit it to.")
        if self.by and not self.fitted:
            raise ValueError("by says where shares are fitted to cash_flows, and none is fitted. Remove it.")
        interest = self.cash_flows and self.cash_flows.interest
        if self.rate and self.cash_flows and not interest:
            raise ValueError("profit needs cash_flows.interest, the interest that each loan paid.")
        unused = [key for key in (*_FOR_PROFIT, "rate_range", "term_range") if getattr(self, key)]
        if not self.rate and (unused or interest):
            raise ValueError(f"{(*unused, 'cash_flows.interest')[0]} needs rate and term beside it.")
        if self.term_range and self.term_range[0] < 1:
            raise ValueError("term_range is in months, and starts at 1 or more.")
        return self
