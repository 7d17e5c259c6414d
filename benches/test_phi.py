"""Φ of given rows, on one thread."""

import limits
import numpy as np
import peers
import pytest

import kforr

# The sizes after (22,483) are off the guideline: even k, and k far from n².
POLICY = [
    (3, 9),
    (4, 15),
    (5, 25),
    (6, 21),
    (7, 49),
    (8, 63),
    (9, 81),
    (10, 99),
    (12, 143),
    (14, 195),
    (16, 255),
    (18, 323),
    (20, 399),
    (22, 483),
    (5, 200),
    (11, 120),
    (13, 30),
    (15, 900),
]
GENERAL = [(5, 21), (8, 63), (13, 40)]


def target(n):
    return 2 if n <= 6 else 3 if n == 7 else 5 if n < 10 else 10


def count_for(n, k):
    return max(1 if n > 20 else 3, min(20_000, 2**26 // (k << n)))


@pytest.mark.parametrize(
    ("n", "k", "route"),
    [
        (n, k, route)
        for n, k in POLICY
        for route in ("kforr", "fht-cpu", "Lightning")
        if (route, n > 16) != ("fht-cpu", True) and (route, n < 7) != ("Lightning", True)
    ],
)
def test_policy(measure, n, k, route):
    rows = kforr.draw(n, k, count_for(n, k), random_state=0)
    X, case = rows.X, f"`phi` ({n},{k})"
    options = {"items": len(X), "rounds": 15 if n < 17 else 3}
    if route == "kforr":
        measure(
            case,
            route,
            lambda: kforr.phi(X, n, n_jobs=1),
            target=target(n),
            limit=limits.policy_phi(n, k),
            **options,
        )
    elif route == "fht-cpu":
        phi = measure(case, route, peers.fht_policy_phi(X, n, np.float64), **options)
        np.testing.assert_allclose(phi, rows.phi, atol=1e-12)
    else:
        run, last_phi = peers.lightning_phi(X, n, np.float64)
        measure(case, route, run, **options)
        assert last_phi() == pytest.approx(rows.phi[-1], abs=1e-12)


@pytest.mark.parametrize("route", ["kforr", "fht-cpu"])
@pytest.mark.parametrize(("n", "k"), GENERAL)
def test_general(measure, n, k, route):
    rows = kforr.draw(n, k, count_for(n, k) // 4, space="general", random_state=0)
    X = rows.X
    call = (
        (lambda: kforr.phi(X, n, space="general", n_jobs=1))
        if route == "kforr"
        else peers.fht_general_phi(X, n)
    )
    phi = measure(
        f"`phi` general ({n},{k})",
        route,
        call,
        items=len(X),
        rounds=15,
        target=2,
        limit=limits.additions(k * n << n),
    )
    np.testing.assert_allclose(phi, rows.phi, atol=1e-12)


@pytest.mark.parametrize("route", ["kforr", "fht-cpu", "Lightning"])
@pytest.mark.parametrize(("n", "k"), [(4, 15), (8, 63), (12, 143)])
def test_single_row(measure, n, k, route):
    X = kforr.draw(n, k, 1, random_state=0).X
    call = {
        "kforr": lambda: kforr.phi(X, n),
        "fht-cpu": peers.fht_policy_phi(X, n, np.float64),
        "Lightning": peers.lightning_phi(X, n, np.float64)[0],
    }[route]
    measure(
        f"`phi` ({n},{k}), one row a call",
        route,
        lambda: [call() for _ in range(100)],
        items=100,
        rounds=15,
        target=2,
    )


@pytest.mark.parametrize("route", ["kforr", "fht-cpu"])
def test_labels_of_ties(measure, route):
    X = kforr.generate(6, 21, {1: 20_000}, positive_threshold=0.5, random_state=0).X
    call = (
        (lambda: kforr.label(X, 6, positive_threshold=0.5, n_jobs=1))
        if route == "kforr"
        else peers.fht_policy_phi(X, 6, np.float64)
    )
    measure("`label` (6,21), mostly ties", route, call, items=len(X), rounds=15, target=2)
