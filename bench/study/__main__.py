import argparse

from bench.harness import print_table
from bench.study import changes, intervals, subjects

TABLES = {
    "intervals": (intervals.intervals, ["system", "condition", "the mean", "of links", "the long run", "of links"]),
    "alike": (changes.alike, ["system", "what differs", "contrast", "changes", "windows", "bands"]),
    "changed": (changes.changed, ["system", "what differs", "contrast", "changes", "separate fits"]),
    "groups": (subjects.groups, ["12 subjects have", "false", "power", "power by majority", "false in contrast"]),
    "field": (subjects.field, ["condition", "false", "power"]),
    "measured": (subjects.measured, ["data", "pairs", "AUROC"]),
}

parser = argparse.ArgumentParser(description="Error rates and power of the questions of a study.")
parser.add_argument("tables", nargs="*", metavar="TABLE", default=list(TABLES), help=", ".join(TABLES))
parser.add_argument("--method", default="reservoir")
parser.add_argument("--first-seed", type=int, default=1)
parser.add_argument("--draws", type=int, default=100)
given = parser.parse_args()
for name in given.tables:
    rows, header = TABLES[name]
    print_table(header, rows(range(given.first_seed, given.first_seed + given.draws), given.method))
