"""The simulators, beside the same equations in NumPy. Run alone, it gives their share of a sweep of `granger`."""

import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from bench.harness import Measure, print_table, reslink, timed
from bench.scoring import Array
from bench.speed.comparison import Comparison
from reslink import simulate

SYSTEMS = ["lorenz", "lorenz-weighted", "delay", "tent", "boolean", "lorenz96", "var", "kuramoto", "neurons"]
TRANSIENT = 2000


def numpy_lorenz(nodes: int, rows: int) -> Array:
    random = np.random.default_rng(0)
    links = 0.3 * (random.random((nodes, nodes)) < 2.5 / nodes)
    mixing = 10 * (np.eye(nodes) + links - np.diag(links.sum(axis=1)))
    rayleigh = 28 * (1 + random.uniform(-0.06, 0.06, nodes))

    def slope(state: Array) -> Array:
        x, y, z = state
        return np.array([mixing @ y - 10 * x, x * (rayleigh - z) - y, x * y - 8 / 3 * z])

    series = random.random((TRANSIENT + rows, 3, nodes))
    for state, following in pairwise(series):
        first = slope(state)
        second = slope(state + 0.01 * first)
        third = slope(state + 0.01 * second)
        following[:] = state + 0.02 / 6 * (first + 2 * (second + third) + slope(state + 0.02 * third))
    return series[TRANSIENT:]


def sweep(simulate: str, method: str = "", repeats: int = 3) -> Measure:
    """The time of one run of a sweep, which keeps its series in memory."""
    with tempfile.NamedTemporaryFile("w", suffix=".toml") as file:
        file.write(f"repeats = {repeats}\nsimulate = {{ {simulate} }}\nmethod = {{ {method} }}\n")
        file.flush()
        whole = reslink("sweep", file.name, "--threads", 1)
    return Measure(whole.seconds / repeats, whole.megabytes)


def simulation(system: str, nodes: int, rows: int) -> Comparison:
    """The command writes the series as text, and Python keeps it in memory."""
    options = {"nodes": nodes, "rows": rows} | ({"lyapunov-time": 0} if system in SYSTEMS[:2] else {})
    command = reslink("simulate", system, *(f"--{name}={value}" for name, value in options.items()), repeats=3)
    call = timed(lambda: simulate(system, **options), repeats=3)
    return Comparison(f"simulate `{system}`", f"{nodes} x {rows}", command, call=call)


def comparisons(full: bool) -> Iterator[Comparison]:
    for nodes, rows in [(5, 3000), (20, 30_000), (200, 3000)]:
        yield simulation("lorenz", nodes, rows).beside("NumPy", timed(partial(numpy_lorenz, nodes, rows)))
    yield from (simulation(system, 20, 30_000) for system in SYSTEMS[1:])


def shares() -> Iterator[list[str]]:
    for system in SYSTEMS:
        alone = sweep(f"system = '{system}'", repeats=100).seconds
        granger = sweep(f"system = '{system}'", "granger = {}", repeats=20).seconds
        yield [system, f"{1000 * alone:.1f}", f"{1000 * granger:.0f}", f"{alone / granger:.0%}"]


if __name__ == "__main__":
    print_table(["20 nodes x 3000 rows", "simulation, ms", "a whole run with Granger, ms", "share"], shares())
