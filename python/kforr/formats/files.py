"""Saving and loading: the choice of a format, and the errors that name the file."""

import importlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

import numpy as np

from kforr._atomic import AnyPath, atomic_write, check_writable
from kforr._memory import require_memory
from kforr.dataset import Dataset
from kforr.formats.header import Header, damaged
from kforr.formats.hints import THRESHOLDS, Hints
from kforr.problem import Problem, Space

WRITTEN = {".npz": "npz", ".parquet": "parquet", ".pq": "parquet", ".csv": "csv", ".mat": "mat"}
READ = WRITTEN | {".tsv": "csv", ".txt": "csv"}


def save(dataset: Dataset, path: AnyPath, *, overwrite: bool = True) -> None:
    """Write a dataset, with how it was made. A failure leaves what was at `path` before.

    Parameters
    ----------
    dataset : Dataset
    path : path-like
        Its suffix names the format: ``.npz``, ``.parquet``, ``.csv`` or ``.mat``. A folder that
        exists, or a name that ends in a slash, gets Parquet parts.
    overwrite : bool
        If false, an existing file raises FileExistsError.

    Examples
    --------
    >>> import kforr, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(kforr.generate(4, 11, 10, random_state=0), f"{folder}/rows.csv")
    ...     load(f"{folder}/rows.csv")
    <Dataset of 10 rows: n=4, k=11, policy space>
    """
    if not isinstance(dataset, Dataset):
        raise TypeError(f"save takes a Dataset and then a path, not {type(dataset).__name__}")
    if names_folder(path):
        save_parts([dataset], path, overwrite=overwrite)
        return
    writer = _format(path, WRITTEN)
    with atomic_write(path, overwrite=overwrite) as temporary:
        writer.write(dataset, temporary)


def save_parts(
    parts: Iterable[Dataset], folder: AnyPath, *, overwrite: bool = False, packed: bool = False
) -> None:
    """Write datasets of one problem to a folder of Parquet parts, holding one at a time.

    Parameters
    ----------
    parts : iterable of Dataset
        The first one's provenance stands for the whole set.
    folder : path-like
    overwrite : bool
        Replace the parts that are there, once the new ones are complete.
    packed : bool
        Store each row as one value of packed bits, not as columns. That is much faster, but other
        programs have to unpack it.

    Examples
    --------
    >>> import kforr, tempfile
    >>> rows = kforr.generate(4, 11, 10, random_state=0)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_parts([rows[:6], rows[6:]], folder)
    ...     [len(part) for part in load_parts(folder)]
    [6, 4]
    """
    from kforr.formats.parts import staging, write_parts

    with staging(folder, overwrite) as stage:
        write_parts(parts, stage, packed)


def check_output(
    path: AnyPath, *, overwrite: bool, problem: Problem | None = None, class_rows: int = 0
) -> None:
    """Raise now, before any long work, what saving to `path` would raise.

    That is an unknown suffix, a missing extra, a name that is taken or cannot be written, or a
    class of `class_rows` rows of `problem` that the format cannot hold.

    Examples
    --------
    >>> check_output("no/such/folder/rows.npz", overwrite=False)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    FileNotFoundError: cannot write no/such/folder/rows.npz: the folder ... does not exist
    """
    if names_folder(path):
        from kforr.formats.parts import staging

        with staging(path, overwrite):
            return
    writer = _format(path, WRITTEN)
    if problem and hasattr(writer, "check_size"):
        writer.check_size(problem, class_rows)
    check_writable(path, overwrite=overwrite)


