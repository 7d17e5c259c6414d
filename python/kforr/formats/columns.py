"""The columns that CSV, Parquet and pandas share, and rows taken a batch at a time."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from kforr.problem import MAX_N, Problem, Space

BATCH_VALUES = 1 << 22
_LETTERS: dict[Space, str] = {"policy": "b", "general": "x"}


def column_names(problem: Problem) -> list[str]:
    """``f2_b0`` is bit 0 of the second function, and ``f2_x5`` its value at x = 5.

    The names tell n and the space, so a table that has lost its header record can still be read.
    """
    letter, block = _LETTERS[problem.space], range(problem.block_width)
    return [f"f{place}_{letter}{index}" for place in range(1, problem.k + 1) for index in block]


def problem_of_names(names: Sequence[str]) -> Problem | None:
    """The problem whose columns these are, in any order; None if they are not named like ours."""
    matches = [re.fullmatch(r"f[1-9][0-9]{0,6}_([bx])([0-9]{1,10})", name) for name in names]
    ours = [match for match in matches if match]
    if not ours or len(ours) < len(names) or min(int(match[2]) for match in ours):
        return None
    space: Space = "policy" if ours[0][1] == _LETTERS["policy"] else "general"
    last = max(int(match[2]) for match in ours)
    n = last + 1 if space == "policy" else last.bit_length()
    if not 1 <= n <= MAX_N or f"f1_{ours[0][1]}0" not in names:
        return None
    block = Problem(n, 1, space).block_width
    if block > len(names):
        return None
    problem = Problem(n, -(-len(names) // block), space)
    present = set(names)
    for name in column_names(problem):
        if name not in present:
            raise ValueError(f"the column {name} is missing from the header")
    return problem


def batches(rows: int, width: int, values: int = BATCH_VALUES) -> Iterator[slice]:
    """Slices of `rows` rows that hold about `values` values each."""
    step = max(1, values // width)
    return (slice(start, start + step) for start in range(0, rows, step))


@contextmanager
def locating(place: Callable[[int], str]) -> Iterator[None]:
    """Turn an error's "row 3" of a batch into that row's place in the file."""
    try:
        yield
    except ValueError as error:
        message = re.sub(r"\brow (\d+)", lambda row: place(int(row[1])), str(error), count=1)
        raise ValueError(message) from None
