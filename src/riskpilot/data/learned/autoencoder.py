"""What a spec can say about an autoencoder."""

from typing import Literal

from pydantic import Field

from riskpilot.data.learned_spec import LearnedSpec
from riskpilot.data.section import OneOrMore


class AutoencoderSpec(LearnedSpec):
    method: Literal["autoencoder"] = "autoencoder"
    columns: OneOrMore[str] = Field(("*",), min_length=1)
    """Features, or patterns such as RATIO_*"""
