"""Infers who drives whom from time series, with a p-value for each link.

>>> import reslink
>>> simulation = reslink.simulate("var", nodes=5, links=6)
>>> reslink.infer(simulation).summary["auroc"]
1.0

Keyword options have the names of the command line's, with _ for -.
"""

from ._api import Cluster, Job, Series, evaluate, infer, read, simulate
from ._errors import ClusterError, Error, InputError, OptionError, OutputError, ReslinkWarning
from ._native import __version__
from ._result import Result
from ._simulation import Simulation

__all__ = [
    "Cluster",
    "ClusterError",
    "Error",
    "InputError",
    "Job",
    "OptionError",
    "OutputError",
    "ReslinkWarning",
    "Result",
    "Series",
    "Simulation",
    "__version__",
    "evaluate",
    "infer",
    "read",
    "simulate",
]
