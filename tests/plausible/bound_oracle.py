"""The bound and the test as direct linear or quadratic programs over all pairs."""

from fractions import Fraction

import clarabel
import numpy as np
from scipy import sparse
from scipy.optimize import linprog


def _pair_rows(data):
    """The matrix of v_i - v_j, and s_ij, for all i != j."""
    k = len(data.x)
    i, j = np.nonzero(~np.eye(k, dtype=bool))
    identity = sparse.eye_array(k, format="csr")
    return identity[i] - identity[j], data.distances()[i, j]


def _linear_program(data, name, cutoff=None, constant=None):
    """The variables are v, then bounds on |z|, then λ and the misfit."""
    k = len(data.x)
    difference, distance = _pair_rows(data)
    unit, error = sparse.eye_array(k), sparse.diags_array(data.standard_error)
    norm = np.ones((1, k)) if name == "l1" else unit
    rows = sparse.block_array(
        [
            [difference, None, -distance[:, None], None],
            [unit, -error, None, None],
            [-unit, -error, None, None],
            [None, norm, None, -np.ones((norm.shape[0], 1))],
        ]
    )
    limits = np.r_[0 * distance, data.mean, -data.mean, np.zeros(norm.shape[0])]
    cost = np.zeros(2 * k + 2)
    cost[-2 if constant is None else -1] = 1
    bounds = [(None, None)] * k + [(0, None)] * k + [(0, constant), (0, cutoff)]
    result = linprog(cost, rows, limits, bounds=bounds)
    assert result.status in (0, 2), result.message
    return result.fun if result.success else np.inf


def _cone_program(data, name, cutoff=None, constant=None):
    """The variables are z, with v = mean - root @ z, then λ and the norm of z."""
    k = len(data.x)
    root = np.diag(data.standard_error)
    if name == "hotelling":
        noisy = ~data.exact
        y = data.outputs[np.repeat(noisy, data.n)].reshape(noisy.sum(), -1)
        covariance = np.atleast_2d(np.cov(y)) / y.shape[1]
        root[np.ix_(noisy, noisy)] = np.linalg.cholesky(covariance)
    difference, distance = _pair_rows(data)
    unit = np.eye(k + 2)
    fixed, limit = (k + 1, np.sqrt(cutoff)) if constant is None else (k, constant)
    pair_rows = [-difference @ sparse.csr_array(root), np.c_[-distance, 0 * distance]]
    rows = sparse.vstack(
        [
            sparse.hstack(pair_rows),
            np.array([unit[fixed], -unit[k], -unit[k + 1]]),
            -unit[:k],
        ]
    )
    limits = np.r_[-difference @ data.mean, limit, np.zeros(k + 2)]
    cones = [
        clarabel.NonnegativeConeT(len(distance) + 2),
        clarabel.SecondOrderConeT(k + 1),
    ]
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    result = clarabel.DefaultSolver(
        sparse.csc_matrix((k + 2, k + 2)),
        unit[2 * k + 1 - fixed],
        sparse.csc_matrix(rows),
        limits,
        cones,
        settings,
    ).solve()
    if "Infeasible" in str(result.status):
        return np.inf
    assert "Solved" in str(result.status), result.status
    return result.obj_val if constant is None else result.obj_val**2


def direct_bound(data, name, cutoff):
    program = _linear_program if name in ("l1", "linf") else _cone_program
    return program(data, name, cutoff=cutoff)


def direct_statistic(data, name, constant):
    program = _linear_program if name in ("l1", "linf") else _cone_program
    return program(data, name, constant=constant)


def rational_statistic(data, constant):
    """g(λ) for ℓ1 with no rounding: ship along the best path until none pays."""
    k = len(data.x)
    source, sink = 2 * k, 2 * k + 1
    distance, cost, room = data.distances(), {}, {}

    def add(a, b, price, limit):
        cost[a, b], cost[b, a], room[a, b], room[b, a] = price, -price, limit, 0

    for i, (mean, error) in enumerate(zip(data.mean, data.standard_error, strict=True)):
        weight = 1 / Fraction(error) if error else 10**200
        add(source, i, -Fraction(mean), weight)
        add(k + i, sink, Fraction(mean), weight)
        for j in set(range(k)) - {i}:
            add(i, k + j, Fraction(constant) * Fraction(distance[i, j]), 10**200)
    profit = 0
    while True:
        best, changed = {source: (0, [])}, True
        while changed:
            changed = False
            for (a, b), price in cost.items():
                if room[a, b] and a in best:
                    total = best[a][0] + price
                    if b not in best or total < best[b][0]:
                        best[b], changed = (total, [*best[a][1], (a, b)]), True
        total, path = best.get(sink, (0, []))
        if total >= 0:
            return float(profit)
        amount = min(room[arc] for arc in path)
        profit -= amount * total
        for a, b in path:
            room[a, b] -= amount
            room[b, a] += amount
