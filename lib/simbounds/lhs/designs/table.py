"""The table in which a design is saved. The API reference describes the format."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ... import _checks
from ..._inputs import Inputs, as_inputs
from ..._types import Floats, Ints
from ..equation import FAILED_RUNS
from .latin_check import replicate_numbers, rounding, snap_to_strata
from .table_inputs import JOINT, describe, rebuild

FORMAT = 1
_COUNTERS = ["lhs_format", "lhs_rows", "lhs_row", "lhs_replicate"]
_HEADER = re.compile(r"lhs_unit\[(\d+)/(\d+)\](?: (.*))? ~ (\w+(?:\(.*\))?)", re.DOTALL)
_RESTORE = "Restore it from the table that Design.to_frame made"


class Saved(NamedTuple):
    unit: Floats
    points: Floats
    replicate: Ints
    names: _checks.Names | None
    inputs: Inputs | None
    joint: bool
    labels: Any  # the pandas index of the rows
    numbers: Ints | None  # each row's lhs_row; None counts them from 0


def write(saved: Saved) -> Any:
    n, d = saved.unit.shape
    names = saved.names or [f"x{j}" for j in range(d)]
    if len(set(map(str, names))) < d or any(str(c).startswith("lhs_") for c in names):
        raise ValueError(
            "to be saved, the inputs' names must differ as text and not start with "
            f"'lhs_', but they are {list(names)}"
        )
    columns: dict[Any, Any] = dict(zip(names, saved.points.T, strict=True))
    numbers = np.arange(n) if saved.numbers is None else saved.numbers
    columns.update(zip(_COUNTERS, [FORMAT, n, numbers, saved.replicate], strict=True))
    for j, description in enumerate(describe(saved.inputs, saved.joint, d)):
        name = f" {names[j]}" if saved.names else ""
        columns[f"lhs_unit[{j + 1}/{d}]{name} ~ {description}"] = saved.unit[:, j]
    return pd.DataFrame(columns, index=saved.labels)


def read(frame: Any, inputs: Any) -> Saved:
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"frame must be a pandas DataFrame, not {type(frame)}")
    text = [str(label) for label in frame.columns]
    version = frame.iloc[:, _place(text, "lhs_format")].dropna()
    if len(version) and not (pd.to_numeric(version, errors="coerce") == FORMAT).any():
        raise ValueError(
            f"the table has lhs_format {version.iloc[0]}, and this release reads "
            f"{FORMAT}; upgrade simbounds"
        )
    headers = _unit_headers(text)
    d = len(headers)
    named = headers[0][3] is not None
    names = [header[3] if named else f"x{j}" for j, header in enumerate(headers)]
    wanted = [*names, *(header[0] for header in headers), *_COUNTERS]
    table = frame.iloc[:, [_place(text, name) for name in wanted]]
    table = table[table.notna().any(axis=1).to_numpy()]  # spreadsheets add blank rows
    values = np.array(
        [
            _checks.finite_array(column, f"column {name!r}", remedy=_RESTORE.lower())
            for name, (_, column) in zip(wanted, table.items(), strict=True)
        ]
    ).T
    points, stored = values[:, :d].copy("F"), values[:, d : 2 * d]
    _require_every_row(sizes=values[:, -3], rows=values[:, -2])
    replicate = replicate_numbers(values[:, -1])
    slack = rounding(stored)
    remedy = f"It was edited, sorted on its own or rounded too far. {_RESTORE}"
    unit = snap_to_strata(stored, slack, replicate, wanted[d : 2 * d], remedy)
    descriptions = [header[4] for header in headers]
    labels = tuple(table.columns[:d]) if named else None
    known = rebuild(descriptions) if inputs is None else _given(inputs, names, named)
    joint = descriptions[0] == JOINT
    _require_matching_points(points, unit, 2 * slack, known, joint, names)
    numbers = values[:, -2].astype(np.int64)
    return Saved(unit, points, replicate, labels, known, joint, table.index, numbers)


def _place(labels: list[str], name: str) -> int:
    if (count := labels.count(name)) != 1:
        raise ValueError(
            f"the table needs one column {name!r}, and has {count}. Keep all the "
            "columns of Design.to_frame under their own names, and check the "
            "separator; for a design made elsewhere, use Design.from_points"
        )
    return labels.index(name)


def _unit_headers(labels: list[str]) -> list[re.Match[str]]:
    matches = map(_HEADER.fullmatch, labels)
    headers = sorted(filter(None, matches), key=lambda header: int(header[1]))
    found = [(int(header[1]), int(header[2])) for header in headers]
    if not found or found != [(j + 1, len(found)) for j in range(len(found))]:
        raise ValueError(
            "the table needs one column 'lhs_unit[j/d] ...' for each of its d inputs, "
            f"but has {[f'{j}/{d}' for j, d in found]}. {_RESTORE}, headers included"
        )
    return headers


def _require_every_row(sizes: Floats, rows: Floats) -> None:
    if not len(rows):
        raise ValueError("the table has no rows")
    if sizes.min() < sizes.max() or len(np.unique(rows)) < len(rows):
        raise ValueError(
            "the table repeats rows or mixes designs: each lhs_row must appear once. "
            "After extend, save the extended design as a whole"
        )
    if len(rows) < sizes[0]:
        absent = np.setdiff1d(np.arange(len(rows) + 1), rows)[0]
        raise ValueError(
            f"the table has {len(rows)} of the design's {sizes[0]:.0f} rows, and the "
            f"first one missing has lhs_row {absent}; {FAILED_RUNS}"
        )
    if len(rows) > sizes[0]:
        raise ValueError(
            f"the table has {len(rows)} rows and the design {sizes[0]:.0f}; add runs "
            "with Design.extend"
        )


def _given(inputs: Any, names: list[str], named: bool) -> Inputs:
    if named and isinstance(inputs, dict):
        by_name = {str(name): marginal for name, marginal in inputs.items()}
        if set(by_name) != set(names):
            raise ValueError(f"inputs must have the names {names}, not {list(inputs)}")
        inputs = {name: by_name[name] for name in names}
    known = as_inputs(inputs)
    if known.dimension != len(names):
        raise ValueError(f"inputs must have dimension {len(names)}, like the table")
    return known


def _require_matching_points(
    points: Floats,
    unit: Floats,
    slack: Floats,
    inputs: Inputs | None,
    joint: bool,
    names: list[str],
) -> None:
    """Catch a column of points that no longer belongs to its place in the cube."""
    if joint:
        # Rounding in the cube moves the normal scores far only in the tails.
        central = np.all(np.abs(unit - 0.5) < 0.5 - 500 * slack, axis=1)
        if inputs is None:
            scores = np.column_stack([np.ones(len(unit)), ndtri(unit)])
            expected = scores @ np.linalg.lstsq(scores[central], points[central])[0]
        else:
            expected = inputs.from_unit(unit)
        low = high = np.where(central[:, None], expected, points)
    elif inputs is None:  # all we know is that the points rise with the cube
        ranks = np.lexsort([points, unit], axis=0).argsort(axis=0)
        low = high = np.take_along_axis(np.sort(points, axis=0), ranks, axis=0)
    else:
        low = inputs.from_unit(np.maximum(unit - slack, 1e-16))
        high = inputs.from_unit(np.minimum(unit + slack, 1 - 1e-16))
    spread = np.ptp(np.quantile((low + high) / 2, [0.1, 0.9], axis=0), axis=0)
    # A column that hardly varies, like a path at time 0, is allowed its rounding.
    fixed = spread <= 1e-7 * joint * spread.max()
    rounded = 1e-5 * np.abs(points) + 1e-6 * joint * max(spread.max(), 1)
    allowed = np.where(fixed, rounded, 0.01 * spread)
    wrong = (points < low - allowed) | (points > high + allowed)
    if wrong.any():
        j = int(wrong.any(axis=0).argmax())
        raise ValueError(
            f"column {names[j]!r} doesn't match the design in "
            f"{_checks.first_rows(wrong[:, j])}: it was edited, sorted on its own or "
            f"rounded too far, or inputs is wrong. {_RESTORE}"
        )
