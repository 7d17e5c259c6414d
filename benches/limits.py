"""What one core cannot beat, in seconds, from this machine's measured clock and bandwidth."""

import functools
import timeit

import numpy as np

import kforr

VECTOR_BYTES = {"avx512": 64, "avx2": 32}.get(kforr.simd_level(), 16)


@functools.cache
def _cycle():
    """A large matrix product does two vector multiply-adds a cycle, or very nearly."""
    size = 1536
    a = np.ones((size, size))
    return min(timeit.repeat(lambda: a @ a, number=1, repeat=5)) / (
        size**3 / (VECTOR_BYTES // 8) / 2
    )


def additions(count, itemsize=8):
    """Four vector additions a cycle, on adders and multiply-add units together."""
    return count * itemsize / VECTOR_BYTES / 4 * _cycle()


def policy_phi(n, k):
    """One vector store a cycle; a cubic gate touches 27/64 of the state on average."""
    return k * 2**n * 27 / 64 * 8 / VECTOR_BYTES * _cycle() if n > 6 else additions(k * n * 2**n)


def one_pass(array):
    """Reading and writing every byte once, wherever in the caches it lies."""
    return min(timeit.repeat(lambda: np.negative(array, out=array), number=1, repeat=7))
