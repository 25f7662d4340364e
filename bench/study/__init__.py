"""Error rates, power and speed of the questions of a study: `python -m bench.study [TABLE...]`."""
