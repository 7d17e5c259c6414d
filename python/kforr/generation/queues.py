"""Where the rows of one class wait until both classes are full."""

import collections
import os
import tempfile
from typing import Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

Rows: TypeAlias = tuple[NDArray[np.uint8], NDArray[np.float64]]


class Queue(Protocol):
    def put(self, rows: Rows) -> None: ...

    def take(self, into: Rows) -> None:
        """Move the oldest rows into the given arrays, filling them."""


class MemoryQueue:
    """Frees rows as they are taken, so that the whole set is never held twice."""

    def __init__(self) -> None:
        self._chunks: collections.deque[Rows] = collections.deque()

    def put(self, rows: Rows) -> None:
        self._chunks.append(rows)

    def take(self, into: Rows) -> None:
        packed, phi = into
        while len(phi):
            chunk = self._chunks.popleft()
            count = min(len(phi), len(chunk[1]))
            packed[:count], phi[:count] = chunk[0][:count], chunk[1][:count]
            packed, phi = packed[count:], phi[count:]
            if count < len(chunk[1]):
                self._chunks.appendleft((chunk[0][count:], chunk[1][count:]))


class DiskQueue:
    """Keeps rows in nameless temporary files, which vanish even if the process is killed."""

    def __init__(self, folder: str | os.PathLike[str] | None) -> None:
        self._packed = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._phi = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._is_reading = False

    def put(self, rows: Rows) -> None:
        for file, array in ((self._packed, rows[0]), (self._phi, rows[1])):
            file.write(array.reshape(-1).data)

    def take(self, into: Rows) -> None:
        for file, array in ((self._packed, into[0]), (self._phi, into[1])):
            if not self._is_reading:
                file.seek(0)
            if file.readinto(array.reshape(-1).data) != array.nbytes:
                raise OSError("a temporary file of rows was cut short: check the disk")
        self._is_reading = True

    def close(self) -> None:
        self._packed.close()
        self._phi.close()
