import os
import threading

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import kforr
from kforr.bench import BASELINES, evaluate, grid

TIMES = ["fit_seconds", "predict_seconds"]


class Recorder(BaseEstimator):
    fits = []  # noqa: RUF012

    def __init__(self, answer=1):
        self.answer = answer

    def fit(self, X, y):
        self.fits.append(X)
        return self

    def predict(self, X):
        return np.full(len(X), self.answer)


@pytest.fixture
def fits():
    Recorder.fits.clear()
    return Recorder.fits


def test_the_figures_are_those_of_a_plain_fit(easy):
    results = evaluate(LogisticRegression(), easy, n_seeds=2, n_jobs=1)
    for run in results.runs.itertuples():
        train, test = easy.split(1 / 3, random_state=run.seed)
        model = LogisticRegression().fit(train.X.astype(float), train.y)
        assert run.accuracy == model.score(test.X, test.y)
        assert run.roc_auc == pytest.approx(roc_auc_score(test.y, model.decision_function(test.X)))
    (row,) = results.table.itertuples()
    assert row.accuracy_low < row.accuracy == results.runs.accuracy.mean() < row.accuracy_high
    assert (row.n_train, row.n_test, row.seeds) == (400, 200, 2)


def test_models_share_splits_and_seeds_do_not(easy, fits):
    results = evaluate([Recorder(), Recorder(-1)], easy, n_seeds=2, n_jobs=1)
    assert results.table.model.tolist() == ["Recorder", "Recorder (2)"]
    assert np.array_equal(fits[:2], fits[2:])
    assert not np.array_equal(fits[0], fits[1])


def test_sizes_and_dimensions(easy, fits):
    options = {"train_size": [50, 100, 999], "dimensions": [None, "k"], "n_seeds": 1, "n_jobs": 1}
    table = evaluate(Recorder(), easy, **options).table
    assert [X.shape for X in fits] == [(50, 54), (100, 54), (50, 9), (100, 9)]
    assert table.error.str.contains("train_size=999").sum() == 2


def test_repeats_and_rows_outside_the_promise_are_left_out():
    rows = kforr.draw(5, 15, 2000, positive_threshold=0.3, random_state=0)
    table = evaluate(KNeighborsClassifier(1), rows[np.arange(8000) % 2000], n_jobs=1).table
    assert table.n_train[0] + table.n_test[0] == np.count_nonzero(rows.y)
    assert table.accuracy[0] < 0.7


def test_every_baseline_runs_and_the_quantum_ones_count_qubits(easy):
    table = evaluate(BASELINES, easy[:90], n_seeds=1, n_jobs=1).table.set_index("model")
    assert table.error.dropna().tolist() == []
    assert table.roc_auc.notna().all()
    assert table.qubits.dropna().index.tolist() == ["qaoa-mdm", "fidelity-svm", "forrelation"]
    assert (table.accuracy["forrelation"], table.qubits["forrelation"]) == (1, 6)


def test_comparisons(easy):
    models = {"exact": "forrelation", "twin": "forrelation", "guess": DummyClassifier()}
    results = evaluate(models, easy, n_jobs=1)
    assert results.compare().significant.tolist() == [False, True, True]
    (pair,) = results.compare("guess", "exact").itertuples()
    assert (pair.difference, pair.p_adjusted) == (-0.5, pair.p_value)
    assert results.compare().p_adjusted[1] == pytest.approx(3 * pair.p_value, abs=0)
    with pytest.raises(ValueError, match="'twin'"):
        results.compare("missing")


def test_failures_are_recorded_and_the_rest_go_on(easy):
    models = [LogisticRegression(C=-1), lambda problem: 1 / 0, Recorder(0), "logistic"]
    results = evaluate(models, [easy, *grid(3, 3, n_samples=5000)], n_jobs=1)
    expected = ["'C' parameter", "ZeroDivisionError", "+1 or -1", "none", *["InfeasibleError"] * 4]
    for error, words in zip(results.table.error.fillna("none"), expected, strict=True):
        assert words in error
    assert results.table.accuracy.notna().sum() == 1
    assert results.compare().empty


def test_workers_give_the_same_table_and_survive_bad_models(easy):
    lock = threading.Lock()

    class Crash(DummyClassifier):
        def fit(self, X, y):
            os._exit(1)

    class Unsendable(DummyClassifier):
        def fit(self, X, y):
            with lock:
                return super().fit(X, y)

    tree = DecisionTreeClassifier(max_features=3)
    table = evaluate([tree, Crash(), Unsendable()], easy, n_seeds=1, n_jobs=2).table
    assert table.error.notna().tolist() == [False, True, False]
    assert table.accuracy[0] == evaluate(tree, easy, n_seeds=1, n_jobs=1).table.accuracy[0]
    assert tree.random_state is None


def test_an_interrupted_run_resumes(tmp_path, fits):
    def interrupt(done, total):
        if done == 4:
            raise KeyboardInterrupt

    cells = grid([4, 5], 9, positive_threshold=0.5, n_samples=100)
    with pytest.raises(KeyboardInterrupt):
        evaluate(Recorder(), cells, checkpoint=tmp_path, progress=interrupt, n_jobs=1)
    resumed = evaluate(Recorder(), cells, checkpoint=tmp_path, n_jobs=1)
    assert len(fits) == 6
    whole = evaluate(Recorder(), cells, n_jobs=1)
    assert resumed.runs.drop(columns=TIMES).equals(whole.runs.drop(columns=TIMES))


def test_a_checkpoint_never_answers_for_another_run(easy, tmp_path, fits):
    def fitted(model, rows=easy, **options):
        fits.clear()
        evaluate(
            {"same name": model},
            {"same": rows},
            n_seeds=1,
            n_jobs=1,
            checkpoint=tmp_path,
            **options,
        )
        return bool(fits)

    assert fitted(Recorder())
    assert not fitted(lambda problem: Recorder())
    assert fitted(Recorder(-1))
    assert fitted(Recorder(), easy[1:])
    assert fitted(Recorder(), random_state=1)
    assert fitted(Recorder(), test_size=0.5)
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes()[:50])
    assert fitted(Recorder())


def test_qiskit_machine_learning_runs_and_resumes(easy, tmp_path):
    pytest.importorskip("qiskit_machine_learning")
    from qiskit.circuit.library import zz_feature_map
    from qiskit_machine_learning.algorithms import QSVC
    from qiskit_machine_learning.kernels import FidelityStatevectorKernel

    def run(reps):
        kernel = FidelityStatevectorKernel(feature_map=zz_feature_map(3, reps=reps))
        options = {"dimensions": 3, "n_seeds": 1, "n_jobs": 1, "checkpoint": tmp_path}
        return evaluate(QSVC(quantum_kernel=kernel), easy[:30], **options).table.iloc[0]

    first, again, deeper = run(1), run(1), run(2)
    assert (first.seeds, first.qubits) == (1, 3)
    assert first.fit_seconds == again.fit_seconds != deeper.fit_seconds


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"models": "svm"}, "rbf-svm"),
        ({"models": []}, "empty"),
        ({"models": 3}, "fit and predict"),
        ({"data": np.zeros((4, 9))}, "from_rows"),
        ({"test_size": 1.5}, "test_size"),
        ({"train_size": 0.5}, "train_size"),
        ({"n_seeds": 0}, "n_seeds"),
    ],
)
def test_bad_arguments_are_refused(easy, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        evaluate(**{"models": "logistic", "data": easy} | arguments)
