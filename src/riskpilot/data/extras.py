"""Libraries that come with an extra, and the way to install one that is missing."""

from importlib import import_module
from types import ModuleType

from riskpilot.data.errors import InputError


def import_extra(module: str, extra: str, wanted: str) -> ModuleType:
    """`wanted` is what the user asked for, as the start of a sentence."""
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f'{wanted} needs {module.partition(".")[0]}. Install it with  pip install "riskpilot[{extra}]"'
        ) from None
