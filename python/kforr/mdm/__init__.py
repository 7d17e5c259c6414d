"""Riemannian classifiers for covariance matrices, whose optimisation runs on QAOA."""

from kforr._optional import needs_extra

with needs_extra("mdm"):
    from kforr.mdm.classifier import QAOAMDM
    from kforr.mdm.covariances import ForrelationCovariances
    from kforr.mdm.hull import HullSolution, NearestConvexHull
    from kforr.mdm.mean import qaoa_mean
    from kforr.mdm.qaoa import Diagnostics
    from kforr.mdm.solvers import Solution
    from kforr.mdm.trial import TrialProblem

__all__ = [
    "QAOAMDM",
    "Diagnostics",
    "ForrelationCovariances",
    "HullSolution",
    "NearestConvexHull",
    "Solution",
    "TrialProblem",
    "qaoa_mean",
]
