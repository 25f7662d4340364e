"""The cost of scheduling, the gain from a second worker, and how close dry runs come. It needs two idle cores.

Name tables to print only those: python -m bench.cluster [scheduling] [workers] [estimates]
"""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.cases import simulated
from bench.harness import RESLINK, ROOT, SHARED, print_table, reslink, run
from bench.load import load

WORM = f"infer {SHARED}/data/worm/worm5_16.csv"
LORENZ = f"infer {SHARED}/data/benchmarks/lorenz96_0.csv"
SCALING_JOBS = [
    f"{WORM} --method te --estimator ksg --surrogates 39",
    f"{WORM} --method jacobian --surrogates 2999",
    "neurons --nodes 600",
    "var --rows 400000",
]
ESTIMATED_JOBS = [
    WORM,
    LORENZ,
    *(f"infer {SHARED}/data/measured/{name}/series.csv" for name in ("danube", "platoon1", "optoelectronic", "atanas")),
    "kuramoto --nodes 400 --rows 2000",
    "neurons --nodes 12 --rows 500000",
    f"{WORM} --method jacobian --surrogates 999",
    f"{WORM} --method jacobian --preset worm --surrogates 299",
    f"{WORM} --method granger --null shift --surrogates 199",
    f"{WORM} --method te --estimator ksg --surrogates 19",
    f"{WORM} --method te --estimator binned --surrogates 999",
    f"sweep {ROOT}/examples/your-experiment.toml",
]


@contextmanager
def words(job: str) -> Iterator[list[object]]:
    """A job that names a system is an inference from its simulation."""
    if job.startswith(("infer", "sweep")):
        yield list(job.split())
    else:
        with simulated(job, 23) as folder:
            yield ["infer", folder / "series.csv"]


def title(job: str) -> str:
    return "`" + " ".join(Path(word.removesuffix("/series.csv")).name for word in job.split()) + "`"


def scheduling() -> Iterator[list[object]]:
    for workers, tasks, milliseconds in [(1, 1_000_000, 0), (1000, 1_000_000, 0), (1000, 50_000, 200)]:
        found = load(workers, tasks, milliseconds)
        cpu = f"{1000 * found.cpu / tasks:.4f}"
        yield [workers, tasks, milliseconds, f"{found.seconds:.2f}", cpu, f"{found.megabytes:.0f}"]


def workers() -> Iterator[list[object]]:
    for job in SCALING_JOBS:
        with words(job) as line:
            one = reslink(*line, "--workers", 1, "--threads", 1, repeats=2).seconds
            two = reslink(*line, "--workers", 2, repeats=2).seconds
        yield [title(job), f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}x"]


def estimates() -> Iterator[list[object]]:
    for job in ESTIMATED_JOBS:
        with words(job) as line:
            dry = json.loads(run(RESLINK, *line, "--threads", 1, "--dry-run", "--json").output)
            real = reslink(*line, "--threads", 1)
        seconds = [f"{value:.3g}" for value in (3600 * dry["core_hours"], real.seconds)]
        yield [title(job), dry["tasks"], *seconds, f"{dry['memory_bytes'] / 1e6:.0f}", f"{real.megabytes:.0f}"]


TABLES = {
    scheduling: ["workers", "tasks", "ms in a task", "seconds", "coordinator's CPU, ms a task", "its MB"],
    workers: ["job", "seconds on one worker", "on two", "gain"],
    estimates: ["job", "tasks", "estimated seconds", "measured", "estimated MB", "measured"],
}

if __name__ == "__main__":
    for rows, header in TABLES.items():
        if rows.__name__ in sys.argv or len(sys.argv) == 1:
            print_table(header, rows())
