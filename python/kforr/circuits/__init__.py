"""Forrelation on Qiskit: circuits, verification, a feature map, its kernel and a classifier.

Names load on first use, so `fidelity_kernel` and `ForrelationClassifier` work without Qiskit.
"""

import importlib
from typing import TYPE_CHECKING, Any

from kforr._optional import needs_extra

if TYPE_CHECKING:
    from kforr.circuits.classifier import ForrelationClassifier as ForrelationClassifier
    from kforr.circuits.construction import forrelation_circuit as forrelation_circuit
    from kforr.circuits.construction import hadamard_test_circuit as hadamard_test_circuit
    from kforr.circuits.embedding import feature_map as feature_map
    from kforr.circuits.export import to_qasm as to_qasm
    from kforr.circuits.kernel import fidelity_kernel as fidelity_kernel
    from kforr.circuits.report import VerificationReport as VerificationReport
    from kforr.circuits.report import shots_needed as shots_needed
    from kforr.circuits.verification import verify as verify

_MODULES = {
    "ForrelationClassifier": "classifier",
    "VerificationReport": "report",
    "feature_map": "embedding",
    "fidelity_kernel": "kernel",
    "forrelation_circuit": "construction",
    "hadamard_test_circuit": "construction",
    "shots_needed": "report",
    "to_qasm": "export",
    "verify": "verification",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with needs_extra("quantum"):
        return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
