"""Turns Python's containers into the plain forms that the compiled half takes. It makes all judgements on them."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ._errors import InputError, OptionError
from ._series import Matrix, Variables, columns, texts
from ._simulation import Simulation

Edges = tuple[list[tuple[str, str]], list[str] | None]
"""Sources and targets, and all nodes if the isolated ones are known."""


@dataclass(frozen=True)
class Table:
    rows: list[list[str]]
    """Cells as a file would have them, under a header."""


@dataclass(frozen=True)
class Request:
    files: list[str]
    parts: list[Matrix | Variables]
    groups: list[tuple[str, str]] | None
    truth: Edges | Table | None
    forbidden: list[tuple[str, str]]
    settings: str
    """The options, as JSON."""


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


def files(series: Any) -> list[str]:
    """None, if the series is in memory."""
    items = series if isinstance(series, list | tuple) else [series]
    return [os.fspath(path) for path in items] if all(map(is_path, items)) else []


def table(data: Any) -> Table | None:
    found = columns(data)
    if found is None:
        return None
    if len({len(column) for _, column in found}) != 1:
        raise InputError("the columns of a table differ in length, or there are none")
    rows = zip(*(texts(column) for _, column in found), strict=True)
    return Table([[str(name) for name, _ in found], *map(list, rows)])


def pairs(data: Any, what: str) -> list[tuple[str, str]]:
    try:
        found = data if columns(data) is None else zip(texts(data["source"]), texts(data["target"]), strict=True)
        return [(str(source), str(target)) for source, target in found]
    except (KeyError, TypeError, ValueError):
        raise InputError(f"{what} is a file, (source, target) pairs, or a table with those columns") from None


def truth(known: Any) -> Edges | Table:
    if isinstance(known, Simulation):
        return pairs(known.truth, "a truth"), known.nodes
    if hasattr(known, "is_directed"):
        edges = [edge[:2] for edge in known.to_directed().edges(data="weight", default=1) if edge[2] != 0]
        return pairs(edges, "a truth"), [str(node) for node in known]
    return table(known) or (pairs(known, "a truth that is no graph"), None)
