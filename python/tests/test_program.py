import copy
import dataclasses
import pickle

import numpy as np
import pytest

import karel_gpu as kg

TEXT = (
    "DEF run m( WHILE c( not c( markersPresent c) c) w( REPEAT R=3 r( move r) w) "
    "IFELSE c( leftIsClear c) i( turnLeft i) ELSE e( IF c( frontIsClear c) i( putMarker i) e) m)"
)
TREE = (
    kg.While(kg.Not("markersPresent"), (kg.Repeat(3, ("move",)),)),
    kg.IfElse("leftIsClear", ("turnLeft",), (kg.If("frontIsClear", ("putMarker",)),)),
)


def test_a_program_is_a_value():
    program = kg.Program(TEXT.replace("( ", "("))
    assert (str(program), len(program)) == (TEXT, len(TEXT.split()))
    copies = [pickle.loads(pickle.dumps(program)), copy.deepcopy(program), kg.Program(program)]
    assert {program, *copies, eval(repr(program), vars(kg))} == {program}
    assert program != kg.Program("DEF run m( move m)")
    with pytest.raises(AttributeError):
        program.text = ""


def test_every_form_leads_back_to_the_program():
    for program in kg.Space("shallow", seed=1).sample(500):
        assert kg.Program(program.indented()) == program
        assert kg.Program.from_python(program.to_python()) == program
        assert kg.Program.from_tree(program.to_tree()) == program
        for vocabulary in ["leaps", "prog_policies"]:
            assert kg.Program.from_ids(program.to_ids(vocabulary), vocabulary) == program
        compile(program.to_python(), "program", "exec")


def test_a_tree_is_taken_apart_and_rebuilt():
    assert kg.Program(TEXT).to_tree() == TREE
    changed = dataclasses.replace(TREE[0], condition="frontIsClear", body=["move"])
    assert (
        str(kg.Program.from_tree([changed])) == "DEF run m( WHILE c( frontIsClear c) w( move w) m)"
    )


def test_token_ids_are_those_of_the_peers():
    program = kg.Program("DEF run m( REPEAT R=4 r( pickMarker turnLeft move r) m)")
    padded = np.array([0, 1, 2, 31, 15, 9, 7, 6, 4, 10, 3, 50, 50])
    assert kg.Program.from_ids(padded, "leaps") == program
    assert program.to_ids("prog_policies") == [0, 1, 2, 16, 34, 17, 23, 21, 20, 18, 3]


def test_a_syntax_error_has_the_parsers_message_and_place():
    with pytest.raises(kg.ProgramError, match="found `jump`") as error:
        kg.Problem("Maze").score(["DEF run m( move m)", "DEF run m(\n  jump m)"])
    assert (error.value.line, error.value.column) == (2, 3)
    assert isinstance(pickle.loads(pickle.dumps(error.value)), ValueError)


def test_a_tree_that_is_no_program_is_refused():
    endless, shared = [], ["move"]
    endless.append(kg.Repeat(2, endless))
    for _ in range(60):
        shared = [kg.IfElse("frontIsClear", shared, shared)]
    for tree in [
        endless,
        shared,
        [],
        ["jump"],
        [kg.If("move", ["move"])],
        [kg.Repeat(-1, ["move"])],
    ]:
        with pytest.raises(ValueError):
            kg.Program.from_tree(tree)
    with pytest.raises(TypeError):
        kg.Program.from_tree([3])


def test_a_notebook_shows_a_program_indented():
    assert "\n    REPEAT R=3 r(\n      move\n" in kg.Program(TEXT)._repr_html_()
