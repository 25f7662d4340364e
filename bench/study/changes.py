"""Contrasts, windows and bands."""

from itertools import islice, product
from statistics import mean
from typing import Any

import numpy as np
from scipy.signal import lfilter
from scipy.stats import false_discovery_control, norm

from bench.direct import Table, figures, in_parallel
from bench.scoring import Array, Calls
from bench.study.networks import NODES, SYSTEMS, Pairs, calls, columns, infer, linked, pairs, record, wiring

ROWS = 2000
SLOW = "nothing, through a filter with a memory of 100 rows"
ALIKE = ["nothing", "the noise", "the gain", "the length, 1 to 9", "bouts of 100 rows, and the noise", SLOW]
CHANGED = ["3 links go", "3 links turn", "3 links go, and the noise"]
QUESTIONS: dict[str, Any] = {"by": "state", "contrast": "0,1", "window": 200, "bands": "low=0..0.15,high=0.15..0.5"}


def recording(system: str, case: str, seed: int) -> tuple[Array, Array, Pairs, Pairs]:
    """The values, each row's state, the links, and those that change."""
    rng = np.random.default_rng([seed, SYSTEMS.index(system)])
    states = (np.arange(ROWS) >= ROWS // (10 if "length" in case else 2)).astype(int)
    if "bouts" in case:
        states = np.cumsum(rng.random(ROWS) < 0.01) % 2
    first, factors = wiring(rng), np.array([np.ones(NODES), rng.uniform(1, 3, NODES)])
    second = first.copy()
    if "links" in case:
        second.flat[rng.choice(np.flatnonzero(first), 3, replace=False)] *= -1 if "turn" in case else 0
    values = record(rng, system, [first, second], factors if "noise" in case else np.ones((2, NODES)), states)
    if case == SLOW:
        values = lfilter([1], [1, -0.99], values, axis=0)
    return values * (factors[states] if "gain" in case else 1), states, linked(first), linked(first - second)


def separate_fits(values: Array, states: Array, changed: Pairs, method: str) -> Calls:
    """A z test of the difference between the strengths of two analyses, with the errors of their intervals."""
    fits = []
    for state in (0, 1):
        links = infer(columns(values[states == state]), method=method).links
        ends = zip(pairs(links), links["strength"], links["low"], links["high"], strict=True)
        fits.append({pair: (strength, (high - low) / 2 / norm.isf(0.025)) for pair, strength, low, high in ends})
    z = np.array([(fits[0][pair][0] - b) / np.hypot(fits[0][pair][1], error) for pair, (b, error) in fits[1].items()])
    passing = [pair for pair, q in zip(fits[1], false_discovery_control(2 * norm.sf(abs(z))), strict=True) if q <= 0.05]
    return Calls(len(changed.intersection(passing)), len(set(passing) - changed), len(changed))


def one(system: str, case: str, seed: int, method: str) -> list[Calls]:
    values, states, links, changed = recording(system, case, seed)
    tables = infer(columns(values, state=states), method=method, **QUESTIONS).tables
    found = [calls(tables[name], changed) for name in ("contrast", "changes")]
    found += [calls(tables[name], links) for name in ("windows", "bands")]
    return [*found, separate_fits(values, states, changed, method)] if changed else found


def rates(cases: list[str], seeds: range, method: str) -> Table:
    outcomes = in_parallel(one, product(SYSTEMS, cases, seeds, [method]))
    for system, case in product(SYSTEMS, cases):
        each = list(zip(*islice(outcomes, len(seeds)), strict=True))
        false = figures(mean(found.false_share for found in draws) for draws in each)
        if case in ALIKE:
            yield system, case, *false
        else:
            power = figures(mean(found.power for found in draws) for draws in each)
            yield system, case, *(f"{power[at]} / {false[at]}" for at in (0, 1, 4))


def alike(seeds: range, method: str) -> Table:
    return rates(ALIKE, seeds, method)


def changed(seeds: range, method: str) -> Table:
    return rates(CHANGED, seeds[: len(seeds) // 3], method)
