"""Prints the tables of speed, accuracy and kernels: `python -m bench [--quick] [PART...]`."""

import argparse
import sys
from itertools import chain

from bench import accuracy
from bench.harness import built, print_table, run
from bench.speed import comparison, entropy, files, jacobian, reservoir, scheduling, simulators

SPEED = {
    module.__name__.rpartition(".")[2]: module.comparisons
    for module in (reservoir, jacobian, entropy, files, simulators, scheduling)
}
PARTS = [*SPEED, "accuracy", "kernels"]

parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; by default all")
parser.add_argument("--quick", action="store_true", help="leave out the rows that take minutes")
arguments = parser.parse_args()
parts = arguments.parts or PARTS
if unknown := set(parts) - set(PARTS):
    parser.error(f"no such part: {', '.join(unknown)}")

if timed := [SPEED[part](not arguments.quick) for part in parts if part in SPEED]:
    print_table(comparison.HEADER, (row.cells() for row in chain(*timed)))
if "accuracy" in parts:
    accuracy.print_accuracy(draws=1 if arguments.quick else 5)
if "kernels" in parts:
    sys.stdout.write(run(built("kernels")).output)
