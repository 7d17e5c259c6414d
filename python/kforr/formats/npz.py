"""NumPy's ``.npz``: the packed rows as they are in memory, uncompressed."""

import math
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from kforr.dataset import Dataset
from kforr.formats.files import require_rows
from kforr.formats.header import Header, damaged, foreign, reading
from kforr.formats.hints import Hints

MAX_HEADER_BYTES = 1 << 26


def write(dataset: Dataset, path: Path) -> None:
    header = np.array(Header.of(dataset).to_json())
    with open(path, "wb") as file:
        np.savez(file, header=header, packed=dataset.packed, y=dataset.y, phi=dataset.phi)


def read(path: Path, hints: Hints) -> Dataset:
    with open(path, "rb") as file:
        if file.read(2) != b"PK":
            raise foreign("it is not an .npz archive")
        with reading():
            archive = zipfile.ZipFile(file)
        if "header.npy" not in archive.namelist():
            raise foreign(
                "the archive has no kforr header. For arrays of your own, use numpy.load and "
                "kforr.Dataset.from_rows"
            )
        header = Header.from_json(str(_array(archive, "header", MAX_HEADER_BYTES)))
        rows, row_bytes = header.n_rows, header.problem.row_bytes
        require_rows(header.problem, rows)
        sizes = {"packed": rows * row_bytes, "y": rows, "phi": 8 * rows}
        arrays = [_array(archive, name, size) for name, size in sizes.items()]
    if any(array.ndim == 0 for array in arrays):
        raise damaged("one of its arrays has no rows")
    return header.dataset(*arrays)


def _array(archive: zipfile.ZipFile, name: str, max_bytes: int) -> NDArray[Any]:
    """Read one member, unless it claims more than `max_bytes`: NumPy would allocate the claim."""
    with reading(), archive.open(f"{name}.npy") as member:
        first = npy.read_magic(member) == (1, 0)
        shape, _, dtype = (npy.read_array_header_1_0 if first else npy.read_array_header_2_0)(
            member
        )
        if math.prod(shape) * dtype.itemsize > max_bytes:
            raise ValueError(f"{name} is {dtype} of shape {shape}, more than the header allows")
        member.seek(0)
        array: NDArray[Any] = npy.read_array(member, allow_pickle=False)
        if member.read(1):  # reaching the end is also what has the checksum compared
            raise ValueError(f"{name} is longer than its shape {shape}")
    return array.astype(dtype.newbyteorder("="), order="C", copy=False)
