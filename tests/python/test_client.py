"""The example client against the binary that KAREL_GPU names."""

import os
import unittest

from karel_client import ProgramError, Score, Scorer

BINARY = os.environ.get("KAREL_GPU", "karel-gpu")
PUT = "DEF run m( putMarker m)"


class ClientTest(unittest.TestCase):
    def test_one_program_at_a_time(self):
        with Scorer("seeder", "--states", "2", binary=BINARY) as scorer:
            expected = Score(PUT, 1 / 36, [1 / 36] * 2, [1, 1])
            self.assertEqual(scorer.score("def run m( # sow\n putMarker\nm)"), expected)
            with self.assertRaisesRegex(ProgramError, "jump"):
                scorer.score("DEF run m( jump m)")
            for wrapped in [f'"{PUT}",', f"```karel\n{PUT}\n```"]:
                self.assertEqual(scorer.score(wrapped), expected)

    def test_any_text_gets_exactly_one_answer(self):
        bad = ["", '"', "program", "```", "DEF run m(", PUT * 2, f'{PUT}" "{PUT}']
        bad += ["\0", "\ud800", "a,program,b", f"1,0.5,{PUT}"]
        with Scorer("seeder", binary=BINARY) as scorer:
            results = scorer.score_all(text for own in bad for text in (own, PUT))
        kinds = [type(result) for result in results]
        self.assertEqual(kinds, [ProgramError, Score] * len(bad))

    def test_a_batch_larger_than_the_pipes_keeps_its_order(self):
        counts = [index % 20 for index in range(20_000)]
        programs = [f"DEF run m( REPEAT R={n} r( turnLeft r) m)" for n in counts]
        with Scorer("maze", binary=BINARY) as scorer:
            results = scorer.score_all(programs)
        self.assertEqual([result.actions[0] for result in results], counts)

    def test_a_process_that_has_ended_raises(self):
        scorer = Scorer("no-such-task", binary=BINARY)
        with scorer, self.assertRaisesRegex(RuntimeError, "code 2"):
            scorer.score(PUT)
