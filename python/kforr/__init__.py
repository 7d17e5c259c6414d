"""Exact k-Forrelation datasets for benchmarking quantum and hybrid classifiers."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kforr._core import __version__ as __version__
    from kforr._core import simd_level as simd_level
    from kforr.dataset import Dataset as Dataset
    from kforr.dataset import Provenance as Provenance
    from kforr.encoding import closest_policy as closest_policy
    from kforr.encoding import decode as decode
    from kforr.encoding import policy_functions as policy_functions
    from kforr.evaluation import label as label
    from kforr.evaluation import phi as phi
    from kforr.formats import load as load
    from kforr.generation.balanced import generate as generate
    from kforr.generation.balanced import generate_parts as generate_parts
    from kforr.generation.balanced import make_forrelation as make_forrelation
    from kforr.generation.budget import InfeasibleError as InfeasibleError
    from kforr.generation.unfiltered import draw as draw
    from kforr.generation.unfiltered import sample_phi as sample_phi
    from kforr.moments import phi_moments as phi_moments
    from kforr.problem import Problem as Problem
    from kforr.problem import guideline as guideline
    from kforr.transform import fwht as fwht
    from kforr.transform import walsh_spectrum as walsh_spectrum
    from kforr.weights import plus_biased_weights as plus_biased_weights

# Names are imported on first use, so that the command line starts without NumPy.
_NAMES = {
    "_core": ("__version__", "simd_level"),
    "dataset": ("Dataset", "Provenance"),
    "encoding": ("closest_policy", "decode", "policy_functions"),
    "evaluation": ("label", "phi"),
    "formats": ("load",),
    "generation.balanced": ("generate", "generate_parts", "make_forrelation"),
    "generation.budget": ("InfeasibleError",),
    "generation.unfiltered": ("draw", "sample_phi"),
    "moments": ("phi_moments",),
    "problem": ("Problem", "guideline"),
    "transform": ("fwht", "walsh_spectrum"),
    "weights": ("plus_biased_weights",),
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names}

if not TYPE_CHECKING:
    __all__ = sorted(_MODULES)

    def __getattr__(name: str) -> Any:
        if name in ("bench", "circuits", "formats", "mdm"):
            return importlib.import_module(f"kforr.{name}")
        if name not in _MODULES:
            raise AttributeError(f"module 'kforr' has no attribute {name!r}")
        value = globals()[name] = getattr(importlib.import_module(f"kforr.{_MODULES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *_MODULES})
