"""Datasets in files: ``.npz``, Parquet, CSV, MATLAB ``.mat`` and folders of Parquet parts.

Each format is a module with ``write(dataset, path)`` and ``read(path, hints)``, imported when it
is first used. docs/formats.md specifies them.
"""

from kforr.formats.files import check_output, load, load_parts, save, save_parts

__all__ = ["check_output", "load", "load_parts", "save", "save_parts"]
