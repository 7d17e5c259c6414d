"""Which columns of a CSV file are the rows, the labels and Φ, and of what problem."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kforr.encoding import pack_rows
from kforr.evaluation import evaluate_packed
from kforr.formats.columns import problem_of_names
from kforr.formats.hints import Hints
from kforr.problem import Problem

LABEL_NAMES = frozenset({"y", "label", "labels", "class", "target"})
PHI_NAMES = frozenset({"phi", "φ", "forrelation"})
INDEX_NAME = re.compile(r"unnamed: \d+|level_\d+|index|idx|id|row|no\.?|#")
ASK_LABELS = "say so with --label-column (label_column= in Python)"
CONVINCING_AGREEMENT = 0.75
TRIAL_VALUES = 1 << 28  # bounds the work of trying a reading, in amplitudes times functions


@dataclass(frozen=True)
class Layout:
    problem: Problem
    features: list[int]
    label: int | None = None
    phi: int | None = None
    our_names: bool = False


def choose_header(candidates: Iterable[list[str]]) -> list[str] | None:
    """The lowest line, unless a higher one names the labels and the lowest gives, say, units."""
    lines = list(candidates)
    telling = [names for names in lines if LABEL_NAMES & set(map(str.lower, names))]
    return next(iter(telling + lines), None)


def from_header(header: list[str], sample: NDArray[np.float64], hints: Hints) -> Layout:
    """Go by the names. `sample` is the first rows, with NaN for what is not a number."""
    names = [name.lower() for name in header]
    twice = [name for name, count in Counter(names).items() if name and count > 1]
    if twice:
        raise ValueError(f"the header names two columns {twice[0]!r}")
    phi = next((place for place, name in enumerate(names) if name in PHI_NAMES), None)
    columns = [
        place
        for place, name in enumerate(names)
        if place != phi
        and not INDEX_NAME.fullmatch(name)
        and (name or (place and not np.isnan(sample[:, place]).all()))
    ]
    label = _named_label(names, columns, hints.label_column)
    features, others = _largest_family(names, [place for place in columns if place != label])
    if label is None and hints.label_column is None:
        for place in others:
            if np.isin(sample[:, place], (-1, 0, 1)).all():
                raise ValueError(
                    f"the column {header[place]!r} may hold the labels: {ASK_LABELS}, "
                    'or give "none" there'
                )
    if problem := problem_of_names([names[place] for place in features]):
        features.sort(key=lambda place: _numbers_in(names[place]))
        problem = Problem(problem.n, problem.k, problem.space, **hints.thresholds())
        return Layout(problem, features, label, phi, our_names=True)
    features = _in_order(names, features)
    if label is None and hints.label_column is None:
        return _by_position(features, sample, hints)  # names such as V1, V2 tell nothing
    return Layout(_problem(features, sample, hints), features, label, phi)


def _named_label(names: list[str], columns: list[int], asked: str | None) -> int | None:
    if asked is None:
        found = [place for place in columns if names[place] in LABEL_NAMES]
        if len(found) > 1:
            options = " and ".join(repr(names[place]) for place in found)
            raise ValueError(f"the columns {options} may each hold the labels: {ASK_LABELS}")
        return found[0] if found else None
    return names.index(asked.lower()) if asked.lower() in names else _placed_label(columns, asked)


def _placed_label(columns: list[int], asked: str) -> int | None:
    if asked not in ("first", "last", "none") or not columns:
        raise ValueError(
            f'it has no column {asked!r}: name one of its header, or "first", "last" or "none"'
        )
    return {"first": columns[0], "last": columns[-1], "none": None}[asked]


def _largest_family(names: list[str], columns: list[int]) -> tuple[list[int], list[int]]:
    """Split the columns into the rows' own, numbered like x0, x1, ..., and remarks beside them."""
    numbered = [place for place in columns if _numbers_in(names[place])]
    if 2 * len(numbered) <= len(columns):
        return columns, []
    families = Counter(re.sub(r"\d+", "0", names[place]) for place in numbered)
    family, size = families.most_common(1)[0]
    if 2 * size > len(numbered) and len(set(families.values()) - {size}) == 1:
        numbered = [place for place in numbered if re.sub(r"\d+", "0", names[place]) == family]
    return numbered, sorted(set(columns) - set(numbered))


