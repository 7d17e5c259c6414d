"""What the caller of `load` knows about a file that may not describe itself."""

from dataclasses import dataclass
from typing import Any

from kforr.problem import Problem, Space

THRESHOLDS = ("positive_threshold", "negative_threshold")
COMPUTED_LABELS = "labelled on loading, as the file had no labels"


@dataclass(frozen=True)
class Hints:
    """The optional arguments of `load`; None stands for one that was not given."""

    n: int | None = None
    space: Space | None = None
    positive_threshold: float | None = None
    negative_threshold: float | None = None
    label_column: str | None = None

    def thresholds(self) -> dict[str, Any]:
        """The thresholds that were given, as keyword arguments."""
        return {name: getattr(self, name) for name in THRESHOLDS if getattr(self, name) is not None}

    def check(self, problem: Problem, names: tuple[str, ...]) -> None:
        """Refuse an argument that contradicts the file."""
        for name in names:
            given, stored = getattr(self, name), getattr(problem, name)
            if given is not None and given != stored:
                relabel = ", or relabel the rows with `kforr label`" if name in THRESHOLDS else ""
                raise ValueError(
                    f"the file has {name}={stored!r}, but {given!r} was given: "
                    f"leave the argument out{relabel}"
                )
