"""From the lines of a CSV file to numbers: the separator, the lines above the rows, the cells."""

import csv
import itertools
import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from kforr.formats.header import foreign

# In order of trust: a file with semicolons may also have decimal commas. None is white space.
SEPARATORS = ("\t", ";", "|", ",", None)
MAX_LINES_ABOVE = 1000
RECORD_MARK = "# kforr "


@dataclass(frozen=True)
class Opening:
    """A file up to its first row, which is empty if the file has no rows."""

    above: list[str]
    first_row: str
    line_number: int
    separator: str | None

    def record(self) -> str | None:
        """The JSON of the kforr header, also after a spreadsheet has cut it into cells."""
        for line in self.above:
            if line.lstrip('"').startswith(RECORD_MARK):
                separator = self.separator or ","
                if line.startswith('"'):
                    line = ",".join(next(split([line], separator), (0, [line]))[1])
                return line.removeprefix(RECORD_MARK).rstrip(f"{separator},\n ")
        return None

    def headers(self) -> Iterator[list[str]]:
        """The lines above the first row that have a name for most of its columns, lowest first."""
        row = cells_of(self.first_row, self.separator)
        for line in reversed(self.above):
            names = _trimmed(cells_of(line.lstrip("#% "), self.separator))
            fits = len(_trimmed(row)) <= len(names) <= len(row)
            if fits and 2 * sum(map(bool, names)) > len(names) and RECORD_MARK not in line:
                yield names


def read_opening(file: TextIO) -> Opening:
    above: list[str] = []
    for number, line in enumerate(file, 1):
        if "\0" in line:
            raise foreign('it is not UTF-8 text (from a spreadsheet, save it as "CSV UTF-8")')
        if not line.strip(' \t\n,;|"'):
            continue
        if not line.lstrip('" ').startswith(("# ", "% ")):
            for separator in SEPARATORS:
                if _is_row(cells_of(line, separator)):
                    return Opening(above, _whole_row(line, file), number, separator)
        above.append(line)
        if len(above) > MAX_LINES_ABOVE:
            raise foreign(f"its first {MAX_LINES_ABOVE:,} lines have no row of numbers")
    return Opening(above, "", 0, ",")


def _whole_row(line: str, file: TextIO) -> str:
    """A quoted remark may go on over several lines."""
    for _ in range(MAX_LINES_ABOVE):
        if line.count('"') % 2 == 0:
            break
        line += file.readline()
    return line


def _is_row(cells: list[str]) -> bool:
    """Mostly numbers, so that a row with a slip in it is reported and not taken for a title."""
    filled = [cell for cell in cells if cell]
    numbers = [value for value in map(Numbers().__getitem__, filled) if value is not None]
    counting = len(numbers) > 2 and all(b - a == 1 for a, b in itertools.pairwise(numbers))
    # 0, 1, 2, ... are the names that pandas gives to columns.
    return (
        len(numbers) > 1 and 2 * len(numbers) > len(filled) and not (counting and numbers[-1] > 1)
    )


class Numbers(dict[str, float | None]):
    """The value of each cell's text, or None. A file has few spellings, so each is read once."""

    def __missing__(self, cell: str) -> float | None:
        text = cell.strip().lstrip("'").lower().replace(",", ".").replace("−", "-")
        try:
            value = None if "_" in text else float({"true": "1", "false": "0"}.get(text, text))
        except ValueError:
            value = None
        self[cell] = value
        return value


def split(
    lines: Sequence[str], separator: str | None, first_number: int = 1
) -> Iterator[tuple[int, list[str]]]:
    """The line number and the cells of each line."""
    if separator is None:
        yield from enumerate((line.replace('"', "").split() for line in lines), first_number)
        return
    reader = csv.reader(lines, delimiter=separator, strict=True)
    number = first_number
    try:
        for cells in reader:
            yield number, cells
            number = first_number + reader.line_num
    except csv.Error as error:
        raise ValueError(f"line {number} has a quotation mark out of place ({error})") from error


def cells_of(line: str, separator: str | None) -> list[str]:
    try:
        cells = next(split([line], separator))[1]
    except ValueError:
        cells = line.split(separator)  # a title need not be valid CSV
    return [cell.strip().strip('"') for cell in cells]


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((place + 1 for place, cell in enumerate(cells) if cell.strip()), default=0)]


