"""Saving and loading at (6, 21), beside the usual way to store the same matrix; and start-up."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import scipy.io

import kforr

ROWS = {"npz": 2_000_000, "parquet": 1_000_000, "csv": 200_000, "mat": 20_000}


def save_mat(dataset, path):
    variables = {}
    for prefix, rows in (("POS", dataset[dataset.y == 1]), ("NEG", dataset[dataset.y == -1])):
        variables |= {f"{prefix}_dataset": rows.X, f"{prefix}_storage": rows.tables()}
    scipy.io.savemat(path, variables, do_compression=True)


PEERS = {
    "npz": (
        lambda dataset, path: np.savez(path, X=dataset.X, y=dataset.y, phi=dataset.phi),
        lambda path: dict(np.load(path)),
    ),
    "parquet": (
        lambda dataset, path: dataset.to_pandas().to_parquet(path),
        lambda path: pd.read_parquet(path, use_threads=False),
    ),
    "csv": (
        lambda dataset, path: dataset.to_pandas().to_csv(path, index=False),
        pd.read_csv,
    ),
    "mat": (
        save_mat,
        lambda path: scipy.io.loadmat(path, variable_names=["POS_dataset", "NEG_dataset"]),
    ),
}


@pytest.mark.parametrize("route", ["kforr", "usual library"])
@pytest.mark.parametrize("action", ["save", "load"])
@pytest.mark.parametrize("suffix", ROWS)
def test_files(measure, tmp_path, suffix, action, route):
    dataset, path = kforr.generate(6, 21, ROWS[suffix], random_state=0), tmp_path / f"x.{suffix}"
    save, load = (kforr.Dataset.save, kforr.load) if route == "kforr" else PEERS[suffix]
    save(dataset, path)
    measure(
        f"{action} .{suffix}, a row",
        route,
        (lambda: save(dataset, path)) if action == "save" else (lambda: load(path)),
        items=len(dataset),
        rounds=3,
        warmup=0,
        reference=route != "kforr",
        note=f"{path.stat().st_size / len(dataset):.0f} bytes a row",
    )


STARTS = {
    "import numpy": ["-c", "import numpy"],
    "import numpy, kforr": ["-c", "import numpy, kforr"],
    "import kforr and use generate's name": ["-c", "import kforr; kforr.generate"],
    "kforr --help": ["-m", "kforr", "--help"],
}


@pytest.mark.parametrize("route", STARTS)
def test_start_up(measure, route):
    def start():
        subprocess.run([sys.executable, *STARTS[route]], check=True, stdout=subprocess.DEVNULL)

    measure("start-up", route, start, rounds=10, reference=True)
