"""Whether significant links are direct ones, with default settings: `python -m bench.direct [TABLE...]`."""

import argparse
import json
import runpy
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import islice, permutations, product
from pathlib import Path
from statistics import mean
from typing import TypeVar

import numpy as np

from bench.cases import DATA, by_pair, read_rows, simulated
from bench.harness import RESLINK, SHARED, print_table, run
from bench.scoring import Calls, auroc

Table = Iterator[Sequence[object]]
T = TypeVar("T")

# Run by its path, since it is in no package.
FIELD = runpy.run_path(str(SHARED / "baselines/field.py"))
PROCESSES = 2
# Nodes and rows.
USUAL = (20, 3000)
SIZES = [(8, 3000), (100, 3000), (20, 500), (20, 30000)]
EXACT = [
    "lorenz96 --nodes 12 --forcing 20 --rows 1000",
    "delay --network four-node --delay 30..38 --rows 30000",
    "lorenz --nodes 12 --links 18 --rows 1000 --observe x --lyapunov-time 0",
    "lorenz --nodes 60 --links 90 --observe x --lyapunov-time 0",
]
PLATOONS = ["platoon1", "platoon2", "platoon3"]
MEASURED = [*PLATOONS, "danube", "optoelectronic", "elbe", "irma", "atanas"]
BEST_SAME_STEP = 30
WORMS = [1, 4, 5]


@dataclass(frozen=True)
class Plan:
    seeds: range
    systems: Sequence[str]
    conditions: Sequence[str]


@dataclass(frozen=True)
class Outcome:
    calls: Calls
    auroc: float | None
    # How many of the best same-step pairs are linked either way, if there are such pairs.
    neighbours: int | None


def outcome(out: Path, truth: Path) -> Outcome:
    summary = json.loads((out / "summary.json").read_text())
    counts, neighbours = summary["confusion"], None
    if (out / "same_step.csv").exists():
        linked = {frozenset(pair) for pair in by_pair(truth)}
        best = read_rows(out / "same_step.csv")[:BEST_SAME_STEP]
        neighbours = sum(frozenset([pair["a"], pair["b"]]) in linked for pair in best)
    calls = Calls(counts["true_positives"], counts["false_positives"], summary["true_links"])
    return Outcome(calls, summary["auroc"], neighbours)


def analyse(series: Path, truth: Path, *options: object) -> Outcome:
    with tempfile.TemporaryDirectory() as out:
        run(RESLINK, "infer", series, "--truth", truth, *options, "--threads", 1, "--out", out)
        return outcome(Path(out), truth)


def analyse_folder(folder: Path, *options: object) -> Outcome:
    return analyse(folder / "series.csv", folder / "truth.csv", *options)


def in_parallel(work: Callable[..., T], cases: Iterable[Sequence[object]]) -> Iterator[T]:
    """In the order of the cases, each of which is a list of arguments."""
    with ProcessPoolExecutor(PROCESSES) as pool:
        yield from pool.map(work, *zip(*cases, strict=True))


def means(outcomes: Iterable[Outcome]) -> list[float]:
    """The false share, power and AUROC. A network in which every pair is a link has no AUROC."""
    each = list(outcomes)
    areas = [found.auroc for found in each if found.auroc is not None] or [float("nan")]
    return [mean(found.calls.false_share for found in each), mean(found.calls.power for found in each), mean(areas)]


def figures(values: Iterable[float | None]) -> list[str]:
    return ["" if value is None else f"{value:.3f}" for value in values]


def field_case(system: str, condition: str, seed: int, nodes: int, rows: int) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        FIELD["write"](*FIELD["record"](system, condition, seed, nodes, rows), Path(folder))
        return analyse_folder(Path(folder))


def conditions(plan: Plan, size: tuple[int, int] = USUAL) -> Table:
    draws, table = list(product(plan.systems, plan.seeds)), []
    cases = [(system, condition, seed, *size) for condition in plan.conditions for system, seed in draws]
    outcomes = in_parallel(field_case, cases)
    for condition in plan.conditions:
        table.append(means(islice(outcomes, len(draws))))
        yield condition, *figures(table[-1])
    yield "mean", *figures(map(mean, zip(*table, strict=True)))
    yield (
        "worst",
        *figures(worst(column) for worst, column in zip([max, min, min], zip(*table, strict=True), strict=True)),
    )


def sizes(plan: Plan) -> Table:
    for size in SIZES:
        yield from ((*size, *row) for row in conditions(plan, size))


def exact_case(recipe: str, seed: int) -> Outcome:
    with simulated(recipe, seed) as folder:
        return analyse_folder(folder)


def demo_case(seed: int) -> Outcome:
    with tempfile.TemporaryDirectory() as out:
        run(RESLINK, "demo", "--seed", seed, "--workers", 1, "--threads", 1, "--out", out)
        return outcome(Path(out), Path(out, "input/truth.csv"))


