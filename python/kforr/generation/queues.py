"""Where the rows of one class wait until both classes are full."""

import collections
import os
import tempfile
from collections.abc import Iterable
from typing import Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

Rows: TypeAlias = tuple[NDArray[np.uint8], NDArray[np.float64]]


class Queue(Protocol):
    def put(self, rows: Rows) -> None: ...

    def take(self, into: Rows) -> None:
        """Move the rows of the next block into the given arrays, filling them."""


class InPlaceQueue:
    """Keeps rows in its class's share of each block of the result, so that none is held twice."""

    def __init__(self, result: Rows, shares: Iterable[slice]) -> None:
        self._shares = collections.deque((result[0][share], result[1][share]) for share in shares)
        self._free = self._shares.copy()

    def put(self, rows: Rows) -> None:
        packed, phi = rows
        while len(phi):
            free = self._free.popleft()
            count = min(len(phi), len(free[1]))
            free[0][:count], free[1][:count] = packed[:count], phi[:count]
            packed, phi = packed[count:], phi[count:]
            if count < len(free[1]):
                self._free.appendleft((free[0][count:], free[1][count:]))

    def take(self, into: Rows) -> None:
        into[0][:], into[1][:] = self._shares.popleft()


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
