"""Turns what users pass into clean arrays and numbers, or says what is wrong."""

import math
import numbers
import reprlib
from collections.abc import Hashable, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._types import Floats, Mask

Names = tuple[Hashable, ...]

MAX_VALUES = 500_000_000
# The column that marks the table of a saved design, which no part may take for points.
DESIGN_COLUMN = "lhs_format"

_ROWS_SHOWN = 5


def first_rows(bad: Mask) -> str:
    """Name the first rows, counted from 0, in which `bad` has a true entry."""
    bad = np.atleast_1d(bad)
    rows = np.flatnonzero(bad.reshape(len(bad), -1).any(axis=1))
    listed = ", ".join(map(str, rows[:_ROWS_SHOWN]))
    more = f" and {len(rows) - _ROWS_SHOWN} more" if len(rows) > _ROWS_SHOWN else ""
    return f"row{'s' * (len(rows) > 1)} {listed}{more}"


def _apparent_shape(value: Any) -> tuple[int, ...]:
    """The shape that `value` would have as an array, found without making one."""
    if isinstance(value, list | tuple | range):
        return (len(value), *_apparent_shape(value[0])) if value else (0,)
    return getattr(value, "shape", ())


def real_array(value: ArrayLike, name: str) -> Floats:
    """`value` as a C-ordered float64 array, which may share its memory."""
    # A range, a broadcast array or a repeated row takes no memory until converted.
    if (size := math.prod(_apparent_shape(value))) > MAX_VALUES:
        raise _above_limit(f"the size of {name}", size, MAX_VALUES)
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(f"the rows of {name} must all have the same length") from None
    # Converting drops masks, also those of a list's rows.
    rows = value if array.ndim > 1 and isinstance(value, list | tuple) else ()
    if np.ma.MaskedArray in map(type, rows):
        value = np.ma.array(value)
    if np.ma.isMaskedArray(value) and np.ma.is_masked(value):
        raise ValueError(
            f"{name} has masked entries in {first_rows(np.ma.getmaskarray(value))}; "
            "supply their values"
        )
    if array.dtype.kind not in "biuf":
        _require_real(array, name, column_names(value))
    return np.asarray(array, dtype=np.float64, order="C")


def _require_real(array: np.ndarray, name: str, columns: Names | None) -> None:
    bad = np.ones(array.shape, dtype=bool)
    if array.dtype.kind == "O":
        real = numbers.Real | Decimal | np.bool_
        others = {k for k in set(map(type, array.flat)) if not issubclass(k, real)}
        if not others:
            return
        bad.flat[:] = [type(entry) in others for entry in array.flat]
    if not bad.any():
        return
    first = array[bad][:1]
    # As a Python object, a time in nanoseconds would look like a plain number.
    entry = (first.astype(str) if array.dtype.kind in "mM" else first).tolist()[0]
    if not array.ndim:
        raise TypeError(
            f"{name} must hold real numbers, as a list, array or frame does, but is "
            + reprlib.repr(entry)
            + "; pass its .points" * hasattr(entry, "points")
        )
    column = ""
    if columns and array.ndim == 2:
        column = f" in column {columns[bad.argmax() % len(columns)]!r}"
    raise TypeError(
        f"{name} must hold real numbers, but has {reprlib.repr(entry)}{column}; "
        f"convert or supply the entries in {first_rows(bad)}"
    )


def finite_array(
    value: ArrayLike, name: str, *, remedy: str = "supply finite values"
) -> Floats:
    """Like `real_array`, and refuses NaN and infinity."""
    array = real_array(value, name)
    finite = np.isfinite(array)
    if not finite.all():
        raise ValueError(f"{name} has NaN or inf in {first_rows(~finite)}; {remedy}")
    return array


def column_labels(value: Any) -> Names | None:
    """The column labels of a frame, or the level names of a MultiIndex."""
    value = levels_as_columns(value)
    return tuple(value.columns) if hasattr(value, "columns") else None


def column_names(value: Any) -> Names | None:
    """The column labels, unless they are only positions."""
    labels = column_labels(value)
    return labels if _are_names(labels) else None


def _are_names(labels: Sequence[Hashable] | None) -> bool:
    return labels is not None and tuple(labels) != tuple(range(len(labels)))


def levels_as_columns(value: Any) -> Any:
    """A MultiIndex, such as the keys of a groupby, as a frame."""
    return value.to_frame() if hasattr(type(value), "levels") else value


