"""Plots of results, on matplotlib axes.

Each function draws on `ax`, or on a new figure if `ax` is None, and returns the axes. Functions
with several subplots take `axes` and return a list. No function modifies matplotlib's rcParams.

`start` and `end` select a time range: seconds, a duration such as "3d", or a date. `by` groups jobs
by "team", "class", "size" or "user". `runs` is one run, a list of runs, or a dict of runs by name.
"""

from .bins import bins
from .comparison import compare, team_changes
from .fairness import fairness
from .nodes import nodes
from .preemptions import evictions
from .sweeps import curve, heatmap, pareto
from .timeline import timeline
from .usage import allocation, quotas, team
from .waits import wait_curves, wait_reasons, waits

__all__ = ["allocation", "bins", "compare", "curve", "evictions", "fairness", "heatmap", "nodes",
           "pareto", "quotas", "team", "team_changes", "timeline", "wait_curves", "wait_reasons",
           "waits"]
