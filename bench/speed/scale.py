"""How time and memory grow: `python -m bench.speed.scale [--beside BINARY] [TABLE...]`."""

import argparse
import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from bench.cases import DATA, simulated
from bench.harness import RESLINK, built, print_table, reslink, run

Table = Iterator[Sequence[object]]

SEED = 21
INPUTS = {
    "rate neurons, 300 x 3000": "neurons --nodes 300",
    "rate neurons, 1000 x 3000": "neurons --nodes 1000",
    "the Danube, 31 x 9132": None,
    "linear, 20 x 300000": "var --rows 300000",
    "Lorenz, x only, 20 x 3000": "lorenz --observe x --links 30 --lyapunov-time 0",
    "linear, 4 x 2000000": "var --nodes 4 --rows 2000000",
}
# Each with the rows from which it is made ten times as long, twice.
METHODS = {
    "--method reservoir": 3000,
    "--method granger": 10_000,
    "--method jacobian --surrogates 0": 1000,
    "--estimator gaussian --surrogates 19": 10_000,
    "--estimator binned --surrogates 19": 3000,
    "--estimator ksg --surrogates 0": 3000,
}


def time(other: Path | None) -> Table:
    for name, recipe in INPUTS.items():
        with simulated(recipe, SEED) if recipe else nullcontext(DATA / "measured/danube") as folder:
            command = ["infer", folder / "series.csv", "--threads", 1]
            ours = reslink(*command, repeats=2)
            cells = [name, f"{ours.cpu_seconds:.2f}", f"{ours.megabytes:.0f}"]
            if other:
                theirs = reslink(*command, binary=other)
                gain = theirs.cpu_seconds / ours.cpu_seconds
                cells += [f"{theirs.cpu_seconds:.1f}", f"{theirs.megabytes:.0f}", f"{gain:.1f}x"]
            yield cells


def large(_: Path | None) -> Table:
    with simulated("var --nodes 10000", SEED) as folder:
        out = folder / "result"
        measure = run(RESLINK, "infer", folder / "series.csv", "--truth", folder / "truth.csv", "--out", out)
        summary = json.loads((out / "summary.json").read_text())
        true, false = (summary["confusion"][kind] for kind in ("true_positives", "false_positives"))
        sizes = [f"{(out / name).stat().st_size / 1e6:.0f}" for name in ("links.csv", "pairs.parquet")]
        shares = [f"{share:.3f}" for share in (false / (true + false), true / summary["true_links"])]
        yield f"{measure.seconds:.0f}", f"{measure.megabytes:.0f}", *shares, *sizes


def rows(_: Path | None) -> Table:
    with simulated("var --nodes 6 --rows 1000000", SEED) as folder, tempfile.TemporaryDirectory() as scratch:
        values, path = np.loadtxt(folder / "series.csv", delimiter=",", skiprows=1), Path(scratch, "series.npy")
        for options, fewest in METHODS.items():
            seconds = []
            for count in (fewest, 10 * fewest, 100 * fewest):
                np.save(path, values[:count])
                seconds.append(reslink("infer", path, *options.split(), "--threads", 1, repeats=3).seconds)
            ratios = [f"{seconds[step + 1] / seconds[step]:.1f}" for step in (0, 1)]
            yield f"`{options}`", fewest, *(f"{each:.3g}" for each in seconds), *ratios


def chains(_: Path | None) -> Table:
    for size in [(20, 300_000), (4, 2_000_000), (2000, 3000)]:
        whole, chain, later, combining = map(float, run(built("chains"), *size).output.split())
        shares = [f"1/{whole / length:.0f}" for length in (chain, later)]
        yield "{} x {}".format(*size), f"{whole:.1f}", *shares, f"{combining:.1f}"


TABLES = {
    time: ["input", "CPU, s", "MB", "the other binary, s", "its MB", "gain"],
    large: ["10000 x 3000, s", "MB", "false share", "power", "links.csv, MB", "pairs.parquet, MB"],
    rows: ["6 nodes", "rows", "seconds", "10 times the rows", "100 times", "first ratio", "second"],
    chains: ["linear", "tasks, s", "longest chain", "without laying out", "combining, s"],
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.speed.scale", description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help="time, large, rows or chains; by default all")
    parser.add_argument("--beside", type=Path, metavar="BINARY", help="another reslink, for the table of time")
    asked = parser.parse_args()
    for table, header in TABLES.items():
        if table.__name__ in asked.tables or not asked.tables:
            print_table(header, table(asked.beside))
