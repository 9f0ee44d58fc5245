"""Stand-ins for the tasks and the search space of prog_policies and LLM-GS.

Their own search methods then run on this engine. In one of their scripts, write:

    task_envs = compat.make_tasks(args.task, env_args, args.num_envs, dsl, rules="thesis")

That alone keeps a run's path as it was. For speed, also take this package's programs:

    dsl = compat.Dsl(dsl)
    search_space = compat.ProgrammaticSpace(dsl)
"""

from collections.abc import Mapping
from typing import Any

from ._native import Problem, Program, Space

# Their classes that are tasks of the benchmark. The others of theirs have other rewards.
_TASKS = (
    "StairClimberSparse",
    "MazeSparse",
    "TopOff",
    "FourCorners",
    "Harvester",
    "CleanHouse",
    "DoorKey",
    "OneStroke",
    "Seeder",
    "Snake",
    "PathFollow",
    "WallAvoider",
)
_ENVIRONMENT_DEFAULTS = {
    "env_height": 8,
    "env_width": 8,
    "crashable": True,
    "leaps_behaviour": False,
    "max_calls": 10_000,
}


class Dsl:
    """Their DSL, whose `parse_node_to_str` also takes this package's programs."""

    def __init__(self, dsl: Any) -> None:
        self._dsl = dsl

    def parse_node_to_str(self, node: Any) -> str:
        if isinstance(node, Program | str):
            return str(node)
        return str(self._dsl.parse_node_to_str(node))

    def __getattr__(self, name: str) -> Any:
        if name == "_dsl":  # It is missing only during unpickling.
            raise AttributeError(name)
        return getattr(self._dsl, name)


class _LastProgram:
    """Their methods ask state by state, and the engine answers for all states at once."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.result: tuple[Program | None, list[float]] = (None, [])


class Task:
    """One initial state of a task. `make_tasks` makes them."""

    def __init__(self, last: _LastProgram, state: int, dsl: Dsl) -> None:
        self._last, self._state, self._dsl = last, state, dsl
        self.program_num = 0
        """How many programs it has evaluated."""

    def evaluate_program(self, program: Any) -> float:
        """The return of one of their programs, or of one of this package's."""
        self.program_num += 1
        known, returns = self._last.result
        if program is known:
            return returns[self._state]
        if isinstance(program, Program):
            new: list[float] = self._last.problem.evaluate(program).returns.tolist()
            self._last.result = (program, new)
            return new[self._state]

        # Their trees can change in place, so none is remembered. The rewards are added
        # up as their code does it, because its rounding decides which steps it takes.
        total = 0.0
        text = self._dsl.parse_node_to_str(program)
        rewards = self._last.problem.trace(text, self._state).rewards
        for reward in rewards[rewards != 0].tolist():
            total += reward
        return total


def make_tasks(
    task: str | type, env_args: Mapping[str, Any], count: int, dsl: Any, *, rules: str
) -> list[Task]:
    """Stands for `[task_cls(env_args, i) for i in range(count)]`.

    `task` is their class or its name. `rules` is "thesis" for prog_policies and
    "llm-gs" for LLM-GS.
    """
    name = task if isinstance(task, str) else task.__name__
    if name not in _TASKS:
        raise ValueError(
            f"their {name} is not the benchmark's task, and this engine lacks it; "
            f"it has {', '.join(_TASKS)}"
        )
    if unknown := env_args.keys() - _ENVIRONMENT_DEFAULTS.keys():
        raise ValueError(f"env_args cannot have {', '.join(sorted(unknown))}")
    world = {**_ENVIRONMENT_DEFAULTS, **env_args}
    if not (world["leaps_behaviour"] or world["crashable"]):
        raise ValueError("a world that is not crashable needs leaps_behaviour=True")

    problem = Problem(
        name,
        rules=rules,
        states=count,
        size=(world["env_height"], world["env_width"]),
        crashable=bool(world["crashable"]),
        max_calls=world["max_calls"],
        device="cpu",
        threads=1,
    )
    last = _LastProgram(problem)
    return [Task(last, state, Dsl(dsl)) for state in range(count)]


class ProgrammaticSpace:
    """Their programmatic space, with this package's programs and random numbers."""

    def __init__(self, dsl: Any, sigma: float = 0.25, *, mutation: str = "deep") -> None:
        self.dsl, self.sigma, self._mutation = Dsl(dsl), sigma, mutation
        self.set_seed(1)

    def set_seed(self, seed: int) -> None:
        self._space = Space(self._mutation, seed=seed)

    def initialize_individual(self) -> tuple[Program, Program]:
        program = self._space.sample()
        return program, program

    def get_neighbors(self, individual: Any, k: int = 1) -> list[tuple[Program, Program]]:
        """`individual` may also be one of their programs, such as a language model's."""
        if not isinstance(individual, Program):
            individual = self.dsl.parse_node_to_str(individual)
        neighbours = self._space.neighbours(individual, k)
        return list(zip(neighbours, neighbours, strict=True))
