"""Learning features. A method is the module of its name here, and is imported only when it is used."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, cast

if TYPE_CHECKING:
    from riskpilot.training.learned.contract import Method

_NETWORKS, _NETWORK_LIBRARIES = ("sequence", "autoencoder"), ("jax", "equinox", "optax")


def missing_extra(method: str) -> str | None:
    """A sentence with the way out, if the method cannot be trained on this install. It imports nothing."""
    for library in _NETWORK_LIBRARIES if method in _NETWORKS else ():
        if find_spec(library) is None:
            return f'It needs {library}. Install it with  pip install "riskpilot[networks]"'
    return None


def method_called(name: str) -> "Method":
    return cast("Method", import_module(f"{__name__}.{name}"))
