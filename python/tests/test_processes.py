"""Threads, signals and other processes."""

import multiprocessing
import pickle
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import karel_gpu as kg

PROBLEM = kg.Problem("DoorKey", threads=2)
SLOW = "DEF run m( REPEAT R=9999 r( REPEAT R=9999 r( putMarker move pickMarker turnLeft r) r) m)"


def work(seed, problem=PROBLEM):
    found = kg.search("Seeder", seeds=seed, budget=500, threads=2)[0]["best_program"]
    return problem.score(kg.Space(seed=seed).neighbours(found, 300)).tolist()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_workers_use_a_problem_that_their_parent_has_used(method):
    expected = [work(seed) for seed in range(3)]
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert pool.map_async(work, range(3)).get(120) == expected
        assert pool.apply_async(work, (1, PROBLEM)).get(120) == expected[1]


def test_threads_share_a_problem():
    results = {}
    threads = [
        threading.Thread(target=lambda seed=seed: results.update({seed: work(seed)}))
        for seed in range(6)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == {seed: work(seed) for seed in range(6)}


@pytest.mark.parametrize(
    "call",
    [
        f"kg.Problem('DoorKey', states=1000, device='cpu').score([kg.Program('{SLOW}')] * 10**6)",
        "kg.Space().first_better(kg.Problem('OneStroke'), 'DEF run m( move m)', 10**9, 0.99)",
        "kg.search('OneStroke', budget=1e12, device='cpu')",
        "kg.sweep(restarts=1e9, device='cpu')",
        "kg.solve('OneStroke', budget=1e12)",
        f"kg.simplify('Snake', [kg.Program('{SLOW}')] * 10**6)",
    ],
)
def test_a_call_that_takes_hours_lets_other_threads_run_and_stops_at_ctrl_c(call):
    # The timer's thread can send the signal only if the call has given up the GIL.
    script = f"""
import signal, threading, karel_gpu as kg
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
try:
    {call}
except KeyboardInterrupt:
    print("stopped")
"""
    assert (
        subprocess.check_output([sys.executable, "-c", script], text=True, timeout=60)
        == "stopped\n"
    )


def test_ctrl_c_ends_the_command():
    command = [
        Path(sys.executable).with_name("karel-gpu"),
        "sweep",
        "--restarts",
        "1e9",
        "--device",
        "cpu",
    ]

    # A process inherits an ignored signal, as a background job of a shell has it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_neither_waits_for_another_thread_nor_keeps_a_folder(tmp_path):
    context, stop = multiprocessing.get_context("fork"), threading.Event()
    programs = kg.Space().sample(20_000)

    def score():
        while not stop.is_set():
            PROBLEM.score(programs)

    thread = threading.Thread(target=score)
    thread.start()
    try:
        with kg.Recorder(tmp_path, "mine", "Maze"):
            pool = context.Pool(4)
        with pool:
            kg.Recorder(tmp_path, "mine", "Maze").close()
            assert pool.map_async(work, [1] * 8).get(120) == [work(1)] * 8
    finally:
        stop.set()
        thread.join()


def test_a_pickle_outlives_what_its_problem_was_made_from(tmp_path):
    (tmp_path / "maps").write_text("####\n#>1#\n####\n")
    problem = kg.Problem("Harvester", maps=tmp_path / "maps", crashable=True)
    (tmp_path / "maps").unlink()
    text = "DEF run m( move pickMarker move m)"
    copy, result, trace = pickle.loads(
        pickle.dumps((problem, problem.evaluate(text), problem.trace(text)))
    )
    assert copy.score(text) == result.scores == trace.total == problem.score(text) > 0
    assert list(result.endings) == [trace.ending] == list(copy.evaluate(text).endings)
