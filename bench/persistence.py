"""False links among independent AR(1) series, and power on pairs of them. Arguments select methods."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

import numpy as np

from bench.cases import Rows, by_pair
from bench.harness import RESLINK, print_table, run

NODES, BURN_IN = 6, 2000
METHODS = [
    "granger",
    "granger --pairwise",
    "granger --null residual",
    "granger --null shift",
    "granger --null f-test",
    "te --estimator gaussian",
    "te --estimator gaussian --null shift",
    "te --estimator binned",
    "te --estimator ksg",
    "jacobian",
]


def infer(method: str, rows: int, memory: float, coupling: float, trend: float, seed: int) -> Rows:
    """Each even node drives the next with `coupling`."""
    rng = np.random.default_rng(seed)
    series = rng.standard_normal((BURN_IN + rows, NODES))
    law = memory * np.eye(NODES) + coupling * np.diag(np.arange(1, NODES) % 2, -1)
    for row in range(1, len(series)):
        series[row] += law @ series[row - 1]
    series += np.outer(np.arange(len(series)) / rows, trend * series.std(0) * rng.uniform(-1, 1, NODES))
    with tempfile.TemporaryDirectory() as folder:
        path, header = Path(folder, "series.csv"), ",".join(f"n{node}" for node in range(NODES))
        np.savetxt(path, series[BURN_IN:], fmt="%.9g", delimiter=",", header=header, comments="")
        run(RESLINK, "infer", path, "--method", *method.split(), "--threads", 1, "--out", f"{folder}/out")
        return by_pair(Path(folder, "out/links.csv"))


def figures(runs: list[Rows], coupling: float) -> list[str]:
    real = {(f"n{node}", f"n{node + 1}") for node in range(0, NODES, 2) if coupling}
    absent = [[link for pair, link in links.items() if pair not in real] for links in runs]
    shares = [
        [any(link["significant"] == "true" for link in links) for links in absent],
        [float(link["p"] or 1) <= 0.05 for links in absent for link in links],
        [links[pair]["significant"] == "true" for links in runs for pair in real],
    ]
    return [f"{mean(share):.3f}" if share else "" for share in shares]


def table(given: argparse.Namespace) -> Iterator[list[object]]:
    for method in given.methods or METHODS:
        for rows in given.rows:
            for memory in given.memory:
                runs = [infer(method, rows, memory, given.coupling, given.trend, seed) for seed in range(given.draws)]
                yield [f"`{method}`", rows, memory, *figures(runs, given.coupling)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", help="what follows --method, in quotes")
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--rows", type=int, nargs="+", default=[500, 3000])
    parser.add_argument("--memory", type=float, nargs="+", default=[0.5, 0.97, 0.995])
    parser.add_argument("--coupling", type=float, default=0.0, help="of three links, to measure power")
    parser.add_argument("--trend", type=float, default=0.0, help="the steepest, in deviations over the recording")
    header = ["method", "rows", "memory", "runs with a false link", "non-links with p ≤ 0.05", "power"]
    print_table(header, table(parser.parse_args()))
