import pytest

from riskpilot.data.reasons_spec import AdjustableSpec, ReasonsSpec


def test_a_range_keeps_both_ends_and_has_no_rounding_noise():
    assert AdjustableSpec(min=0, max=0.4, step=0.1).allowed == (0, 0.1, 0.2, 0.3, 0.4)
    assert AdjustableSpec(values=[60, 36, 60]).allowed == ("60", "36")


@pytest.mark.parametrize(
    ("section", "given", "message"),
    [
        (AdjustableSpec, {}, "give min, max and step"),
        (AdjustableSpec, {"min": 1, "max": 2, "step": 1, "values": [1]}, "give min, max and step"),
        (AdjustableSpec, {"min": 2, "max": 1, "step": 1}, r"min \(2\) must be below max \(1\)"),
        (AdjustableSpec, {"min": 0, "max": 1e9, "step": 1}, "more than 1,000 steps"),
        (ReasonsSpec, {"groups": {"a": "x", "b": ["x"]}}, '"x" is in the groups "a" and "b"'),
        (ReasonsSpec, {"wording": {"a": {"hihg": "x"}}}, 'Did you mean "high"'),
        (ReasonsSpec, {"wording": {"a": " "}}, "at least 1 character"),
    ],
)
def test_refusals(section, given, message):
    with pytest.raises(ValueError, match=message):
        section.model_validate(given)
