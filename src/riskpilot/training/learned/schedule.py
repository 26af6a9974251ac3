"""What is tried, and in which order: the spec's own entries, then what the preset proposes."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from riskpilot.data.errors import quoted
from riskpilot.data.learned_spec import METHODS, LearnedSpec
from riskpilot.training.learned import method_called, missing_extra
from riskpilot.training.learned.contract import Ground, Unsuitable
from riskpilot.training.learned.results import NotTried
from riskpilot.training.learned.trial import trial_seconds


@dataclass(frozen=True)
class Entry:
    name: str
    spec: LearnedSpec
    seconds: float | None = None
    """The estimate for a proposal, with its trial. None for the spec's own, which no budget holds back."""


def objection_to(name: str, spec: LearnedSpec, ground: Ground) -> str | None:
    if name.casefold() in ground.taken:
        return f"A column or feature is already called {quoted(name)}. Choose another name."
    for history in spec.history_columns:
        if history not in ground.spec.histories:
            return f"It needs {quoted(history)}, which is listed under  without"
    found = method_called(spec.method).objection(spec, ground)
    return found.reason if found else None


def proposals(ground: Ground) -> tuple[list[Entry], list[NotTried]]:
    """The least time for its promise first. A method's promise falls with its place, and each proposal's."""
    ranked: list[tuple[float, Entry]] = []
    not_tried, names = [], {*ground.taken, *(name.casefold() for name in ground.spec.learned)}
    for place, method in enumerate(METHODS, 1):
        for rank, found in enumerate(_proposed(method, ground, names), 1):
            if isinstance(found, NotTried):
                not_tried.append(found)
            else:
                names.add(found.name.casefold())
                ranked.append(((found.seconds or 0) * place**2 * rank, found))
    return [entry for _, entry in sorted(ranked, key=lambda pair: pair[0])], not_tried


def _proposed(method: str, ground: Ground, names: Collection[str]) -> Iterator[Entry | NotTried]:
    named = [{*each.history_columns} for each in ground.spec.learned.values() if each.method == method]
    found = method_called(method).propose(ground)
    if isinstance(found, Unsuitable) or (missing := missing_extra(method)):
        if not named:
            reason = found.reason if isinstance(found, Unsuitable) else missing
            yield NotTried(name=None, method=method, reason=reason or "")
        return
    for name, spec in found.items():
        if any(own <= {*spec.history_columns} for own in named):
            continue
        while name.casefold() in names:
            name = f"learned_{name}"
        if reason := objection_to(name, spec, ground):
            yield NotTried(name=name, method=method, reason=reason)
        else:
            yield Entry(name, spec, method_called(method).seconds(spec, ground) + trial_seconds(ground.rows))
