"""Networks whose links, noise and gain can differ from row to row."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

import reslink
from bench.scoring import Array, Calls

NODES = 10
WARM_UP = 100
SYSTEMS = ["linear", "neurons"]
Pairs = set[tuple[int, int]]


def wiring(rng: np.random.Generator, size: float = 0.25) -> Array:
    """Source by target, with 15 links. It is stable with any of them taken out or turned."""
    while True:
        weights = np.zeros(NODES * NODES)
        places = rng.choice(np.flatnonzero(~np.eye(NODES, dtype=bool)), 15, replace=False)
        weights[places] = size * rng.uniform(0.6, 1.2, 15) * rng.choice([-1, 1], 15)
        if np.abs(np.linalg.eigvals(np.abs(weights).reshape(NODES, NODES))).max() < 0.4:
            return weights.reshape(NODES, NODES)


def record(rng: np.random.Generator, system: str, weights: list[Array], noise: Array, states: NDArray[Any]) -> Array:
    """In each row, the weights and the nodes' noise are those of its state."""
    states = np.concatenate([np.full(WARM_UP, states[0]), states])
    values, state = rng.normal(size=(len(states), NODES)) * noise[states], np.zeros(NODES)
    for row, at in enumerate(states):
        values[row] += 0.5 * state + (state if system == "linear" else 1.6 * np.tanh(state)) @ weights[at]
        state = values[row]
    return np.asarray(values[WARM_UP:])


def columns(values: Array, **more: object) -> dict[str, object]:
    return {**{f"n{node}": column for node, column in enumerate(values.T)}, **more}


def infer(series: object, **options: Any) -> reslink.Result:
    with warnings.catch_warnings(action="ignore"):
        return reslink.infer(series, threads=1, progress=False, **options)


def pairs(table: dict[str, list[Any]]) -> list[tuple[int, int]]:
    return [(int(source[1:]), int(target[1:])) for source, target in zip(table["source"], table["target"], strict=True)]


def linked(weights: Array) -> Pairs:
    return {(int(source), int(target)) for source, target in np.argwhere(weights)}


def calls(table: dict[str, list[Any]], truth: Pairs) -> Calls:
    """A pair counts once for each of its rows."""
    is_true = [pair in truth for pair in pairs(table)]
    found = [true for true, passes in zip(is_true, table["significant"], strict=True) if passes]
    return Calls(sum(found), len(found) - sum(found), sum(is_true))
