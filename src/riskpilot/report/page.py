"""One offline HTML page from a template. Users' text is escaped wherever it appears."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Literal

from jinja2 import Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from riskpilot.data.errors import counted
from riskpilot.data.windows import horizon_words


@dataclass(frozen=True)
class MetricRow:
    key: str
    label: str
    hint: str
    style: str
    better: Literal["higher", "lower"] | None = None


_METRIC_ROWS = (
    MetricRow("auc", "AUC", "0.5 is chance, 1 is perfect", ".3f", "higher"),
    MetricRow("gini", "Gini", "Twice the AUC, less 1", ".3f", "higher"),
    MetricRow("ks", "KS", "Widest gap between the classes", ".3f", "higher"),
    MetricRow("pr_auc", "PR-AUC", "Average precision", ".3f", "higher"),
    MetricRow("log_loss", "Log loss", "Lower is better", ".4f", "lower"),
    MetricRow("brier", "Brier score", "Lower is better", ".4f", "lower"),
    MetricRow("brier_skill", "Brier skill", "0 is the constant, 1 is perfect", ".3f", "higher"),
    MetricRow("calibration_error", "Calibration error", "Above 0 even for perfect PDs", ".2%"),
    MetricRow("calibration_slope", "Calibration slope", "Below 1, PDs are too extreme", ".2f"),
    MetricRow("calibration_intercept", "Calibration intercept", "Above 0, PDs are too low", ".2f"),
    MetricRow("mean_pd", "Mean PD", "Compare with the bad rate", ".2%"),
)


def _number(value: float, style: str = ",") -> str:
    """With a true minus sign, and none on a value that rounds to zero."""
    return format(value, re.sub(r",?\.", r"z\g<0>", style)).replace("-", "\N{MINUS SIGN}")


def render_page(template: str, **context: object) -> str:
    return _environment().get_template(template).render(plotly=get_plotlyjs(), **context)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("riskpilot.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    with suppress(OSError, RuntimeError):  # With no private temporary folder, each command compiles anew.
        environment.bytecode_cache = FileSystemBytecodeCache(
            pattern=f"riskpilot-{version('riskpilot')}-%s.cache"
        )
    environment.filters |= {"number": _number, "counted": counted, "horizon_words": horizon_words}
    environment.globals["metric_rows"] = _METRIC_ROWS
    return environment
