"""``kforr convert``."""

from typing import Annotated

import typer

from kforr.cli._shared import (
    OUTPUT_HELP,
    AsJson,
    DatasetPath,
    FileN,
    FileSpace,
    LabelColumn,
    Overwrite,
    Threshold,
)
from kforr.cli._summary import Summary


def convert(
    path: DatasetPath,
    out: Annotated[str, typer.Argument(metavar="OUT", help=OUTPUT_HELP, show_default=False)],
    n: FileN = None,
    space: FileSpace = None,
    positive_threshold: Threshold = None,
    negative_threshold: Threshold = None,
    label_column: LabelColumn = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Write a dataset in another format, with its labels and its history as they are."""
    from kforr.formats.files import check_output, read, write
    from kforr.formats.hints import Hints

    check_output(out, overwrite=overwrite)
    hints = Hints(n, space, positive_threshold, negative_threshold, label_column)
    header, parts = read(path, hints)
    summary = Summary(out)
    write(header, summary.watch(parts), out, overwrite)
    summary.print(as_json)
