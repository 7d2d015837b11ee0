"""The result of an integration."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .. import _axes, _checks
from .._interval import Interval
from .._types import Floats
from . import intervals
from .tally import Tally


@dataclass(frozen=True, eq=False, repr=False)
class Integral:
    r"""An integral estimated from independently randomized nets.

    .. math:: \tilde\mu = \operatorname{median}(\hat\mu_1, \dots, \hat\mu_R),

    where each replicate averages the integrand over one net; see
    :prf:ref:`thm-median`. With :math:`p` outputs, every estimate and every end of an
    interval has a last axis of length :math:`p`.

    Attributes
    ----------
    confidence_level
        The level given to :func:`~simbounds.integrate`.
    """

    confidence_level: float
    _tally: Tally
    _shape: tuple[int, ...]

    @property
    def estimate(self) -> float | Floats:
        """The median of the replicates."""
        return self._shaped(intervals.middle(self._tally.estimates))

    @property
    def mean(self) -> float | Floats:
        """The mean of the replicates, which is unbiased at a fixed `n`."""
        return self._shaped(self._tally.estimates.mean(axis=1))

    @property
    def replicate_estimates(self) -> Floats:
        """Each replicate's average, with shape ``(R,)`` or ``(R, p)``."""
        return self._tally.estimates.T.reshape(-1, *self._shape)

    @property
    def n(self) -> int:
        """The number of points in each replicate."""
        return self._tally.n

    @property
    def evaluations(self) -> int:
        """The number of points at which the integrand was evaluated."""
        return self.n * self._tally.replicates

    @property
    def history(self) -> dict[int, Floats]:
        """The replicate estimates from the first ``n/256, ..., n/2, n`` points."""
        return {past.n: past.replicate_estimates for past in self._so_far()}

    def confidence_interval(self, confidence_level: float | None = None) -> Interval:
        """An interval for each output, by default at the level given to `integrate`.

        It contains the median and Student's interval for the mean, and allows for
        skewness, jumps and rounding; see :prf:ref:`thm-net-interval`. It is unbounded
        if the integrand took one value at all but a few points, since the rest of the
        cube could then hold anything, and if there is only one replicate. It can't
        allow for a feature of a varying integrand that no point has hit; see
        :ref:`check-needle`.
        """
        if confidence_level is None:
            confidence_level = self.confidence_level
        level = _checks.confidence_level(confidence_level)
        low, high = intervals.interval(self._tally, level)
        return Interval(self._shaped(low), self._shaped(high))

    def plot(self, ax: Any = None) -> Any:
        """Plot the interval's half-width against the evaluations; return the axes."""
        ax = _axes.given_or_new(ax)
        past = self._so_far()
        low, high = np.array([p.confidence_interval() for p in past]).swapaxes(0, 1)
        lines = ax.loglog([p.evaluations for p in past], (high - low) / 2, "o-")
        if self._shape:
            for output, line in enumerate(lines):
                line.set_label(f"output {output}")
            if len(lines) <= 10:
                ax.legend()
        ax.set_xlabel("evaluations")
        ax.set_ylabel(f"half-width of the {100 * self.confidence_level:g}% interval")
        return ax

    def __repr__(self) -> str:
        low, high = self.confidence_interval()
        with np.printoptions(threshold=6):
            return (
                f"Integral(estimate={self.estimate}, "
                f"{100 * self.confidence_level:g}% interval=({low}, {high}), "
                f"n={self.n}, evaluations={self.evaluations})"
            )

    def _shaped(self, by_output: Floats) -> float | Floats:
        return by_output if self._shape else float(by_output[0])

    def _so_far(self) -> list["Integral"]:
        """The results from the first n/256, ..., n/2 and n points."""
        tallies = [self._tally]
        while tallies[0].sums.shape[2] > 1:
            tallies.insert(0, tallies[0].first_half())
        return [replace(self, _tally=tally) for tally in tallies]
