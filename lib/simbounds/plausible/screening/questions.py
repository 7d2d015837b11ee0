"""What an experiment and a shape imply about points that were never run."""

import numpy as np
from numpy.typing import ArrayLike

from ..._types import Floats
from ..discrepancy import Discrepancy, discrepancy_for
from ..experiment import Experiment
from .goals import Goal, require_goal
from .results import Plausibility, PlausibleInterval, Screen
from .search import Search, smallest_constant
from .shapes import Lipschitz, Shape, require_shape


class ImplausibleError(ValueError):
    """The data reject the assumed shape, so nothing can be concluded from it.

    For a shape that is true this happens with probability at most
    :math:`\\alpha`, by :prf:ref:`thm-screening`.
    """


def screen(
    data: Experiment,
    candidates: ArrayLike,
    shape: Shape,
    goal: Goal,
    *,
    confidence_level: float = 0.95,
    discrepancy: str | None = None,
) -> Screen:
    r"""Keep each :math:`x_0` that meets `goal` under some :math:`\phi` of the given
    `shape` with :math:`\Delta(\phi) \le D_\alpha`.

    If the mean response has the shape and the replications are normal, then with
    probability at least `confidence_level` every candidate that meets the goal is kept
    (:prf:ref:`thm-screening`). Average skewed or discrete runs in batches first
    (:prf:ref:`prop-batching`). The limit is 5,000 design points.

    Parameters
    ----------
    data
        The experiment.
    candidates
        An ``(m, d)`` array or frame. They need not have been run.
    shape
        :class:`Lipschitz`, :class:`Convex` or :class:`Concave`.
    goal
        :class:`Maximum`, :class:`Minimum`, :class:`AtLeast` or :class:`AtMost`.
    confidence_level
        :math:`1 - \alpha`, for all candidates at once.
    discrepancy
        ``"l1"``, ``"l2"``, ``"linf"`` or ``"hotelling"``. The default is ``"l1"`` for
        independent data. For paired data it is ``"hotelling"`` if their covariance
        has full rank, and otherwise ``"linf"``.

    Raises
    ------
    ImplausibleError
        If the data reject `shape` itself.

    Examples
    --------
    >>> import simbounds as sb
    >>> data = sb.Experiment.from_summaries([0, 2, 4], [0, 4, 1], std=0.5, n=10)
    >>> result = sb.screen(data, [0.5, 1.5, 2.5, 3.5], sb.Lipschitz(3), sb.Maximum())
    >>> result.plausible
    array([False,  True,  True, False])
    """
    measure = discrepancy_for(data, discrepancy)
    points = data._checked(candidates, "candidates")
    require_goal(goal)
    cutoff = measure.cutoff(confidence_level)
    search = _accepted_search(data, measure, shape, goal._sign, cutoff)
    return Screen(
        plausible=search.plausible(points, goal),
        cutoff=cutoff,
        confidence_level=float(confidence_level),
        discrepancy=measure.name,
        candidates=points.copy(),
        design=data.x.copy(),
        set_aside=data.set_aside.copy(),
        names=data.names,
    )


def plausibility(
    data: Experiment,
    candidates: ArrayLike,
    shape: Shape,
    goal: Goal,
    *,
    discrepancy: str | None = None,
) -> Plausibility:
    r"""The least :math:`\Delta(\phi)` over the :math:`\phi` of the given `shape` under
    which :math:`x_0` meets `goal`, and its p-value.

    :func:`screen` at level :math:`1 - \alpha` keeps the candidates whose p-value is at
    least :math:`\alpha`, so the p-values need no correction for their number
    (:prf:ref:`thm-screening`). If the data reject the shape itself, they are all
    small. The arguments and limits are those of :func:`screen`.

    Examples
    --------
    >>> import simbounds as sb
    >>> data = sb.Experiment.from_summaries([0, 2, 4], [0, 4, 1], std=0.5, n=10)
    >>> result = sb.plausibility(data, [1.0, 1.5], sb.Lipschitz(3), sb.Maximum())
    >>> result.statistic.round(2)
    array([6.32, 0.  ])
    """
    measure = discrepancy_for(data, discrepancy)
    points = data._checked(candidates, "candidates")
    require_shape(shape)
    require_goal(goal)
    search = Search(data, measure, shape, goal._sign)
    if search.fit_radius() == np.inf:
        statistic = np.full(len(points), np.inf)
    else:
        statistic = search.least_radii(points, goal) ** measure.power
    return Plausibility(
        statistic=statistic,
        pvalue=measure.pvalue(statistic),
        discrepancy=measure.name,
        candidates=points.copy(),
        design=data.x.copy(),
        set_aside=data.set_aside.copy(),
        names=data.names,
    )


