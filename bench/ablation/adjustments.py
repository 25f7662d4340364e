"""Recordings with something to take out, and recordings that only look as if they had."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

from bench.ablation.cases import FIRST_SEED, Case, roessler
from bench.direct import FIELD
from bench.harness import RESLINK, run

FINDINGS = ["cycle", "rhythm", "evoked", "baselines", "drift", "wild"]
NODES, ROWS, DRAWS = 6, 2000, 6
# Each even node drives the next.
LINKS = np.diag(np.arange(1, NODES) % 2, 1)
SIMULATED = {
    "Lorenz through x": "lorenz --nodes 12 --links 18 --rows 1000 --observe x --lyapunov-time 0",
    "delay oscillators": "delay --network four-node --delay 30..38 --rows 3000",
}


def linked(kicks: np.ndarray, poles: tuple[complex, ...] = (0.5,), lag: int = 1) -> np.ndarray:
    driven = kicks + 0.4 * np.roll(kicks, lag, axis=0) @ LINKS
    return np.asarray(lfilter([1], np.poly(poles), driven, axis=0).real)


def recordings(rng: np.random.Generator) -> Iterator[tuple[str, np.ndarray, int, str]]:
    """A group, a series, the rows of its trials and the findings that are right."""
    row = np.arange(ROWS)[:, None]

    def noise(rows: int = ROWS) -> np.ndarray:
        return rng.normal(size=(rows, NODES))

    def each(low: float, high: float) -> np.ndarray:
        return rng.uniform(low, high, NODES)

    def by_trial(length: int) -> np.ndarray:
        return noise(ROWS // length).repeat(length, axis=0)

    def wave(period: float) -> np.ndarray:
        return np.asarray(np.sin(2 * np.pi * (row / period + each(0, 1))))

    def wandering(period: float, step: float) -> np.ndarray:
        return np.asarray(np.sin(2 * np.pi * row / period + step * rng.normal(size=(ROWS, 1)).cumsum(0) + each(0, 6)))

    def pull(phases: np.ndarray) -> np.ndarray:
        return np.asarray(np.linspace(1.48, 1.52, NODES) + 0.35 * (LINKS * np.sin(phases[:, None] - phases)).sum(0))

    def ringing(radius: float, pace: float, rows: int = ROWS) -> np.ndarray:
        return linked(noise(rows + 2000), (radius * np.exp(1j * pace), radius * np.exp(-1j * pace)))[2000:]

    def spikes(share: float, rows: int = ROWS) -> np.ndarray:
        return np.asarray(noise(rows) + rng.uniform(30, 60, (rows, NODES)) * (rng.random((rows, NODES)) < share))

    def bump(length: int) -> np.ndarray:
        return np.asarray(5 * np.exp(-(((row % length - each(10, 30)) / 3) ** 2)))

    yield "season", linked(noise()) + 3 * wave(12) + wave(6), ROWS, "cycle"
    yield "faint season", linked(noise()) + 0.5 * wave(12), ROWS, "cycle"
    yield "sawtooth", linked(noise()) + 0.5 * ((row + each(0, 8)) % 24), ROWS, "cycle"
    yield "hum in trials", linked(noise()) + 2 * np.sin(1.26 * row + 9 * by_trial(100)), 100, "cycle"
    yield "hum beside an oscillation", ringing(0.998, 0.5) + 0.3 * wave(3.3), ROWS, "cycle"
    yield "breathing", linked(noise()) + 2 * wandering(21, 0.05), ROWS, "rhythm"
    yield "uneven breathing", linked(noise()) + wandering(21, 0.12), ROWS, "rhythm"
    yield "slow breathing", linked(noise(), (0.8,)) + 4 * wandering(80, 0.02), ROWS, "rhythm"
    yield "evoked response", linked(noise()) + bump(50), 50, "evoked"
    yield "response in three trials", (linked(noise()) + bump(100))[:300], 100, ""
    yield "baselines", linked(noise()) + 3 * by_trial(100), 100, "baselines"
    yield "bleaching", linked(noise()) + 100 * np.exp(-row / each(150, 300)), ROWS, "drift"
    yield "slow bleaching", linked(noise()) + 100 * np.exp(-row / each(300, 1000)), ROWS, "drift"
    yield "bleaching that starts again", linked(noise()) + 20 * np.exp(-(row % 1000) / each(300, 600)), ROWS, "drift"
    for rows in (ROWS, 200):
        glitched = linked(noise(rows))
        glitched[rng.choice(rows // 5, (3, NODES), replace=False) * 5, np.arange(NODES)] += 1000
        yield f"wild values in {rows} rows", glitched, rows, "wild"

    yield "plain", linked(noise()), ROWS, ""
    yield "25 rows", linked(rng.standard_t(3, (25, NODES))), 25, ""
    yield "many plain trials", linked(noise(), (0.7,)), 25, ""
    yield "short slow trials", linked(noise(), (0.9,)), 20, ""
    yield "slow trials", linked(noise(), (0.98,)), 50, ""
    yield "walks", linked(noise(), (1,)), ROWS, ""
    yield "slow series", linked(noise(), (0.98,)), ROWS, ""
    yield "shared slow noise", linked(noise(), (0.9,)) + 5 * FIELD["smooth"](rng, (ROWS, 1), 0.998), ROWS, ""
    yield "resonance", ringing(0.998, 0.5), ROWS, ""
    yield "ringing trials", ringing(0.97, 0.8), 100, ""
    yield "short ringing trials", ringing(0.8, 1.8), 20, ""
    yield (
        "locked oscillators",
        np.sin(FIELD["integrate"](rng, pull, each(0, 6), np.zeros((ROWS, NODES)), 4, 0.1)),
        ROWS,
        "",
    )
    yield "heavy tails", linked(rng.standard_t(2.5, (ROWS, NODES)), (0,)), ROWS, ""
    yield "frequent spikes", linked(spikes(0.03), (0,), 12), ROWS, ""
    yield "rare spikes that spread", linked(np.where(LINKS.any(1), spikes(0.005), noise()), (0,), 4), ROWS, ""
    yield "counts with a rhythm", np.digitize(linked(noise()) + 0.7 * wave(12), [-1, 0, 1]) * 1.0, ROWS, ""
    for rows in (20, 80):
        curves = (2 + by_trial(rows)) * np.exp(-2.5 * (row % rows) / rows)
        yield f"relaxation over {rows} rows", 0.1 * linked(noise()) + curves, rows, ""


def hub(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """One node rings, and drives all others."""
    series, links = rng.normal(size=(ROWS, NODES)), np.zeros((NODES, NODES))
    series[:, 0], links[0, 1:] = lfilter([1], [1, -1.41, 0.995], series[:, 0]), 1
    return series + 0.5 * np.roll(series, 1, axis=0) @ links, links


def of_adjustments(scratch: Path) -> Iterator[Case]:
    folders = (scratch / f"adjusted{number}" for number in range(10**6))
    for seed in range(FIRST_SEED, FIRST_SEED + DRAWS):
        for group, series, length, findings in recordings(np.random.default_rng(seed)):
            FIELD["write"](series, LINKS, folder := next(folders))
            yield Case(
                group, folder / "series.csv", folder / "truth.csv", ["--trial-length", length], {*findings.split()}
            )
        rng = np.random.default_rng(seed)
        links = FIELD["wiring"](rng, 10, 1)
        for group, recording in [("resonant hub", hub(rng)), ("Rössler through x", (roessler(rng, links), links))]:
            FIELD["write"](*recording, folder := next(folders))
            yield Case(group, folder / "series.csv", folder / "truth.csv", findings=set())
        for group, recipe in SIMULATED.items():
            run(RESLINK, "simulate", *recipe.split(), "--seed", seed, "--out", folder := next(folders))
            yield Case(group, folder / "series.csv", folder / "truth.csv", findings=set())
