"""What a spec can say about formula search."""

from typing import Literal

from pydantic import Field

from riskpilot.data.learned_spec import LearnedSpec
from riskpilot.data.section import OneOrMore


class FormulasSpec(LearnedSpec):
    method: Literal["formulas"] = "formulas"
    columns: OneOrMore[str] = Field(("*",), min_length=1)
    """The features that formulas may be made of, or patterns."""
    most: int = Field(3, ge=1, le=10)
    largest: int = Field(6, ge=2, le=12)
    """The most columns and constants in one formula."""
    population: int = Field(150, ge=20, le=5000)
    generations: int = Field(12, ge=1, le=500)
