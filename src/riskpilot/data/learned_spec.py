"""What a spec can say about learned features. Each method's own keys are in `data/learned/`."""

import re
from collections.abc import Mapping
from importlib import import_module
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    SerializeAsAny,
    SerializerFunctionWrapHandler,
    model_serializer,
)

from riskpilot.data.errors import listed, quoted, suggestion
from riskpilot.data.section import Section

METHODS = ("records", "formulas", "block", "auxiliary", "sequence", "autoencoder")
"""The most promising first."""


class LearnedSpec(Section):
    method: str
    keep: Literal["if_it_helps", "always"] = "if_it_helps"
    description: str | None = None
    """In place of the method's own words, which are also the text of a reason."""

    @property
    def history_columns(self) -> dict[str, tuple[str, ...] | None]:
        """The histories that it names, each with the columns to read. None is all of them."""
        return {}

    @model_serializer(mode="wrap")
    def _with_its_method(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """Also where defaults are left out."""
        return {"method": self.method, **dump(self)}


def _of_its_method(given: Any) -> Any:
    if isinstance(given, LearnedSpec):
        return given
    if not isinstance(given, Mapping) or "method" not in given:
        raise ValueError(f"give its method, as in  {{method: formulas}}. There are {listed(METHODS)}.")
    if (method := given["method"]) not in METHODS:
        raise ValueError(f"there is no method called {quoted(method)}. {suggestion(str(method), METHODS)}")
    module = import_module(f"riskpilot.data.learned.{method}")
    return getattr(module, f"{method.capitalize()}Spec").model_validate(given)


def _named_like_columns(learned: dict[str, LearnedSpec]) -> dict[str, LearnedSpec]:
    for name in learned:
        if not re.fullmatch(r"[^\W\d]\w{0,39}", name):
            raise ValueError(f"{quoted(name)} names a column, so use up to 40 letters, digits and _.")
    return learned


LearnedSpecs = Annotated[
    dict[str, Annotated[SerializeAsAny[LearnedSpec], BeforeValidator(_of_its_method)]],
    AfterValidator(_named_like_columns),
]