def exact(plan: Plan) -> Table:
    def row(name: str, outcomes: Sequence[Outcome]) -> Sequence[object]:
        return name, *figures(means(outcomes)), sum(found.calls.false for found in outcomes)

    # Consecutive seeds give four-node networks with equally many links, so these are spread over the 199.
    spread = [plan.seeds.start + 40 * draw for draw in range(len(plan.seeds))]
    for recipe in EXACT:
        seeds = spread if "four-node" in recipe else plan.seeds
        yield row(f"`{recipe}`", list(in_parallel(exact_case, product([recipe], seeds))))
    usual, *others = in_parallel(demo_case, product([0, *plan.seeds]))
    yield row("the demo", [usual])
    yield row("the demo, with other seeds", others)


def measured_case(name: str) -> Outcome:
    # The Elbe's gauges are named by numbers, which would be read as a row of data.
    return analyse_folder(DATA / "measured" / name, *(["--header", "yes"] if name == "elbe" else []))


def measured(_: Plan) -> Table:
    def cells(calls: Calls) -> Sequence[object]:
        return calls.links, calls.true, calls.false, *figures([calls.false_share, calls.power])

    platoons = Calls()
    for name, found in zip(MEASURED, in_parallel(measured_case, product(MEASURED)), strict=True):
        neighbours = found.neighbours if name == "danube" and found.neighbours is not None else ""
        yield name, *cells(found.calls), *figures([found.auroc]), neighbours
        if name in PLATOONS:
            platoons += found.calls
        if name == PLATOONS[-1]:
            yield "the platoons together", *cells(platoons), "", ""
    dream = analyse(DATA / "benchmarks/dream4_1.csv", DATA / "benchmarks/dream4_1_truth.csv")
    yield "DREAM4, network 1 (simulated)", *cells(dream.calls), *figures([dream.auroc]), ""


def worm_cells(series: Path) -> dict[str, list[str]]:
    """The recorded neurons of each of the eight classes."""
    recorded = read_rows(series)[0]
    classes = sorted({name for pair in by_pair(DATA / "worm/truth_folded8.csv") for name in pair})
    return {name: [name + side for side in "LR" if name + side in recorded] for name in classes}


def worm_options(series: Path, scratch: Path) -> list[object]:
    """Some classes were recorded on one side only, and --groups left-right would leave those under the cell's name."""
    members = [(cell, name) for name, cells in worm_cells(series).items() for cell in cells]
    (scratch / "groups.csv").write_text("variable,node\n" + "".join(f"{cell},{name}\n" for cell, name in members))
    return ["--select", ",".join(cell for cell, _ in members), "--groups", scratch / "groups.csv"]


def worm_case(number: int) -> tuple[float | None, float]:
    """Our AUROC, and that of the absolute correlation between the classes' mean traces."""
    series, truth = DATA / f"worm/worm{number}_labelled.csv", DATA / "worm/truth_folded8.csv"
    frames, links, cells = read_rows(series), by_pair(truth), worm_cells(series)
    classes = list(cells)
    with tempfile.TemporaryDirectory() as scratch:
        found = analyse(series, truth, *worm_options(series, Path(scratch)))
    traces = {name: [mean(float(frame[cell]) for cell in cells[name]) for frame in frames] for name in classes}
    pairs = list(permutations(classes, 2))
    correlations = [abs(np.corrcoef(traces[a], traces[b])[0, 1]) for a, b in map(sorted, pairs)]
    return found.auroc, auroc(correlations, [pair in links for pair in pairs])


def worms(_: Plan) -> Table:
    areas = list(in_parallel(worm_case, product(WORMS)))
    yield from ((number, *figures(pair)) for number, pair in zip(WORMS, areas, strict=True))
    yield "mean", *figures(map(mean, zip(*areas, strict=True)))


SHARES = ["false share", "power", "AUROC"]
TABLES: dict[str, tuple[Callable[[Plan], Table], list[str]]] = {
    "conditions": (conditions, ["condition", *SHARES]),
    "sizes": (sizes, ["nodes", "rows", "condition", *SHARES]),
    "exact": (exact, ["nearly exact law", *SHARES, "false links in all draws"]),
    "measured": (measured, ["data", "links", "true", "false", *SHARES, f"true in best {BEST_SAME_STEP} same-step"]),
    "worms": (worms, ["worm, 8 classes", "AUROC", "plain correlation"]),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.direct", description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"any of {', '.join(TABLES)}; by default all")
    parser.add_argument("--draws", type=int, default=5, help="of each simulated case (default: 5)")
    parser.add_argument("--first-seed", type=int, default=7000, help="of the draws (default: 7000)")
    parser.add_argument("--system", action="append", choices=FIELD["SYSTEMS"], help="only this one; may be repeated")
    parser.add_argument("--condition", action="append", choices=FIELD["CONDITIONS"], help="likewise")
    asked = parser.parse_args()
    if unknown := set(asked.tables) - set(TABLES):
        parser.error(f"no such table: {', '.join(unknown)}")
    if asked.draws < 1:
        parser.error("--draws must be at least 1")
    seeds = range(asked.first_seed, asked.first_seed + asked.draws)
    plan = Plan(seeds, asked.system or list(FIELD["SYSTEMS"]), asked.condition or FIELD["CONDITIONS"])
    for table, header in (TABLES[name] for name in asked.tables or TABLES):
        print_table(header, table(plan))


if __name__ == "__main__":
    main()