def plausible_interval(
    data: Experiment,
    points: ArrayLike,
    shape: Shape,
    *,
    confidence_level: float = 0.95,
    discrepancy: str | None = None,
) -> PlausibleInterval:
    r"""The range of :math:`\phi(x_0)` over the :math:`\phi` of the given `shape` with
    :math:`\Delta(\phi) \le D_\alpha`.

    If the mean response has the shape and the replications are normal, then with
    probability at least `confidence_level` it lies in the intervals at all `points` at
    once (:prf:ref:`thm-plausible-interval`). An end is infinite where a convex or
    concave shape sets no limit. The other arguments and the limits are those of
    :func:`screen`.

    Raises
    ------
    ImplausibleError
        If the data reject `shape` itself.

    Examples
    --------
    >>> import simbounds as sb
    >>> data = sb.Experiment.from_summaries([0, 2], [0, 4], 0, 1, exact=True)
    >>> low, high = sb.plausible_interval(data, [1, 3], sb.Lipschitz(3))
    >>> low.round(6), high.round(6)
    (array([1., 1.]), array([3., 7.]))
    """
    measure = discrepancy_for(data, discrepancy)
    rows = data._checked(points, "points")
    cutoff = measure.cutoff(confidence_level)
    low, high = (
        _accepted_search(data, measure, shape, sign, cutoff).extreme_values(rows)
        for sign in (-1.0, 1.0)
    )
    return PlausibleInterval._at(rows, data, low, high)


def break_even_constant(
    data: Experiment,
    candidates: ArrayLike,
    goal: Goal,
    *,
    confidence_level: float = 0.95,
    discrepancy: str | None = None,
) -> Floats:
    r"""The least :math:`\lambda` at which each candidate is plausible.

    :func:`screen` with ``Lipschitz(constant)`` keeps the candidates whose break-even
    constant is at most `constant` (:prf:ref:`thm-break-even`), so one call gives the
    screen for every constant. No result is below :func:`lipschitz_lower_bound`, and
    the result is infinite at a design point that its own replications rule out. The
    arguments and limits are those of :func:`screen`.

    Examples
    --------
    >>> import simbounds as sb
    >>> data = sb.Experiment.from_summaries([0, 2], [0, 4], 0, 1, exact=True)
    >>> sb.break_even_constant(data, [0, 0.5, 1, 3], sb.Maximum()).round(6)
    array([inf,  8.,  4.,  2.])
    """
    measure = discrepancy_for(data, discrepancy)
    points = data._checked(candidates, "candidates")
    require_goal(goal)
    radius = measure.cutoff(confidence_level) ** (1 / measure.power)
    search = Search(data, measure, Lipschitz(0), goal._sign)
    search.fit_constant(radius)
    return search.least_constants(points, goal)


def _accepted_search(
    data: Experiment, measure: Discrepancy, shape: Shape, sign: float, cutoff: float
) -> Search:
    """A search within `cutoff`, if the shape passes its test."""
    require_shape(shape)
    search = Search(data, measure, shape, sign)
    least, radius = search.fit_radius(), cutoff ** (1 / measure.power)
    # The lower bound is itself accepted, whichever way it was rounded.
    if least <= radius * (1 + 1e-7):
        search.allow_radius(radius)
        return search
    facts = (
        f"the data reject {shape!r}: its best fit has discrepancy "
        f"{least**measure.power:.4g}, above the cutoff of {cutoff:.4g}"
    )
    if not isinstance(shape, Lipschitz):
        raise ImplausibleError(f"{facts}. Assume another shape.")
    bound, _ = smallest_constant(data, measure, cutoff)
    raise ImplausibleError(
        f"{facts}. They reject every constant below {bound:.6g}. That lower bound is "
        "not a safe choice either, since the true constant is likely to be larger; "
        "break_even_constant gives the screen for every constant."
    )
