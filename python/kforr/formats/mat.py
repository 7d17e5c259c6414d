"""MATLAB files with the variables of M. Long's published datasets.

Those hold each class apart. Three more variables keep what that layout would lose: the header,
the labels in the rows' order, and Φ.
"""

import dataclasses
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kforr.dataset import Dataset, Provenance, as_labels
from kforr.encoding import pack_rows, truth_tables, unpack_rows
from kforr.evaluation import evaluate_packed
from kforr.formats import mat_container as container
from kforr.formats import mat_level5 as level5
from kforr.formats.columns import batches, locating
from kforr.formats.header import Header, damaged, foreign
from kforr.formats.hints import Hints
from kforr.problem import MAX_N, Problem, Space

CLASSES = {1: "POS", -1: "NEG", 0: "INV"}
THRESHOLD_NAMES = {"posThres": "positive_threshold", "negThres": "negative_threshold"}
FREQUENCY_NAMES = {"freqPos": "positive_frequency", "freqNeg": "negative_frequency"}
SAMPLER_NAMES = {"random": "Rand", "fourier": "Fourier", "anneal": "Anneal"}
SMALL_VARIABLES = ("n", "k", "description", *THRESHOLD_NAMES, *FREQUENCY_NAMES)
OUR_VARIABLES = ("kforr_header", "kforr_y", "kforr_phi")


def check_size(problem: Problem, class_rows: int) -> None:
    row_bytes = max(2 * problem.k << problem.n, 24)  # or its share of kforr_phi
    if class_rows * row_bytes > level5.MAX_BYTES:
        raise ValueError(
            f"a .mat file holds the truth tables of at most {level5.MAX_BYTES // row_bytes:,} "
            f"rows a class at n={problem.n}, k={problem.k}, not {class_rows:,}: "
            "save fewer rows, or use .parquet, which MATLAB's parquetread opens"
        )


def write(dataset: Dataset, path: Path) -> None:
    problem, provenance = dataset.problem, dataset.provenance
    check_size(problem, max(dataset.counts().values()))
    numbers = {"n": problem.n, "k": problem.k}
    numbers |= {name: getattr(problem, field) for name, field in THRESHOLD_NAMES.items()}
    numbers |= {name: getattr(provenance, field) for name, field in FREQUENCY_NAMES.items()}
    sampler = SAMPLER_NAMES.get(provenance.sampler or "", "Unknown")
    negatives = "Matched" if provenance.negatives == "matched" else sampler
    with level5.writer(path) as out:
        out.text("kforr_header", Header.of(dataset).to_json())
        out.text("description", f"n={problem.n},k={problem.k},Algo: [+]{sampler} [-]{negatives}")
        for name, value in numbers.items():
            out.matrix(name, (1, 1), "f8", [np.array(np.nan if value is None else value)])
        out.matrix("kforr_y", (len(dataset), 1), "i1", [dataset.y])
        out.matrix("kforr_phi", (len(dataset), 1), "f8", [dataset.phi])
        # The classes that must be there come last, so that no cut can go unnoticed.
        for label in (0, -1, 1):
            packed = dataset.packed[dataset.y == label]
            if label or len(packed):
                _write_class(out, CLASSES[label], problem, packed)


def _write_class(
    out: level5.Writer, prefix: str, problem: Problem, packed: NDArray[np.uint8]
) -> None:
    single = dataclasses.replace(problem, k=1)
    tables = (truth_tables(single, block).T for block in _blocks(problem, packed))
    out.matrix(f"{prefix}_storage", (len(packed), problem.k << problem.n), "i2", tables)
    if problem.space == "policy":
        bits = (unpack_rows(single, block).T for block in _blocks(problem, packed))
        out.matrix(f"{prefix}_dataset", (len(packed), problem.width), "u1", bits)
    else:
        out.matrix(f"{prefix}_dataset", (0, 0), "u1", [])


