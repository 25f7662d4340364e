"""Spectral Granger causality of all pairs, beside its Python tools: `python -m bench.speed.spectra`."""

import tempfile
import warnings
from functools import partial
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np
from mne_connectivity import spectral_connectivity_epochs
from nitime import TimeSeries
from nitime.analysis import GrangerAnalyzer
from spectral_connectivity import Connectivity, Multitaper

import reslink as module
from bench.harness import print_table, reslink, timed
from bench.scoring import Array

CHANNELS, TRIALS, ROWS, RATE, ORDER = 32, 100, 500, 250, 5
OURS: dict[str, dict[str, Any]] = {
    "pairwise": {"method": "granger", "pairwise": True},
    "conditional": {"method": "granger"},
    "default method": {},
}


def recording() -> Array:
    """Trial by time by channel: a ring of damped oscillators."""
    values = np.random.default_rng(1).normal(size=(TRIALS, ROWS + 100, CHANNELS))
    for row in range(ORDER, values.shape[1]):
        values[:, row] += 0.9 * values[:, row - 1] - 0.5 * values[:, row - 2]
        values[:, row] += 0.15 * np.roll(values[:, row - ORDER], 1, axis=1)
    return values[:, 100:]


def by_nitime(values: Array) -> object:
    """It knows no trials, so they are joined."""
    series = TimeSeries(values.reshape(-1, CHANNELS).T, sampling_rate=RATE)
    analyser = GrangerAnalyzer(series, order=ORDER, n_freqs=256)
    return analyser.causality_xy, analyser.causality_yx


def by_spectral_connectivity(values: Array) -> object:
    tapers = Multitaper(values.transpose(1, 0, 2), sampling_frequency=RATE, time_halfbandwidth_product=2)
    return Connectivity.from_multitaper(tapers).pairwise_spectral_granger_prediction()


def by_mne(values: Array) -> object:
    ends = tuple(np.array(list(permutations(range(CHANNELS), 2))).T[:, :, None])
    epochs = values.transpose(0, 2, 1)
    return spectral_connectivity_epochs(epochs, method="gc", indices=ends, sfreq=RATE, gc_n_lags=ORDER, verbose=False)


def main() -> None:
    values, rows = recording(), []
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "series.npy"), values)
        for name, own in OURS.items():
            options: dict[str, Any] = {**own, "spectrum": True, "lags": f"1..{ORDER}", "threads": 1}
            words = [f"--{option}" + f"={value}" * (value is not True) for option, value in options.items()]
            call = partial(module.infer, list(values), progress=False, **options)
            rows.append(
                (
                    f"reslink, {name}",
                    f"{timed(call, 2):.2f}",
                    f"{reslink('infer', path, '--axes=trial,time,variable', *words).seconds:.2f}",
                )
            )
    for name, peer in [
        ("nitime", by_nitime),
        ("spectral_connectivity", by_spectral_connectivity),
        ("mne-connectivity", by_mne),
    ]:
        with warnings.catch_warnings(action="ignore"):
            rows.append((f"{name}, pairwise", f"{timed(partial(peer, values)):.2f}", ""))
    print_table(["tool", "Python, s", "command, s"], rows)


if __name__ == "__main__":
    main()
