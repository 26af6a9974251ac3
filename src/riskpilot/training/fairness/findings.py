"""One protected column's figures in words."""

from riskpilot.data.errors import listed, quoted
from riskpilot.training.fairness.results import Finding, Proxies, Search
from riskpilot.training.two_samples import MATERIAL_AUC
from riskpilot.validation.fairness import FOUR_FIFTHS, Disparities
from riskpilot.validation.wording import against_pd, shown, too_low_or_high


def approval_finding(column: str, found: Disparities, sample: str) -> Finding:
    if (worst := found.worst) is None:
        reason = "Nobody is approved" if found.parity_ratio is None else "Only one group has a name"
        return Finding(level="note", text=f"{reason} {sample}, so there is no approval ratio.")
    ratio = worst.approval_ratio
    text = (
        f"By {quoted(column)}, the group {quoted(worst.label)} is approved {shown(ratio, '.2f')} times "
        f"as often as {quoted(found.reference)} {sample}"
    )
    if ratio.surely_below(FOUR_FIFTHS):
        return Finding(level="act", text=f"{text}, which is under four fifths.")
    if not ratio.surely_above(FOUR_FIFTHS):
        is_under = (ratio.value or 0) < FOUR_FIFTHS
        doubt = "under four fifths, though not surely" if is_under else "not surely above four fifths"
        return Finding(level="check", text=f"{text}, which is {doubt}.")
    gap = "a real gap, though above four fifths" if ratio.surely_below(1) else "which chance can explain"
    return Finding(level="note", text=f"{text}, {gap}.")


def calibration_findings(found: Disparities) -> list[Finding]:
    return [
        Finding(
            level="check",
            text=f"Out of fold, PDs are {too_low_or_high(group)} for {quoted(group.label)}: "
            f"{against_pd(group)}.",
        )
        for group in (each.calibration for each in found.groups)
        if group and group.result == "fault"
    ]


def proxy_finding(proxies: Proxies | None) -> Finding:
    if proxies is None:
        return Finding(level="note", text="There are too few customers or inputs to look for stand-ins.")
    strong = [proxy.feature for proxy in proxies.singly if proxy.auc >= MATERIAL_AUC]
    together = proxies.together
    text = (
        f"Together, the model's inputs tell {quoted(proxies.group)} from everyone else with an AUC of "
        f"{shown(together, '.2f')}. "
    )
    text += f"Strong stand-ins alone: {listed(strong)}." if strong else "None is a strong stand-in alone."
    is_material = (together.value or 0) >= MATERIAL_AUC and together.surely_above(0.5)
    return Finding(level="check" if strong or is_material else "note", text=text)


def search_finding(search: Search | str) -> Finding:
    if isinstance(search, str):
        return Finding(level="note", text=f"No search for a less discriminatory model was made: {search}.")
    if not (features := search.worth_trying):
        text = (
            f"In a quick model, leaving out one input at a time found nothing that raises the approval "
            f"ratio of {quoted(search.group)} beyond chance. A fairer model of another kind may still exist."
        )
        return Finding(level="note", text=text)
    counts = [count for count, step in enumerate(search.steps, 1) if step.confirmed]
    first, last = (search.steps[count - 1] for count in (counts[0], counts[-1]))
    text = (
        f"In a quick model, leaving out {listed(features[: counts[0]])} moves the approval ratio of "
        f"{quoted(search.group)} from {search.ratio:.2f} to {first.ratio:.2f}, and the AUC by "
        f"{shown(first.auc_change, '+.3f')}."
    )
    if last is not first:
        text += f" Further steps reach {last.ratio:.2f}, for {shown(last.auc_change, '+.3f')}."
    return Finding(level="check", text=text)
