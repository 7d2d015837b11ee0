"""The data of a simulation experiment, and the geometry of its inputs."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks
from .._types import Floats, Ints, Mask
from . import geometry
from .geometry import Metric, ScaleLike
from .input_table import InputTable, Pooled, require_moderate

MAX_DISTANCES = 500_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Experiment:
    r"""Replications :math:`Y_{ir} \sim \Normal(\mu(x_i), \sigma^2(x_i))` at k points.

    Build one with :meth:`from_replications`, :meth:`from_runs` or
    :meth:`from_summaries`. These are the data of :prf:ref:`thm-bound-valid`.

    Rows of `x` that are equal up to rounding are pooled into one point, and points
    keep their order of first appearance. A point with one replication, or whose
    replications are all equal, gives no estimate of its noise. It is set aside
    unless it is marked exact. The limits are a billion runs and 1,000,000 points, or
    5,000 points with a callable metric.

    Every constructor takes these options:

    metric
        ``"euclidean"``, ``"cityblock"``, ``"chebyshev"``, or a function of two
        points. Distance is ``metric(x / scale, x' / scale)``.
    scale
        The unit of each input, as a ``(d,)`` array or a dict by column name.
    exact
        Whether the output has no noise: one flag, or a flag for each row of `x`.
        Exact rows replace any noisy rows at the same point.

    Attributes
    ----------
    x
        The ``(k, d)`` distinct points in use.
    mean
        The sample mean at each.
    std
        The sample standard deviation at each.
    n
        The number of replications at each.
    exact
        Which of them have no noise.
    set_aside
        The ``(m, d)`` points that are not in use.
    paired
        Whether points share random numbers.
    metric
        The distance between scaled points.
    scale
        The unit of each input.
    names
        The column names of `x`, if it had any.
    outputs
        The replications, point after point; None for summaries.
    seeds
        The number of each replication's seed; None unless there are paired runs.

    Examples
    --------
    >>> import simbounds as sb
    >>> x = [0.3, 0.1 + 0.2, 1.0, 2.0]
    >>> data = sb.Experiment.from_replications(x, [[1, 2], [3, 4], [5, 7], [6, 6]])
    >>> data
    Experiment(k=2, d=1, n=2 to 4, independent, 1 set aside)
    >>> data.mean
    array([2.5, 6. ])
    """

    x: Floats
    mean: Floats
    std: Floats
    n: Ints
    exact: Mask
    set_aside: Floats
    paired: bool
    metric: Metric
    scale: Floats
    names: _checks.Names | None
    outputs: Floats | None
    seeds: Ints | None
    _table: Floats | None
    _columns: _checks.Names | None  # as `names`, but also if they are 0, 1, ...

    @classmethod
    def from_replications(
        cls,
        x: ArrayLike,
        y: ArrayLike,
        *,
        paired: bool = False,
        metric: Metric = "euclidean",
        scale: ScaleLike = None,
        exact: ArrayLike = False,
    ) -> Self:
        """From a ``(k, n)`` table `y` with a row for each point of `x`.

        Pass ``paired=True`` if each column of `y` used common random numbers.
        """
        table = InputTable(x, exact, y=y)
        pooled = table.pool_replications(y, _checks.flag(paired, "paired"))
        return cls._from_pooled(table, pooled, metric, scale)

    @classmethod
    def from_runs(
        cls,
        x: ArrayLike,
        y: ArrayLike,
        *,
        seed: ArrayLike | None = None,
        metric: Metric = "euclidean",
        scale: ScaleLike = None,
        exact: ArrayLike = False,
    ) -> Self:
        """From a row of `x` and an entry of `y` for each run.

        `seed` labels the random numbers of each run. The data are paired if two
        points share a label, and runs that repeat both a point and a label count
        once.
        """
        table = InputTable(x, exact, y=y, seed=seed)
        return cls._from_pooled(table, table.pool_runs(y, seed), metric, scale)

    @classmethod
    def from_summaries(
        cls,
        x: ArrayLike,
        mean: ArrayLike,
        std: ArrayLike,
        n: ArrayLike,
        *,
        paired: bool = False,
        metric: Metric = "euclidean",
        scale: ScaleLike = None,
        exact: ArrayLike = False,
    ) -> Self:
        """From the mean, standard deviation and count of each point's replications.

        `std` is that of one replication, with ``ddof=1``, and may be NaN where `n`
        is 1. `std` and `n` may be single numbers. Pass ``paired=True`` if points
        shared random numbers; of the rows for one point, only the one with the most
        replications is then used, since the others may repeat its runs.
        """
        table = InputTable(x, exact, mean=mean, std=std, n=n)
        pooled = table.pool_summaries(mean, std, n, _checks.flag(paired, "paired"))
        return cls._from_pooled(table, pooled, metric, scale)

    @classmethod
    def _from_pooled(
        cls, table: InputTable, pooled: Pooled, metric: Metric, scale: ScaleLike
    ) -> Self:
        (mean, std, n), paired, outputs, seeds = pooled
        used = table.exact_points | (std > 0)
        if not used.any():
            raise ValueError(
                "no point is left: each has one replication, or replications that are "
                "all equal; run more, or pass exact=True if the output has no noise"
            )
        x = table.points.compress(used, axis=0)
        set_aside = table.points.compress(~used, axis=0)
        if len(set_aside):
            outputs = None if outputs is None else outputs[used.repeat(n)]
            seeds = None if seeds is None else seeds[used.repeat(n)]
            mean, std, n = mean[used], std[used], n[used]
        units = geometry.checked_scale(scale, x.shape[1], table.columns)
        scaled = require_moderate(x if scale is None else x / units, "x / scale")
        return cls(
            x=x,
            mean=mean,
            std=std,
            n=n,
            exact=table.exact_points[used],
            set_aside=set_aside,
            paired=paired,
            metric=metric,
            scale=units,
            names=table.names,
            outputs=outputs,
            seeds=None if seeds is None else seeds.astype(np.int64),
            _table=geometry.tabulate_if_callable(scaled, metric),
            _columns=table.columns,
        )

    @property
    def standard_error(self) -> Floats:
        """The standard error of each mean, which is 0 at an exact point."""
        return self.std / np.sqrt(self.n)

    def distances(self, points: ArrayLike | None = None) -> Floats:
        """The ``(m, k)`` distances from `points`, by default `x` itself, to `x`.

        The table holds at most 500 million of them.
        """
        if points is None and self._table is not None:
            return self._table.copy()
        rows = self.x if points is None else self._checked(points, "points")
        size = len(rows) * len(self.x)
        _checks.count(size, "the number of distances", minimum=0, limit=MAX_DISTANCES)
        return geometry.distances(rows / self.scale, self.x / self.scale, self.metric)

    def _checked(self, points: ArrayLike, name: str) -> Floats:
        """A user's points as rows with the columns of `x`."""
        return _checks.points(
            points, name, dimension=self.x.shape[1], names=self._columns
        )

    def __repr__(self) -> str:
        k, d = self.x.shape
        fewest, most = self.n.min(), self.n.max()
        facts = [
            f"k={k}, d={d}, n={fewest}" + f" to {most}" * int(most > fewest),
            "paired" if self.paired else "independent",
            f"{self.exact.sum()} exact" * int(self.exact.any()),
            f"{len(self.set_aside)} set aside" * (len(self.set_aside) > 0),
        ]
        return f"Experiment({', '.join(filter(None, facts))})"


def require_experiment(data: Any) -> None:
    """Refuse anything but an `Experiment`."""
    if not isinstance(data, Experiment):
        raise TypeError(
            f"data must be an Experiment, not {type(data).__name__}; build one with "
            "Experiment.from_replications, from_runs or from_summaries"
        )
