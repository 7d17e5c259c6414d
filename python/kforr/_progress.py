"""The `progress` argument: nothing, a bar on the terminal, or the caller's own function."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

Report: TypeAlias = Callable[[int, int], object]
Progress: TypeAlias = bool | Report | None


@contextmanager
def track(progress: Progress, description: str, unit: str = "rows") -> Iterator[Report]:
    """Yield a function to call with (done, total).

    True draws a bar with the rate and the time left, if standard error is a terminal.
    """
    if callable(progress):
        yield progress
    elif progress is None or progress is False:
        yield lambda done, total: None
    elif progress is True:
        with _bar(description, unit) as report:
            yield report
    else:
        raise TypeError(f"progress must be a bool or a function of (done, total), not {progress!r}")


@contextmanager
def _bar(description: str, unit: str) -> Iterator[Report]:
    from rich import progress as bars
    from rich.console import Console

    console = Console(stderr=True)
    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TextColumn("{task.fields[rate]}"),
        bars.TimeRemainingColumn(),
        console=console,
        transient=True,
        disable=not (console.is_terminal or console.is_jupyter),
    ) as bar:
        task = bar.add_task(description, total=None, rate="")

        def report(done: int, total: int) -> None:
            speed = bar.tasks[0].speed
            rate = f"{speed:,.{0 if speed >= 100 else 1}f} {unit}/s" if speed else ""
            bar.update(task, completed=done, total=total, rate=rate)

        yield report
