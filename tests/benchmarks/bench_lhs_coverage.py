"""How often Part II's intervals cover, and how well its standard errors fit."""

from functools import cache

import numpy as np
from scipy import stats
from scipy.stats import qmc

import simbounds as sb
from simbounds import equations
from tests.lhs import coverage
from tests.lhs.coverage import KINDS, MODELS, Model, repeat, score

from .harness import mark, table

DESIGNS = 2000


def cells(model, n, draw, true, kinds, analyse, rng, *, designs=DESIGNS, narrow=True):
    """The worst coverage and the worst ratio for each kind of parameter."""
    covered, ratio = score(repeat(model, n, draw, designs, rng, analyse), true)
    independent = cache(
        lambda: score(repeat(model, n, None, DESIGNS, rng, analyse), true)
    )
    row = {}
    for kind, parameters in kinds.items():
        low = [k for k in parameters if covered[k] < 0.93]
        text = f"{100 * covered[parameters].min():.1f}"
        if low:
            peer = independent()[0][low].max()
            text = mark(f"{text} [{100 * peer:.1f}]", peer < 0.93)
        judged = narrow and n >= 25 * model.dimension and kind not in model.additive
        worst = ratio[parameters].max()
        excess = mark(f"{worst:.2f}", worst <= 1.3)
        space = "\N{NO-BREAK SPACE}" if worst <= 1.3 else " "  # a miss is too wide
        row[kind] = f"{text},{space}{excess}" if judged else text
    return row


def grid(draw, sizes, rng):
    for name, model in MODELS.items():
        for n in sizes(
            max(4 * -(-25 * model.dimension // 4), 100 * (name == "one input"))
        ):
            true = coverage.truth(name)
            row = cells(model, n, draw, true, KINDS, coverage.summarize, rng)
            yield {"model": f"{name} ({model.dimension})", "n": f"{n:,}", **row}


def regressions(x, y, design):
    x = x[:, 0]
    equation = equations.stack(
        equations.glm(x, y / (1 + y), "binomial"),
        equations.glm(x, y, "poisson"),
        equations.glm(x, y, "gamma"),
        equations.huber(x, y),
    )
    return coverage.results(sb.z_estimate(equation, design=design))


def other_regressions(rng):
    kinds = {"binomial": [0, 1], "Poisson": [2, 3], "gamma": [4, 5], "Huber": [6, 7]}
    for name in "borehole", "jump":
        model = MODELS[name]
        x = next(coverage.sobol_blocks(model, 1, 2**20))
        true = regressions(x, model.function(x), "iid")[0]
        for n in 40, 200, 1000:
            row = cells(model, n, coverage.single, true, kinds, regressions, rng)
            yield {"model": f"{name} ({model.dimension})", "n": f"{n:,}", **row}


def scipy_designs(rng):
    model, true = MODELS["Ishigami"], coverage.truth("Ishigami")
    for name, options, designs in [
        ("centred", {"scramble": False}, DESIGNS),
        ("strength 2", {"strength": 2}, DESIGNS),
        ("optimized", {"optimization": "random-cd"}, DESIGNS // 10),
    ]:

        def draw(n, inputs, rng, options=options):
            unit = qmc.LatinHypercube(3, rng=rng, **options).random(n)
            return sb.Design.from_points(np.pi * (2 * unit - 1), inputs)

        row = cells(
            model,
            121,
            draw,
            true,
            KINDS,
            coverage.summarize,
            rng,
            designs=designs,
            narrow=False,
        )
        yield {"design": name, "designs": f"{designs:,}", **row}


def rare_interactions(rng):
    for height in 1, 2, 4:
        row = {"height of the corner": f"{height} sd"}
        for n in 40, 200, 1000:
            edge = 1 - (1.5 / n) ** 0.5
            model = Model(
                lambda u, h=height, edge=edge: (
                    12**0.5 * u[:, 0] + h * (u > edge).all(1)
                ),
                2,
                3**0.5 + height * 1.5 / n,
            )
            kind = {f"n = {n:,}": [0]}
            row |= cells(
                model,
                n,
                coverage.single,
                model.mean,
                kind,
                coverage.mean_only,
                rng,
                narrow=False,
            )
        yield row


def long_tails(rng):
    for name, law, d in [
        ("lognormal, σ = 1", stats.lognorm(1), 10),
        ("lognormal, σ = 1.5", stats.lognorm(1.5), 3),
        ("Pareto, index 3", stats.pareto(3), 3),
        ("log-logistic, shape 2.5", stats.fisk(2.5), 8),
        ("Weibull, shape 0.3", stats.weibull_min(0.3), 12),
        ("Fréchet, shape 2.2", stats.invweibull(2.2), 6),
        ("Lomax, shape 4", stats.lomax(4), 25),
    ]:
        model = Model(lambda x: x.sum(axis=1), [law] * d, d * law.mean())
        row = {"inputs": f"{name} ({d})"}
        for label, n, draw in [
            ("n = 100", 100, coverage.single),
            ("n = 1,000", 1000, coverage.single),
            ("four replicates of 250", 1000, coverage.replicated),
        ]:
            kind, mean = {label: [0]}, coverage.mean_only
            row |= cells(model, n, draw, model.mean, kind, mean, rng, narrow=False)
        yield row


def tables():
    rng = np.random.default_rng(0)
    yield table(
        f"Single designs, {DESIGNS:,} to a row; the number of inputs follows each "
        "model. A cell gives the coverage of the 95% interval in percent (standard "
        "error 0.5), then the mean standard error over the true spread. The ratio "
        "is shown where n ≥ 25d and ψ has an interaction, and should be at most "
        "1.3. Coverage below 93 is followed in brackets by that of the usual "
        "interval on independent runs, and is a miss if that reaches 93. Each cell "
        "is the worse of its parameters: the 0.5 and 0.9 quantiles; the intercept "
        "and slope on the first input; and, through `transform`, the standard "
        "deviation and the gap between the quantiles. At n = 40 the 0.9 quantile's "
        "interval often has an infinite end.",
        list(grid(coverage.single, lambda n: (40, n, 4000), rng)),
    )
    yield table(
        "The same for four replicates of n/4 rows.",
        list(grid(coverage.replicated, lambda n: (n,), rng)),
    )
    yield table(
        "The same for a design of n/4 rows, extended twice.",
        list(grid(coverage.extended, lambda n: (n,), rng)),
    )
    yield from further_tables()


def further_tables():
    rng = np.random.default_rng(1)
    yield table(
        "The other regressions on the first input, from single designs. The binomial "
        "model is fitted to y/(1 + y).",
        list(other_regressions(rng)),
    )
    yield table(
        "Coverage for the Ishigami function on SciPy's designs of 121 rows, whose "
        "permutations or offsets aren't uniform, so that no theorem here applies.",
        list(scipy_designs(rng)),
    )
    yield table(
        "The limit of any narrow interval: coverage for the mean of a linear function "
        "plus a raised corner of the square, which holds 1.5 of the n runs on average. "
        "About one design in five misses the corner and looks exactly additive.",
        list(rare_interactions(rng)),
    )
    yield table(
        "Coverage for the mean of a sum of long-tailed inputs. The least half-width "
        "was tuned on sums like the first four, and not on the last three.",
        list(long_tails(rng)),
    )
