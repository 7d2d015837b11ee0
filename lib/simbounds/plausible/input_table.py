"""Checks the table that an experiment is built from."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks
from .._types import Floats, Ints, Mask
from . import pooling

MAX_POINTS = 1_000_000


class Rows:
    """The rows of x, each labelled with its distinct point."""

    def __init__(self, x: ArrayLike, exact: ArrayLike, **columns: Any) -> None:
        coordinates = _checks.points(x, "x")
        if not len(coordinates):
            raise ValueError("x must hold at least one point")
        columns |= {"x": x, "exact": exact}
        _checks.same_rows(**{k: v for k, v in columns.items() if _has_rows(v)})
        self.names = _checks.column_names(x)
        self.columns = _checks.column_labels(x)
        self.labels, first = pooling.label_points(coordinates)
        _checks.count(len(first), "the number of points in x", limit=MAX_POINTS)
        self.points = coordinates[first]

        flags = self.column(exact, "exact", broadcast=True)
        self.exact = flags == 1
        if flags[~self.exact].any():
            raise ValueError("exact must be True or False, for all rows or for each")
        self.exact_points = np.bincount(self.labels, self.exact) > 0
        self.counted = self.exact | ~self.exact_points[self.labels]

    def column(
        self,
        value: ArrayLike,
        name: str,
        *,
        broadcast: bool = False,
        unused: Mask | None = None,
    ) -> Floats:
        """`value` as a finite number for each row, and 0 in `unused` rows."""
        array = _checks.real_array(value, name)
        size = len(self.labels)
        if array.shape not in ((size,), (size, 1)) and (array.ndim or not broadcast):
            raise ValueError(
                f"{name} must have shape ({size},), an entry for each row of x, "
                f"not {array.shape}"
            )
        array = np.full(size, array.ravel())
        if unused is not None:
            array[unused] = 0
        return moderate(_checks.finite_array(array, name), name)

    def require_no_noise(self, std: Floats) -> None:
        """Refuse a point that is marked exact and has outputs that differ."""
        noisy = (self.exact_points & (std > 0))[self.labels] & self.exact
        if noisy.any():
            raise ValueError(
                f"exact marks {_checks.first_rows(noisy)}, but the outputs at such a "
                "point differ; mark only the points that have no noise"
            )


def moderate(array: Floats, name: str) -> Floats:
    """Refuse numbers whose squares would overflow or vanish."""
    size = max(array.max(initial=0), -array.min(initial=0))
    if size and not 1e-100 <= size <= 1e100:
        raise ValueError(
            f"the largest entry of {name} has size {size:g}, outside the limits of "
            "1e-100 and 1e100; change its units"
        )
    return array


def number_seeds(seed: ArrayLike) -> Ints:
    """Number the distinct labels in `seed` from 0."""
    import pandas as pd

    if np.ndim(seed) != 1:
        raise ValueError(
            f"seed must hold a label for each run, but has shape {np.shape(seed)}"
        )
    numbers = pd.factorize(pd.Series(seed))[0]
    if (numbers < 0).any():
        raise ValueError(
            f"seed is missing in {_checks.first_rows(numbers < 0)}; label every run"
        )
    return numbers


def _has_rows(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0
