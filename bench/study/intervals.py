"""How often an interval holds the slope that a recording of any length would show."""

from itertools import islice, product

import numpy as np

from bench.direct import FIELD, Table, figures, in_parallel
from bench.scoring import Array
from bench.study.networks import columns, infer, pairs

NODES, ROWS, PIECES, ANALYSED = 10, 3000, 40, 8
DEPTH = 12


def long_run(values: Array) -> Array:
    """Lag by source by target: the slope given the past of all nodes but the source, by least squares."""
    past = np.hstack([values[DEPTH - lag : len(values) - lag] for lag in range(DEPTH + 1)])
    products, slopes = np.cov(past.T), np.full((DEPTH + 1, NODES, NODES), np.nan)
    for lag, source in product(range(1, DEPTH + 1), range(NODES)):
        terms = [lag * NODES + source, *(term for term in range(NODES, len(products)) if term % NODES != source)]
        slopes[lag, source] = np.linalg.solve(products[np.ix_(terms, terms)], products[terms, :NODES])[0]
    return slopes


def one(system: str, condition: str, seed: int, method: str) -> list[tuple[bool, bool]]:
    """For each pair in each piece: whether it is a link, and whether it is covered."""
    values, truth = FIELD["record"](system, condition, seed, NODES, ROWS * PIECES)
    slopes, found = long_run(values), []
    for piece in np.split(values, PIECES)[:ANALYSED]:
        links, deviations = infer(columns(piece), method=method).links, piece.std(0)
        for (source, target), lag, low, high in zip(pairs(links), links["lag"], links["low"], links["high"], strict=True):
            if lag <= DEPTH:
                slope = slopes[lag, source, target] * deviations[source] / deviations[target]
                found.append((bool(truth[source, target]), low <= slope <= high))
    return found


def intervals(seeds: range, method: str) -> Table:
    seeds, cases = seeds[:2], list(product(FIELD["SYSTEMS"], ["clean", "noisy"]))
    outcomes = in_parallel(one, [(*case, seed, method) for case in cases for seed in seeds])
    for case in cases:
        is_link, covered = np.concatenate(list(islice(outcomes, len(seeds)))).T
        yield *case, *figures([covered.mean(), covered[is_link].mean(), covered[~is_link].mean()])
