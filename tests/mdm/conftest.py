import itertools

import numpy as np
import pytest
from pyriemann.geometry.base import expm, logm


@pytest.fixture(scope="session")
def eeg(outside_data):
    """Loads a recording, or its first classes."""

    def load(name="ssvep_exo_s12", n_classes=4):
        with np.load(outside_data / "eeg" / f"{name}.npz") as file:
            X, y = file["X"], file["y"]
        return X[y <= n_classes], y[y <= n_classes]

    return load


@pytest.fixture(scope="session")
def blobs():
    """Makes classes of matrices whose logarithms are Gaussian."""

    def make(n_classes=3, n_trials=24, channels=4, noise=1.0, seed=0):
        rng = np.random.default_rng(seed)
        y = np.arange(n_trials) % n_classes
        logs = rng.normal(size=(n_classes, channels, channels))[y]
        logs += noise * rng.normal(size=logs.shape)
        return expm((logs + logs.mT) / 8), y

    return make


@pytest.fixture(scope="session")
def grid_optimum():
    """The best weights on the grid, from the definition."""

    def search(means, X, bound=7):
        points = itertools.product(range(bound + 1), repeat=len(means))
        grid = np.array([point for point in points if sum(point) == bound]) / bound
        mixes = np.tensordot(grid, logm(means), 1)
        return grid[[((mixes - trial) ** 2).sum(axis=(1, 2)).argmin() for trial in logm(X)]]

    return search
