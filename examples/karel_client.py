"""Score Karel programs from Python, with `karel-gpu eval` as a co-process.

    with Scorer("maze", "--states", "32") as scorer:
        print(scorer.score("DEF run m( move m)").mean_return)

It needs Python 3.11 and nothing else, so copy it into your project.
"""

import contextlib
import json
import re
import subprocess
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

FENCE = re.compile(r"\s*``` *\w*\s*")
WRAPPING = "\"'`\u201c\u201d\u2018\u2019,;\ufeff \t"


@dataclass(frozen=True)
class Score:
    """How a program did: its canonical text, its mean, and each state's figures."""

    program: str
    mean_return: float
    returns: list[float]
    actions: list[int]


class ProgramError(ValueError):
    """A text is not one program."""


class Scorer:
    """One `karel-gpu eval` process for one task. Use it from one thread at a time."""

    def __init__(self, task: str, *options: str, binary: str = "karel-gpu") -> None:
        if "," in task or task.strip().lower() == "all":
            raise ValueError("a Scorer takes one task")
        self._process = subprocess.Popen(
            [binary, "eval", "-", "--json", "--task", task, *options],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    def score(self, program: str) -> Score:
        """Score one program, or raise ProgramError."""
        [result] = self.score_all([program])
        if isinstance(result, ProgramError):
            raise result
        return result

    def score_all(self, programs: Iterable[str]) -> list[Score | ProgramError]:
        """Score many in large batches. A bad program has its error in its place."""
        requests = [_request(program) for program in programs]
        # Another thread writes, or both pipes would fill up and both sides would wait.
        writer = threading.Thread(target=self._send, args=[requests], daemon=True)
        writer.start()
        try:
            results = [self._receive() for _ in requests]
        except BaseException:
            # Answers that are left over would pass for those of the next call.
            self.close()
            raise
        writer.join()
        return results

    def _send(self, requests: list[bytes]) -> None:
        assert self._process.stdin
        # If the process has ended, the reader says so.
        with contextlib.suppress(BrokenPipeError, ValueError):
            self._process.stdin.writelines(requests)
            self._process.stdin.flush()

    def _receive(self) -> Score | ProgramError:
        assert self._process.stdout
        if self._process.stdout.closed or not (line := self._process.stdout.readline()):
            raise RuntimeError(f"karel-gpu ended with code {self._process.wait()}")
        answer = json.loads(line)
        if "error" in answer:
            return ProgramError(answer["error"])
        return Score(
            answer["program"],
            answer["mean_return"],
            answer["returns"],
            answer["actions"],
        )

    def close(self) -> None:
        """End the process."""
        with contextlib.suppress(BrokenPipeError), self._process:
            self._process.terminate()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _request(program: str) -> bytes:
    """Wrap any text so that it gets exactly one answer."""
    lines = (line for line in program.splitlines() if not FENCE.fullmatch(line))
    text = " ".join(line.split("#")[0].split("//")[0] for line in lines)
    text = text.strip(WRAPPING).replace('"', "?").replace("\0", "?")
    # Quotes make it one entry, and the comment keeps it from passing for a CSV header.
    return f'" {text}" #\n'.encode(errors="replace")
