"""How often an interval holds the strength that other recordings of the same network give."""

from itertools import islice, product

import numpy as np
import pandas as pd

from bench.direct import FIELD, Table, figures, in_parallel
from bench.scoring import Array
from bench.study.networks import columns, infer, pairs

NODES, ROWS, PIECES = 10, 3000, 24
KEY = ["source", "target", "lag"]


def in_recorded_units(values: Array, truth: Array, method: str) -> pd.DataFrame:
    links = infer(columns(values), method=method, surrogates=0).links
    sources, targets = np.transpose(pairs(links))
    frame = pd.DataFrame(links)
    ends = frame[["strength", "low", "high"]].mul(values.std(0)[targets] / values.std(0)[sources], axis=0)
    return frame[KEY].join(ends).assign(is_link=truth[sources, targets] > 0)


def one(system: str, condition: str, seed: int, method: str) -> pd.DataFrame:
    """Each pair in each piece of a long recording, with its mean over the other pieces and its value in the whole."""
    values, truth = FIELD["record"](system, condition, seed, NODES, ROWS * PIECES)
    pieces = pd.concat([in_recorded_units(part, truth, method) for part in np.split(values, PIECES)], ignore_index=True)
    alike = pieces.groupby(KEY).strength
    others = alike.transform("count") - 1
    pieces["mean"] = ((alike.transform("sum") - pieces.strength) / others).where(others >= PIECES // 2)
    whole = in_recorded_units(values, truth, method)[[*KEY, "strength"]].rename(columns={"strength": "whole"})
    return pieces.merge(whole, how="left")


def coverage(found: pd.DataFrame, value: str) -> float:
    known = found.dropna(subset=value)
    return float(known[value].between(known.low, known.high).mean())


def intervals(seeds: range, method: str) -> Table:
    seeds, cases = seeds[:3], list(product(FIELD["SYSTEMS"], ["clean", "noisy"]))
    outcomes = in_parallel(one, [(*case, seed, method) for case in cases for seed in seeds])
    for case in cases:
        found = pd.concat(islice(outcomes, len(seeds)))
        parts = found, found[found.is_link]
        yield *case, *figures(coverage(part, value) for value in ("mean", "whole") for part in parts)
