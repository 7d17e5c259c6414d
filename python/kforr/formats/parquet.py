"""Parquet: a column for each column of a row, or one of packed bits, then `y` and `phi`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kforr._optional import needs_extra
from kforr.dataset import Dataset
from kforr.encoding import pack_rows, unpack_rows
from kforr.formats.columns import BATCH_VALUES, batches, column_names, locating
from kforr.formats.files import join
from kforr.formats.header import Header, damaged, foreign, reading
from kforr.formats.hints import Hints
from kforr.problem import Problem

with needs_extra("formats"):
    import pyarrow as pa
    import pyarrow.parquet as pq

# Parquet's cost for each column outgrows the data beyond this; (16, 255) has 4,080 columns.
MAX_COLUMNS = 4096
GROUP_BYTES = 1 << 25
TILE_BYTES = 1 << 17


def write(dataset: Dataset, path: Path, packed: bool = False) -> None:
    problem = dataset.problem
    packed = packed or problem.width > MAX_COLUMNS
    schema = _schema(problem, packed).with_metadata({"kforr": Header.of(dataset).to_json()})
    with (
        open(path, "wb") as file,
        pq.ParquetWriter(
            file,
            schema,
            # The dictionary is what takes a column of two values to one bit a row.
            use_dictionary=[name for name in schema.names if name not in ("packed", "phi")],
            write_statistics=["y", "phi"],
            write_page_checksum=True,
        ) as writer,
    ):
        for rows in batches(len(dataset), _row_size(problem, packed), GROUP_BYTES):
            bits = np.ascontiguousarray(dataset.packed[rows])
            if packed:
                buffers = [None, pa.py_buffer(bits)]
                columns = [pa.Array.from_buffers(schema.types[0], len(bits), buffers)]
            else:
                columns = list(map(_to_arrow, _transposed(unpack_rows(problem, bits))))
            columns += [_to_arrow(dataset.y[rows]), _to_arrow(dataset.phi[rows])]
            writer.write_batch(pa.RecordBatch.from_arrays(columns, schema=schema))


def read(path: Path, hints: Hints) -> Dataset:
    with open(path, "rb") as file:
        if file.read(4) != b"PAR1":
            raise foreign("it is not a Parquet file")
        with reading():
            source = pq.ParquetFile(file, page_checksum_verification=True, pre_buffer=False)
            record = (source.schema_arrow.metadata or {}).get(b"kforr")
        if record is None:
            raise foreign(
                "the Parquet file has no kforr header. For a table of your own, use "
                "pandas.read_parquet and kforr.Dataset.from_rows"
            )
        header = Header.from_json(record)
        return join(header, _read_batches(source, header))


def _read_batches(source: Any, header: Header) -> Iterator[Dataset]:
    problem, found = header.problem, source.schema_arrow
    packed = "packed" in found.names
    if not packed and problem.width > len(found):
        raise damaged(f"it has {len(found)} columns, and its rows need {problem.width}")
    schema = _schema(problem, packed)
    types = dict(zip(found.names, found.types, strict=True))
    for field in schema:
        if types.get(field.name) != field.type:
            raise damaged(f"it lacks the {field.type} column {field.name}")
    size = max(1, 4 * BATCH_VALUES // _row_size(problem, packed))
    stream, start = source.iter_batches(size, columns=schema.names, use_threads=False), 0
    while True:
        with reading():
            batch = next(stream, None)
        if batch is None:
            return
        *columns, y, phi = (_from_arrow(column) for column in batch.select(schema.names).columns)
        with locating(lambda row: f"row {start + row}"):  # noqa: B023 (called at once)
            if packed:
                bits = columns[0].copy()
            else:
                rows = _transposed(np.stack(columns)[:, :, 0]).view(np.int8)
                bits = pack_rows(rows, problem.n, problem.space)[1]
            part = Header(problem, len(y), header.provenance).dataset(
                bits, y.view(np.int8)[:, 0].copy(), phi.view(np.float64)[:, 0].copy()
            )
        start += len(part)
        yield part


def _schema(problem: Problem, packed: bool) -> Any:
    if packed:
        fields = [("packed", pa.binary(problem.row_bytes))]
    else:
        fields = [(name, pa.int8()) for name in column_names(problem)]
    fields += [("y", pa.int8()), ("phi", pa.float64())]
    return pa.schema([pa.field(name, kind, nullable=False) for name, kind in fields])


def _row_size(problem: Problem, packed: bool) -> int:
    return 9 + (problem.row_bytes if packed else problem.width)


def _to_arrow(values: NDArray[Any]) -> Any:
    # pa.array would import pandas, which takes longer than writing most files.
    buffers = [None, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def _from_arrow(column: Any) -> NDArray[np.uint8]:
    """The bytes of a column, shape (n_rows, bytes of a value)."""
    if column.null_count:
        raise damaged("it has missing values")
    size = column.type.byte_width
    values = np.frombuffer(column.buffers()[1], np.uint8, len(column) * size, column.offset * size)
    return values.reshape(len(column), size)


def _transposed(matrix: NDArray[Any]) -> NDArray[Any]:
    """A contiguous transpose, copied in pieces that stay in the cache."""
    result = np.empty(matrix.shape[::-1], matrix.dtype)
    source, target = (matrix, result.T) if len(matrix) > len(result) else (matrix.T, result)
    for rows in batches(len(source), source.shape[1], TILE_BYTES):
        target[rows] = source[rows]
    return result
