import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import karel_gpu as kg

ROOT = Path(__file__).parents[2]
PADDED = "DEF run m( WHILE c( noMarkersPresent c) w( turnLeft move w) move m)"


def command(arguments, *more):
    script = Path(sys.executable).with_name("karel-gpu")
    printed = subprocess.check_output([script, *arguments.split(), *more, "--json"], text=True)
    return [json.loads(line) for line in printed.splitlines()]


def test_the_functions_give_what_the_commands_print(tmp_path):
    swept = kg.sweep(["maze", "seeder"], k=[20, 5], restarts=30, accept="best", seed=2)
    assert swept == command(
        "sweep --task maze,seeder --k 5,20 --restarts 30 --accept best --seed 2"
    )
    found = kg.search(
        "snake", method="evolve", seeds=range(1, 4), budget=2e3, population=50, out=tmp_path
    )
    arguments = "search --task snake --method evolve --seeds 1..3 --budget 2e3 --set population=50"
    assert found == command(arguments) == command(arguments, "--out", tmp_path)
    assert pd.DataFrame(found).groupby("task").evaluations.sum().to_dict() == {"Snake": 6000}
    assert kg.solve("seeder", seed=3) == command("solve --task seeder --seed 3")
    assert kg.simplify("maze", PADDED) == command("simplify --task maze --program", PADDED)
    assert (
        kg.search("maze", method="library", library=[PADDED], k=9, seeds=1)[0]["best_return"] == 1
    )


def climb(run):
    space = kg.Space(seed=run.seed)
    while not run.is_over:
        program = space.sample()
        score = run.score(program)
        while program is not None:
            program, score, _ = space.first_better(run, program, 40, score)


def climb_one_by_one(run):
    space = kg.Space(seed=run.seed)
    while not run.is_over:
        program = space.sample()
        score = run.evaluate(program).scores
        while program is not None:
            scored = ((new, run.score([new])[0]) for new in space.neighbours(program, 40))
            program, score = next((pair for pair in scored if pair[1] > score), (None, 0))


def files(folder):
    return {
        path.relative_to(folder): path.read_bytes()
        for path in folder.rglob("*.*")
        if path.is_file()
    }


def recorder(folder, **options):
    return kg.Recorder(
        folder, "<mine>", ["Maze", "DoorKey"], seeds=[1, 2, 3], budget=777, **options
    )


def test_a_recorder_counts_as_a_sequential_search_and_resumes(tmp_path):
    for run in recorder(tmp_path / "slow"):
        climb_one_by_one(run)
        assert run.evaluations == 777 if run.task == "DoorKey" else run.best[1] == 1

    with pytest.raises(ZeroDivisionError), recorder(tmp_path / "fast") as runs:
        for run in runs:
            if (run.task, run.seed) == ("DoorKey", 2):
                run.score(PADDED) / 0
            climb(run)
    with pytest.raises(ValueError, match="closed"):
        run.score(PADDED)
    resumed = [(run.task, run.seed, climb(run))[:2] for run in recorder(tmp_path / "fast")]
    assert resumed == [("DoorKey", 2), ("DoorKey", 3)]
    assert files(tmp_path / "fast") == files(tmp_path / "slow")
    assert len(pd.read_csv(tmp_path / "fast/results.csv")) == 6

    kg.search(["Maze", "DoorKey"], seeds=[1, 2, 3], budget=777, out=tmp_path / "hc")
    page = (
        kg.report([tmp_path / "fast", tmp_path / "hc"], tmp_path / "report") / "index.html"
    ).read_text()
    assert "&lt;mine&gt;" in page and "<mine>" not in page


def test_a_recorder_refuses_what_would_spoil_its_folder(tmp_path):
    with recorder(tmp_path, settings={"rate": 0.5}) as runs:
        run = next(runs)
        with pytest.raises(ValueError, match="another process"):
            recorder(tmp_path, settings={"rate": 0.5})
        with pytest.raises(ValueError, match="at most the best"):
            kg.Space().first_better(run, PADDED, 5, 0.9)
        with pytest.raises(ValueError, match="scored no program"):
            next(runs)
    with pytest.raises(ValueError, match="rate"):
        recorder(tmp_path, settings={"rate": 0.6})
    with pytest.raises(ValueError, match="built-in"):
        kg.Recorder(tmp_path / "other", "HC", "Maze")


def test_the_example_plots_a_genetic_algorithm_beside_hill_climbing(tmp_path):
    example = ROOT / "examples/genetic.py"
    assert len(example.read_text().splitlines()) < 60
    subprocess.run([sys.executable, example], cwd=tmp_path, check=True)
    curves = pd.read_csv(tmp_path / "report/learning-curves.csv")
    assert set(curves.series) == {"genetic", "genetic-hc"}


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_python_in_the_docs_runs(page, tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    own = [block for block in blocks if "compat." not in block]
    assert own
    subprocess.run([sys.executable, "-c", "\n".join(own)], cwd=tmp_path, check=True)


def test_a_run_counts_each_parent_that_it_scores(tmp_path):
    space = kg.Space()
    with kg.Recorder(tmp_path, "mine", "Seeder", settings={"a": [np.int64(1)]}) as recorder:
        run = next(recorder)
        looked_at = sum(space.first_better(run, space.sample(), 2)[2] for _ in range(50))
        assert run.evaluations == 50 + looked_at


def test_a_second_loop_begins_an_interrupted_seed_again(tmp_path):
    recorder = kg.Recorder(tmp_path, "mine", "Seeder", seeds=[1, 2], budget=9)
    with pytest.raises(KeyboardInterrupt):
        for run in recorder:
            run.score(PADDED)
            raise KeyboardInterrupt
    seen = []
    for run in recorder:
        seen.append((run.seed, run.evaluations))
        run.score(PADDED)
    assert seen == [(1, 0), (2, 0)]


def test_an_empty_list_is_no_default(tmp_path):
    for call in [lambda: kg.report([], out=tmp_path), lambda: kg.sweep("Maze", k=[])]:
        with pytest.raises(ValueError, match="at least one"):
            call()


def test_programs_to_start_from_may_be_a_file(tmp_path):
    (tmp_path / "init").write_text(PADDED)
    found = kg.search("Maze", seeds=1, budget=1, init=tmp_path / "init")
    assert found[0]["best_program"] == PADDED


def test_several_k_are_reported_against_k(tmp_path):
    found = kg.search("Seeder", k=[30, 4], seeds=[1, 2], budget=200, out=tmp_path)
    assert [run["k"] for run in found] == [4, 4, 30, 30]
    report = kg.report(tmp_path, labels="hc")
    assert "hc/k_30" in (report / "index.html").read_text()
    assert set(pd.read_csv(report / "by-setting.csv")["value"]) == {4, 30}