def rows_among(
    lines: Sequence[str], separator: str | None, first_number: int, names: list[str] | None = None
) -> Iterator[tuple[int, list[str]]]:
    """`split`, less empty rows, comments and repeats of the header."""
    remarks = ("# ", "% ")
    lines = ["\n" if line.lstrip().startswith(remarks) else line for line in lines]
    for number, cells in split(lines, separator, first_number):
        if not any(map(str.strip, cells)):
            continue
        if names and cells[0].strip() == names[0] and list(map(str.strip, cells)) == names:
            continue
        yield number, cells


@dataclass(frozen=True)
class Parser:
    """Reads the columns `small` and `phi` of lines that have `n_columns`."""

    separator: str | None
    n_columns: int
    names: list[str] | None
    small: list[int]  # the columns of 0 and ±1
    phi: int | None

    def __call__(
        self, lines: list[str], first_number: int
    ) -> tuple[Sequence[int], NDArray[Any], NDArray[np.float64]]:
        """Each row's line number, its `small` columns, and its Φ if there is such a column."""
        try:
            return (range(first_number, first_number + len(lines)), *self._clean(lines))
        except (ValueError, Warning):
            return self._any(lines, first_number)

    def _clean(self, lines: list[str]) -> tuple[NDArray[Any], NDArray[np.float64]]:
        """NumPy's parser, for lines of bare integers: it refuses all else."""
        kinds = dict.fromkeys(range(self.n_columns), "S1") | dict.fromkeys(self.small, "i1")
        if self.phi is not None:
            kinds[self.phi] = "f8"
        runs = [(kind, len(list(run))) for kind, run in itertools.groupby(kinds.values())]
        fields = [(f"run{place}", kind, (count,)) for place, (kind, count) in enumerate(runs)]
        with warnings.catch_warnings():
            warnings.simplefilter("error")  # NumPy before 2.3 only warns when it reads 0.5 as 0
            table = np.loadtxt(lines, fields, delimiter=self.separator, comments=None, ndmin=1)
        if len(table) != len(lines):
            raise ValueError("empty lines would shift the line numbers")
        small = np.hstack([table[name] for name, kind, _ in fields if kind == "i1"])
        order = np.argsort(np.argsort(self.small))
        if np.any(np.diff(order) != 1):
            small = small.take(order, axis=1)
        phi = [table[name][:, 0].copy() for name, kind, _ in fields if kind == "f8"]
        return small, phi[0] if phi else np.empty(0)

    def _any(
        self, lines: list[str], first_number: int
    ) -> tuple[Sequence[int], NDArray[Any], NDArray[np.float64]]:
        wanted = self.small + ([] if self.phi is None else [self.phi])
        needed, value_of = max(wanted) + 1, Numbers().__getitem__
        numbers, rows = [], []
        for number, cells in rows_among(lines, self.separator, first_number, self.names):
            if len(cells) < needed or any(map(str.strip, cells[self.n_columns :])):
                cut = ": the file may be truncated" if len(cells) < needed else ""
                raise ValueError(
                    f"line {number} ends at column {len(_trimmed(cells))}, "
                    f"and the first row at column {self.n_columns}{cut}"
                )
            numbers.append(number)
            rows.append(list(map(value_of, map(cells.__getitem__, wanted))))
            if None in rows[-1] or not math.isfinite(sum(rows[-1])):  # type: ignore[arg-type]
                raise self._not_a_number(number, cells, wanted)
        table = np.array(rows, np.float64).reshape(len(rows), len(wanted))
        return numbers, table[:, : len(self.small)], table[:, len(self.small) :].flatten()

    def _not_a_number(self, number: int, cells: list[str], wanted: list[int]) -> ValueError:
        values = np.array([Numbers()[cells[column]] for column in wanted], np.float64)
        column = wanted[np.argmin(np.abs(values) <= 1)]
        name = f" ({self.names[column]})" if self.names else ""
        cell = cells[column].strip()
        found = f"has {cell!r:.40}, which is not a number" if cell else "is empty"
        return ValueError(f"line {number}, column {column + 1}{name} {found}")
