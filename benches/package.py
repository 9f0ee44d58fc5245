"""Rates of the Python package on DoorKey, with 16 states and one thread.

python benches/package.py
"""

import time
from collections.abc import Callable

import karel_gpu as kg

problem, space = kg.Problem("DoorKey", threads=1), kg.Space(seed=1)
programs = space.sample(100_000)
texts = [str(program) for program in programs]


def one_at_a_time() -> int:
    """Hill climbing with K = 250, which mutates and scores one program in each call."""
    evaluations = 0
    while evaluations < 200_000:
        program = space.sample()
        score, stale = problem.score(program), 0
        while stale < 250:
            neighbour = space.neighbours(program)
            new, stale, evaluations = problem.score(neighbour), stale + 1, evaluations + 1
            if new > score:
                program, score, stale = neighbour, new, 0
    return evaluations


def first_better() -> int:
    """The same, with one call for each step."""
    evaluations = 0
    while evaluations < 2_000_000:
        program: kg.Program | None = space.sample()
        score, evaluations = None, evaluations + 1
        while program is not None:
            program, score, looked_at = space.first_better(problem, program, 250, score)
            evaluations += looked_at
    return evaluations


def search() -> int:
    return sum(row["evaluations"] for row in kg.search("DoorKey", seeds=[1, 2], threads=1))


def traces() -> int:
    """Episodes of programs that a search has found, each with its actions and poses."""
    episodes = [problem.trace(program, state) for program in found for state in range(16)]
    return len([(episode.actions, episode.robot) for episode in episodes])


found = [row["best_program"] for row in kg.search("DoorKey", seeds=range(500), budget=2000)]
jobs: dict[str, Callable[[], int]] = {
    "one at a time": one_at_a_time,
    "first_better": first_better,
    "search": search,
    "score, a list of programs": lambda: len(problem.score(programs)),
    "score, a list of texts": lambda: len(problem.score(texts)),
    "evaluate, a list of programs": lambda: len(problem.evaluate(programs).scores),
    "trace": traces,
}
for name, job in jobs.items():
    start = time.perf_counter()
    print(f"{name:30}{job() / (time.perf_counter() - start):12,.0f} a second")
