"""AUROC and false positives: `python -m bench.accuracy [--only reslink|peers] [--draws N]`.

reslink runs with its defaults. A peer is told the true delays, runs with each setting that suits the system, and
keeps the one with the best AUROC, which is named. The peers' results are kept in target/peers.
"""

import argparse
import hashlib
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from itertools import permutations
from pathlib import Path
from statistics import mean

import numpy as np

from bench.cases import by_pair, infer_folder, simulated
from bench.harness import ROOT, print_table
from bench.scoring import Found, auroc
from bench.systems import SYSTEMS, System

NODES, ROWS = 12, 1000
NAMES = [f"n{node:02}" for node in range(NODES)]
PAIRS = list(permutations(NAMES, 2))
# No method's constants were chosen on these seeds.
FIRST_SEED = 9000
CACHE = ROOT / "target/peers"
METHODS = {"reservoir": [], "jacobian": [], "granger": [], "te": ["--surrogates", "0"]}


@dataclass(frozen=True)
class Verdict:
    auroc: float
    # The share of non-links with p <= 0.05.
    false_positives: float | None
    setting: str = ""

    def __str__(self) -> str:
        rate = "" if self.false_positives is None else f"({self.false_positives:.2f})"
        return " ".join(filter(None, [f"{self.auroc:.3f}", rate, self.setting]))


Column = Callable[[System, Sequence[Path]], Verdict]


def judge(find: Callable[[Path], Found], draws: Sequence[Path]) -> Verdict:
    """`find` gives a score and a p-value for each of the pairs."""
    areas, small = list[float](), list[bool]()
    for draw in draws:
        truth = by_pair(draw / "truth.csv")
        linked, (scores, p) = np.array([pair in truth for pair in PAIRS]), find(draw)
        areas.append(auroc(np.nan_to_num(scores, nan=-np.inf), linked))
        small += [] if p is None else (p[~linked] <= 0.05).tolist()
    return Verdict(mean(areas), mean(small) if small else None)


def ours(method: str) -> Column:
    def find(draw: Path) -> Found:
        links = infer_folder(draw, "--method", method, *METHODS[method]).links
        scores, p = (np.array([float(links[pair][name] or "nan") for pair in PAIRS]) for name in ("score", "p"))
        return scores, None if np.isnan(p).all() else p

    return lambda _, draws: judge(find, draws)


def cached(peer: partial[Found], draw: Path) -> Found:
    series = np.loadtxt(draw / "series.csv", delimiter=",", skiprows=1)
    call = f"{peer.func.__name__}{sorted(peer.keywords.items())}"
    path = CACHE / f"{hashlib.sha256(call.encode() + series.tobytes()).hexdigest()}.npy"
    if not path.exists():
        with warnings.catch_warnings(action="ignore"):
            found = [matrix[~np.eye(NODES, dtype=bool)] for matrix in peer(series) if matrix is not None]
        CACHE.mkdir(parents=True, exist_ok=True)
        np.save(path, found)
    scores, *p = np.load(path)
    return scores, p[0] if p else None


def theirs(settings_for: Callable[[System], Iterator[tuple[str, partial[Found]]]]) -> Column:
    def best(system: System, draws: Sequence[Path]) -> Verdict:
        verdicts = {name: judge(partial(cached, peer), draws) for name, peer in settings_for(system)}
        name = max(verdicts, key=lambda name: verdicts[name].auroc)
        return replace(verdicts[name], setting=name if len(verdicts) > 1 else "")

    return best


def rows(columns: Sequence[Column], draws: int) -> Iterator[Sequence[object]]:
    table = []
    for name, system in SYSTEMS.items():
        recipe = f"{system.recipe} --nodes {NODES} --rows {ROWS}"
        with ExitStack() as stack:
            folders = [stack.enter_context(simulated(recipe, FIRST_SEED + draw)) for draw in range(draws)]
            table.append([column(system, folders) for column in columns])
        yield name, *table[-1]
    yield "mean", *(f"{mean(verdict.auroc for verdict in column):.3f}" for column in zip(*table, strict=True))


def print_accuracy(draws: int, only: str | None = None) -> None:
    columns = {} if only == "peers" else {f"`{method}`": ours(method) for method in METHODS}
    if only != "reslink":
        # Imported here, so that reslink's own columns need no peer installed.
        from bench.peers import PEERS

        columns |= {name: theirs(settings_for) for name, settings_for in PEERS.items()}
    print_table(["system", *columns], rows(list(columns.values()), draws))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.accuracy", description=__doc__)
    parser.add_argument("--only", choices=["reslink", "peers"], help="leave out the other columns")
    parser.add_argument("--draws", type=int, default=5, help="of each system (default: 5)")
    print_accuracy(**vars(parser.parse_args()))
