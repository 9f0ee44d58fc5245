import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import karel_gpu as kg

ROOT = Path(__file__).parents[2]
WALK = "DEF run m( WHILE c( noMarkersPresent c) w( turnLeft move w) m)"


def test_episodes_are_those_of_the_original_code():
    rows = [
        json.loads(line)
        for line in (ROOT / "tests/fixtures/episodes.jsonl").read_text().splitlines()
    ]
    assert len(rows) > 50
    for row in rows:
        options = {"size": (row["height"], row["width"]), "crashable": row["crashable"]}
        problem = kg.Problem(
            row["task"], states=len(row["returns"]), max_calls=row.get("max_calls"), **options
        )
        result = problem.evaluate(row["program"])
        assert result.returns == pytest.approx(row["returns"], abs=1e-6)
        assert result.actions.tolist() == row["actions"]
        assert (
            problem.score(row["program"]) == result.scores == pytest.approx(result.returns.mean())
        )


def test_a_batch_has_a_row_for_each_program_as_the_command_line_has():
    programs = kg.Space(seed=2).sample(3000)
    problem = kg.Problem("doorkey", states=5, first_state=7, rules="llm-gs", threads=2)
    command = [
        "eval",
        "-",
        "--task",
        "doorkey",
        "--states",
        "5",
        "--first-state",
        "7",
        "--rules",
        "llm-gs",
        "--json",
    ]
    text = "\n".join(map(str, programs))
    printed = subprocess.check_output(
        [sys.executable, "-m", "karel_gpu", *command], input=text, text=True
    )
    rows, result = [json.loads(line) for line in printed.splitlines()], problem.evaluate(programs)
    for name in ["returns", "actions", "endings"]:
        assert getattr(result, name).tolist() == [row[name] for row in rows]
    for given in [programs, map(str, programs), np.array([str(program) for program in programs])]:
        assert problem.score(given).tolist() == [row["mean_return"] for row in rows]
    assert problem.score([]).shape == (0,) and problem.evaluate([]).returns.shape == (0, 5)


def test_a_trace_follows_the_robot():
    problem = kg.Problem("Harvester", maps="####\n#11#\n####\nrobot 1 1 E")
    trace = problem.trace("DEF run m( pickMarker move turnRight pickMarker move m)")
    assert trace.actions == ["pickMarker", "move", "turnRight", "pickMarker"]
    assert (trace.rewards.tolist(), trace.total, trace.ending) == ([0.5, 0, 0, 0.5], 1, "solved")
    assert trace.robot.tolist() == [[1, 1, 1], [1, 1, 1], [1, 2, 1], [1, 2, 2], [1, 2, 2]]
    frames = trace.frames()
    assert frames.shape == (len(trace) + 1, 16, 3, 4) and frames[0, 4].sum() == 10
    assert [np.flatnonzero(frame[:, 1, 2]).tolist() for frame in frames] == [
        [6],
        [6],
        [1, 6],
        [2, 6],
        [2, 5],
    ]
    assert (
        trace.gif().startswith(b"GIF89a")
        and "data:image/gif;base64,R0lGODlh" in trace._repr_html_()
    )


def test_maps_may_be_arrays_with_their_channels_first_or_last():
    maze, programs = kg.Problem("Maze", states=6), kg.Space(seed=3).sample(200)
    states = np.stack([maze.trace(WALK, state).frames()[0] for state in range(6)])
    for maps in [states, list(states.astype(np.float32)), states.transpose(0, 2, 3, 1).tolist()]:
        assert np.array_equal(kg.Problem("Maze", maps=maps).score(programs), maze.score(programs))
    assert kg.Problem("Maze", maps=states[0]).states == 1


def test_tasks_and_maps_may_be_files():
    assert kg.Problem(ROOT / "examples/lava.toml").task == "lava"
    assert kg.Problem("Maze", maps=str(ROOT / "examples/maps.txt")).states == 2


@pytest.mark.parametrize(
    ("call", "exception", "message"),
    [
        (lambda: kg.Problem("Mace"), ValueError, "Mace"),
        (lambda: kg.Problem("all"), ValueError, "one task"),
        (lambda: kg.Problem("none.toml"), FileNotFoundError, "none.toml"),
        (lambda: kg.Problem("Maze", state=3), TypeError, "state"),
        (lambda: kg.Problem("Maze", states=0), ValueError, "from 1 to"),
        (lambda: kg.Problem("Maze", states=-1), ValueError, "`states`"),
        (lambda: kg.Problem("Maze", states=2.5), ValueError, "whole number"),
        (lambda: kg.Problem("Maze", states="3"), TypeError, "`states`"),
        (lambda: kg.Problem("Maze", size=(10**9, 10**9)), ValueError, "1000000000"),
        (lambda: kg.Problem("Maze", rules="mine"), ValueError, "thesis, llm-gs"),
        (lambda: kg.Problem("Maze", threads=0), ValueError, "threads"),
        (
            lambda: kg.Problem("Maze", maps=np.zeros((2, 16, 8, 8))),
            ValueError,
            "array 0 is no state",
        ),
        (lambda: kg.Problem("Maze", maps=np.zeros((8, 8))), ValueError, "three dimensions"),
        (lambda: kg.Problem("Maze", maps="####\n#>1#\n####", size="8x8"), ValueError, "no effect"),
        (lambda: kg.Problem("Maze").score([None]), TypeError, "NoneType"),
        (lambda: kg.Problem("Maze").score("\ud800"), kg.ProgramError, "expected"),
        (lambda: kg.Problem("Maze").trace(WALK, 16), IndexError, "0 to 15"),
        (lambda: kg.Space(grammar="[limits]\ntokens = 1"), ValueError, "limits.tokens"),
        (lambda: kg.Space().sample(10**9), ValueError, "at most"),
        (lambda: kg.Program(WALK).to_ids("mine"), ValueError, "leaps"),
        (lambda: kg.Program.from_ids([0, 1, 2, 99], "leaps"), ValueError, "0 to 50"),
        (lambda: kg.search("Maze", method="evolve", k=3), ValueError, "no effect"),
        (lambda: kg.search("Maze", buget=3), ValueError, "buget"),
        (lambda: kg.search("Maze", seeds=range(10**18)), ValueError, "at most"),
        (lambda: kg.sweep("Maze", method="random"), ValueError, "hc, cem or cebs"),
        (lambda: kg.solve("Maze", budget=0), ValueError, "budget"),
    ],
)
def test_bad_input_raises_a_fitting_exception(call, exception, message):
    with pytest.raises(exception, match=message):
        call()