def load(
    path: AnyPath,
    *,
    n: int | None = None,
    space: Space | None = None,
    positive_threshold: float | None = None,
    negative_threshold: float | None = None,
    label_column: str | None = None,
) -> Dataset:
    """Read a dataset. Labels come back as stored: `kforr.label` is what checks them.

    Parameters
    ----------
    path : path-like
        A file or folder that kforr wrote, a MATLAB file of the original generator, or a CSV file
        of your own.
    n, space, positive_threshold, negative_threshold : optional
        For a file that does not record them. One that contradicts the file is an error.
    label_column : str, optional
        For a CSV file of your own: the name of its column of labels, or "first", "last" or "none".

    Returns
    -------
    Dataset
        Φ and the labels are computed if the file has none.

    Raises
    ------
    ValueError
        If the file is truncated, foreign, ambiguous or from a newer format version.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "mine.csv")
    ...     _ = path.write_text("1,1,1,0,0,0,0,0,0")
    ...     load(path, n=3).phi
    array([0.75])
    """
    hints = Hints(n, space, positive_threshold, negative_threshold, label_column)
    return join(*read(path, hints))


def load_parts(path: AnyPath) -> Iterator[Dataset]:
    """Yield the parts of a folder one at a time; a single file is one part.

    See `save_parts` for an example.
    """
    return read(path, Hints())[1]


def read(
    path: AnyPath, hints: Hints, agree_on: tuple[str, ...] = ("n", "space", *THRESHOLDS)
) -> tuple[Header, Iterator[Dataset]]:
    """The header of a file or folder, and its parts. The hints `agree_on` must match it."""
    source = Path(path).expanduser()
    with naming(path):
        if source.is_dir():
            from kforr.formats.parts import read_parts

            header, parts = read_parts(source)
        else:
            empty = source.stat().st_size == 0 and source.is_file()
            reader = _format(source, READ)
            if empty:
                raise damaged("it is empty")
            dataset = reader.read(source, hints)
            header, parts = Header.of(dataset), iter([dataset])
        hints.check(header.problem, agree_on)
    return header, parts


def write(header: Header, parts: Iterable[Dataset], path: AnyPath, overwrite: bool) -> None:
    """The inverse of `read`. Only a folder is written without holding all the rows."""
    if names_folder(path):
        save_parts(parts, path, overwrite=overwrite)
    else:
        save(join(header, parts), path, overwrite=overwrite)


def join(header: Header, parts: Iterable[Dataset]) -> Dataset:
    """The parts end to end, copied one at a time into arrays of their final size."""
    problem, rows = header.problem, header.n_rows
    require_rows(problem, rows)
    packed = np.empty((rows, problem.row_bytes), np.uint8)
    y, phi, start = np.empty(rows, np.int8), np.empty(rows), 0
    for part in parts:
        stop = start + len(part)
        if stop > rows:
            raise damaged(f"it has more than the {rows:,} rows that its header says")
        if len(part) == rows:  # a single part needs no copy
            packed, y, phi = part.packed, part.y, part.phi
        else:
            packed[start:stop], y[start:stop], phi[start:stop] = part.packed, part.y, part.phi
        start = stop
    if start < rows:
        raise damaged(f"it has {start:,} of the {rows:,} rows that its header says")
    return Dataset(problem, packed, y, phi, header.provenance)


def require_rows(problem: Problem, rows: int) -> None:
    require_memory(
        rows * (problem.row_bytes + 9),
        f"loading {rows:,} rows",
        "keep them in a folder of parts, which kforr.formats.load_parts reads one at a time",
    )


def names_folder(path: AnyPath) -> bool:
    # Unlike Path, os.path does not take an empty name for the current folder.
    return os.fspath(path).endswith(("/", os.sep)) or os.path.isdir(os.path.expanduser(path))


@contextmanager
def naming(path: AnyPath) -> Iterator[None]:
    """Put the file's name before the message of a ValueError."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"cannot read {path}: {error}") from error


def _format(path: AnyPath, formats: dict[str, str]) -> ModuleType:
    name = formats.get(Path(path).suffix.lower())
    if name is None:
        raise ValueError(
            f"the name {Path(path).name!r} tells no format: end it in .npz, .parquet, .csv or "
            ".mat, or in a slash for a folder of Parquet parts"
        )
    return importlib.import_module(f"kforr.formats.{name}")
