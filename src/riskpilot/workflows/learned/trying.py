"""Fitting each learned feature in turn, and keeping those that help."""

import math
from dataclasses import replace
from functools import partial
from time import monotonic

import yaml

from riskpilot.data.errors import quoted
from riskpilot.features.dependence import Dependence
from riskpilot.training.budget import Budget
from riskpilot.training.learned import method_called
from riskpilot.training.learned.contract import Candidate, Unsuitable
from riskpilot.training.learned.results import LearnedResults, NotTried, Tried
from riskpilot.training.learned.schedule import Entry, objection_to, proposals
from riskpilot.training.learned.trial import (
    finding_of,
    gain_of,
    helps,
    log_odds_with,
    trial_seconds,
    unusable,
)
from riskpilot.validation.results import Estimate
from riskpilot.workflows.book import Book
from riskpilot.workflows.learned import Learning
from riskpilot.workflows.learned.adoption import adopting, leak_in, training_columns
from riskpilot.workflows.learned.ground import ground_of
from riskpilot.workflows.progress import Progress


def learn_features(book: Book, progress: Progress, allowance: Budget | None, *, by_clock: bool) -> Learning:
    """The spec's own and, within the `allowance` if there is one, what the methods propose.

    Unless `by_clock`, the allowance is spent by estimates that follow from sizes alone, which reproduces.
    """
    started, spec = monotonic(), book.spec
    trials = _Trials(book, progress)
    barred = Dependence(book.planned).matching(spec.selection.without, "selection.without")
    for name, each in spec.learned.items():
        if (
            reason := "It is listed under  without"
            if name in barred
            else objection_to(name, each, trials.ground)
        ):
            trials.not_tried.append(NotTried(name=name, method=each.method, reason=reason))
        else:
            trials.attempt(Entry(name, each), math.inf)
    if allowance:
        trials.attempt_proposals(allowance, by_clock)
    results = LearnedResults(
        plain_auc=trials.plain["auc"].value if trials.plain else None,
        plain_log_loss=trials.plain["log_loss"].value if trials.plain else None,
        allowed_seconds=allowance.seconds if allowance else None,
        seconds=monotonic() - started,
        tried=tuple(trials.tried),
        not_tried=tuple(trials.not_tried),
    )
    return replace(trials.learning, results=results)


class _Trials:
    def __init__(self, book: Book, progress: Progress) -> None:
        self._book, self._progress, self.ground = book, progress, ground_of(book)
        self.learning = Learning(book, unusable=(frozenset(),) * len(self.ground.rows.held_out()))
        self.tried: list[Tried] = []
        self.not_tried: list[NotTried] = []
        self.plain: dict[str, Estimate] = {}

    def attempt_proposals(self, allowance: Budget, by_clock: bool) -> None:
        entries, passed_over = proposals(self.ground)
        self.not_tried += passed_over
        one_trial, estimated, started = trial_seconds(self.ground.rows), 0.0, monotonic()
        for place, entry in enumerate(entries):
            estimate = (entry.seconds or 0) + (0 if self.plain else one_trial)
            # A machine that has been slower than estimated will stay so.
            pace = max((monotonic() - started) / estimated, 1) if by_clock and estimated else 1
            needed = estimate * pace
            left = allowance.remaining if by_clock else max(allowance.seconds - estimated, 0)
            if needed > left:
                reason = (
                    f"It would take about {needed:,.1f} s, and {left:,.1f} s were left. To try it all the "
                    f"same, add it under  learned  in the spec:  {entry.name}: {_as_yaml(entry)}"
                )
                self.not_tried.append(NotTried(name=entry.name, method=entry.spec.method, reason=reason))
                continue
            estimated += estimate
            # Its estimate, and a part of what is to spare.
            own = ((entry.seconds or 0) - one_trial) * pace + (left - needed) / min(len(entries) - place, 2)
            self.attempt(entry, own if by_clock else math.inf)

    def attempt(self, entry: Entry, seconds: float) -> None:
        advance, started = partial(self._progress, f"Learning {entry.name}"), monotonic()
        advance(0)
        method = method_called(entry.spec.method)
        found = method.fit(entry.name, entry.spec, self.ground, Budget(started, seconds), advance)
        result = Tried(
            name=entry.name,
            method=entry.spec.method,
            proposed=entry.seconds is not None,
            entry=_as_yaml(entry),
            seconds=monotonic() - started,
            finding=f"It gave no feature. {found.reason.strip()}" if isinstance(found, Unsuitable) else "",
        )
        if isinstance(found, Candidate):
            result = self._judged(entry, _described(found, entry), result)
        self.tried.append(result)

    def _judged(self, entry: Entry, candidate: Candidate, result: Tried) -> Tried:
        ground, started = self.ground, monotonic()
        shipped = [f for f in candidate.features if not candidate.usable or f.name in candidate.usable[-1]]
        about = {
            "features": {each.name: each.description for each in shipped},
            "expressions": {f.name: candidate.derive[f.name] for f in shipped if f.name in candidate.derive},
            "summary": candidate.summary,
        }
        taken = {name.casefold() for name in self.learning.book.names_in_use}
        names = [*candidate.derive, *(candidate.saved.outputs if candidate.saved else ())]
        if clash := [name for name in names if name.casefold() in taken]:
            finding = f"It was dropped, as the name {quoted(clash[0])} is taken. Give it another name."
            return result.model_copy(update=about | {"finding": finding})

        columns = training_columns(candidate, ground)
        gain, self.plain = gain_of(log_odds_with(candidate, columns, ground), ground)
        earned, finding = helps(gain), finding_of(gain, forced=entry.spec.keep == "always")
        kept = earned or entry.spec.keep == "always"
        if kept and (leak := leak_in(self._book, candidate, columns)):
            earned, kept = False, entry.spec.keep == "always"
            fate = "was kept only because the spec forces it" if kept else "was dropped"
            finding = f"It seems to leak the outcome ({leak}), and {fate}. Check when its records were known."
        verdict = {"gain": gain, "kept": kept, "forced": kept and not earned, "finding": finding}
        verdict["trial_seconds"] = monotonic() - started
        if kept:
            self._adopt(entry, candidate)
        return result.model_copy(update=about | verdict)

    def _adopt(self, entry: Entry, candidate: Candidate) -> None:
        before, names = self.learning, frozenset(each.name for each in candidate.features)
        own = unusable(candidate, len(before.unusable))
        self.learning = Learning(
            adopting(before.book, entry.name, candidate, self.ground),
            before.saved | ({entry.name: candidate.saved} if candidate.saved else {}),
            before.features | names,
            before.proposed | (names if entry.seconds is not None else frozenset()),
            tuple(earlier | new for earlier, new in zip(before.unusable, own, strict=True)),
        )


def _described(candidate: Candidate, entry: Entry) -> Candidate:
    """In the spec's words, if it has any."""
    if not (words := entry.spec.description):
        return candidate
    parts = [each.name.removeprefix(entry.name).strip("_").replace("_", " ") for each in candidate.features]
    features = (
        each.model_copy(update={"description": f"{words} ({part})" if part else words})
        for each, part in zip(candidate.features, parts, strict=True)
    )
    return replace(candidate, features=tuple(features))


def _as_yaml(entry: Entry) -> str:
    document = entry.spec.model_dump(mode="json", exclude_defaults=True)
    return yaml.safe_dump(
        document, default_flow_style=True, sort_keys=False, allow_unicode=True, width=math.inf
    ).strip()
