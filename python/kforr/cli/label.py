"""``kforr label``."""

import dataclasses
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kforr.cli._shared import (
    OUTPUT_HELP,
    AsJson,
    DatasetPath,
    FileN,
    FileSpace,
    Jobs,
    LabelColumn,
    Overwrite,
    print_fields,
    print_json,
    print_table,
)
from kforr.cli._summary import CLASS_NAMES

if TYPE_CHECKING:
    from kforr._progress import Report
    from kforr.dataset import Dataset
    from kforr.formats.header import Header

MISMATCHES_SHOWN = 20
STEP_VALUES = 1 << 32  # amplitudes times functions between two moves of the progress bar


def label(
    path: DatasetPath,
    n: FileN = None,
    space: FileSpace = None,
    positive_threshold: Annotated[
        float | None,
        typer.Option(help="+1 means phi is at least this.", show_default="the file's, or 0.02"),
    ] = None,
    negative_threshold: Annotated[
        float | None,
        typer.Option(help="-1 means |phi| is at most this.", show_default="the file's, or 0.01"),
    ] = None,
    label_column: LabelColumn = None,
    each: Annotated[bool, typer.Option("--each", help="List phi and the label by row.")] = False,
    out: Annotated[
        str | None,
        typer.Option("--out", "-o", help=f"Save the rows with the exact labels. {OUTPUT_HELP}"),
    ] = None,
    overwrite: Overwrite = False,
    n_jobs: Jobs = -1,
    as_json: AsJson = False,
) -> None:
    """Compute the exact label of every row, and compare it with the stored one.

    A file without labels has its rows listed.
    The exit status is 1 if a stored label is wrong, unless --out saves the right ones.
    """
    from kforr._progress import track
    from kforr.formats.files import check_output, read, write
    from kforr.formats.hints import COMPUTED_LABELS, Hints

    if out is not None:
        check_output(out, overwrite=overwrite)
    hints = Hints(n, space, positive_threshold, negative_threshold, label_column)
    stored, parts = read(path, hints, agree_on=("n", "space"))
    unlabelled = COMPUTED_LABELS in stored.provenance.steps
    check = _Check(stored, hints.thresholds(), each or (unlabelled and out is None))
    with track(True, "Labelling") as report:
        relabelled = check.run(parts, n_jobs, report)
        if out is None:
            for _ in relabelled:
                pass
        else:
            write(check.header, relabelled, out, overwrite)
    check.print(str(path), out, unlabelled and not check.n_mismatches, as_json)
    if check.n_mismatches and out is None:
        raise typer.Exit(1)


class _Check:
    """Relabels parts as they go by, and keeps what is to be reported."""

    def __init__(self, stored: "Header", thresholds: dict[str, Any], each: bool) -> None:
        from kforr.formats.hints import COMPUTED_LABELS

        problem = dataclasses.replace(stored.problem, **thresholds)
        steps = [step for step in stored.provenance.steps if step != COMPUTED_LABELS]
        before = stored.problem
        steps.append(
            "labelled exactly"
            if problem == before
            else f"relabelled from thresholds {before.positive_threshold} and "
            f"{before.negative_threshold}"
        )
        made = dataclasses.replace(stored.provenance, steps=tuple(steps))
        self.header = dataclasses.replace(stored, problem=problem, provenance=made)
        self.counts = dict.fromkeys(CLASS_NAMES.values(), 0)
        self.n_mismatches = 0
        self.mismatches: list[dict[str, Any]] = []
        self.rows: dict[str, list[Any]] | None = {"phi": [], "labels": []} if each else None

    def run(self, parts: Iterable["Dataset"], n_jobs: int, report: "Report") -> Iterator["Dataset"]:
        import numpy as np

        from kforr.dataset import Dataset
        from kforr.evaluation import evaluate_packed

        problem, start = self.header.problem, 0
        step = max(256, STEP_VALUES // (problem.k << problem.n))
        for part in parts:
            phi, y = np.empty_like(part.phi), np.empty_like(part.y)
            for first in range(0, len(part), step):
                report(start + first, self.header.n_rows)
                rows = slice(first, first + step)
                phi[rows], y[rows] = evaluate_packed(problem, part.packed[rows], n_jobs)
            exact = Dataset(problem, part.packed, y, phi, self.header.provenance)
            self._note(part, exact, start)
            start += len(part)
            yield exact

    def _note(self, stored: "Dataset", exact: "Dataset", start: int) -> None:
        for value, count in exact.counts().items():
            self.counts[CLASS_NAMES[value]] += count
        wrong = (stored.y != exact.y).nonzero()[0]
        self.n_mismatches += len(wrong)
        self.mismatches += [
            {
                "row": start + row,
                "stored": int(stored.y[row]),
                "exact": int(exact.y[row]),
                "phi": float(exact.phi[row]),
            }
            for row in wrong[: MISMATCHES_SHOWN - len(self.mismatches)].tolist()
        ]
        if self.rows is not None:
            self.rows["phi"] += exact.phi.tolist()
            self.rows["labels"] += exact.y.tolist()

    def print(self, path: str, out: str | None, unlabelled: bool, as_json: bool) -> None:
        problem, rows = dataclasses.asdict(self.header.problem), self.header.n_rows
        if as_json:
            verdict = {
                "ok": not self.n_mismatches,
                "n_mismatches": None if unlabelled else self.n_mismatches,
                "first_mismatches": self.mismatches,
            }
            result = {"path": path, "n_rows": rows, **problem, "counts": self.counts, **verdict}
            print_json(result | {"out": out} | (self.rows or {}))
            return
        if self.rows is not None:
            listed = enumerate(zip(self.rows["phi"], self.rows["labels"], strict=True))
            print(f"{'row':<10} {'label':>5}  phi")
            sys.stdout.writelines(f"{row:<10} {y:>5}  {phi!r}\n" for row, (phi, y) in listed)
            print()
        agreement = f"{rows - self.n_mismatches:,} of {rows:,} agree"
        if self.n_mismatches:
            agreement += f", {self.n_mismatches:,} do not"
        fields = {"rows": rows, **problem}
        fields |= {f"{name} rows": count for name, count in self.counts.items()}
        fields |= {"stored labels": "none" if unlabelled else agreement, "saved to": out}
        print_fields(fields, path)
        if self.mismatches:
            print()
            table = [list(mismatch.values()) for mismatch in self.mismatches]
            print_table(list(self.mismatches[0]), table, "First disagreements (rows count from 0)")
