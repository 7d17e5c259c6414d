"""CSV: kforr's own, with its header in a comment line, and tables of rows made elsewhere."""

import dataclasses
import io
import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from kforr.dataset import Dataset, Provenance, as_labels
from kforr.encoding import pack_rows, unpack_rows
from kforr.evaluation import evaluate_packed
from kforr.formats import csv_layout, csv_text
from kforr.formats.columns import BATCH_VALUES, batches, column_names, locating
from kforr.formats.csv_layout import Layout
from kforr.formats.header import Header, damaged, foreign
from kforr.formats.hints import COMPUTED_LABELS, THRESHOLDS, Hints

SAMPLE_ROWS = 200
# The cells of 0, 1 and -1, filled to one size with zero bytes that are then dropped.
_CELLS = np.array([b"0,", b"1,", b"-1,"], dtype="S4")


def write(dataset: Dataset, path: Path) -> None:
    problem = dataset.problem
    # Every comma is followed by a space, so a spreadsheet finds no formula in the record.
    record = json.dumps(Header.of(dataset).record(), separators=("\n", ": "))
    record = record.replace(",", r"\u002c").replace(";", r"\u003b").replace("\n", ", ")
    names = ",".join([*column_names(problem), "y", "phi"])
    with open(path, "wb") as file:
        file.write(f"{csv_text.RECORD_MARK}{record}\n{names}\n".encode("ascii"))
        for rows in batches(len(dataset), problem.width + 16):
            file.write(_lines(unpack_rows(problem, dataset.packed[rows]), dataset[rows]))


def _lines(rows: NDArray[np.int8], part: Dataset) -> bytes:
    # Φ takes few values, and the shortest exact decimal of each is slow to find.
    bits, which = np.unique(np.ascontiguousarray(part.phi).view(np.int64), return_inverse=True)
    phi = np.array([f"{value!r}\n" for value in bits.view(np.float64).tolist()], dtype="S")
    cells = _CELLS.astype("S2") if part.space == "policy" else _CELLS
    pieces = (cells.take(rows), _CELLS.take(part.y), phi.take(which))
    table = np.hstack([piece.view(np.uint8).reshape(len(part), -1) for piece in pieces])
    return table.tobytes().translate(None, b"\0")


def read(path: Path, hints: Hints) -> Dataset:
    # Only titles and remarks can be other than ASCII, so a byte that is not UTF-8 does no harm.
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        opening = csv_text.read_opening(file)
        record = opening.record()
        header = None if record is None else Header.from_json(record)
        if not opening.first_row:
            if header is None:
                raise foreign("it has no rows of numbers")
            no_rows = np.empty((0, header.problem.row_bytes), np.uint8)
            return header.dataset(no_rows, np.empty(0, np.int8), np.empty(0))
        start = [*io.StringIO(opening.first_row), *file.readlines(BATCH_VALUES)]
        layout, parser = _plan(opening, start, header, hints)
        pieces, number = [], opening.line_number
        for lines in itertools.chain([start], _batches_of_lines(file)):
            if header and not lines[-1].endswith("\n") and _is_cut(layout, parser, lines[-1]):
                raise damaged("its last line is incomplete")
            pieces.append(_parse(layout, parser, lines, number))
            number += len(lines)
    packed, y, phi = map(np.concatenate, zip(*pieces, strict=True))
    del pieces
    if header is None:
        return _evaluated(layout, packed, y)
    if len(packed) != header.n_rows:
        raise damaged(
            f"it has {len(packed):,} rows, and its first line says {header.n_rows:,}; if you "
            "changed the rows, correct n_rows there"
        )
    if parser.phi is None:
        return _evaluated(layout, packed, y)
    return header.dataset(packed, y, phi)


def _batches_of_lines(file: TextIO) -> Iterator[list[str]]:
    return iter(lambda: file.readlines(BATCH_VALUES), [])


def _plan(
    opening: csv_text.Opening, lines: list[str], header: Header | None, hints: Hints
) -> tuple[Layout, csv_text.Parser]:
    """Work out the columns from the lines above the rows and the first rows."""
    names = csv_layout.choose_header(opening.headers())
    n_columns = len(names or csv_text.cells_of(opening.first_row, opening.separator))
    rows = csv_text.rows_among(lines, opening.separator, opening.line_number, names)
    numbers, padding = csv_text.Numbers(), [""] * n_columns
    sample = np.array(
        [
            [numbers[cell] for cell in (cells + padding)[:n_columns]]
            for _, cells in itertools.islice(rows, SAMPLE_ROWS)
        ],
        dtype=np.float64,
    )
    if header:
        problem = header.problem
        if names is None:
            raise damaged(f"line {opening.line_number} does not fit the names of the columns")
        hints = dataclasses.replace(
            hints, **{name: getattr(problem, name) for name in ("n", "space", *THRESHOLDS)}
        )
    if names:
        layout = csv_layout.from_header(names, sample, hints)
    else:
        layout = csv_layout.without_header(sample, hints)
    if header and layout.problem != header.problem:
        raise damaged("its columns are not those of the problem in its first line")
    labelled = layout.label is not None
    small = layout.features + ([] if layout.label is None else [layout.label])
    # Φ is taken from kforr's own files alone, and computed if its column was emptied.
    phi = layout.phi if header and labelled else None
    if phi is not None and np.isnan(sample[:, phi]).all():
        phi = None
    return layout, csv_text.Parser(opening.separator, n_columns, names, small, phi)


def _parse(
    layout: Layout, parser: csv_text.Parser, lines: list[str], first_number: int
) -> tuple[NDArray[Any], ...]:
    problem = layout.problem
    numbers, values, phi = parser(lines, first_number)
    with locating(lambda row: f"line {numbers[row]}"):
        packed = pack_rows(values[:, : problem.width], problem.n, problem.space)[1]
        return packed, as_labels(values[:, problem.width :].ravel()), phi


def _is_cut(layout: Layout, parser: csv_text.Parser, line: str) -> bool:
    """An editor may drop the last line's end, and a cut within its Φ leaves a valid number."""
    try:
        packed, _, phi = _parse(layout, parser, [line], 1)
    except ValueError:
        return True
    exact = evaluate_packed(layout.problem, packed)[0]
    return bool(phi.size and abs(exact[0] - phi[0]) > 1e-9)


def _evaluated(layout: Layout, packed: NDArray[np.uint8], y: NDArray[np.int8]) -> Dataset:
    """A dataset of rows that came without kforr's values of Φ."""
    phi, exact = evaluate_packed(layout.problem, packed)
    steps: tuple[str, ...] = ("read from a CSV file",)
    if layout.label is None:
        y, steps = exact, (*steps, COMPUTED_LABELS)
    elif y.min() == 0 and not (layout.our_names and np.array_equal(y, exact)):
        # Labels of 0 and 1, unless kforr wrote them for a set that has no negative row.
        y = np.where(y == 0, np.int8(-1), y)
    return Dataset(layout.problem, packed, y, phi, Provenance(steps=steps))
