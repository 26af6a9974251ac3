"""The features that an entry's `columns` stand for: names, or patterns such as FLAG_*"""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from riskpilot.data.errors import listed, quoted, suggestion
from riskpilot.features.catalogue import Feature
from riskpilot.training.learned.contract import Ground, Unsuitable


def members(patterns: Sequence[str], ground: Ground) -> tuple[Feature, ...]:
    found = {*_matching(patterns, (each.name for each in ground.features))}
    return tuple(each for each in ground.features if each.name in found)


def unmatched(patterns: Sequence[str], ground: Ground) -> Unsuitable | None:
    """Why the first that stands for no feature does not."""
    names = [each.name for each in ground.features]
    for item in patterns:
        if _matching([item], names):
            continue
        if barred := _matching([item], sorted(ground.sensitive)):
            return Unsuitable(
                f"{quoted(barred[0])} is protected, an id or has a set direction, so it may not be hidden "
                "inside a learned feature. Nor may what is made from such a column."
            )
        if left_out := _matching([item], ground.excluded):
            return Unsuitable(f"{quoted(left_out[0])} is no feature. {ground.excluded[left_out[0]]}")
        return Unsuitable(f"No feature matches {quoted(item)}. {suggestion(item, names)}")
    return None


def unread(patterns: Sequence[str], ground: Ground) -> str:
    """A sentence for the end of a summary, if a pattern also matches what may not be read."""
    barred = _matching(patterns, sorted({*ground.sensitive, *ground.excluded}))
    return f" It may not read {listed(barred)}." if barred else ""


def _matching(patterns: Sequence[str], names: Iterable[str]) -> list[str]:
    return [name for name in names if any(name == item or fnmatchcase(name, item) for item in patterns)]
