import pytest
from pydantic import ValidationError

from riskpilot.data.money_spec import MoneySpec

PRICED = {"rate": "rate", "term": 36, "lgd": 0.5}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "state lgd"),
        ({"lgd": 45}, "45 is not a share from 0 to 1. Write 8% as 0.08"),
        ({"lgd": "45%"}, "such as 0.45"),
        ({"lgd": 0.5, "rate": "rate"}, "both rate and term"),
        ({"lgd": 0.5, "funding_cost": 0.05}, "funding_cost needs rate and term"),
        ({"lgd": 0.5, "by": "product"}, "none is fitted"),
        ({"cash_flows": {"principal": "p", "interest": "i"}}, "cash_flows.interest needs rate and term"),
        (PRICED | {"cash_flows": {"principal": "p"}}, "profit needs cash_flows.interest"),
        (PRICED | {"funding_cost": 8}, "Write 8% as 0.08"),
        (PRICED | {"cost_per_loan": -1}, "greater than or equal to 0"),
        (PRICED | {"rate_range": [0.3, 0.1]}, "the lowest and then the highest"),
        (PRICED | {"term_range": [0, 12]}, "starts at 1"),
        (PRICED | {"stress": 0.5}, "greater than 1"),
    ],
)
def test_what_cannot_be_meant_is_refused(keys, message):
    with pytest.raises(ValidationError, match=message):
        MoneySpec(amount="amount", **keys)


def test_only_unstated_shares_are_fitted():
    spec = MoneySpec(amount="amount", **PRICED, cash_flows={"principal": "p", "interest": "i"})
    assert spec.fitted == ("exposure", "interest_lost_to_prepayment", "interest_before_default")
    assert MoneySpec.model_validate_json(spec.model_dump_json()) == spec
