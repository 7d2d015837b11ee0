"""The public calls that no other benchmark times: plots, skips and test problems."""

from functools import partial

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from scipy.stats import qmc

import simbounds as sb

from .harness import duration, ratio, seconds, table

SIZES = (256, 65_536)
SHAPE = sb.Lipschitz(4)


def drawn(plot):
    canvas = FigureCanvasAgg(Figure())
    plot(canvas.figure.subplots())
    canvas.draw()


def sine(k, d, rng):
    x = rng.random((k, d))
    y = sb.problems.NoisySurface("sine", d).replicate(x, 10, rng=rng)
    return sb.Experiment.from_replications(x, y)


def plots(n, rng):
    design, data = sb.latin_hypercube(n, 2, rng=rng), sine(30, 2, rng)
    x = design.points
    results = [
        design,
        sb.z_estimate(sb.equations.mean(x.prod(axis=1)), design=design),
        sb.lipschitz_lower_bound(sine(n, 2, rng), discrepancy="linf"),
        sb.screen(data, x, SHAPE, sb.Minimum()),
        sb.plausibility(data, x, SHAPE, sb.AtLeast(0.5)),
        sb.plausible_interval(data, x, SHAPE),
        sb.integrate(sb.problems.keister(2).f, sb.problems.keister(2).inputs, n=n),
    ]
    scatter = partial(drawn, lambda ax: ax.scatter(*x.T, s=1, c=x[:, 0]))
    for result in results:
        name = f"`{type(result).__name__}.plot`"
        yield name, "a scatter of n points", partial(drawn, result.plot), scatter


def skips(n, rng):
    def skip(engine):
        engine.reset().fast_forward(n).random(1)

    ours, peer = sb.DigitalNet(10, rng=rng), qmc.Sobol(10, rng=rng)
    name = "`reset`, `fast_forward` and one point"
    yield name, "SciPy's `Sobol`", partial(skip, ours), partial(skip, peer)


def goals(n, rng):
    screen = partial(sb.screen, sine(30, 2, rng), rng.random((n, 2)), SHAPE)
    for goal in (sb.Minimum(), sb.AtLeast(0.5), sb.AtMost(-0.5)):
        name = f"`screen` for `{type(goal).__name__}`"
        yield (
            name,
            "for `Maximum`",
            partial(screen, goal),
            partial(screen, sb.Maximum()),
        )


def problems(n, rng):
    surface = sb.problems.NoisySurface("sine", 8)
    for name, f, d in [
        ("borehole", sb.problems.borehole, 8),
        ("ishigami", sb.problems.ishigami, 3),
        ("sobol_g", sb.problems.sobol_g, 8),
        ("genz", sb.problems.genz("gaussian", 8).f, 8),
        ("keister", sb.problems.keister(8).f, 8),
        ("asian_call", sb.problems.asian_call(8).f, 8),
        ("weighted_product", sb.problems.weighted_product(8).f, 8),
        ("NoisySurface", lambda x: surface.replicate(x, 1, rng=rng), 8),
    ]:
        x = rng.random((n, d)) + np.eye(d)[1]  # the borehole needs r > rw
        yield f"`{name}`", "`np.sin` of the points", partial(f, x), partial(np.sin, x)


def tables():
    rows, rng = {}, np.random.default_rng(11)
    for n in SIZES:
        for cases in (plots, skips, goals, problems):
            for name, baseline, *calls in cases(n, rng):
                ours, theirs = seconds(*calls, budget=0.4)
                row = rows.setdefault(name, {"call": name, "baseline": baseline})
                row[f"n = {n:,}"] = f"{ratio(theirs / ours)}, {duration(ours)}"
    yield table(
        "The speed-up, then our time, for n points or candidates. Plots include their "
        "drawing. Only the skip has a peer; the other baselines are for scale.",
        list(rows.values()),
    )
