"""Turns the containers of a series into plain variables. The compiled half reads those by the rules of a file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError, OptionError
from ._simulation import Simulation

# Added to the times of a joined recording at each joint, which makes that a seam.
PAUSE_SECONDS = 1e4


@dataclass(frozen=True)
class Matrix:
    names: list[str] | None
    values: NDArray[np.float64]


@dataclass(frozen=True)
class Variable:
    name: str
    axes: list[tuple[str, int]]
    kind: str
    """numbers, seconds, texts or categories."""
    is_index: bool
    numbers: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    texts: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Variables:
    variables: list[Variable]
    is_table: bool
    """Otherwise they are arrays with named axes."""


def parts(data: Any, names: Sequence[str] | None, options: dict[str, Any]) -> list[Matrix | Variables]:
    """A list has a part for each item. `options` may gain channels to exclude."""
    if isinstance(data, Simulation):
        return [Matrix(data.names, trial) for trial in np.split(data.values, np.flatnonzero(np.diff(data.trial)) + 1)]
    several = isinstance(data, list | tuple) and len(data) > 0 and (_library(data[0]) == "mne" or _is_table(data[0]))
    return [_named(_part(item, options), names) for item in (data if several else [data])]


def columns(table: Any) -> list[tuple[Any, Any]] | None:
    """The names and columns of a dict, or of a table of pandas, polars or pyarrow."""
    if isinstance(table, Mapping) or (_library(table) == "pandas" and hasattr(table, "columns")):
        return list(table.items())
    names = getattr(table, "column_names", getattr(table, "columns", None))
    if isinstance(table, np.ndarray) and table.dtype.names:
        names = table.dtype.names
    return None if names is None else [(name, table[name]) for name in names]


def texts(column: Any) -> list[str]:
    """A missing cell is empty."""
    if _library(column) == "pandas":
        cells = column.to_numpy(dtype=object, na_value=None)
    else:
        cells = np.asarray(column, dtype=object)
    return [
        "" if cell is None or cell != cell else cell.decode() if isinstance(cell, bytes) else str(cell)
        for cell in cells.flat
    ]


def _library(data: Any) -> str:
    """That of the class or of one that it extends, so that nothing is imported to ask."""
    libraries = (kind.__module__.partition(".")[0] for kind in type(data).__mro__)
    return next((name for name in libraries if name in ("pandas", "xarray", "mne")), "")


def _is_table(data: Any) -> bool:
    return _library(data) == "xarray" or columns(data) is not None or np.ndim(data) == 2


def _part(data: Any, options: dict[str, Any]) -> Matrix | Variables:
    if _library(data) == "mne":
        return _of_mne(data, options)
    if _library(data) == "xarray":
        arrays = data.data_vars if hasattr(data, "data_vars") else {data.name or "values": data}
        held = [*arrays.items(), *data.coords.items()]
        return Variables([_variable(name, one.values, name in data.coords, one.dims) for name, one in held], False)
    if (found := columns(data)) is None:
        values = _numbers(data, "the series")
        if values.ndim != 2:
            raise InputError(
                f"the series has the shape {values.shape}; it must be time by variable, or a list of such trials"
            )
        return Matrix(None, values)
    levels = [data.index.get_level_values(at) for at in range(data.index.nlevels)] if _library(data) == "pandas" else []
    index = [_variable("" if level.name is None else level.name, level, True) for level in levels]
    return Variables([*(_variable(name, column, False) for name, column in found), *index], True)


def _of_mne(recording: Any, options: dict[str, Any]) -> Variables:
    """Raw or Epochs. Unless `select` says otherwise, the nodes are the good data channels."""
    kinds = recording.get_channel_types()
    other = {
        "stim",
        "eog",
        "ecg",
        "emg",
        "resp",
        "misc",
        "ref_meg",
        "chpi",
        "syst",
        "ias",
        "exci",
        "bio",
        "gsr",
        "temperature",
    }
    other = other if set(kinds) - other else {"stim"}
    unwanted = [
        name
        for name, kind in zip(recording.ch_names, kinds, strict=True)
        if kind in other or name in recording.info["bads"]
    ]
    if options.get("select") is None:
        options["exclude"] = [*np.atleast_1d(options.get("exclude") or []), *unwanted]
    times, axes = recording.times, ["channel", "time"]
    if hasattr(recording, "first_time"):
        values, marks = recording.get_data(reject_by_annotation="NaN", verbose=False), recording.annotations
        joints = [
            onset for onset, word in zip(marks.onset, marks.description, strict=True) if word.upper().startswith("EDGE")
        ]
        rows = np.sort(np.round((np.array(joints) - recording.first_time) * recording.info["sfreq"]))
        times = times + PAUSE_SECONDS * np.searchsorted(rows, np.arange(len(times)), side="right")
    else:
        values = recording.get_data()
        axes = ["trial", *axes][-values.ndim :]
    channels = _variable("channel", np.array(recording.ch_names), True, ["channel"])
    time = replace(_variable("time", times, True, ["time"]), kind="seconds")
    return Variables([_variable("values", values, False, axes), channels, time], False)


def _variable(name: Any, column: Any, is_index: bool, axes: Sequence[Any] | None = None) -> Variable:
    dtype = str(getattr(column, "dtype", ""))
    if _library(column) == "pandas":
        times = getattr(column, "dt", column) if dtype.startswith(("period", "datetime")) else None
        if times is not None:
            column = (
                times.to_timestamp()
                if dtype.startswith("period")
                else column
                if times.tz is None
                else times.tz_convert(None)
            )
        elif column.dtype.kind in "biuf":
            column = column.to_numpy(dtype=float, na_value=np.nan)
    cells = np.asanyarray(column)
    if axes is None and cells.ndim != 1:
        raise InputError(f'column "{name}" has the shape {cells.shape}; it must have one value for each row')
    plain = Variable(
        str(name), list(zip(map(str, ["row"] if axes is None else axes), cells.shape, strict=True)), "numbers", is_index
    )
    if dtype.lower().startswith(("categor", "enum")):
        return replace(plain, kind="categories", texts=texts(column))
    if cells.dtype == object and cells.size and hasattr(cells.flat[0], "calendar"):
        # A model's calendar has dates that NumPy's lacks.
        cells = (cells - cells.flat[0]).astype("timedelta64[ms]")
    if cells.dtype.kind in "mM":
        elapsed = cells - np.datetime64(0, "s") if cells.dtype.kind == "M" else cells
        return replace(plain, kind="seconds", numbers=np.ravel(elapsed / np.timedelta64(1, "s")))
    if cells.dtype.kind in "OUST":
        return replace(plain, kind="texts", texts=texts(column))
    return replace(plain, numbers=np.ravel(_numbers(cells, f'column "{name}"')))


def _named(part: Matrix | Variables, names: Sequence[str] | None) -> Matrix | Variables:
    if names is None:
        return part
    if isinstance(part, Matrix):
        return replace(part, names=[str(name) for name in names])
    if not part.is_table or len(names) != sum(not variable.is_index for variable in part.variables):
        raise OptionError("names needs an array or a table, and one name for each of its columns")
    renamed = [replace(variable, name=str(name)) for variable, name in zip(part.variables, names, strict=False)]
    return replace(part, variables=renamed + part.variables[len(names) :])


def _numbers(data: Any, what: str) -> NDArray[np.float64]:
    try:
        if np.iscomplexobj(data):
            raise ValueError("it is complex")
        return np.asarray(np.ma.filled(np.ma.asarray(data, dtype=float), np.nan))
    except (TypeError, ValueError) as cause:
        raise InputError(f"{what} does not hold real numbers: {cause}") from None
