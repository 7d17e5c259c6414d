"""Plot ForrelationClassifier's accuracy against shots and against gate noise, on Aer.

python examples/shots_and_noise.py [--quick] [--output shots_and_noise.png]
"""

import argparse

import numpy as np
from matplotlib.figure import Figure
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel, depolarizing_error

import kforr
from kforr.circuits import ForrelationClassifier

N, K = 4, 11
NOISY_SHOTS = 256


def noisy_simulator(error):
    """Depolarising noise: `error` after each CX, and a tenth of it after each SX or X."""
    noise = NoiseModel(basis_gates=["rz", "sx", "x", "cx"])
    noise.add_all_qubit_quantum_error(depolarizing_error(error, 2), "cx")
    noise.add_all_qubit_quantum_error(depolarizing_error(error / 10, 1), ["sx", "x"])
    return AerSimulator(noise_model=noise, method="density_matrix")


def accuracy(train, test, shots, backend):
    classifier = ForrelationClassifier(N, shots=shots, backend=backend, random_state=0)
    return classifier.fit(train.X, train.y).score(test.X, test.y)


def plot(axes, x, scores, n_rows, **labels):
    scores = np.array(scores)
    axes.errorbar(x, scores, np.sqrt(scores * (1 - scores) / n_rows), marker="o", capsize=3)
    axes.axhline(0.5, color="grey", linestyle=":", label="guessing")
    axes.set(xscale="log", ylim=(0.4, 1.02), **labels)
    axes.set_xticks(x, [f"{value:g}" for value in x])
    axes.minorticks_off()
    axes.grid(alpha=0.3)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="few rows and points")
    parser.add_argument("--output", default="shots_and_noise.png")
    arguments = parser.parse_args()
    if arguments.quick:
        n_rows, shots, errors = 24, [1, 64], [0.001, 0.1]
    else:
        n_rows, shots, errors = 400, [1, 2, 4, 8, 16, 32, 64, 128], [0.001, 0.003, 0.01, 0.03, 0.1]

    ds = kforr.generate(N, K, n_rows, sampler="anneal", positive_threshold=0.6, random_state=0)
    train, test = ds.split(0.5, random_state=0)
    by_shots = [accuracy(train, test, count, AerSimulator()) for count in shots]
    by_error = [accuracy(train, test, NOISY_SHOTS, noisy_simulator(error)) for error in errors]
    for name, values, scores in ("shots", shots, by_shots), ("CX error", errors, by_error):
        for value, score in zip(values, scores, strict=True):
            print(f"{name} {value}: accuracy {score:.3f}")

    figure = Figure(figsize=(9, 3.8), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    plot(left, shots, by_shots, len(test), title="No noise", xlabel="shots a row")
    plot(right, errors, by_error, len(test), title=f"{NOISY_SHOTS} shots", xlabel="CX error")
    left.set_ylabel("test accuracy ± standard error")
    left.legend(loc="lower right")
    figure.suptitle(f"ForrelationClassifier on Aer: n = {N}, k = {K}, thresholds 0.6 and 0.01")
    figure.savefig(arguments.output, dpi=150)


if __name__ == "__main__":
    main()
