"""What a spec can say about a block model."""

from typing import Literal

from pydantic import Field

from riskpilot.data.learned_spec import LearnedSpec
from riskpilot.data.section import OneOrMore


class BlockSpec(LearnedSpec):
    method: Literal["block"] = "block"
    columns: OneOrMore[str] = Field(min_length=1)
    """Features, or patterns such as FLAG_*"""
