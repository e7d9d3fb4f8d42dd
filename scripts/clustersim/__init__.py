"""Load, plot and report the results of clustersim.

    result = clustersim.run("examples/demo.yaml", policy="preempt")
    clustersim.plot.quotas(result)
"""

import importlib
from types import ModuleType

from .errors import Error, InputError
from .runner import run, sweep
from .result import Result, Run, Sweep, load

__all__ = ["Error", "InputError", "Result", "Run", "Sweep", "load", "run", "sweep"]


def __getattr__(name: str) -> ModuleType:
    # `plot` is imported lazily, because importing matplotlib takes longer than loading a result.
    if name == "plot":
        return importlib.import_module(".plot", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
