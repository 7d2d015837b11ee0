"""Data in the forms that pandas and NumPy hand to users."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import simbounds as sb

X = np.array([[0.0, 1], [2, 5], [3, 4]])
Y = np.array([[1.0, 2, 4], [3, 5, 6], [9, 7, 8]])


def test_a_list_of_masked_rows_is_refused():
    rows = [np.ma.masked_greater(row, 8) for row in Y]
    with pytest.raises(ValueError, match="y has masked entries in row 2"):
        sb.Experiment.from_replications(X, rows)


@pytest.mark.parametrize(("first", "second"), [([0, 1], [1, 0]), ([1, 0], [0, 1])])
def test_numbered_columns_match_by_label(first, second):
    frame = pd.DataFrame(X)
    scale = pd.Series([1.0, 10.0])
    data = sb.Experiment.from_replications(frame[first], Y, scale=scale[second])
    clean = sb.Experiment.from_replications(X, Y, scale=[1, 10])
    assert_array_equal(data.distances(frame[second]), clean.distances())


def test_numbered_and_named_columns_match_by_position():
    numbered, named = pd.DataFrame(X), pd.DataFrame(X, columns=["b", "a"])
    for x, points in [(numbered, named), (named, numbered)]:
        data = sb.Experiment.from_replications(x, Y)
        assert_array_equal(data.distances(points), data.distances())


def test_the_keys_of_a_groupby_are_points():
    runs = pd.DataFrame(X.repeat(3, axis=0), columns=["s", "S"]).assign(y=Y.ravel())
    table = runs.groupby(["s", "S"])["y"].agg(["mean", "std", "count"])
    data = sb.Experiment.from_summaries(table.index, *(table[c] for c in table))
    assert data.names == ("s", "S")
    assert_array_equal(data.x, X)
    assert_array_equal(data.distances(table.index.swaplevel()), data.distances())


def test_an_error_names_the_text_column():
    frame = pd.DataFrame({"a": [1, 2, 3], "note": [1, "late", 3]})
    with pytest.raises(TypeError, match=r"'late' in column 'note'.* row 1"):
        sb.Experiment.from_replications(frame, Y)


def test_an_error_about_a_large_container_is_short():
    with pytest.raises(TypeError, match=r"^x must .* but is .{,60}$"):
        sb.Experiment.from_replications({"a": list(range(1000))}, Y)


def test_a_model_of_one_input_may_return_an_array_of_one_output():
    y = sb.simulate(lambda x, rng: x + rng.normal(), [1, 2], replications=3, rng=1)
    data = sb.Experiment.from_replications([1, 2], y)
    assert_array_equal(data.outputs, y.ravel())
    with pytest.raises(ValueError, match="choose one output"):
        sb.Experiment.from_replications([1, 2], np.tile(y, 2))


def test_outputs_whose_labels_move_are_refused():
    def counts(x, rng):
        return pd.Series(["hit"] * int(x[0]) + ["miss"] * 2).value_counts()

    assert_array_equal(sb.simulate(counts, [3, 4]), [[3, 2], [4, 2]])
    with pytest.raises(sb.SimulationError, match=r"labels \('miss', 'hit'\) at row 1"):
        sb.simulate(counts, [3, 1])


def test_models_match_their_own_names():
    plane = sb.problems.NoisySurface("plane")
    assert plane.mean(pd.DataFrame({"x2": [0.9], "x1": [0.1]})) == 0.2
    assert plane.mean(pd.DataFrame({"x0": [0.1], "x1": [0.9]})) == 0.2
    model, demand = sb.problems.Inventory(), np.full((1, 100), 25)
    policy = pd.DataFrame({"S": [53], "s": [17]})
    for named in policy, policy.iloc[0]:
        assert model.cost(named, demand) == model.cost([17, 53], demand)


def test_too_many_distances_are_refused():
    data = sb.Experiment.from_summaries(np.arange(30_000), np.zeros(30_000), 1, 5)
    with pytest.raises(ValueError, match="distances is 900,000,000, above the limit"):
        data.distances()


def test_a_design_or_its_table_is_not_taken_for_points():
    design = sb.latin_hypercube(4, 2, rng=1)
    with pytest.raises(TypeError, match=r"pass its \.points"):
        sb.simulate(lambda x, rng: x.sum(), design)
    with pytest.raises(ValueError, match="points is a saved design"):
        sb.simulate(lambda x, rng: x.sum(), design.to_frame())
    with pytest.raises(ValueError, match="x is a saved design"):
        sb.Experiment.from_summaries(design.to_frame(), [1, 2, 3, 4], 1, 5)


def test_a_transform_in_single_precision_is_refused():
    fit = sb.z_estimate(sb.equations.mean(1e4 + np.arange(9.0)), design="iid")
    prices = pd.Series([1.1, 2.3], dtype="float32")
    with pytest.raises(ValueError, match=r"astype\(float\)"):
        fit.transform(lambda theta: prices * theta[0])
    cost = fit.transform(lambda theta: prices.astype(float) * theta[0])
    assert_allclose(cost.standard_error, prices * (7.5 / 9) ** 0.5, rtol=1e-6)


@pytest.mark.parametrize("first", [0, 1, 101])
def test_outputs_whose_run_numbers_are_out_of_order_are_refused(first):
    design = sb.latin_hypercube(20, 2, rng=1)
    y = pd.Series(design.points.sum(axis=1), index=first + np.arange(20))
    assert_allclose(
        sb.z_estimate(sb.equations.mean(y), design=design).estimate, y.mean()
    )
    with pytest.raises(ValueError, match="put them in the design's order"):
        sb.z_estimate(sb.equations.mean(y.sort_values()), design=design)


def test_durations_are_named_as_such():
    with pytest.raises(TypeError, match="'5 nanoseconds'"):
        sb.equations.mean(np.array([5, 6], "timedelta64[ns]"))


def test_a_lone_output_keeps_its_name_but_not_its_row_number():
    with pytest.raises(sb.SimulationError, match=r"labels \('miss',\) at row 1"):
        sb.simulate(lambda x, rng: {"hit" if x[0] else "miss": 3}, [1, 0])
    costs = pd.Series([5.0, 7.0])
    y = sb.simulate(lambda x, rng: costs[costs.index == x[0]], [1, 0])
    assert_array_equal(y, [[7], [5]])
