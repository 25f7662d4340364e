"""What each constant of the default method is worth: `python -m bench.ablation [CONSTANT...]`.

Each row changes a constant to a value that switches its special case off, or to a plainly simpler one. It needs a build
that takes the constants from the environment:

    cargo build --release --workspace --features reslink-inference/ablation
"""

import json
import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from statistics import mean

import numpy as np

from bench.cases import DATA, by_pair, infer
from bench.direct import FIELD, PLATOONS, PROCESSES, WORMS, worm_options
from bench.harness import RESLINK, print_table, run

NEVER = 1e300
EFFECTS = ["linear", "lagged", "bent", "scaled", "gated", "joint"]
RIVALS = ["path", "resemblance", "reverse", "common cause", "crosstalk", "model error", "background"]
CHANGES: list[tuple[str, object]] = [
    ("own_lags", 3),
    ("near_lags", 1),
    ("longest_lag", 6),
    ("rows_for_own_lags", 0.25),
    ("rows_for_delays", 0.06),
    ("added_noise", 0),
    ("noise_free", NEVER),
    ("static_units", 4),
    ("static_gain", 0.5),
    ("ring_units", 16),
    ("input_scales", [1, 1]),
    ("spectral_radius", 0),
    ("soft_limit", 1000),
    ("shared_correlation", NEVER),
    ("term_level", 0.1),
    ("source_level", 0.01),
    ("nonlinear_lags", 1),
    ("shortlist", 2),
    ("rounds", 1),
    ("most_columns", 60),
    ("rows_per_column", 1),
    ("delay_slack", 0),
    ("strong_parent", NEVER),
    ("echo_spans", [1]),
    ("gating_parents", 1),
    ("rows_after_gap", 0),
    ("variance_rows", 1),
    *(("effects", [other for other in EFFECTS if other != effect]) for effect in EFFECTS[1:]),
    ("linear_share", 0.1),
    ("par_level", 0.5),
    ("margin", 1),
    ("skewed", NEVER),
    ("drift_span", 0.1),
    ("persistent", NEVER),
    ("many_trials", 10**9),
    ("clear_effect", 10),
    *(("largest_rivals", rival) for rival in RIVALS),
    ("faint_effect", 0),
    ("strong_quantile", 0.5),
    ("link_scale", 5),
    ("linked_share", 0.5),
    ("fitting_steps", 0),
    ("fitting_steps", 50),
    ("least_gain", -1000),
    ("widening", 1),
    ("slow_span", 1),
    ("slow_share", 0),
    ("inflation_power", 0),
    ("likely_link", 0),
    ("same_step_weight", 0),
    ("association_weight", 0),
    ("ridge", 0.01),
    ("hub_weight", 0),
    ("hub_ratio", 0),
    ("hub_limit", NEVER),
]
# A name, the recipe of `reslink simulate`, and the number of draws.
SIMULATED = [
    ("Lorenz through x", "lorenz --nodes 12 --links 18 --rows 1000 --observe x --lyapunov-time 0", 12),
    ("Lorenz-96", "lorenz96 --forcing 40 --rows 500", 3),
    ("Lorenz-96, short", "lorenz96 --nodes 10 --forcing 10 --rows 60", 6),
    ("delay oscillators", "delay --network four-node --delay 30..38 --rows 3000", 10),
    ("long delays", "var --nodes 10 --links 20 --delay 70..90 --rows 1000", 2),
    ("shared noise", "var --nodes 10 --links 20 --rows 1000 --shared-noise 0.9", 8),
    ("changing variance", "var --nodes 10 --links 20 --rows 1000 --volatility 0.8 --coupling 0.2", 6),
    ("weak links", "var --nodes 10 --links 20 --rows 1000 --coupling 0.12", 8),
    ("short trials", "var --nodes 10 --links 20 --rows 12 --trials 60 --memory 0.9", 6),
    ("unlinked walks", "var --nodes 10 --links 0 --rows 1000 --memory 0.995", 12),
    ("unlinked, short", "var --nodes 10 --links 0 --rows 40", 20),
]
FIRST_SEED = 9000
# A change of AUROC counts this many times one of a false share or of power.
AUROC_WEIGHT = 4


@dataclass(frozen=True)
class Case:
    group: str
    series: Path
    truth: Path
    options: Sequence[object] = ()


def written(group: str, folder: Path) -> Case:
    return Case(group, folder / "series.csv", folder / "truth.csv")


