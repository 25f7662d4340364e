"""Other tools, each as a function from a series to its scores and p-values, as matrices of source by target."""

from collections.abc import Iterator
from functools import partial
from itertools import permutations

import numpy as np
from ennemi import estimate_mi
from statsmodels.regression.linear_model import OLS
from statsmodels.tsa.api import VAR
from statsmodels.tsa.tsatools import lagmat
from tigramite.data_processing import DataFrame
from tigramite.independence_tests.cmiknn import CMIknn
from tigramite.independence_tests.parcorr import ParCorr
from tigramite.independence_tests.parcorr_wls import ParCorrWLS
from tigramite.pcmci import PCMCI

from bench.scoring import Array, Found
from bench.systems import System

# A peer with its settings, and a word that tells it from the peer's other settings.
Settings = Iterator[tuple[str, partial[Found]]]

TESTS = {
    "ParCorr": ParCorr,
    # The variance of these simulations forgets in about 50 rows.
    "ParCorrWLS": partial(ParCorrWLS, window_size=25),
    # Its shuffle test, and its default of a fifth of the rows as neighbours, are too slow for a benchmark.
    "CMIknn": partial(CMIknn, significance="fixed_thres", knn=10, workers=1),
}
# For CMIknn this is a threshold, in nats.
CMI_THRESHOLD = 0.03
LONGEST_ORDER = 10


def pcmci(
    series: Array,
    lags: range = range(1, 3),
    test: str = "ParCorr",
    pc_alpha: float = 0.2,
    max_conds_px: int | None = None,
) -> Found:
    """Tigramite's PCMCI. A link gets its best lag, and Bonferroni's allowance for the choice."""
    # Shorter lags are searched too, since a node's own last value must be among the conditions.
    found = PCMCI(DataFrame(series), TESTS[test]()).run_pcmci(
        tau_min=1, tau_max=lags[-1], pc_alpha=pc_alpha, max_conds_px=max_conds_px
    )
    values, p = found["val_matrix"][:, :, lags], found["p_matrix"][:, :, lags]
    if test == "CMIknn":
        return values.max(axis=2), None
    return np.abs(values).max(axis=2), len(lags) * p.min(axis=2)


def granger(series: Array, lags: range | None) -> Found:
    """statsmodels' conditional F tests of some lags, or of all lags of the order that AIC chooses."""
    nodes = series.shape[1]
    lags = lags or range(1, max(1, VAR(series).select_order(LONGEST_ORDER).aic) + 1)
    past, present = lagmat(series, lags[-1], trim="both", original="sep")
    design = np.column_stack([past, np.ones(len(past))])
    scores, p, identity = np.zeros((nodes, nodes)), np.ones((nodes, nodes)), np.eye(design.shape[1])
    # One equation at a time gives the statistic of VAR's test_causality, without the covariance of all coefficients.
    for target in range(nodes):
        fit = OLS(present[:, target], design).fit()
        for source in set(range(nodes)) - {target}:
            test = fit.f_test(identity[[(lag - 1) * nodes + source for lag in lags]])
            scores[source, target], p[source, target] = test.fvalue, test.pvalue
    return scores, p


def ksg(series: Array, lags: range, history: int) -> Found:
    """ennemi's pairwise transfer entropy at the best lag, which has no test."""
    scores = np.zeros((series.shape[1],) * 2)
    for source, target in permutations(range(len(scores)), 2):
        past, present = lagmat(series[:, target], history, trim="both", original="sep")
        # Row for row, the source is at lag 1.
        before, further = series[history - 1 : -1, source], [lag - 1 for lag in lags]
        scores[source, target] = estimate_mi(present[:, 0], before, further, cond=past, k=4, max_threads=1).max()
    return scores, None


def pcmci_settings(system: System) -> Settings:
    # Among hundreds of candidates the default lets dozens through by chance, which is slow and costs power.
    linear = partial(pcmci, lags=system.lags, pc_alpha=0.2 if len(system.lags) < 10 else 0.01)
    yield "ParCorr", linear
    if system.heteroskedastic:
        yield "ParCorrWLS", partial(linear, test="ParCorrWLS")
    if system.nonlinear:
        # A source that its own parents determine has nothing left to tell once they are among the conditions.
        parents = 0 if system.deterministic else None
        yield "CMIknn", partial(linear, test="CMIknn", pc_alpha=CMI_THRESHOLD, max_conds_px=parents)


def granger_settings(system: System) -> Settings:
    yield "given lags", partial(granger, lags=system.lags)
    if system.nonlinear:
        yield "AIC", partial(granger, lags=None)


def ksg_settings(system: System) -> Settings:
    for history in sorted({1, system.history}):
        yield f"history {history}", partial(ksg, lags=system.lags, history=history)


PEERS = {"PCMCI": pcmci_settings, "statsmodels": granger_settings, "ennemi": ksg_settings}
