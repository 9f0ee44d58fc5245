import pickle

import karel_gpu as kg

GRAMMAR = "[statements]\nREPEAT = 0\n[limits]\ntokens = 20"


def test_the_seed_and_the_calls_decide_the_programs():
    def draws(space):
        a, b = space.sample(2)
        return [space.sample(), space.neighbours(a, 5), space.edit(a, 5), space.crossover(a, b, 5)]

    space = kg.Space("shallow", GRAMMAR, seed=4)
    first, twin = draws(space), pickle.loads(pickle.dumps(space))
    assert (
        first
        == draws(kg.Space("shallow", GRAMMAR, seed=4))
        != draws(kg.Space("shallow", GRAMMAR, seed=5))
    )
    assert draws(space) == draws(twin) != first


def test_children_keep_to_the_grammar_and_take_from_their_donor():
    space, parent = kg.Space(grammar=GRAMMAR), "DEF run m( move move turnLeft m)"
    donor = "DEF run m( REPEAT R=77 r( move r) m)"
    alone = space.sample(3000) + space.neighbours(parent, 3000) + space.edit(parent, 3000)
    assert max(map(len, alone)) == 20 and not any("REPEAT" in str(child) for child in alone)
    for children in [space.edit(parent, 300, donor=donor), space.crossover(parent, donor, 300)]:
        assert any("R=77" in str(child) for child in children)


def test_the_first_better_neighbour_is_the_one_that_a_loop_would_find():
    # OneStroke's scores are no binary fractions, and many neighbours tie with their parent.
    problem, fast, slow = kg.Problem("OneStroke", states=7), kg.Space(seed=6), kg.Space(seed=6)
    steps = ends = 0
    for program in kg.Space(seed=7).sample(12):
        score = problem.score(program)
        while program is not None:
            neighbours = slow.neighbours(program, 3000)
            scored = zip(neighbours, problem.score(neighbours), range(1, 3001), strict=True)
            expected = next((step for step in scored if step[1] > score), (None, score, 3000))
            assert (
                fast.first_better(problem, program, 3000, score if steps % 2 else None) == expected
            )
            program, score, _ = expected
            steps, ends = steps + 1, ends + (program is None)
    assert steps > 3 * ends


def test_children_of_a_parent_past_the_limits_keep_code_of_both():
    parent = "DEF run m( " + "move turnLeft putMarker " * 10 + "m)"
    children = kg.Space().crossover(parent, "DEF run m( REPEAT R=777 r( move r) m)", 200)
    assert sum("R=777" in str(child) for child in children) > 10
    assert all(31 <= len(str(child).split()) <= 38 for child in children)


def test_edits_make_no_sequence_if_that_has_no_weight():
    space = kg.Space(grammar="[statements]\nsequence = 0\n")
    assert {len(child.to_tree()) for child in space.edit(space.sample(), 300)} == {1}
