"""Turns Python's containers into the plain forms that the compiled half takes. It makes all judgements on them."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError, OptionError
from ._simulation import Simulation

Columns = tuple[list[str] | None, NDArray[np.float64], list[int]]
"""Names, values as time by variable, and the first row of each trial."""
Edges = tuple[list[tuple[str, str]], list[str] | None]
"""Sources and targets, and all nodes if the isolated ones are known."""
Request = tuple[list[str] | Columns, list[tuple[str, str]] | None, Edges | None, str]
"""The series, the groups, the truth, and the options as JSON."""


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def settings(options: Mapping[str, Any]) -> str:
    def plain(name: str, value: Any) -> Any:
        if isinstance(value, range) and value and value.step == 1:
            return f"{value[0]}..{value[-1]}"
        if hasattr(value, "tolist"):
            return value.tolist()
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, list | tuple):
            return [plain(name, item) for item in value]
        if isinstance(value, bool):
            return value
        if isinstance(value, str | int | float):
            return str(value)
        raise OptionError(f"{name} cannot be {value!r}")

    return json.dumps({name: plain(name, value) for name, value in options.items() if value is not None})


def series(data: Any, names: Sequence[str] | None, selected: Any, covariates: Any) -> list[str] | Columns:
    if isinstance(data, Simulation):
        return data.names, data.values, np.flatnonzero(np.diff(data.trial, prepend=0)).tolist()
    several = isinstance(data, list | tuple) and len(data) > 0 and (is_path(data[0]) or np.ndim(data[0]) == 2)
    trials = list(data) if several else [data]
    if all(map(is_path, trials)):
        if names is not None:
            raise OptionError("names is for arrays; a file brings its own")
        return [os.fspath(path) for path in trials]
    indexed = any(_is_frame(trial) and _index_tells_time(trial.index) for trial in trials)
    headers, blocks = zip(*(_table(trial, selected, covariates, indexed) for trial in trials), strict=True)
    for number, (header, block) in enumerate(zip(headers, blocks, strict=True), 1):
        if header != headers[0] or block.shape[1] != blocks[0].shape[1]:
            raise InputError(f"trial {number} has other columns than trial 1")
    starts = np.cumsum([0, *map(len, blocks[:-1])]).tolist()
    values = np.concatenate(blocks) if len(blocks) > 1 else blocks[0]
    return headers[0] if names is None else [str(name) for name in names], values, starts


def _is_frame(data: Any) -> bool:
    return hasattr(data, "reset_index") and hasattr(data, "columns")


def _index_tells_time(index: Any) -> bool:
    """An index counts as a time column, so that the rows which dropna() took out are still gaps."""
    counts_rows = index.dtype.kind in "iu" and (np.diff(index) == 1).all()
    return index.dtype.kind in "iufmM" and not counts_rows


def _table(data: Any, selected: Any, covariates: Any, indexed: bool) -> tuple[list[str] | None, NDArray[np.float64]]:
    if _is_frame(data):
        data = _frame_columns(data, selected, covariates, indexed)
    elif isinstance(data, Mapping):
        data = {name: _labelled(column) if _is_among(name, covariates) else column for name, column in data.items()}
    if not isinstance(data, Mapping):
        return None, _numbers(data, "the series", 2)
    columns = [_numbers(column, f'column "{name}"', 1) for name, column in data.items()]
    if len({len(column) for column in columns}) != 1:
        raise InputError("the columns differ in length, or there are none")
    return [str(name) for name in data], np.array(columns).T


def _is_among(name: Any, lists: Any) -> bool:
    lists = [] if lists is None else [str(names) for names in np.atleast_1d(lists)]
    patterns = (pattern.strip() for names in lists for pattern in names.split(","))
    return str(name) in lists or any(str(name) == pattern or fnmatchcase(str(name), pattern) for pattern in patterns)


def _labelled(column: Any) -> Any:
    """Text and categories as the compiled half holds labels: NaNs that carry a hash. Numbers stay as they are."""
    cells = np.asarray(column, dtype=object)
    is_category = str(getattr(column, "dtype", "")) == "category"
    if cells.ndim != 1 or not (is_category or any(isinstance(cell, str | bytes) for cell in cells)):
        return column
    texts, places = np.unique([str(cell) for cell in cells], return_inverse=True)
    hashes = [int.from_bytes(hashlib.sha256(text.encode()).digest()[:6], "big") for text in texts]
    return (np.array(hashes, dtype=np.uint64) | np.uint64(0x7FFD << 48)).view(np.float64)[places]


def _frame_columns(frame: Any, selected: Any, covariates: Any, indexed: bool) -> dict[str, Any]:
    import pandas

    if frame.columns.has_duplicates:
        raise InputError(f'two columns are named "{frame.columns[frame.columns.duplicated()][0]}"')
    if frame.index.nlevels > 1:
        frame = frame.reset_index()
    elif indexed:
        timed = any(str(name).lower() == "time" for name in frame.columns)
        frame = frame.reset_index(names="trial" if frame.index.name == "trial" else "time", drop=timed)
    wanted = selected.split(",") if isinstance(selected, str) else selected
    columns = {}
    for name, column in frame.items():
        if column.dtype.kind in "mM":
            column = (column - column.min()).dt.total_seconds()
        elif _is_among(name, covariates):
            column = _labelled(column)
        elif str(name).lower() == "trial":
            column = pandas.factorize(column)[0]
        elif wanted is not None and str(name) not in wanted and column.dtype.kind not in "biuf":
            continue
        nullable = isinstance(column, pandas.Series) and column.dtype.kind in "biuf"
        columns[str(name)] = column.to_numpy(dtype=float, na_value=np.nan) if nullable else column
    return columns


def _numbers(data: Any, what: str, axes: int) -> NDArray[np.float64]:
    try:
        if np.iscomplexobj(data):
            raise ValueError("it is complex")
        array: NDArray[np.float64] = np.ma.filled(np.ma.asarray(data, dtype=float), np.nan)
    except (TypeError, ValueError) as cause:
        raise InputError(f"{what} does not hold real numbers: {cause}") from None
    if array.ndim != axes:
        wanted = "time by variable, or a list of such trials" if axes == 2 else "one value for each row"
        raise InputError(f"{what} has the shape {array.shape}; it must be {wanted}")
    return np.asarray(array)


def edges(truth: Any) -> Edges:
    if isinstance(truth, Simulation):
        return edges(truth.truth)[0], truth.nodes
    if hasattr(truth, "is_directed"):
        return edges(list(truth.to_directed().edges()))[0], [str(node) for node in truth]
    try:
        by_column = isinstance(truth, Mapping) or hasattr(truth, "columns")
        pairs = zip(truth["source"], truth["target"], strict=True) if by_column else truth
        return [(str(source), str(target)) for source, target in pairs], None
    except (KeyError, TypeError, ValueError):
        raise InputError("a truth is a file, a graph, (source, target) pairs, or a table with those columns") from None


def link_rows(table: Any) -> list[tuple[str, str, float | None, bool | None]]:
    def cells(name: str) -> list[Any]:
        column = table[name]
        return column.to_numpy(dtype=object, na_value=None).tolist() if hasattr(column, "to_numpy") else list(column)

    try:
        calls = cells("significant") if "significant" in table else [None] * len(cells("score"))
        rows = zip(cells("source"), cells("target"), cells("score"), calls, strict=True)
        return [(str(a), str(b), score, None if call is None else bool(call)) for a, b, score, call in rows]
    except (KeyError, TypeError, IndexError):
        raise InputError("a link table needs the columns source, target and score") from None
