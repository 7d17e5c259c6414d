"""The ``kforr`` command: one module for each subcommand."""

import importlib
import importlib.util
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

COMMANDS = ("generate", "info", "label", "convert", "circuit", "verify", "bench", "audit")

app = typer.Typer(
    name="kforr",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"kforr {version('kforr')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Exact k-Forrelation datasets for benchmarking quantum and hybrid classifiers."""


for _name in COMMANDS:
    if importlib.util.find_spec(f"kforr.cli.{_name}"):
        app.command(_name)(getattr(importlib.import_module(f"kforr.cli.{_name}"), _name))


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command and exit. An error that the user can mend is one message and status 1."""
    try:
        app(arguments, prog_name="kforr")
    except Exception as error:
        if not _is_expected(error):
            raise
        print(f"kforr: error: {_describe(error)}", file=sys.stderr)
        sys.exit(1)


def _is_expected(error: Exception) -> bool:
    if isinstance(error, ValueError | TypeError | OSError | ImportError | MemoryError):
        return True
    import kforr

    return isinstance(error, getattr(kforr, "InfeasibleError", ()))


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, MemoryError):
        return f"out of memory. {error}".strip()
    return str(error)
