"""Imports of the packages that only an extra installs."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap imports so that a missing package is named with the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        if package == "kforr":
            raise
        raise ModuleNotFoundError(
            f"this needs the package {package!r}, which kforr's {extra!r} extra installs: "
            f'run pip install "kforr[{extra}]", or pip install ".[{extra}]" in a clone',
            name=package,
        ) from error
