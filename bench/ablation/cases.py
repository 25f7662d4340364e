"""The recordings on which the default method's constants are tried."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from bench.cases import DATA
from bench.direct import FIELD, PLATOONS, WORMS, worm_options
from bench.harness import RESLINK, run

# A name, the recipe of `reslink simulate`, and the number of draws.
SIMULATED = [
    ("Lorenz through x", "lorenz --nodes 12 --links 18 --rows 1000 --observe x --lyapunov-time 0", 20),
    ("six Lorenz nodes", "lorenz --nodes 6 --links 8 --rows 1500 --noise 1e-3", 4),
    ("Lorenz-96", "lorenz96 --forcing 40 --rows 500", 3),
    ("Lorenz-96, short", "lorenz96 --nodes 10 --forcing 10 --rows 60", 6),
    ("delay oscillators", "delay --network four-node --delay 30..38 --rows 3000", 10),
    ("dense, linear", "var --nodes 10 --links 60", 3),
    ("dense delays", "delay --network four-node --links 9 --noise 1e-3 --rows 3000", 3),
    ("dense Lorenz", "lorenz --nodes 8 --links 30 --coupling 0.3 --noise 1 --rows 1000 --lyapunov-time 0", 3),
    ("long delays", "var --nodes 10 --links 20 --delay 70..90 --rows 1000", 2),
    ("shared noise", "var --nodes 10 --links 20 --rows 1000 --shared-noise 0.9", 8),
    ("changing variance", "var --nodes 10 --links 20 --rows 1000 --volatility 0.8 --coupling 0.2", 6),
    ("weak links", "var --nodes 10 --links 20 --rows 1000 --coupling 0.12", 8),
    ("short trials", "var --nodes 10 --links 20 --rows 12 --trials 60 --memory 0.9", 6),
    ("unlinked walks", "var --nodes 10 --links 0 --rows 1000 --memory 0.995", 12),
    ("unlinked, slow", "var --nodes 30 --links 0 --rows 1000 --memory 0.99", 3),
    ("unlinked, short", "var --nodes 10 --links 0 --rows 40", 20),
]
FIRST_SEED = 9000


@dataclass(frozen=True)
class Case:
    group: str
    series: Path
    truth: Path
    options: Sequence[object] = ()
    # Words for the adjustments that the summary should report, if that is known.
    findings: set[str] | None = None


def written(group: str, folder: Path) -> Case:
    groups = ["--groups", folder / "groups.csv"] if (folder / "groups.csv").exists() else []
    return Case(group, folder / "series.csv", folder / "truth.csv", groups)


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
    wide, short = FIELD["wiring"](rng, 40, 3), 0.1 * rng.normal(size=(30, 40))
    weights = 1.5 * FIELD["signed"](rng, wide)
    for row in range(1, len(short)):
        short[row] += np.tanh(short[row - 1] @ weights)
    yield "more nodes than rows", short, wide
    chains = np.diag(np.arange(1, 12) % 4 > 0, 1)
    slow = rng.normal(size=(6000, 12))
    for row in range(1, len(slow)):
        slow[row] += 0.8 * slow[row - 1] + 0.17 * slow[row - 1] @ chains
    yield "chains with crosstalk", slow + 0.25 * (np.roll(slow, 5, axis=1) + np.roll(slow, 7, axis=1)), chains
    yield "Rössler through x", roessler(rng, links), links


def of_method(scratch: Path) -> Iterator[Case]:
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
