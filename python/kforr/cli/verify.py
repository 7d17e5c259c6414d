"""``kforr verify``."""

from typing import Annotated

import typer

from kforr.cli._shared import (
    AsJson,
    DatasetPath,
    FileN,
    FileSpace,
    LabelColumn,
    Seed,
    Threshold,
    print_json,
    print_table,
)

_LISTED = 50


def verify(
    path: DatasetPath,
    shots: Annotated[
        int | None,
        typer.Option(help="Shots of the Hadamard test a row.", show_default="read the statevector"),
    ] = None,
    sample: Annotated[
        int | None, typer.Option(help="Check this many rows, picked at random.", show_default="all")
    ] = None,
    confidence: Annotated[
        float, typer.Option(help="With shots, the least chance that a correct file passes.")
    ] = 0.999,
    seed: Seed = None,
    n: FileN = None,
    space: FileSpace = None,
    positive_threshold: Threshold = None,
    negative_threshold: Threshold = None,
    label_column: LabelColumn = None,
    as_json: AsJson = False,
) -> None:
    """Check a dataset's labels on Qiskit Aer. Exits with status 1 if a row disagrees."""
    import kforr
    from kforr import circuits

    ds = kforr.load(
        path,
        n=n,
        space=space,
        positive_threshold=positive_threshold,
        negative_threshold=negative_threshold,
        label_column=label_column,
    )
    report = circuits.verify(
        ds, shots=shots, sample=sample, confidence=confidence, random_state=seed, progress=True
    )
    columns = ("row", "label", "stored_phi", "circuit_phi")
    wrong = [
        (int(row), int(ds.y[row]), float(ds.phi[row]), float(phi))
        for row, phi in zip(
            report.mismatches, report.phi[report.rows.searchsorted(report.mismatches)], strict=True
        )
    ]
    if as_json:
        print_json(
            {
                "ok": report.ok,
                "checked": len(report.rows),
                "shots": report.shots,
                "confidence": None if report.shots is None else report.confidence,
                "shots_needed": report.shots_needed,
                "mismatches": [dict(zip(columns, row, strict=True)) for row in wrong],
                "undecided": report.undecided,
            }
        )
    else:
        print(report)
        if wrong:
            # Twelve decimals show a Φ that misses by little, and hide rounding around 0.
            shown = [
                (str(row), label, *(str(round(phi, 12) + 0.0) for phi in values))
                for row, label, *values in wrong[:_LISTED]
            ]
            print_table([column.replace("_", " ") for column in columns], shown)
        if len(wrong) > _LISTED:
            print(f"and {len(wrong) - _LISTED:,} more: --json lists them all")
    if not report.ok:
        raise typer.Exit(1)
