"""The nodes of `Program.to_tree` and `Program.from_tree`.

A block is a sequence of statements. An action is its name, such as "move", and so is
a perception, such as "frontIsClear". `dataclasses.replace` makes a changed node.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True)
class Not:
    """The opposite of a condition."""

    condition: Condition


@dataclass(frozen=True)
class While:
    """Runs its body for as long as the condition holds."""

    condition: Condition
    body: Sequence[Statement]


@dataclass(frozen=True)
class Repeat:
    """Runs its body so many times."""

    count: int
    body: Sequence[Statement]


@dataclass(frozen=True)
class If:
    """Runs its body if the condition holds."""

    condition: Condition
    body: Sequence[Statement]


@dataclass(frozen=True)
class IfElse:
    """Runs its body if the condition holds, and else the other block."""

    condition: Condition
    body: Sequence[Statement]
    otherwise: Sequence[Statement]


Condition: TypeAlias = str | Not
Statement: TypeAlias = str | While | Repeat | If | IfElse
