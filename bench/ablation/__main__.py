"""What each constant is worth: `python -m bench.ablation [CONSTANT...]`.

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
from pathlib import Path
from statistics import mean

from bench.ablation.adjustments import FINDINGS, of_adjustments
from bench.ablation.cases import Case, of_method
from bench.ablation.changes import EFFECTS, MANY, NEVER, OF_ADJUSTMENTS, OF_METHOD, RIVALS
from bench.cases import by_pair, infer
from bench.direct import PROCESSES
from bench.harness import RESLINK, print_table, run

# What a rise of each figure costs. A share of small p-values costs only above its level.
COSTS = {"false share": 1, "power": -1, "AUROC": -4, "findings right": -1}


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
    if case.findings is not None:
        area["findings right"] = {word for word in FINDINGS if word in " ".join(result.allowed_for)} == case.findings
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


def rows(all_cases: Sequence[Case], changes: Sequence[tuple[str, object]]) -> Iterator[Sequence[str]]:
    if recorded_constants(all_cases[0], {"own_lags": 1})["own_lags"] != 1:
        sys.exit(f"{RESLINK} was built without the feature `ablation`")
    chosen, usual = recorded_constants(all_cases[0], {}), figures(all_cases, {})
    for name, value in changes:
        shown, before = "never" if value in (NEVER, MANY) else json.dumps(value), chosen[name]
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
                return 10 * (max(changed[key], 0.05) - max(usual[key], 0.05))
            return (changed[key] - usual[key]) * COSTS[key[1]]

        worst, best = max(usual, key=loss), min(usual, key=loss)
        cells = [
            f"{key[0]}: {key[1]} {usual[key]:.3f} to {changed[key]:.3f}" if loss(key) else "" for key in (worst, best)
        ]
        yield f"`{name}`", shown, *cells


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        header = ["constant", "changed to", "largest loss", "largest gain"]
        for cases, changes in [(of_adjustments, OF_ADJUSTMENTS), (of_method, OF_METHOD)]:
            if asked := [change for change in changes if change[0] in sys.argv[1:] or not sys.argv[1:]]:
                print_table(header, rows(list(cases(Path(scratch))), asked))
