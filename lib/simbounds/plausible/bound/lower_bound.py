"""A lower confidence bound on a Lipschitz constant, and the test that it inverts."""

import numpy as np

from ... import _checks
from ..._types import Floats
from ..discrepancy import discrepancy_for
from ..experiment import Experiment
from ..pooling import ROUNDING
from ..screening import search
from . import band, transport
from .pairs import Pairs, pairs_of
from .results import LipschitzBound, LipschitzTest, fit_fields


def lipschitz_lower_bound(
    data: Experiment, *, confidence_level: float = 0.95, discrepancy: str | None = None
) -> LipschitzBound:
    r"""The bound :math:`\hat\lambda = \inf\{\lambda : g(\lambda) \le D_\alpha\}`.

    Here :math:`g(\lambda)` is the least discrepancy between the data and a function
    with Lipschitz constant :math:`\lambda`. If the replications are normal, the
    constant of the true mean is at least :math:`\hat\lambda` with probability at least
    `confidence_level` (:prf:ref:`thm-bound-valid`). It can be far larger, so the bound
    is not a safe constant to screen with.

    Parameters
    ----------
    data
        The experiment. ``"l1"`` and ``"linf"`` take any number of points that it does,
        ``"l2"`` takes 5,000 and ``"hotelling"`` 2,000.
    confidence_level
        :math:`1 - \alpha`.
    discrepancy
        ``"l1"``, ``"l2"``, ``"linf"`` or ``"hotelling"``. The default is ``"l1"`` for
        independent data. For paired data it is ``"hotelling"`` if the sample
        covariance has full rank, and otherwise ``"linf"`` with Bonferroni's cutoff.

    Examples
    --------
    >>> import simbounds as sb
    >>> data = sb.Experiment.from_summaries([0, 1, 2], [0.0, 3.0, 4.0], std=1, n=25)
    >>> round(sb.lipschitz_lower_bound(data).lower_bound, 2)
    2.1
    """
    measure = discrepancy_for(data, discrepancy)
    cutoff = measure.cutoff(confidence_level)
    pairs, (centre, mean) = pairs_of(data), _centred(data)
    certain, floor = _slope_of_exact_points(data, pairs, mean)
    if measure.name == "linf" or data.exact.all():
        bound, values = band.smallest_constant(pairs, mean, data.standard_error, cutoff)
    elif measure.name == "l1":
        bound, values = transport.smallest_constant(
            pairs, mean, measure.weights, cutoff, floor
        )
    else:
        bound, fitted = search.smallest_constant(data, measure, cutoff)
        values = fitted - centre
    return LipschitzBound(
        lower_bound=certain if bound <= floor * (1 + 1e-10) else bound,
        cutoff=cutoff,
        confidence_level=float(confidence_level),
        **fit_fields(data, measure.name, centre + values),
    )


def lipschitz_test(
    data: Experiment, constant: float, *, discrepancy: str | None = None
) -> LipschitzTest:
    r"""Test :math:`\lambda^* \le \lambda` by the least discrepancy :math:`g(\lambda)`.

    The p-value is below :math:`\alpha` exactly when `constant` is below the bound of
    :func:`lipschitz_lower_bound`, so it is valid by :prf:ref:`thm-bound-valid`. A large
    p-value doesn't show that the constant is large enough.

    Parameters
    ----------
    data, discrepancy
        As in :func:`lipschitz_lower_bound`, with the same limits.
    constant
        :math:`\lambda`, in output units per unit of distance.

    Examples
    --------
    >>> import simbounds as sb
    >>> data = sb.Experiment.from_summaries([0, 1, 2], [0.0, 3.0, 4.0], std=1, n=25)
    >>> test = sb.lipschitz_test(data, 2)
    >>> round(test.statistic, 2), round(test.pvalue, 3)
    (5.0, 0.024)
    """
    measure = discrepancy_for(data, discrepancy)
    constant = _checks.number(constant, "constant", minimum=0)
    pairs, (centre, mean) = pairs_of(data), _centred(data)
    certain, floor = _slope_of_exact_points(data, pairs, mean)
    slope = max(constant, floor)
    if constant < certain:
        statistic, values = np.inf, np.full(len(mean), np.nan)
    elif measure.name == "linf" or data.exact.all():
        statistic, values = band.best_fit(pairs, mean, data.standard_error, slope)
    elif measure.name == "l1":
        statistic, values = transport.best_fit(pairs, mean, measure.weights, slope)
    else:
        statistic, fitted = search.least_discrepancy(data, measure, slope)
        values = fitted - centre
    return LipschitzTest(
        statistic=statistic,
        pvalue=float(measure.pvalue(statistic)),
        constant=constant,
        **fit_fields(data, measure.name, centre + values),
    )


def _centred(data: Experiment) -> tuple[float, Floats]:
    """An offset would cost the solvers digits, which the most precise point needs."""
    centre = data.mean[data.standard_error.argmin()]
    return centre, data.mean - centre


def _slope_of_exact_points(
    data: Experiment, pairs: Pairs, mean: Floats
) -> tuple[float, float]:
    """The steepest slope between exact points: less its rounding error, and as it is.

    Without that allowance, exact values on a line would refute its own slope.
    """
    if data.exact.sum() < 2:
        return 0.0, 0.0
    radius = np.where(data.exact, 0, np.inf)
    slope = pairs.steepest(mean - radius, mean + radius)
    size = np.abs(data.mean) + slope * np.abs(data.x / data.scale).max(axis=1)
    radius += ROUNDING * size[data.exact].max()
    return pairs.steepest(mean - radius, mean + radius), slope
