from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeAlias, TypedDict, final, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray
from typing_extensions import Unpack, disjoint_base

from .tree import Statement

__all__ = [
    "DeviceError",
    "Evaluation",
    "Model",
    "Problem",
    "Program",
    "ProgramError",
    "Recorder",
    "Run",
    "Space",
    "Trace",
    "__version__",
    "main",
    "report",
    "search",
    "simplify",
    "solve",
    "sweep",
]
__version__: str

_Path: TypeAlias = str | PathLike[str]
_Tasks: TypeAlias = _Path | Iterable[_Path]
_Maps: TypeAlias = _Path | ArrayLike
_Records: TypeAlias = list[dict[str, Any]]

class _ProblemOptions(TypedDict, total=False):
    states: float | None
    first_state: int | None
    size: str | Sequence[int] | None
    rules: str | None
    crashable: bool | None
    max_calls: float | None
    maps: _Maps | None
    device: str | None
    threads: int | None

class _BudgetOptions(_ProblemOptions, total=False):
    budget: float | None
    held_out_maps: _Maps | None

class _RecorderOptions(_BudgetOptions, total=False):
    seeds: int | Iterable[int] | None
    shard: str | None

class _SolveOptions(_BudgetOptions, total=False):
    seed: int | None
    grammar: _Path | None

class ProgramError(ValueError):
    line: int
    column: int

class DeviceError(RuntimeError): ...

@final
class Program:
    def __new__(cls, text: Program | str) -> Self: ...
    @staticmethod
    def from_python(text: str) -> Program: ...
    def to_python(self) -> str: ...
    @staticmethod
    def from_ids(ids: Iterable[int], vocabulary: str) -> Program: ...
    def to_ids(self, vocabulary: str) -> list[int]: ...
    @staticmethod
    def from_tree(statements: Iterable[Statement]) -> Program: ...
    def to_tree(self) -> tuple[Statement, ...]: ...
    def indented(self) -> str: ...
    def __len__(self) -> int: ...
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...

@final
class Evaluation:
    def __new__(cls, scores: Any, returns: Any, actions: Any, endings: Any) -> Self: ...
    @property
    def scores(self) -> Any: ...
    @property
    def returns(self) -> NDArray[np.float64]: ...
    @property
    def actions(self) -> NDArray[np.int64]: ...
    @property
    def endings(self) -> NDArray[np.object_]: ...

@final
class Trace:
    @property
    def total(self) -> float: ...
    @property
    def ending(self) -> str: ...
    @property
    def actions(self) -> list[str]: ...
    @property
    def rewards(self) -> NDArray[np.float64]: ...
    @property
    def robot(self) -> NDArray[np.int64]: ...
    def frames(self) -> NDArray[np.bool_]: ...
    def gif(self, delay: float = 0.12) -> bytes: ...
    def __len__(self) -> int: ...

@disjoint_base
class Problem:
    def __new__(cls, task: _Path, **options: Unpack[_ProblemOptions]) -> Self: ...
    # A string is an iterable of strings too, and it counts as one program.
    @overload
    def score(self, programs: Program | str) -> float: ...  # type: ignore[overload-overlap]
    @overload
    def score(self, programs: Iterable[Program | str]) -> NDArray[np.float64]: ...
    def evaluate(self, programs: Program | str | Iterable[Program | str]) -> Evaluation: ...
    def trace(self, program: Program | str, state: int = 0) -> Trace: ...
    @property
    def task(self) -> str: ...
    @property
    def states(self) -> int: ...
    @property
    def size(self) -> tuple[int, int]: ...

@final
class Model:
    def __new__(cls, model: _Path = "default", **options: Any) -> Self: ...
    @property
    def dimensions(self) -> int: ...
    @property
    def sha256(self) -> str: ...
    def decode(self, vectors: ArrayLike) -> Any: ...

@final
class Space:
    def __new__(
        cls, mutation: str = "deep", grammar: _Path | None = None, seed: int = 0
    ) -> Self: ...
    @overload
    def sample(self, n: None = None) -> Program: ...
    @overload
    def sample(self, n: float) -> list[Program]: ...
    @overload
    def neighbours(self, program: Program | str, k: None = None) -> Program: ...
    @overload
    def neighbours(self, program: Program | str, k: float) -> list[Program]: ...
    @overload
    def edit(
        self, program: Program | str, k: None = None, *, donor: Program | str | None = None
    ) -> Program: ...
    @overload
    def edit(
        self, program: Program | str, k: float, *, donor: Program | str | None = None
    ) -> list[Program]: ...
    @overload
    def crossover(
        self, program: Program | str, donor: Program | str, k: None = None
    ) -> Program: ...
    @overload
    def crossover(
        self, program: Program | str, donor: Program | str, k: float
    ) -> list[Program]: ...
    def first_better(
        self, problem: Problem, program: Program | str, k: float, score: float | None = None
    ) -> tuple[Program | None, float, int]: ...

@final
class Run(Problem):
    @property
    def seed(self) -> int: ...
    @property
    def evaluations(self) -> int: ...
    @property
    def is_over(self) -> bool: ...
    @property
    def best(self) -> tuple[Program, float] | None: ...

@final
class Recorder:
    def __new__(
        cls,
        out: _Path,
        method: str,
        task: _Tasks,
        *,
        settings: Mapping[str, Any] | None = None,
        **options: Unpack[_RecorderOptions],
    ) -> Self: ...
    def __iter__(self) -> Self: ...
    def __next__(self) -> Run: ...
    def close(self) -> None: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, *_exception: object) -> None: ...

def sweep(task: _Tasks | None = None, *, method: str = "hc", **options: Any) -> _Records: ...
def search(task: _Tasks, *, method: str = "hc", **options: Any) -> _Records: ...
def solve(task: _Tasks, **options: Unpack[_SolveOptions]) -> _Records: ...
def simplify(
    task: _Path,
    programs: Program | str | Iterable[Program | str],
    **options: Unpack[_ProblemOptions],
) -> _Records: ...
def report(
    folders: _Path | Iterable[_Path],
    out: _Path | None = None,
    *,
    labels: str | Iterable[str] | None = None,
    budget: float | None = None,
) -> Path: ...
def main(arguments: Sequence[str]) -> int: ...
