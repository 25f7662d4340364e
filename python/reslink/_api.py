from __future__ import annotations

import json
import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _inputs, _native, _series
from ._errors import InputError, OptionError
from ._result import Result
from ._simulation import Simulation

Path = str | os.PathLike[str]
Progress = bool | Callable[[float, str], object]
"""Whether to show the reading and the progress on stderr, or a function of the share done and a line of text."""


def infer(
    series: Any,
    *,
    names: Sequence[str] | None = None,
    groups: Path | Mapping[str, str] | None = None,
    truth: Any = None,
    forbid: Any = None,
    progress: Progress = True,
    **options: Any,
) -> Result:
    """Infers the links of a recording.

    series: an array (time by variable), a table of pandas, polars or pyarrow, a dict of columns, an xarray array or
        dataset, MNE's Raw or Epochs, a file or a Simulation; a list is read as several files are.
    names: the names of an array's columns.
    groups: "left-right", a file, or a dict from variable to node.
    truth: a file, a networkx graph, (source, target) pairs, or a table with those two columns.
    forbid: links that cannot be, as a file, pairs or a table; * stands for any text.
    options: those of `reslink infer`, such as method="granger", lags="1..5", workers=2 or out="folder".
        covariates=["rain", "weekday"] names columns to condition on, which may hold text or categories.
    """
    request = _request(series, names, groups, truth, forbid, options)
    with _shown(progress) as show:
        return Result(_native.infer(request, show, lambda note: progress is True and print(note, file=sys.stderr)))


@dataclass(frozen=True)
class Series:
    """A recording as `infer` gets it."""

    values: NDArray[np.float64] = field(repr=False)
    """Time by variable. NaN is a gap."""
    names: list[str]
    trial_starts: list[int]
    jumps: list[int]
    """Other rows that do not follow the one before."""
    interval: float | None
    """In seconds for dates and rates, and otherwise in the unit of the times."""


def read(series: Any, *, names: Sequence[str] | None = None, **options: Any) -> Series:
    """Reads a series as `infer` would with the same options, and infers nothing."""
    found, values, starts, jumps, interval = _native.read(_request(series, names, None, None, None, options))
    return Series(np.frombuffer(values).reshape(len(found), -1).T, found, starts, jumps, interval)


def simulate(system: str, **options: Any) -> Simulation:
    """Simulates a network. The systems and options are those of `reslink simulate`."""
    names, values, starts, groups, nodes, edges, summary = _native.simulate(system, _inputs.settings(options))
    matrix = np.frombuffer(values).reshape(len(names), -1).T
    trial = np.searchsorted(starts, np.arange(len(matrix)), side="right")
    truth = {name: [edge[at] for edge in edges] for at, name in enumerate(["source", "target", "weight", "lag"])}
    return Simulation(matrix, names, trial, dict(groups), nodes, truth, json.loads(summary))


def evaluate(links: Any, truth: Any, **options: Any) -> dict[str, Any]:
    """AUROC, AUPRC, confusion counts and the curve ("roc") of links against a truth.

    links: a Result, a result folder, a file, or a table with the columns source, target and score.
    truth: as for `infer`.
    options: those of `reslink evaluate`.
    """
    edges = _truth(truth, options)
    if isinstance(links, Result):
        links = links._native
    elif not _inputs.is_path(links):
        links = _inputs.table(links)
    if links is None:
        raise InputError("links are a result, a file, or a table with the columns source, target and score")
    fields, curve = _native.evaluate(links, edges, _inputs.settings(options))
    return {**json.loads(fields), "roc": curve and dict(curve)}


@dataclass(frozen=True)
class Cluster:
    """A running `reslink coordinator`, reached through its connection file or state folder, or else the default one."""

    connection: Path | None = None

    def submit(
        self,
        series: Any,
        *,
        names: Sequence[str] | None = None,
        groups: Path | Mapping[str, str] | None = None,
        truth: Any = None,
        forbid: Any = None,
        **options: Any,
    ) -> Job:
        """Sends a job, with the arguments of `infer`, and returns at once."""
        return Job(self, _native.submit(self.connection, _request(series, names, groups, truth, forbid, options)))


@dataclass(frozen=True)
class Job:
    """A job on a cluster. `Job(cluster, id)` finds it again from another process."""

    cluster: Cluster
    id: str

    def status(self) -> dict[str, Any]:
        return dict(json.loads(_native.status(self.cluster.connection, self.id)))

    def cancel(self) -> None:
        _native.cancel(self.cluster.connection, self.id)

    def result(self, *, progress: Progress = True) -> Result:
        """Waits for the job. Ctrl-C ends the wait and leaves the job running."""
        with _shown(progress) as show:
            return Result(_native.wait(self.cluster.connection, self.id, show))


def _request(series: Any, names: Any, groups: Any, truth: Any, forbid: Any, options: dict[str, Any]) -> _inputs.Request:
    if isinstance(series, Simulation):
        groups, truth = groups or series.groups or None, series if truth is None else truth
    pairs = [(str(variable), str(node)) for variable, node in groups.items()] if isinstance(groups, Mapping) else None
    options["groups"] = groups if pairs is None else None
    edges = _truth(truth, options)
    forbidden = [] if forbid is None or _inputs.is_path(forbid) else _inputs.pairs(forbid, "forbid")
    options["forbid"] = forbid if _inputs.is_path(forbid) else None
    if (files := _inputs.files(series)) and names is not None:
        raise OptionError("names is for arrays; a file brings its own")
    parts = [] if files else _series.parts(series, names, options)
    return _inputs.Request(files, parts, pairs, edges, forbidden, _inputs.settings(options))


def _truth(truth: Any, options: dict[str, Any]) -> _inputs.Edges | _inputs.Table | None:
    """A file goes into the options, as on the command line."""
    if truth is None or _inputs.is_path(truth):
        options["truth"] = truth
        return None
    return _inputs.truth(truth)


@contextmanager
def _shown(progress: Progress) -> Iterator[Callable[[float, str], object]]:
    """One line on sys.stderr, which notebooks show too. Quick jobs stay silent."""
    due, width = time.monotonic() + 1, 0

    def show(_: float, line: str) -> None:
        nonlocal due, width
        if progress and time.monotonic() > due:
            due, width = time.monotonic() + 1, max(width, len(line))
            print(f"\r{line:{width}}", end="", file=sys.stderr, flush=True)

    try:
        yield progress if callable(progress) else show
    finally:
        if width:
            print(f"\r{'':{width}}\r", end="", file=sys.stderr, flush=True)