def _blocks(problem: Problem, packed: NDArray[np.uint8]) -> Iterator[NDArray[np.uint8]]:
    """Each function of every row in turn, packed: MATLAB stores a matrix column by column."""
    for start in range(0, problem.width, problem.block_width):
        stop = start + problem.block_width
        bits = np.unpackbits(packed[:, start // 8 : (stop + 7) // 8], axis=1, bitorder="little")
        yield np.packbits(bits[:, start % 8 :][:, : stop - start], axis=1, bitorder="little")


def read(path: Path, hints: Hints) -> Dataset:
    with container.reader(path) as fetch:
        found = fetch([*OUR_VARIABLES, *SMALL_VARIABLES, *_names("dataset")])
        header = None
        if "kforr_header" in found:
            header = Header.from_json(container.as_text(found["kforr_header"]))
        encoded = any(found[name].size for name in _names("dataset") if name in found)
        space = header.problem.space if header else "policy" if encoded else "general"
        kind = "dataset" if space == "policy" else "storage"
        if kind == "storage":
            found |= fetch(_names(kind))
        classes = {
            label: name for label, name in zip(CLASSES, _names(kind), strict=True) if name in found
        }
        if header:
            return _read_ours(header, found, classes)
        return _read_original(found, classes, space, hints)


def _read_ours(header: Header, found: Mapping[str, Any], classes: dict[int, str]) -> Dataset:
    if not {1, -1} <= classes.keys() or not found.keys() >= set(OUR_VARIABLES):
        raise damaged("some of its variables are missing")
    y = as_labels(container.as_numbers("kforr_y", found["kforr_y"]).ravel())
    phi = container.as_numbers("kforr_phi", found["kforr_phi"]).ravel().astype(np.float64)
    groups = {label: _pack(name, found[name], header.problem) for label, name in classes.items()}
    if any(len(groups.get(label, ())) != np.count_nonzero(y == label) for label in CLASSES):
        raise ValueError(
            "its classes do not have the rows that kforr_y lists: if you changed them, "
            "save the file without the variables whose names start with kforr_"
        )
    packed = np.empty((len(y), header.problem.row_bytes), np.uint8)
    for label, rows in groups.items():
        packed[y == label] = rows
    return header.dataset(packed, y, phi)


def _read_original(
    found: Mapping[str, Any], classes: dict[int, str], space: Space, hints: Hints
) -> Dataset:
    for name in classes.values():
        if len(found[name].shape) != 2:
            raise ValueError(f"{name} must be a full matrix with a row for each instance")
    widths = [found[name].shape[1] for name in classes.values() if found[name].size]
    if not widths:
        raise foreign("it has no rows in POS_dataset, NEG_dataset, POS_storage or NEG_storage")
    if not {1, -1} <= classes.keys():
        raise ValueError(
            f"it has {', '.join(classes.values())} but not the other class, so it may be "
            "truncated: to store one class, give the other as an empty matrix"
        )
    n = _number(found, "n") or hints.n
    if n is None:
        raise ValueError("it has no variable n: give it with --n (n= in Python)")
    if n not in range(1, MAX_N + 1):
        raise ValueError(f"n must be an integer from 1 to {MAX_N}, not {n}")
    thresholds = hints.thresholds()
    for name, field in THRESHOLD_NAMES.items():
        if _number(found, name) is not None:
            thresholds[field] = _number(found, name)
    block = Problem(int(n), 1, space).block_width
    k = _number(found, "k") or widths[0] // block
    if k * block != widths[0]:
        raise ValueError(f"its rows have {widths[0]} columns, which do not fit n={n:g}, k={k:g}")
    problem = Problem(int(n), int(k), space, **thresholds)
    groups = [_pack(name, found[name], problem) for name in classes.values()]
    packed = np.concatenate(groups)
    y = np.repeat(np.array(list(classes), np.int8), [len(rows) for rows in groups])
    return Dataset(problem, packed, y, evaluate_packed(problem, packed)[0], _provenance(found))


def _provenance(found: Mapping[str, Any]) -> Provenance:
    description = container.as_text(found["description"]) if "description" in found else ""
    algorithm = re.search(r"\[\+\](\w+)", description)
    samplers = {word: sampler for sampler, word in SAMPLER_NAMES.items()}
    return Provenance(
        sampler=samplers.get(algorithm[1]) if algorithm else None,
        positive_frequency=_number(found, "freqPos"),
        negative_frequency=_number(found, "freqNeg"),
        steps=("read from a MATLAB file",),
    )


def _pack(name: str, matrix: Any, problem: Problem) -> NDArray[np.uint8]:
    if not matrix.size:
        return np.empty((0, problem.row_bytes), np.uint8)
    if matrix.shape[1:] != (problem.width,):
        raise ValueError(f"{name} has shape {matrix.shape}, not {problem.width} columns")
    packed = np.empty((matrix.shape[0], problem.row_bytes), np.uint8)
    for rows in batches(len(packed), problem.width):
        with locating(lambda row: f"{name}({rows.start + row + 1}, :)"):  # noqa: B023
            values = container.as_numbers(name, matrix[rows])
            packed[rows] = pack_rows(values, problem.n, problem.space)[1]
    return packed


def _number(found: Mapping[str, Any], name: str) -> float | None:
    if name not in found:
        return None
    values = container.as_numbers(name, found[name])
    if values.size > 1:
        raise ValueError(f"{name} must be one number, but has shape {values.shape}")
    return float(values.item()) if values.size and np.isfinite(values.item()) else None


def _names(kind: str) -> list[str]:
    return [f"{prefix}_{kind}" for prefix in CLASSES.values()]