def roessler(rng: np.random.Generator, links: np.ndarray) -> np.ndarray:
    """2000 rows without noise, by the midpoint rule."""
    paces, state, step, rows = rng.uniform(0.85, 1.15, len(links)), rng.random((3, len(links))), 0.05, []

    def slope(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        coupling = 0.04 * (x @ links - links.sum(0) * x)
        return np.array([coupling - paces * y - z, paces * x + 0.165 * y, 0.2 + z * (x - 10)])

    for _ in range(9000):
        state = state + step * slope(*(state + step / 2 * slope(*state)))
        rows.append(state[0])
    return np.array(rows[3000::3])


def made_here(seed: int) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """What the simulator does not make: a group, a series and its links."""
    rng, none = np.random.default_rng(seed), np.zeros((10, 10))
    yield "unlinked spikes", 1.0 * (rng.random((1000, 10)) < 0.02), none
    slow = FIELD["smooth"](rng, (3000, 10), 0.8) + FIELD["smooth"](rng, (3000, 1), 0.8)
    yield "unlinked, with gaps", np.where(rng.random(slow.shape) < 0.2, np.nan, slow), none
    links = FIELD["wiring"](rng, 10, 1)
    wild = rng.standard_t(2, size=(1000, 10))
    for row in range(1, len(wild)):
        wild[row] += 0.4 * wild[row - 1] + np.tanh(wild[row - 1]) @ (0.5 * links)
    yield "heavy tails", wild, links
    yield "Rössler through x", roessler(rng, links), links


def cases(scratch: Path) -> Iterator[Case]:
    folders = (scratch / str(number) for number in range(10**6))
    for group, recipe, draws in SIMULATED:
        for draw, folder in zip(range(draws), folders, strict=False):
            run(RESLINK, "simulate", *recipe.split(), "--seed", FIRST_SEED + 20 * draw, "--out", folder)
            yield written(group, folder)
    recordings = [
        (f"`{condition}`", *FIELD["record"](system, condition, FIRST_SEED))
        for condition, system in product(FIELD["CONDITIONS"], FIELD["SYSTEMS"])
    ]
    recordings += [
        ("`hidden`, long", *FIELD["record"](system, "hidden", FIRST_SEED, 12, 15000)) for system in FIELD["SYSTEMS"]
    ]
    recordings += [made for draw in range(6) for made in made_here(FIRST_SEED + draw)]
    for (group, *recording), folder in zip(recordings, folders, strict=False):
        FIELD["write"](*recording, folder)
        yield written(group, folder)
    yield from (written("platoons", DATA / "measured" / name) for name in PLATOONS)
    yield written("optoelectronic", DATA / "measured/optoelectronic")
    for name in ["dream3_ecoli1", "dream3_yeast1", "dream4_1"]:
        yield Case("DREAM", DATA / f"benchmarks/{name}.csv", DATA / f"benchmarks/{name}_truth.csv")
    for number, folder in zip(WORMS, folders, strict=False):
        folder.mkdir()
        series = DATA / f"worm/worm{number}_labelled.csv"
        yield Case("worms", series, DATA / "worm/truth_folded8.csv", worm_options(series, folder))
    lines = (DATA / "benchmarks/netsim3.csv").read_text().splitlines(keepends=True)
    for subject, series in zip(range(8), folders, strict=False):
        series.write_text("".join([lines[0], *lines[1 + 200 * subject : 201 + 200 * subject]]))
        yield Case("NetSim", series, DATA / "benchmarks/netsim3_truth.csv")


def measure(case: Case) -> dict[str, float]:
    result, truth = infer(case.series, case.truth, *case.options, "--threads", 1), by_pair(case.truth)
    if not truth:
        return {
            "share of `p_predictive` ≤ 0.05": mean(
                float(link["p_predictive"]) <= 0.05 for link in result.links.values()
            )
        }
    area = {} if result.auroc is None else {"AUROC": result.auroc}
    # Their truths are too weak or too far from complete for more than a ranking.
    if case.group in ("DREAM", "worms", "NetSim"):
        return area
    called = {pair for pair, link in result.links.items() if link["significant"] == "true"}
    true = len(called & truth.keys())
    return {"false share": (len(called) - true) / max(1, len(called)), "power": true / len(truth), **area}


def figures(all_cases: Sequence[Case], changes: dict[str, object]) -> dict[tuple[str, str], float]:
    os.environ["RESLINK_CONSTANTS"] = json.dumps(changes)
    each: dict[tuple[str, str], list[float]] = {}
    with ThreadPoolExecutor(PROCESSES) as pool:
        for case, found in zip(all_cases, pool.map(measure, all_cases), strict=True):
            for name, value in found.items():
                each.setdefault((case.group, name), []).append(value)
    return {key: mean(values) for key, values in each.items()}


def recorded_constants(case: Case, changes: dict[str, object]) -> dict[str, object]:
    os.environ["RESLINK_CONSTANTS"] = json.dumps(changes)
    with tempfile.TemporaryDirectory() as out:
        run(RESLINK, "infer", case.series, "--out", out)
        return dict(json.loads(Path(out, "summary.json").read_text())["settings"]["constants"])


def rows(all_cases: Sequence[Case], names: Sequence[str]) -> Iterator[Sequence[str]]:
    if recorded_constants(all_cases[0], {"own_lags": 1})["own_lags"] != 1:
        sys.exit(f"{RESLINK} was built without the feature `ablation`")
    chosen, usual = recorded_constants(all_cases[0], {}), figures(all_cases, {})
    for name, value in (change for change in CHANGES if not names or change[0] in names):
        shown, before = "never" if value in (NEVER, 10**9) else json.dumps(value), chosen[name]
        if name == "effects" and isinstance(value, list):
            shown = f"without {(set(EFFECTS) - set(value)).pop()}"
        elif name == "largest_rivals" and isinstance(before, list):
            shown, value = (
                f"without {value}",
                [0 if rival == value else size for rival, size in zip(RIVALS, before, strict=True)],
            )
        changed = figures(all_cases, {name: value})

        def loss(key: tuple[str, str], changed: dict[tuple[str, str], float] = changed) -> float:
            if key[1].startswith("share"):
                return 2 * (max(changed[key], 0.05) - max(usual[key], 0.05))
            return (changed[key] - usual[key]) * {"false share": 1, "power": -1, "AUROC": -AUROC_WEIGHT}[key[1]]

        worst, best = max(usual, key=loss), min(usual, key=loss)
        cells = [
            f"{key[0]}: {key[1]} {usual[key]:.3f} to {changed[key]:.3f}" if loss(key) else "" for key in (worst, best)
        ]
        yield f"`{name}`", shown, *cells


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        header = ["constant", "changed to", "largest loss", "largest gain"]
        print_table(header, rows(list(cases(Path(scratch))), sys.argv[1:]))