def points(
    value: ArrayLike,
    name: str,
    *,
    dimension: int | None = None,
    names: Sequence[Hashable] | None = None,
) -> Floats:
    """`value` as finite rows of shape (n, d), with a frame's columns put in the
    order of `names`."""
    value = levels_as_columns(value)
    given = column_labels(value)
    if DESIGN_COLUMN in (given or ()):
        raise ValueError(
            f"{name} is a saved design, whose lhs_ columns are not inputs; select the "
            "inputs' columns, or pass Design.from_frame(table).points"
        )
    array = finite_array(value, name)
    if array.ndim == 1 and (dimension in (None, 1) or array.size == 0):
        array = array.reshape(-1, dimension or 1)
    if given is not None and len(set(given)) < len(given):
        raise ValueError(f"{name} has repeated column names: {list(given)}")
    if given is not None and names is not None and given != tuple(names):
        array = np.ascontiguousarray(array[:, column_order(given, names, name)])
    if array.ndim != 2 or not array.shape[1] or dimension not in (None, array.shape[1]):
        raise ValueError(
            f"{name} must have shape (n, {dimension or 'd'}), a row for each point, "
            f"but has shape {np.shape(value)}"
        )
    return array


def column_order(given: Names, names: Sequence[Hashable], name: str) -> list[int]:
    """Where each of `names` is in `given`. Mere positions leave the order as it is."""
    if set(given) == set(names):
        return [given.index(label) for label in names]
    if _are_names(given) and _are_names(names):
        raise ValueError(
            f"{name} must have the columns {list(names)}, but has {list(given)}"
        )
    return list(range(len(given)))


def same_rows(**arguments: Any) -> None:
    """Require equal lengths, and equal indexes among pandas arguments."""
    lengths = {name: len(value) for name, value in arguments.items()}
    if len(set(lengths.values())) > 1:
        counts = ", ".join(f"{name} has {n}" for name, n in lengths.items())
        raise ValueError(f"the numbers of rows must be equal, but {counts}")
    indexes = [(n, v.index) for n, v in arguments.items() if hasattr(v, "iloc")]
    for name, index in indexes[1:]:
        if not index.equals(indexes[0][1]):
            differ = np.asarray(index.to_flat_index() != indexes[0][1].to_flat_index())
            raise ValueError(
                f"the indexes of {indexes[0][0]} and {name} differ in "
                f"{first_rows(differ)}; align them, or pass arrays to match by position"
            )


def number(value: Any, name: str, *, minimum: float = -np.inf) -> float:
    """`value` as one finite float."""
    array = np.asarray(value)
    if array.ndim or array.dtype.kind not in "iuf":
        raise TypeError(f"{name} must be one real number, not {value!r}")
    if not np.isfinite(array):
        raise ValueError(f"{name} must be finite, not {value}")
    if array < minimum:
        raise ValueError(f"{name} must be at least {minimum:g}, not {value}")
    return float(array)


def count(value: Any, name: str, *, minimum: int = 1, limit: int | None = None) -> int:
    """`value` as an int; a whole float such as 1e6 will do."""
    if type(value) is not int and not number(value, name).is_integer():
        raise ValueError(f"{name} must be a whole number, not {value}")
    if value < minimum:
        raise ValueError(f"{name} must be at least {minimum}, not {value}")
    if limit is not None and value > limit:
        raise _above_limit(name, int(value), limit)
    return int(value)


def _above_limit(name: str, value: int, limit: int) -> ValueError:
    return ValueError(f"{name} is {value:,}, above the limit of {limit:,}")


def confidence_level(value: Any) -> float:
    """`value` as a probability strictly between 0 and 1."""
    level = number(value, "confidence_level")
    if not 0 < level < 1:
        hint = f"; for {level:g}% pass {level / 100:g}" if 1 < level < 100 else ""
        raise ValueError(
            f"confidence_level must be strictly between 0 and 1, not {value}{hint}"
        )
    return level


def choice(value: Any, name: str, options: Sequence[str]) -> str:
    """`value` as one of `options`."""
    if not isinstance(value, str) or value not in options:
        listed = ", ".join(map(repr, options))
        raise ValueError(f"{name} must be one of {listed}, not {value!r}")
    return value


def flag(value: Any, name: str) -> bool:
    """`value` as a bool; text such as "False" would otherwise count as true."""
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)
