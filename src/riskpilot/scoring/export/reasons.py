"""The score's reasons as steps, by the rule at the top of `riskpilot.scoring.reasons`."""

from collections.abc import Mapping, Sequence

from riskpilot.scoring.export.arithmetic import floor
from riskpilot.scoring.export.steps import Step, as_step, case, condition, null, total
from riskpilot.scoring.export.terms import points_step
from riskpilot.scoring.model import Model
from riskpilot.scoring.reasons import MOST_REASONS, UNITS_PER_LOG_ODDS, Factor
from riskpilot.scoring.terms import PointsTable

_TESTS = {"=": "eq", "<": "lt", ">": "gt"}


def score_reasons(
    model: Model, features: Mapping[str, Step], columns: Mapping[str, Step]
) -> list[Step] | None:
    """None if the model has a forest, whose explanation tables are too large for a query."""
    reasons = model.policy and model.policy.reasons
    if not reasons or not all(isinstance(term, PointsTable) for _, term in model.terms):
        return None
    shortfalls = {
        name: floor(each * UNITS_PER_LOG_ODDS + 0.5) for name, each in _contributions(model, features).items()
    }
    of_histories = []
    for history in reasons.no_history:
        applies = columns[history.count].equals(0)
        pooled = total([shortfalls[name] for name in history.features] or [0])
        of_histories.append((case([(applies, pooled)], 0), as_step(history.text)))
        shortfalls |= {name: case([(applies, 0)], shortfalls[name]) for name in history.features}
    candidates = []
    for group in reasons.groups:
        factors = [(shortfalls[each.feature], _words(each, features[each.feature])) for each in group.factors]
        candidates.append((total([shortfall for shortfall, _ in factors]), _strongest(factors)[1]))
    candidates += of_histories

    if not candidates:
        return [null("text")] * MOST_REASONS
    chosen = []
    for _ in range(MOST_REASONS):
        shortfall, words = _strongest(candidates)
        chosen.append(case([(shortfall > 0, words)], null("text")))
        candidates = [(case([(own.equals(words), 0)], left), own) for left, own in candidates]
    return chosen


def _contributions(model: Model, features: Mapping[str, Step]) -> dict[str, Step]:
    """Added in the order of `Explainer.contributions`, so as to round alike."""
    parts: dict[str, list[Step]] = {}
    for place, (weight, term) in enumerate(model.terms):
        assert isinstance(term, PointsTable)
        gaps: dict[str, list[Step]] = {}
        for table, centre in zip(term.characteristics, model.explainer.centres(place), strict=True):
            gaps.setdefault(table.feature, []).append(points_step(table, features[table.feature]) - centre)
        for feature, own in gaps.items():
            parts.setdefault(feature, []).append(total(own) * weight)
    return {feature: total(own) for feature, own in parts.items()}


def _words(factor: Factor, value: Step) -> Step:
    phrases = [(condition(_TESTS[each.test], value, each.value), each.text) for each in factor.phrases]
    return case([(value.is_null(), factor.missing), *phrases], factor.otherwise)


def _strongest(candidates: Sequence[tuple[Step, Step]]) -> tuple[Step, Step]:
    """The largest shortfall and its words; the first on a tie. Engines share no GREATEST."""
    if len(candidates) == 1:
        return candidates[0]
    largest = _largest([shortfall for shortfall, _ in candidates])
    return largest, case(
        [(shortfall.equals(largest), words) for shortfall, words in candidates[:-1]], candidates[-1][1]
    )


def _largest(values: Sequence[Step]) -> Step:
    if len(values) == 1:
        return values[0]
    first, second = _largest(values[: len(values) // 2]), _largest(values[len(values) // 2 :])
    return case([(first >= second, first)], second)
