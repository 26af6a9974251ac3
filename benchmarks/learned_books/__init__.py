"""For each method of learning features, a simulated book with the kind of signal that it exists for.

Each module has `book(applications, *, signal=True, seed=0)`; `APPLICATIONS`, the size to measure it at; and
`REAL`, what to put under `learned` in the spec of each public data set that the method applies to.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl


@dataclass(frozen=True)
class SimulatedBook:
    spec: dict[str, Any]
    """Without files, and with one entry under `learned`."""
    tables: dict[str, pl.DataFrame]
    """The applications have the columns `id` and `bad`."""
    true_pds: np.ndarray
