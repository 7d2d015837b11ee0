"""Composes data, shape, goal and discrepancy into a problem for the solver."""

import time

import numpy as np

from ..._errors import ConvergenceError
from ..._progress import progress_bar
from ..._types import Floats, Ints, Mask
from ..discrepancy import Discrepancy
from ..experiment import Experiment
from ..pooling import ROUNDING
from ..solver import driver
from ..solver.build import build_problem
from ..solver.curvature import make_hull
from ..solver.lipschitz import Cones
from ..solver.method import Ball
from ..solver.problem import NOTHING, Question
from ..solver.rows import CONSTANT, ONE, RADIUS, SLACK
from .goals import Goal
from .shapes import Lipschitz, Shape

MAX_POINTS = 5_000
MAX_SUBGRADIENT_ENTRIES = 20_000_000

_BLOCK_ENTRIES = 2**18
_BLOCK_SECONDS = 0.1
_ORDERS = {"l1": 1.0, "l2": 2.0, "hotelling": 2.0, "linf": np.inf}

# An end of an interval this many times the spread of the data away is infinite.
_FAR = 1e6

# Smaller standard errors, in the solver's units, would swamp the others' weights.
# Raising them to this only makes more functions plausible.
_LEAST_ERROR = 1e-9


class Search:
    """The solver's state for the outputs times `sign`.

    It works on outputs that are centred and scaled to be near 1. Fit the shape
    alone first, with `fit_radius` or `fit_constant`; then ask about candidates.
    """

    def __init__(
        self, data: Experiment, discrepancy: Discrepancy, shape: Shape, sign: float
    ) -> None:
        _check_size(data, shape)
        self.data, self.sign = data, sign
        self.curvature = sign * shape._curvature
        errors, rise = discrepancy.standard_error, 0.0
        if isinstance(shape, Lipschitz):
            distances = data.distances()
            rise = shape.constant * distances[0].max()
        self.centre, self.unit = _output_frame(data.mean, errors, rise)
        errors = np.maximum(errors, _LEAST_ERROR * self.unit * (errors > 0))
        factor = np.zeros((0, 0)) if discrepancy.factor is None else discrepancy.factor
        ball = Ball(
            _ORDERS[discrepancy.name],
            sign * (data.mean - self.centre) / self.unit,
            errors / self.unit,
            np.ascontiguousarray(factor / self.unit),
        )
        sizes = np.maximum(np.abs(data.mean), abs(self.centre))
        margins = 1e-12 + (1e-15 * sizes + 1e-11 * errors) / self.unit
        if isinstance(shape, Lipschitz):
            rounding = 2 * ROUNDING * np.abs(data.x / data.scale).max(axis=0).sum()
            cones = Cones(distances, float(rounding))
            self.problem = build_problem(ball, cones, margins)
            self.problem.parameters[CONSTANT] = shape.constant / self.unit
        else:
            self.origin, self.extent = _input_frame(data.x)
            steepness = 1e3 * float(np.abs(ball.mean).max() + 1)
            hull = make_hull(self.curvature, steepness, self._describe(data.x))
            self.problem = build_problem(ball, hull, margins)
        self.parameters = self.problem.parameters
        self.parameters[ONE] = 1.0

    @property
    def fitted(self) -> Floats:
        """The values at the design points from the latest fit of the shape."""
        return self.centre + self.sign * self.unit * self.problem.witness

    def fit_radius(self) -> float:
        """The least norm of z for a function of the shape."""
        return self._fit(RADIUS)

    def fit_constant(self, radius: float) -> float:
        """The least Lipschitz constant of a function within `radius`."""
        self.parameters[RADIUS] = radius
        return self._fit(CONSTANT) * self.unit

    def allow_radius(self, radius: float) -> None:
        """Widen the radius from that of the best fit."""
        self.parameters[RADIUS] = max(self.parameters[RADIUS], radius) * (1 + 1e-9)

    def plausible(self, candidates: Floats, goal: Goal) -> Mask:
        """Whether each candidate can meet `goal`."""
        return np.isfinite(self._least(NOTHING, candidates, goal))

    def least_radii(self, candidates: Floats, goal: Goal) -> Floats:
        """The least radius at which each candidate can meet `goal`."""
        return self._least(RADIUS, candidates, goal)

    def least_constants(self, candidates: Floats, goal: Goal) -> Floats:
        """The least Lipschitz constant at which each candidate can meet `goal`."""
        return self.unit * self._least(CONSTANT, candidates, goal)

    def extreme_values(self, points: Floats) -> Floats:
        """The largest plausible value at each point, or for sign -1 the least."""
        return self.centre - self.sign * self.unit * self._least(SLACK, points, None)

    def _least(self, free: int, candidates: Floats, goal: Goal | None) -> Floats:
        """For each candidate, the least value of the parameter `free` that makes it
        plausible, in the solver's units. Without a goal, the free one is `SLACK`."""
        if goal is not None:
            shift = 0.0 if goal._relative else self.sign * self.centre
            self.parameters[SLACK] = (goal._slack + shift) / self.unit
        question = self._question(free, True, goal is not None and goal._relative)
        floor = self.parameters[free]
        order, answers = self._spatial_order(candidates), np.empty(len(candidates))
        # Blocks bound the memory, and stay brief enough for the bar and for Ctrl-C.
        k, d = self.data.x.shape
        most = 1 + _BLOCK_ENTRIES // (k + d)
        start, size = 0, 1 + most // k
        with progress_bar(len(candidates), " candidates") as bar:
            while start < len(candidates):
                began, rows = time.perf_counter(), order[start : start + size]
                block = self._describe(candidates[rows])
                floors = self._floors(block) if goal is None else floor
                found = np.full(len(rows), floors)
                self._answer(question, block, found)
                if goal is None:
                    found[found == floors] = -np.inf
                answers[rows] = found
                bar.update(len(rows))
                start += len(rows)
                quick = time.perf_counter() - began < _BLOCK_SECONDS
                size = min(2 * size, most) if quick else max(size // 2, 1)
        return answers

    def _fit(self, free: int) -> float:
        found = np.zeros(1)
        self._answer(self._question(free, False, False), np.zeros((1, 0)), found)
        self.parameters[free] = found[0]
        return float(found[0])

    def _question(self, free: int, has_goal: bool, relative: bool) -> Question:
        errors = self.problem.ball.errors
        return Question(free, has_goal, relative, float(errors.mean()) or 1.0)

    def _answer(self, question: Question, block: Floats, found: Floats) -> None:
        if not driver.answer(self.problem, question, block, found):
            raise ConvergenceError(
                "rounding defeated the solver; look for standard errors, or gaps "
                "between points, that differ by ten or more orders of magnitude"
            )

    def _describe(self, points: Floats) -> Floats:
        """What the shape needs to know about each point."""
        if not self.curvature:
            return self.data.distances(points)
        sizes = (np.abs(points) + np.abs(self.origin)) / self.extent
        rounding = 16 * np.finfo(float).eps * sizes.sum(axis=1)
        return np.column_stack([(points - self.origin) / self.extent, rounding])

    def _floors(self, block: Floats) -> Floats:
        """Minus a level that is out of reach, unless any level is within reach."""
        ball = self.problem.ball
        reach = (np.abs(ball.mean) + self.parameters[RADIUS] * ball.errors).max() + 1
        if self.curvature:
            return -_FAR * reach * (1 + np.abs(block[:, :-1]).max(axis=1))
        return -2 * (reach + self.parameters[CONSTANT] * block[:, 0])

    def _spatial_order(self, candidates: Floats) -> Ints:
        """An order in which each candidate is near the last, for warm starts."""
        if len(candidates) <= 16:
            return np.arange(len(candidates))
        from scipy.spatial import cKDTree

        units = self.extent if self.curvature else self.data.scale
        tree = cKDTree(candidates / units, leafsize=4, balanced_tree=False)
        return tree.indices


def least_discrepancy(
    data: Experiment, discrepancy: Discrepancy, constant: float
) -> tuple[float, Floats]:
    """The least discrepancy of a function with a Lipschitz constant, and its values."""
    search = Search(data, discrepancy, Lipschitz(constant), 1.0)
    return search.fit_radius() ** discrepancy.power, search.fitted


def smallest_constant(
    data: Experiment, discrepancy: Discrepancy, cutoff: float
) -> tuple[float, Floats]:
    """The least Lipschitz constant of a function within `cutoff`, and its values."""
    search = Search(data, discrepancy, Lipschitz(0), 1.0)
    return search.fit_constant(cutoff ** (1 / discrepancy.power)), search.fitted


def _output_frame(mean: Floats, errors: Floats, rise: float) -> tuple[float, float]:
    """A centre and a unit for the outputs, which the shape lets vary by `rise`.

    The median spread ignores a wild point, but is nothing if most points are equal up
    to rounding. So the unit also follows the variation that is evident or allowed.
    """
    middle = len(mean) // 2
    centre = np.partition(mean, middle)[middle]
    spread = np.abs(mean - centre) + errors
    typical = np.partition(spread, middle)[middle] or spread.max()
    variation = max((spread - 3 * errors).max(), min(rise, spread.max()))
    return centre, max(typical, 0.01 * variation) or abs(centre) or 1.0


def _input_frame(x: Floats) -> tuple[Floats, Floats]:
    """An origin, and a unit for each column, that put the design in a unit box."""
    origin, extent = np.median(x, axis=0), np.ptp(x, axis=0)
    constant = extent <= 1e-12 * np.abs(origin)
    extent[constant] = np.abs(origin[constant])
    return origin, np.where(extent > 0, extent, extent[extent > 0].min(initial=1))


def _check_size(data: Experiment, shape: Shape) -> None:
    k, d = data.x.shape
    if k > MAX_POINTS:
        raise ValueError(
            f"data has {k:,} points, above the limit of {MAX_POINTS:,} for screening "
            "and for the discrepancies 'l2' and 'hotelling'"
        )
    if shape._curvature and k * d * min(k, d) > MAX_SUBGRADIENT_ENTRIES:
        raise ValueError(
            f"data has k = {k:,} points in d = {d:,} dimensions, above the limit of "
            f"k * d * min(k, d) = {MAX_SUBGRADIENT_ENTRIES:,} for {shape!r}"
        )
