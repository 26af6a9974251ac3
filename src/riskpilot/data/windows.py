"""Lengths of time, and the windows that say which history rows count and how much."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, Self

from riskpilot.data.errors import counted, quoted

DAY = 86_400_000_000
"""In microseconds, the unit of every time in the feature code."""

UNITS = {
    "hours": DAY // 24,
    "days": DAY,
    "weeks": 7 * DAY,
    "months": DAY * 487 // 16,
    "years": DAY * 1461 // 4,
}
Unit = Literal["hours", "days", "weeks", "months", "years"]
CALENDAR_UNITS = {"hours": "h", "days": "d", "weeks": "w", "months": "mo", "years": "y"}
_UNIT_OF_LETTER = {unit[0]: unit for unit in UNITS}
LIFE = "life"
"""The horizon of a PD that covers a loan from start to end."""


def horizon_words(horizon: str) -> str:
    """
    >>> horizon_words("12m"), horizon_words("life")
    ('within 12m', "over the loan's life")
    """
    return "over the loan's life" if horizon == LIFE else f"within {horizon}"


@dataclass(frozen=True)
class Duration:
    count: int
    unit: str

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(
            r"([1-9][0-9]{0,4}) ?(h(?:ours?)?|d(?:ays?)?|w(?:eeks?)?|m(?:o|onths?)?|y(?:ears?)?)", text
        )
        if not match:
            raise ValueError(
                f"{quoted(text)} is not a length of time. Write it like 48h, 90d, 4w, 12m or 2y."
            )
        return cls(int(match[1]), _UNIT_OF_LETTER[match[2][0]])

    @property
    def microseconds(self) -> int:
        return self.count * UNITS[self.unit]

    @property
    def calendar(self) -> str:
        """As Polars' `offset_by` takes it, where months are calendar months."""
        return f"{self.count}{CALENDAR_UNITS[self.unit]}"

    @property
    def short(self) -> str:
        return f"{self.count}{self.unit[0]}"

    def __str__(self) -> str:
        return counted(self.count, self.unit.removesuffix("s"))


@dataclass(frozen=True, eq=False)  # Hashed by identity, which is quick; `parse_window` reuses its results.
class Window:
    kind: Literal["all", "within", "last", "exponential", "reciprocal"]
    size: int
    """Rows for `last`; otherwise microseconds."""
    suffix: str
    words: str

    @property
    def decays(self) -> bool:
        return self.kind in ("exponential", "reciprocal")


@lru_cache(maxsize=1024)
def parse_window(text: str) -> Window:
    """
    >>> parse_window("12m").words, parse_window("last 3").suffix
    ('the last 12 months', 'last3')
    """
    try:
        match text.split(maxsplit=1):
            case ["all"]:
                return Window("all", 0, "all", "all history")
            case ["last", rows] if re.fullmatch(r"[1-9][0-9]{0,8}", rows):
                return Window("last", int(rows), f"last{rows}", f"the last {counted(int(rows), 'row')}")
            case ["exponential", length]:
                half = Duration.parse(length)
                words = f"all history, weights halving every {half}"
                return Window("exponential", half.microseconds, f"exp{half.short}", words)
            case ["reciprocal", length]:
                half = Duration.parse(length)
                words = f"all history, weighted by 1 / (1 + age / {half})"
                return Window("reciprocal", half.microseconds, f"recip{half.short}", words)
        span = Duration.parse(text)
    except ValueError:
        raise ValueError(
            f"{quoted(text)} is not a window. "
            "Write it like 90d, 12m, 2y, all, last 5, exponential 180d or reciprocal 30d."
        ) from None
    return Window("within", span.microseconds, span.short, f"the last {span}")
