"""QAOAMDM beside Qiskit's QAOA, pyRiemann-qiskit and the classical MDM, a trial on one thread.

KFORR_PEER_PYTHON names the interpreter of an environment that has pyriemann-qiskit.
"""

import json
import os
import subprocess
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from pyriemann.classification import MDM
from qiskit.transpiler import generate_preset_pass_manager
from qiskit_aer import AerSimulator
from qiskit_aer.primitives import SamplerV2
from qiskit_optimization.minimum_eigensolvers import QAOA
from qiskit_optimization.optimizers import COBYLA
from sklearn.model_selection import StratifiedKFold, cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline

import kforr
from kforr.mdm import QAOAMDM, ForrelationCovariances, NearestConvexHull

FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)


def load_eeg(folder, name="ssvep_exo_s12", n_classes=4):
    with np.load(folder / "eeg" / f"{name}.npz") as file:
        kept = file["y"] <= n_classes
        return file["X"][kept], file["y"][kept]


def synthetic(n_classes, per_class=24, channels=12, samples=40):
    """Sample covariances of Gaussian signals, mixed a little differently in each class."""
    rng = np.random.default_rng(0)
    y = np.repeat(np.arange(n_classes), per_class)
    mixing = np.eye(channels) + 0.06 * rng.normal(size=(n_classes, channels, channels))
    signals = mixing[y] @ rng.normal(size=(len(y), channels, samples))
    return signals @ signals.mT / samples, y


class Case:
    """One split of the EEG, on which every route predicts the same trials."""

    def __init__(self, folder, n_classes, measure):
        X, y = load_eeg(folder, n_classes=n_classes)
        self.X, self.X_test, self.y, self.y_test = train_test_split(
            X, y, test_size=0.25, stratify=y, random_state=0
        )
        self.model = QAOAMDM(random_state=0, n_jobs=1).fit(self.X, self.y)
        self._name, self._measure = f"MDM trial, {n_classes} classes", measure

    def time(self, route, predict, **options):
        def note(labels):
            return f"accuracy {np.mean(labels == self.y_test):.2f}"

        self._measure(self._name, route, predict, items=len(self.y_test), note=note, **options)


@pytest.fixture(params=[2, 3, 4])
def case(request, outside_data, measure):
    return Case(outside_data, request.param, measure)


def test_kforr(case):
    case.time("kforr", lambda: case.model.predict(case.X_test), target=100, rounds=20)


def test_kforr_one_trial_a_call(case):
    def predict():
        return np.concatenate([case.model.predict(trial[None]) for trial in case.X_test])

    case.time("kforr, one trial a call", predict, reference=True)


def test_qiskit_optimization(case):
    """At its quickest: kforr's smaller QUBO, built beforehand, one layer and a good start."""
    problems = [case.model.trial_problem(trial) for trial in case.X_test]
    operators = [problem.qubo().to_ising()[0] for problem in problems]
    qaoa = QAOA(
        SamplerV2(seed=0, options={"backend_options": {"max_parallel_threads": 1}}),
        COBYLA(maxiter=25),
        initial_point=np.array([-0.4, 1.2]),
        pass_manager=generate_preset_pass_manager(0, AerSimulator()),
    )

    def classify(problem, operator):
        state = qaoa.compute_minimum_eigenvalue(operator).best_measurement["state"]
        return problem.weights([state]).argmax()

    def predict():
        return case.model.classes_[list(map(classify, problems, operators))]

    case.time("qiskit-optimization on Aer", predict, rounds=2, warmup=0)


def test_pyriemann_qiskit(case, tmp_path):
    python = os.environ.get("KFORR_PEER_PYTHON")
    if not python:
        pytest.skip("KFORR_PEER_PYTHON is unset: it names a Python that has pyriemann-qiskit")
    np.savez(tmp_path / "split.npz", X=case.X, y=case.y, X_test=case.X_test)
    script = Path(__file__).with_name("pyriemann_qiskit_peer.py")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([python, script, tmp_path / "split.npz"], **pipes) as peer:
        assert peer.stdout.readline(), "pyRiemann-qiskit stopped before it had fitted"

        def predict():
            print(file=peer.stdin, flush=True)
            return np.array(json.loads(peer.stdout.readline()))

        case.time("pyRiemann-qiskit", predict, rounds=2, warmup=0, reference=True)


def test_classical_mdm(case):
    model = MDM("logeuclid").fit(case.X, case.y)
    case.time("pyRiemann MDM (classical)", lambda: model.predict(case.X_test), reference=True)


@pytest.mark.parametrize(
    ("data", "n_classes"),
    [
        ("ssvep_muse", 2),
        *(("ssvep_exo_s12", n_classes) for n_classes in (2, 3, 4)),
        *(("synthetic", n_classes) for n_classes in (4, 5, 6)),
    ],
)
def test_quality(measure, request, data, n_classes):
    """Five folds: the accuracy of each solver, and how often QAOA finds the grid's optimum."""
    if data == "synthetic":
        X, y = synthetic(n_classes)
    else:
        X, y = load_eeg(request.getfixturevalue("outside_data"), data, n_classes)
    folds = [
        (QAOAMDM(random_state=0, n_jobs=1).fit(X[train], y[train]), test)
        for train, test in FOLDS.split(X, y)
    ]

    def note(solutions):
        scores, optimal = defaultdict(list), []
        for (model, test), solution in zip(folds, solutions, strict=True):
            grid = model.set_params(solver="exhaustive").predict_weights(X[test])
            optimal.extend((solution.weights == grid).all(axis=1))
            for solver in ("qaoa", "exhaustive", "exact"):
                scores[solver].append(model.set_params(solver=solver).score(X[test], y[test]))
        scores["classical MDM"] = cross_val_score(MDM("logeuclid"), X, y, cv=FOLDS)
        lift = np.median(np.concatenate([one.diagnostics.lift for one in solutions]))
        accuracies = ", ".join(f"{name} {np.mean(values):.3f}" for name, values in scores.items())
        return f"{accuracies}; optimum {np.mean(optimal):.1%}, median lift {lift:.1f}"

    measure(
        f"MDM quality, {data}, {n_classes} classes",
        "kforr",
        lambda: [model.solve(X[test]) for model, test in folds],
        items=len(y),
        rounds=1,
        warmup=0,
        note=note,
    )


def cross_validate(measure, case, route, model, X, y):
    measure(
        case,
        route,
        lambda: cross_val_score(model, X, y, cv=FOLDS).mean(),
        items=len(y),
        rounds=1,
        warmup=0,
        note=lambda accuracy: f"accuracy {accuracy:.3f}",
        reference=True,
    )


@pytest.mark.parametrize("solver", ["qaoa", "exhaustive", "exact"])
def test_quality_of_hulls(measure, outside_data, solver):
    model = NearestConvexHull(solver, random_state=0, n_jobs=1)
    cross_validate(
        measure, "Nearest convex hull", f"kforr, {solver}", model, *load_eeg(outside_data)
    )


def test_quality_on_forrelation(measure, outside_data):
    dataset = kforr.load(outside_data / "published" / "n6_k9_randSamp_policy.mat")
    pipeline = make_pipeline(ForrelationCovariances(6), QAOAMDM(random_state=0, n_jobs=1))
    cross_validate(
        measure, "MDM pipeline, published (6, 9)", "kforr", pipeline, dataset.X, dataset.y
    )
