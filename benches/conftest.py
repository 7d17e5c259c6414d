"""Times kforr and its peers side by side, and prints one table of ratios."""

import os
from collections import defaultdict
from pathlib import Path

import pytest

CASES = defaultdict(dict)


@pytest.fixture(scope="session")
def outside_data():
    if not os.environ.get("KFORR_DATA"):
        pytest.skip("KFORR_DATA is unset: it names the folder with published/, fourier/ and eeg/")
    return Path(os.environ["KFORR_DATA"])


@pytest.fixture
def measure(benchmark):
    """Time `call` as one route of a case, and return its result.

    The route "kforr" is compared with the fastest other route of the same case, by their best
    time for one of `items`. `target` is the ratio aimed at. A route with `reference=True` is
    shown but is no peer. `note` is a text, or a function of the result that gives one.
    """

    def run(
        case, route, call, *, items=1, target=None, rounds=5, warmup=1, reference=False, note=""
    ):
        benchmark.group = case
        result = benchmark.pedantic(call, rounds=rounds, warmup_rounds=warmup)
        CASES[case][route] = {
            "seconds": benchmark.stats.stats.min / items,
            "target": target,
            "reference": reference,
            "note": note(result) if callable(note) else note,
        }
        return result

    return run


def pytest_terminal_summary(terminalreporter):
    for case, routes in CASES.items():
        terminalreporter.write_line(f"{case}: {routes}")
