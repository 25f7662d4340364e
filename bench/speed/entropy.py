"""Transfer entropy, Granger causality and the nulls. A slow peer is timed on one pair, and scaled to all of them."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyinform
from ennemi import estimate_mi
from statsmodels.tsa.api import VAR
from statsmodels.tsa.stattools import grangercausalitytests

from bench.harness import reslink, timed
from bench.scoring import Array
from bench.speed.comparison import Comparison, inference
from reslink import simulate

NULLS = ["conditional", "shift", "block", "trial", "phase", "aaft", "iaaft"]


def linear(nodes: int, rows: int) -> tuple[Array, int]:
    """A series, and its number of pairs."""
    return simulate("var", nodes=nodes, rows=rows).values.copy(), nodes * (nodes - 1)


def ksg(nodes: int, rows: int, surrogates: int = 0) -> Comparison:
    series, pairs = linear(nodes, rows)
    x, y = series[:, 0], series[:, 1]
    pair = timed(lambda: estimate_mi(y[1:], x[:-1], cond=y[:-1], k=4, max_threads=1), repeats=3)
    what = "te, KSG" + f", {surrogates} surrogates" * bool(surrogates)
    return inference(what, series, estimator="ksg", surrogates=surrogates).beside(
        "ennemi", pair * pairs * (1 + surrogates)
    )


def gaussian(nodes: int, rows: int) -> Comparison:
    series, pairs = linear(nodes, rows)
    pair = timed(lambda: grangercausalitytests(series[:, :2], [1]), repeats=3)
    return inference("te, Gaussian", series, estimator="gaussian", surrogates=0).beside("statsmodels", pair * pairs)


def binned(nodes: int, rows: int) -> Comparison:
    series, pairs = linear(nodes, rows)

    def bins(node: int) -> object:
        return np.digitize(series[:, node], np.quantile(series[:, node], [0.25, 0.5, 0.75])).astype(np.int32)

    x, y = bins(0), bins(1)
    theirs = timed(lambda: bins(0), 3) * nodes + timed(lambda: pyinform.transfer_entropy(x, y, k=1), 20) * pairs
    return inference("te, binned", series, estimator="binned", surrogates=0).beside("pyinform", theirs)


def binary(nodes: int, rows: int, surrogates: int = 0) -> Comparison:
    series, pairs = np.random.default_rng(1).integers(0, 2, (rows, nodes), dtype=np.uint8), nodes * (nodes - 1)
    x, y = (np.ascontiguousarray(series[:, node], dtype=np.int32) for node in (0, 1))
    pair = timed(lambda: pyinform.transfer_entropy(x, y, k=1), repeats=20)
    what = "te, binary" + f", {surrogates} surrogates" * bool(surrogates)
    ours = inference(what, series, estimator="discrete", surrogates=surrogates)
    return ours.beside("pyinform", pair * pairs * (1 + surrogates))


def granger(nodes: int, rows: int) -> Comparison:
    series, pairs = linear(nodes, rows)
    fit = VAR(series).fit(2)
    theirs = timed(lambda: VAR(series).fit(2), 3) + timed(lambda: fit.test_causality(0, 1, kind="f"), 3) * pairs
    return inference("granger, order 2", series, method="granger", lags="1..2").beside("statsmodels", theirs)


def weights(nodes: int, rows: int) -> Comparison:
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "series.npy"), simulate("boolean", nodes=nodes, rows=rows).values.astype(np.uint8))
        return Comparison("weights", f"{nodes} x {rows}", reslink("weights", path, repeats=3))


def comparisons(full: bool) -> Iterator[Comparison]:
    yield from (ksg(20, 300), ksg(20, 3000), ksg(3, 3000, 99), ksg(6, 30_000))
    for nodes, rows in [(20, 3000), (200, 3000), (20, 30_000)]:
        yield from (gaussian(nodes, rows), binned(nodes, rows))
    yield from (binned(5, 1000), binned(20, 300_000))
    yield from (binary(50, 10_000), binary(50, 100_000), binary(20, 100_000, 99), binary(200, 100_000))
    yield from (granger(5, 300), granger(20, 3000), granger(20, 30_000), granger(50, 3000))
    yield inference("granger, order by BIC", linear(200, 3000)[0], method="granger")
    yield inference("te, Gaussian, greedy parents", linear(20, 3000)[0], estimator="gaussian", multivariate=True)
    for null in NULLS:
        options = {"estimator": "gaussian", "null": null, "surrogates": 99, "trial_length": 300}
        yield inference(f"te, Gaussian, 99 x null `{null}`", linear(6, 3000)[0], **options)
    yield weights(50, 100_000)
