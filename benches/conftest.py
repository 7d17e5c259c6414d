"""Times kforr and its peers side by side, and prints one table of ratios."""

import contextlib
import os
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

# Peers run on one thread, like kforr; their libraries read this when they load.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import pytest

import kforr

CASES = defaultdict(dict)


@dataclass
class Timing:
    seconds: float
    target: float | None
    reference: bool
    limit: float | None
    memory: float | None
    note: str


@pytest.fixture(scope="session")
def outside_data():
    if not os.environ.get("KFORR_DATA"):
        pytest.skip("KFORR_DATA is unset: it names the folder with published/, fourier/ and eeg/")
    return Path(os.environ["KFORR_DATA"])


@pytest.fixture
def measure(benchmark):
    """Time `call` as one route of a case, and return its result.

    The route "kforr" is compared with the fastest other route of the same case, by their best
    time for one of `items`. `target` is the ratio aimed at, and `limit` the seconds an item that
    the hardware allows. A route with `reference=True` is shown but is no peer. `note` is a text,
    or a function of the result that gives one; `items` may be such a function too.
    """

    def run(
        case,
        route,
        call,
        *,
        items=1,
        target=None,
        rounds=5,
        warmup=1,
        reference=False,
        note="",
        limit=None,
    ):
        benchmark.group = case
        before = _reset_peak_memory()
        result = benchmark.pedantic(call, rounds=rounds, warmup_rounds=warmup)
        CASES[case][route] = Timing(
            benchmark.stats.stats.min / (items(result) if callable(items) else items),
            target,
            reference,
            limit,
            None if before is None else _peak_memory() - before,
            note(result) if callable(note) else note,
        )
        return result

    return run


def _peak_memory():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024


def _reset_peak_memory():
    """The memory in use now, where the system can count a new peak from it (Linux)."""
    with contextlib.suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")
        return _peak_memory()


def _time(seconds):
    for unit, scale in (("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)):
        if seconds >= 0.9995 * scale or unit == "ns":
            return f"{seconds / scale:.3g} {unit}"


def _row(case, routes):
    ours = routes.get("kforr")
    peers = {name: t.seconds for name, t in routes.items() if name != "kforr" and not t.reference}
    best = min(peers, key=peers.get, default=None)
    notes = [ours.note] if ours and ours.note else []
    for name, timing in routes.items():
        if name != "kforr" and (timing.reference or timing.note):
            notes.append(" ".join(filter(None, (f"{name}: {_time(timing.seconds)}", timing.note))))
    if ours is None:
        return [case, *[""] * 6, "; ".join(notes)]
    ratio = peers[best] / ours.seconds if best else None
    is_missed = ratio and ours.target and ratio < ours.target
    return [
        case,
        _time(ours.seconds),
        f"{_time(peers[best])} {best}" if best else "",
        f"{ratio:,.{2 if ratio < 3 else 1 if ratio < 100 else 0}f}×" if best else "",
        f"{ours.target:g}×{' missed' if is_missed else ''}" if ours.target else "",
        _time(ours.limit) if ours.limit else "",
        "" if ours.memory is None else f"{ours.memory / 2**20:.0f}",
        "; ".join(notes),
    ]


def pytest_terminal_summary(terminalreporter):
    terminalreporter.section(f"kforr {kforr.__version__} ({kforr.simd_level()}) and its peers")
    header = ["Case", "kforr", "Fastest peer", "Ratio", "Target", "Limit", "MiB", "Notes"]
    for row in (header, ["---"] * len(header), *map(_row, CASES, CASES.values())):
        terminalreporter.write_line(f"| {' | '.join(row)} |")
