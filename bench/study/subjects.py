"""Networks of several subjects."""

import warnings
from itertools import islice, product
from statistics import mean

import numpy as np

import reslink
from bench.cases import DATA
from bench.direct import FIELD, WORMS, Table, figures, in_parallel
from bench.scoring import Calls
from bench.study.networks import NODES, calls, columns, infer, linked, pairs, record, wiring

SUBJECTS, ROWS = 12, 400
CASES = ["no links, but a strong one in one subject", "15 weak links, and that one"]
FIELD_CONDITIONS = ["clean", "noisy", "filtered", "driven", "hidden", "crosstalk"]


def one(case: str, seed: int, method: str) -> list[Calls]:
    """The group's links, those that most subjects have on their own, and the contrast of two groups that are alike."""
    rng = np.random.default_rng(seed)
    shared, subjects = wiring(rng, 0.1) * ("weak" in case), []
    for subject in range(SUBJECTS):
        weights, group = shared * rng.uniform(0.5, 1.5, shared.shape), subject % 2
        if subject == 0:
            weights.flat[rng.choice(np.flatnonzero((shared == 0) & ~np.eye(NODES, dtype=bool)))] = 0.8
        noise, rows = np.linspace(1, 1 + group, NODES)[None], ROWS * (1 + group)
        subjects.append(
            columns(record(rng, "neurons", [weights], noise, np.zeros(rows, int)), group=np.full(rows, group))
        )
    tables = infer(subjects, subjects=True, by="group", contrast="0,1", method=method).tables
    by_vote = {
        **tables["links"],
        "significant": [2 * count > SUBJECTS for count in tables["links"]["subjects_significant"]],
    }
    return [calls(tables["links"], linked(shared)), calls(by_vote, linked(shared)), calls(tables["contrast"], set())]


def groups(seeds: range, method: str) -> Table:
    outcomes = in_parallel(one, product(CASES, seeds, [method]))
    for case in CASES:
        group, votes, contrast = zip(*islice(outcomes, len(seeds)), strict=True)
        power = [mean(found.power for found in each) if "weak" in case else None for each in (group, votes)]
        yield (
            case,
            *figures(
                [mean(found.false_share for found in group), *power, mean(found.false_share for found in contrast)]
            ),
        )


def field_case(system: str, condition: str, seed: int, method: str) -> Calls:
    values, truth = FIELD["record"](system, condition, seed, 20, 1000 * SUBJECTS)
    subjects = [columns(part) for part in np.split(values, SUBJECTS)]
    return calls(infer(subjects, subjects=True, method=method).links, linked(truth))


def field(seeds: range, method: str) -> Table:
    """Every subject has the same network and the same faults, so that the same pairs mislead in all."""
    systems = list(FIELD["SYSTEMS"])
    cases = [(system, condition, seeds[0], method) for condition in FIELD_CONDITIONS for system in systems]
    outcomes = in_parallel(field_case, cases)
    for condition in FIELD_CONDITIONS:
        each = list(islice(outcomes, len(systems)))
        yield condition, *figures([mean(found.false_share for found in each), mean(found.power for found in each)])


def measured(_: range, method: str) -> Table:
    files, wiring_file = (
        [DATA / f"worm/worm{number}_labelled.csv" for number in WORMS],
        DATA / "connectome/varshney2011.csv",
    )
    for name, folding in [("three worms, neurons", None), ("three worms, left and right folded", "left-right")]:
        result = infer(files, subjects=True, groups=folding, exclude="behaviour", method=method)
        in_all = [count == len(files) for count in result.links["subjects"]]
        kept = {name: np.array(result.links[name])[in_all].tolist() for name in ("source", "target", "score")}
        with warnings.catch_warnings(action="ignore"):
            area = reslink.evaluate(kept, wiring_file, groups=folding)["auroc"]
        yield name, sum(in_all), *figures([area])
    netsim, truth = (DATA / f"benchmarks/netsim3{end}.csv" for end in ("", "_truth"))
    result = infer(netsim, subjects=True, truth=truth, method=method)
    yield "NetSim, 50 subjects", len(pairs(result.links)), *figures([result.summary["auroc"]])
