"""Finished batches kept in a folder, so that a run that was killed goes on where it stopped."""

import dataclasses
import json
import os
import zipfile
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from kforr import _core
from kforr._atomic import atomic_write
from kforr.generation.batches import Hits
from kforr.generation.recipe import Recipe

MANIFEST = "kforr-checkpoint.json"
# Raise this when a seed's draws or the parts change: old and new draws must not mix in one run.
FORMAT_VERSION = 1


class Checkpoint:
    """A folder that belongs to one call of `generate`."""

    def __init__(
        self, folder: str | os.PathLike[str], recipe: Recipe, counts: dict[int, int], any_seed: bool
    ) -> None:
        """With `any_seed`, `self.recipe` takes the seed of the run already in the folder."""
        self.folder, self.recipe = Path(folder).expanduser(), recipe
        self._writer = ThreadPoolExecutor(1)
        self._writing: Future[None] | None = None
        wanted = _describe(recipe, counts)
        if self.folder.is_file():
            raise NotADirectoryError(f"the checkpoint {self.folder} is a file: name a folder")
        self.folder.mkdir(parents=True, exist_ok=True)
        if (self.folder / MANIFEST).exists():
            stored = self._read_manifest()
            if any_seed:
                wanted["seed"] = stored["seed"]
                self.recipe = dataclasses.replace(recipe, seed=stored["seed"])
            self._require_same(stored, wanted)
        elif any(self.folder.glob("draws-*.npz")):
            raise self._refusal(f"has parts but no {MANIFEST}, so what made them is unknown")
        else:
            with atomic_write(self.folder / MANIFEST, overwrite=False) as path:
                path.write_text(json.dumps({**wanted, "kforr": _core.__version__}, indent=1))

    def finished(self) -> Iterator[Hits]:
        """The batches that were finished, from the first on; a damaged one is drawn again."""
        start = 0
        while True:
            try:
                with self._path(start).open("rb") as file, np.load(file) as part:
                    fields = {name: part[name] for name in Hits._fields}
            except (FileNotFoundError, zipfile.BadZipFile, EOFError, KeyError, ValueError):
                return
            start = int(fields["stop"])
            yield Hits(**fields)._replace(stop=start, largest_phi=float(fields["largest_phi"]))

    def keep(self, start: int, hits: Hits) -> None:
        """Write a batch while the next is drawn; a failure is raised by the next call."""
        self._wait()
        self._writing = self._writer.submit(self._write, start, hits)

    def close(self) -> None:
        with self._writer:
            self._wait()

    def _wait(self) -> None:
        writing, self._writing = self._writing, None
        if writing is not None:
            writing.result()

    def _write(self, start: int, hits: Hits) -> None:
        with atomic_write(self._path(start), overwrite=True) as path, path.open("wb") as file:
            np.savez(file, **hits._asdict())

    def _path(self, start: int) -> Path:
        return self.folder / f"draws-{start:016d}.npz"

    def _read_manifest(self) -> dict[str, Any]:
        try:
            stored = dict(json.loads((self.folder / MANIFEST).read_bytes()))
            return {**stored, "seed": int(stored["seed"])}
        except (ValueError, TypeError, KeyError) as error:
            raise self._refusal(f"has a damaged {MANIFEST}") from error

    def _require_same(self, stored: dict[str, Any], wanted: dict[str, Any]) -> None:
        differences = [
            "other weights" if name == "weights" else f"{name}={stored.get(name)}, not {value}"
            for name, value in wanted.items()
            if stored.get(name) != value
        ]
        if differences:
            raise self._refusal(f"holds a run with {'; '.join(differences)}")

    def _refusal(self, cause: str) -> ValueError:
        return ValueError(
            f"the checkpoint folder {self.folder} {cause}: repeat the call that made it, "
            "choose another folder, or delete this one"
        )


def _describe(recipe: Recipe, counts: dict[int, int]) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        **dataclasses.asdict(recipe.problem),
        "sampler": recipe.sampler,
        "negatives": recipe.negatives,
        "weights": None if recipe.weights is None else list(recipe.weights),
        "seed": recipe.seed,
        "positive_rows": counts[1],
        "negative_rows": counts[-1],
    }
