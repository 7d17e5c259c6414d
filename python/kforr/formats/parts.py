"""A folder of Parquet parts, which is complete once it has its manifest."""

import dataclasses
import json
import os
import re
import shutil
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from kforr._atomic import AnyPath, already_exists, atomic_write, sync_folder
from kforr.dataset import Dataset
from kforr.formats import parquet
from kforr.formats.files import naming
from kforr.formats.header import Header, damaged, parse_record
from kforr.formats.hints import Hints

# Parquet readers pass over names that start with an underscore or a dot.
MANIFEST = "_kforr.json"
STAGE = ".kforr-unfinished"
PART = re.compile(r"part-\d{5,}\.parquet")


@contextmanager
def staging(path: AnyPath, overwrite: bool) -> Iterator[Path]:
    """Yield an empty hidden folder within `path`, for `write_parts` and for temporary files.

    It is removed at the end, as is one that a killed run left behind.
    """
    folder = Path(path).expanduser()
    created = not folder.is_dir()
    if created:
        if folder.exists():
            raise NotADirectoryError(f"{path} is a file: choose another name for the folder")
        if not folder.parent.is_dir():
            raise FileNotFoundError(
                f"cannot write {path}: the folder {folder.parent} does not exist"
            )
        folder.mkdir()
    with _locked(folder):
        for name in sorted(os.listdir(folder)):
            if name == MANIFEST or PART.fullmatch(name):
                if not overwrite:
                    raise already_exists(path)
            elif not name.startswith((".", "_")):
                raise FileExistsError(
                    f"the folder {path} holds {name}, which is not a part of a dataset: "
                    "name a new or empty folder, or a file such as rows.npz"
                )
        stage = folder / STAGE
        shutil.rmtree(stage, ignore_errors=True)
        stage.mkdir()
        try:
            yield stage
        finally:
            shutil.rmtree(stage, ignore_errors=True)
            if created:
                with suppress(OSError):  # it fails, as it should, once the parts are there
                    folder.rmdir()


def write_parts(parts: Iterable[Dataset], stage: Path, packed: bool) -> None:
    """Write the parts into `stage`, then put them in place of those in the folder above."""
    header, rows, checksums = None, 0, list[int]()
    for part in parts:
        header = header or Header.of(part)
        if part.problem != header.problem:
            raise ValueError(f"the parts mix {header.problem} and {part.problem}")
        with atomic_write(stage / _part_name(len(checksums)), overwrite=True) as temporary:
            parquet.write(part, temporary, packed)
        rows += len(part)
        checksums.append(_checksum(part))
    if header is None:
        raise ValueError("there are no parts to save")
    record = dataclasses.replace(header, n_rows=rows).record() | {"parts": checksums}
    with atomic_write(stage / MANIFEST, overwrite=True) as temporary:
        temporary.write_text(json.dumps(record, indent=2) + "\n", encoding="ascii")

    folder = stage.parent
    for name in (MANIFEST, *filter(PART.fullmatch, os.listdir(folder))):
        (folder / name).unlink(missing_ok=True)
    for name in (*map(_part_name, range(len(checksums))), MANIFEST):
        os.replace(stage / name, folder / name)
    sync_folder(folder)


def read_parts(folder: Path) -> tuple[Header, Iterator[Dataset]]:
    """Check that every part is there, and return the whole set's header and the parts."""
    if not (folder / MANIFEST).exists():
        raise ValueError(
            f"the folder has no {MANIFEST}, so it is not a kforr dataset, or the run that was "
            "writing it has not finished"
        )
    record = parse_record((folder / MANIFEST).read_bytes())
    header, checksums = Header.from_record(record), record.get("parts")
    if not isinstance(checksums, list):
        raise damaged(f"{MANIFEST} lists no parts")
    listed = set(map(_part_name, range(len(checksums))))
    present = set(filter(PART.fullmatch, os.listdir(folder)))
    if listed - present:
        raise ValueError(
            f"{min(listed - present)} is missing: the folder has {len(listed & present)} of its "
            f"{len(listed)} parts"
        )
    if present - listed:
        raise ValueError(f"{min(present - listed)} is not one of its {len(listed)} parts")
    return header, _load_each(folder, header, checksums)


def _load_each(folder: Path, header: Header, checksums: list[int]) -> Iterator[Dataset]:
    rows = 0
    for index, checksum in enumerate(checksums):
        path = folder / _part_name(index)
        with naming(path):
            part = parquet.read(path, Hints())
            if part.problem != header.problem or _checksum(part) != checksum:
                raise ValueError(f"it is not the part that {MANIFEST} lists under this name")
        rows += len(part)
        yield part
    if rows != header.n_rows:
        with naming(folder):
            raise damaged(f"the parts have {rows:,} rows, and {MANIFEST} says {header.n_rows:,}")


def _part_name(index: int) -> str:
    return f"part-{index:05d}.parquet"


def _checksum(part: Dataset) -> int:
    return zlib.crc32(np.ascontiguousarray(part.packed).data)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Keep a second writer out of `folder`, where the file system has locks."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise FileExistsError(f"another run is writing to {folder}") from None
        except OSError:
            pass  # some network file systems have none
        yield
    finally:
        os.close(descriptor)
