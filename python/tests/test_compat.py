"""The stand-ins for prog_policies and LLM-GS, with a small stand-in for their DSL in turn."""

import pytest

import karel_gpu as kg
from karel_gpu import compat

WORLD = {"env_height": 8, "env_width": 8, "crashable": False, "leaps_behaviour": True}
SWEEP = "REPEAT R=4 r( REPEAT R=5 r( pickMarker move r) turnLeft r)"


class TheirDsl:
    """Its trees are lists of words."""

    name = "karel"

    def parse_node_to_str(self, node):
        return f"DEF run m( {' '.join(node)} m)"


def test_tasks_give_each_states_return_and_count_programs():
    tasks = compat.make_tasks("DoorKey", WORLD, 5, TheirDsl(), rules="llm-gs")
    space, problem = compat.ProgrammaticSpace(TheirDsl()), kg.Problem("DoorKey", states=5)
    space.set_seed(3)
    individual, first = space.initialize_individual()
    programs = [program for _, program in space.get_neighbors(SWEEP.split(), k=50)]
    returns = [[task.evaluate_program(program) for task in tasks] for program in programs]
    assert (
        returns == problem.evaluate(programs).returns.tolist() and len(set(map(tuple, returns))) > 3
    )
    assert tasks[0].program_num == 50 and len(space.get_neighbors(individual)) == 1
    space.set_seed(3)
    assert space.initialize_individual()[1] == first


def test_their_programs_get_their_rounding_even_after_a_change_in_place():
    (task,) = compat.make_tasks("Harvester", WORLD, 1, TheirDsl(), rules="thesis")
    tree = ["pickMarker"]
    assert task.evaluate_program(tree) == 1 / 36
    tree[:] = SWEEP.split()
    added = 0.0
    for _ in range(18):
        added += 1 / 36
    assert task.evaluate_program(tree) == added != 18 / 36


def test_their_dsl_also_prints_our_programs():
    dsl, program = compat.Dsl(TheirDsl()), kg.Program("DEF run m( move m)")
    assert dsl.parse_node_to_str(program) == dsl.parse_node_to_str(["move"]) and dsl.name == "karel"


def test_what_the_engine_lacks_is_refused_by_name():
    for name in ["Maze", type("StairClimber", (), {}), "TopOffSparse"]:
        with pytest.raises(ValueError, match=r"their (Maze|StairClimber|TopOffSparse) is not"):
            compat.make_tasks(name, WORLD, 1, TheirDsl(), rules="thesis")
    with pytest.raises(ValueError, match="leaps_behaviour"):
        compat.make_tasks("Seeder", {"crashable": False}, 1, TheirDsl(), rules="thesis")