def _in_order(names: list[str], columns: list[int]) -> list[int]:
    """Undo a sort of x0, x1, ..., x10 as text. Other names are taken in the file's order."""
    families = {re.sub(r"\d+", "{}", names[place]) for place in columns}
    if len(families) != 1 or len(_numbers_in(names[columns[0]])) != 1:
        return columns
    ordered = sorted(columns, key=lambda place: _numbers_in(names[place]))
    for expected, place in enumerate(ordered, _numbers_in(names[ordered[0]])[0]):
        if _numbers_in(names[place]) != [expected]:
            missing = families.pop().replace("{}", str(expected))
            raise ValueError(f"the column {missing} is missing from the header")
    return ordered


def _numbers_in(name: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", name)]


def without_header(sample: NDArray[np.float64], hints: Hints) -> Layout:
    """Go by the values: names or numbers of the rows may stand first, and Φ or remarks last."""
    columns = list(range(sample.shape[1]))
    for end in (0, -1):
        while len(columns) > 1 and np.isnan(sample[:, columns[end]]).all():
            columns.pop(end)
    return _by_position(columns, sample, hints)


def _by_position(columns: list[int], sample: NDArray[np.float64], hints: Hints) -> Layout:
    if len(columns) < 2:
        return Layout(_problem(columns, sample, hints), columns)
    first, last = sample[:, columns[0]], sample[:, columns[-1]]
    if len(np.unique(first)) == len(first) > 1 and first.max() > 1:
        columns = columns[1:]
    block = _single(columns, sample, hints).block_width
    if (len(columns) - 2) % block == 0 and np.mean((last != 0) & (np.abs(last) < 1)) > 0.25:
        columns = columns[:-1]

    def reading(label: int | None) -> Layout:
        features = [place for place in columns if place != label]
        return Layout(_problem(features, sample, hints), features, label)

    if hints.label_column is not None:
        return reading(_placed_label(columns, hints.label_column))
    if block == 1:
        raise ValueError(f'at n=1 any column may hold labels: {ASK_LABELS}, or give "none" there')
    if len(columns) % block != 1 or len(columns) == 1:
        return reading(None)
    at_end, at_start = reading(columns[-1]), reading(columns[0])
    end, start = _agreement(at_end, sample), _agreement(at_start, sample)
    if start is None or end is None:
        return at_end if start is None else at_start
    if end == start or max(end, start) < CONVINCING_AGREEMENT:
        raise ValueError(f"its labels may be in the first or the last column: {ASK_LABELS}")
    return at_end if end > start else at_start


def _agreement(layout: Layout, sample: NDArray[np.float64]) -> float | None:
    """The share of rows whose Φ fits their label in this reading; None if they are not rows."""
    problem, labels = layout.problem, sample[:, layout.label]
    try:
        packed = pack_rows(sample[:, layout.features], problem.n, problem.space)[1]
    except ValueError:
        return None
    if not np.isin(labels, (-1, 0, 1)).all():
        return None
    rows = max(8, TRIAL_VALUES // (problem.k << problem.n))
    exact, labels = evaluate_packed(problem, packed[:rows])[1], labels[:rows]
    return float(np.mean(exact == (labels if labels.min() < 0 else 2 * labels - 1)))


def _single(columns: list[int], sample: NDArray[np.float64], hints: Hints) -> Problem:
    """The problem of one function. Zeros tell the policy space, and -1 the general space."""
    if hints.n is None:
        raise ValueError(
            f"its {len(columns)} columns do not tell n, the number of input bits of a function: "
            "give it with --n (n= in Python)"
        )
    values = sample[:, columns[1:-1] or columns]
    zeros, negatives = np.count_nonzero(values == 0), np.count_nonzero(values == -1)
    if hints.space is None and (values == 1).all():
        raise ValueError("rows of ones fit both spaces: choose with --space (space= in Python)")
    return Problem(hints.n, 1, hints.space or ("general" if negatives > zeros else "policy"))


def _problem(columns: list[int], sample: NDArray[np.float64], hints: Hints) -> Problem:
    single = _single(columns, sample, hints)
    k, rest = divmod(len(columns), single.block_width)
    if rest or not k:
        raise ValueError(
            f"a row of the {single.space} space with n={single.n} is k blocks of "
            f"{single.block_width} columns, but the file has {len(columns)} such columns: check "
            "n, and give the file a header if it has other columns than the rows and their labels"
        )
    return Problem(single.n, k, single.space, **hints.thresholds())
