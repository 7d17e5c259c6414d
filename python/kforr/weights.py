"""Ready-made values for the `weights` argument of the samplers."""

import numpy as np
from numpy.typing import NDArray

from kforr.encoding import policy_functions


def plus_biased_weights(n: int) -> NDArray[np.float64]:
    """Weigh each policy function by the share of its inputs at which it is +1.

    That share is 1 for the constant, and 1/2, 3/4 and 7/8 for functions of one, two and three
    bits. The weights are those of ``getPlusBiasedWeights`` in M. Long's MATLAB generator.

    Parameters
    ----------
    n : int
        The number of input bits of each function.

    Returns
    -------
    ndarray of float64, shape (n_functions,)
        Probabilities, in the order of `policy_functions`.

    Examples
    --------
    >>> (plus_biased_weights(2) * 11).round(9)
    array([4., 2., 2., 3.])
    """
    sizes = policy_functions(n).sum(axis=1)
    shares = np.where(sizes == 0, 1.0, 1.0 - 0.5**sizes)
    return np.asarray(shares / shares.sum(), dtype=np.float64)
