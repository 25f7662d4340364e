"""Simulating a case, and running the command on it."""

import csv
import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.harness import RESLINK, SHARED, run

DATA = SHARED / "data"
CONNECTOME = DATA / "connectome/varshney2011.csv"
Rows = dict[tuple[str, str], dict[str, str]]


@dataclass(frozen=True)
class Result:
    links: Rows
    auroc: float | None
    allowed_for: list[str]


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def by_pair(path: Path) -> Rows:
    return {(row["source"], row["target"]): row for row in read_rows(path)}


@contextmanager
def simulated(recipe: str, seed: int = 0) -> Iterator[Path]:
    """A folder with the series and truth of `reslink simulate RECIPE`."""
    with tempfile.TemporaryDirectory() as folder:
        run(RESLINK, "simulate", *recipe.split(), "--seed", seed, "--out", folder)
        yield Path(folder)


def infer(series: Path, truth: Path, *options: object) -> Result:
    with tempfile.TemporaryDirectory() as out:
        run(RESLINK, "infer", series, "--truth", truth, *options, "--out", out)
        summary = json.loads(Path(out, "summary.json").read_text())
        return Result(by_pair(Path(out, "links.csv")), summary["auroc"], summary.get("allowed_for", []))


def infer_folder(folder: Path, *options: object) -> Result:
    groups = ["--groups", folder / "groups.csv"] if (folder / "groups.csv").exists() else []
    return infer(folder / "series.csv", folder / "truth.csv", *groups, *options)
