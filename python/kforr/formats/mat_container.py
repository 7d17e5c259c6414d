"""Variables in and out of MATLAB's two containers: level 5 (``-v6``, ``-v7``) and ``-v7.3``.

SciPy and h5py do the reading. Level 5 is written here, because SciPy cannot store doubles as
small integers, as MATLAB does, nor write a matrix that it does not hold whole.
"""

import os
import struct
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from kforr._memory import require_memory
from kforr._optional import needs_extra
from kforr.formats.header import damaged, foreign, reading

MAX_BYTES = 2**31 - 2**20  # of one variable, less room for its tags
HEADER_BYTES = 128

# Codes of the MAT-file format: the types of data elements, and the classes of arrays.
TYPES = {"i1": 1, "u1": 2, "i2": 3, "u2": 4, "i4": 5, "u4": 6, "f8": 9}
MATRIX, COMPRESSED = 14, 15
CHAR, DOUBLE = 4, 6


class Writer:
    """Appends compressed variables to a level 5 file."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file

    def text(self, name: str, text: str) -> None:
        codes = np.frombuffer(text.encode("ascii"), np.uint8)
        self.matrix(name, (1, len(codes)), "u2", [codes], CHAR)

    def matrix(
        self,
        name: str,
        shape: tuple[int, int],
        stored_as: str,
        pieces: Iterable[NDArray[Any]],
        array_class: int = DOUBLE,
    ) -> None:
        """Write a matrix whose values, column by column, are those of `pieces` in C order."""
        dtype = np.dtype(f"<{stored_as}")
        size = shape[0] * shape[1] * dtype.itemsize
        padding = bytes(-size % 8)
        opening = (
            _element("u4", struct.pack("<II", array_class, 0))
            + _element("i4", struct.pack("<ii", *shape))
            + _element("i1", name.encode("ascii"))
            + _tag(TYPES[stored_as], size)
        )
        start, stream = self.file.tell(), zlib.compressobj(1)
        self.file.write(_tag(COMPRESSED, 0))
        self.file.write(stream.compress(_tag(MATRIX, len(opening) + size + len(padding)) + opening))
        for piece in pieces:
            self.file.write(stream.compress(np.ascontiguousarray(piece, dtype).ravel().data))
        self.file.write(stream.compress(padding) + stream.flush())
        stop = self.file.tell()
        self.file.seek(start)
        self.file.write(_tag(COMPRESSED, stop - start - 8))
        self.file.seek(stop)


def _tag(code: int, size: int) -> bytes:
    return struct.pack("<II", code, size)


def _element(kind: str, content: bytes) -> bytes:
    return _tag(TYPES[kind], len(content)) + content + bytes(-len(content) % 8)


@contextmanager
def writer(path: Path) -> Iterator[Writer]:
    with open(path, "wb") as file:
        file.write(b"MATLAB 5.0 MAT-file, written by kforr".ljust(116) + bytes(8) + b"\x00\x01IM")
        yield Writer(file)


@contextmanager
def reader(path: Path) -> Iterator[Callable[[list[str]], dict[str, Any]]]:
    """Yield a function from names to those variables of the file that exist."""
    with open(path, "rb") as file:
        opening = file.read(HEADER_BYTES)
        if opening.startswith(b"MATLAB") and len(opening) < HEADER_BYTES:
            raise damaged("it ends within its header")
        version = opening[124:]
        if version in (b"\x00\x01IM", b"\x01\x00MI"):
            _check_complete(file, "<" if version.endswith(b"IM") else ">")
            yield lambda names: _read_level5(file, names)
        elif version in (b"\x00\x02IM", b"\x02\x00MI"):
            with needs_extra("formats"):
                import h5py
            with reading():
                root = h5py.File(file, "r")
            with root:
                yield lambda names: _read_hdf5(root, names)
        else:
            raise foreign("it is not a MATLAB file of version 6, 7 or 7.3 (in Octave: save -v7)")


def _check_complete(file: BinaryIO, byte_order: str) -> None:
    """SciPy seeks past the variables that it is not asked for, and would miss a cut in one."""
    position, size = HEADER_BYTES, file.seek(0, os.SEEK_END)
    while position + 8 <= size:
        file.seek(position)
        code, length = struct.unpack(f"{byte_order}II", file.read(8))
        if code not in (MATRIX, COMPRESSED):
            raise damaged(f"there is no variable at byte {position:,}")
        position += 8 + length
    if position != size or size == HEADER_BYTES:
        raise damaged("it ends within a variable")


def _read_level5(file: BinaryIO, names: list[str]) -> dict[str, Any]:
    from scipy.io import loadmat

    with reading(), warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)  # how SciPy reports an unreadable variable
        variables = loadmat(file, variable_names=names)
    return {name: _dense(variables[name]) for name in names if name in variables}


def _dense(value: Any) -> Any:
    if hasattr(value, "toarray"):
        require_memory(8 * value.shape[0] * value.shape[1], "a sparse variable", "save fewer rows")
        with reading():
            value.check_format()
            return value.toarray()
    return np.asarray(value)


def _read_hdf5(root: Any, names: list[str]) -> dict[str, Any]:
    with reading():
        return {name: _from_hdf5(name, root[name]) for name in names if name in root}


def _from_hdf5(name: str, variable: Any) -> Any:
    if not hasattr(variable, "dtype") or variable.attrs.get("MATLAB_empty"):
        # A struct is a group, and an empty matrix holds its dimensions.
        return np.empty((0, 0)) if hasattr(variable, "dtype") else np.array(None)
    if variable.attrs.get("MATLAB_class") in (b"char", "char"):
        return np.array(as_numbers(name, variable).astype("<u2").tobytes().decode("utf-16-le"))
    return _Transposed(variable)


class _Transposed:
    """An HDF5 dataset as the matrix that MATLAB saved, read only where it is sliced."""

    def __init__(self, variable: Any) -> None:
        self.variable, self.size, self.shape = variable, variable.size, variable.shape[::-1]
        require_memory(self.size, variable.name, "save fewer rows to a file")

    def __getitem__(self, rows: slice) -> Any:
        with reading():
            return self.variable[..., rows].T

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return self[:]


def as_numbers(name: str, variable: Any) -> NDArray[Any]:
    values = np.asarray(variable)
    if values.dtype.kind not in "biuf":
        raise ValueError(f"{name} must be a matrix of real numbers")
    return values


def as_text(variable: Any) -> str:
    """The characters of a variable; nothing for one that is not text."""
    values = np.asarray(variable)
    return "".join(values.ravel().tolist()) if values.dtype.kind == "U" else ""
