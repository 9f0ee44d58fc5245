"""Exact, batched search for programmatic policies in Karel the Robot.

>>> import karel_gpu as kg
>>> kg.Problem("Harvester").score("DEF run m( pickMarker m)") == 1 / 36
True

`Problem` scores programs, `Space` draws them, and `Model` decodes them from vectors.
`Recorder` makes run folders for a method of your own, and `sweep`, `search`, `solve`,
`simplify` and `report` are the commands. `karel_gpu.compat` plugs the engine into
prog_policies and LLM-GS.
"""

from ._native import (
    DeviceError,
    Evaluation,
    Model,
    Problem,
    Program,
    ProgramError,
    Recorder,
    Run,
    Space,
    Trace,
    __version__,
    report,
    search,
    simplify,
    solve,
    sweep,
)
from .tree import If, IfElse, Not, Repeat, While

__all__ = [
    "DeviceError",
    "Evaluation",
    "If",
    "IfElse",
    "Model",
    "Not",
    "Problem",
    "Program",
    "ProgramError",
    "Recorder",
    "Repeat",
    "Run",
    "Space",
    "Trace",
    "While",
    "__version__",
    "report",
    "search",
    "simplify",
    "solve",
    "sweep",
]
