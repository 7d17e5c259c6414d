import numpy as np
import oracle
import pytest

import kforr


@pytest.mark.parametrize("dtype", ["f4", "f8", "i2", "i8"])
def test_every_length_and_batch(dtype, simd_level):
    rng = np.random.default_rng(0)
    for n in [*range(18), 20]:
        for rows in (1, 3, 37) if n < 12 else (1, 3) if n < 20 else (1,):
            a = rng.integers(-4, 5, (rows, 2**n)).astype(dtype)
            np.testing.assert_array_equal(kforr.fwht(a), oracle.hadamard(a.astype("i4")))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_floats_round_like_the_plain_loop_at_any_alignment(dtype, simd_level):
    for n in (2, 7, 11, 13, 16, 19):
        for offset in (0, 1, 4):
            a = np.random.default_rng(n).standard_normal(2 * 2**n + offset).astype(dtype)
            a = a[offset:].reshape(2, -1)
            expected = oracle.hadamard(a)
            assert kforr.fwht(a, out=a, n_jobs=2) is a
            np.testing.assert_array_equal(a, expected)


def test_the_order_is_sylvesters():
    from scipy.linalg import hadamard

    np.testing.assert_array_equal(kforr.fwht(np.eye(32)), hadamard(32))


@pytest.mark.parametrize("axis", [0, 1, -1])
@pytest.mark.parametrize("dtype", [">f8", "f2", "c8", "c16", "u1", "u8", "?"])
def test_axes_layouts_and_types(axis, dtype):
    values = np.random.default_rng(0).integers(0, 2, (8, 8, 16))
    a = np.asfortranarray(values * (1 + 2j if dtype[0] == "c" else 1), dtype)[::2, ::-1]
    before = a.copy()
    expected = np.moveaxis(oracle.hadamard(np.moveaxis(a.astype(complex), axis, -1)), -1, axis)
    np.testing.assert_array_equal(kforr.fwht(a, axis=axis), expected)
    np.testing.assert_array_equal(a, before)


def test_ortho_is_its_own_inverse():
    a = np.random.default_rng(0).integers(-9, 9, (4, 32))
    np.testing.assert_allclose(kforr.fwht(kforr.fwht(a, norm="ortho"), norm="ortho"), a, atol=1e-13)


def test_out_may_be_strided_or_overlap():
    a = np.arange(64.0).reshape(8, 8)
    expected = oracle.hadamard(a.T.copy())
    view = a.T
    assert kforr.fwht(view, out=view) is view
    np.testing.assert_array_equal(view, expected)
    line = np.arange(9.0)
    np.testing.assert_array_equal(kforr.fwht(line[:8], out=line[1:]), oracle.hadamard(np.arange(8)))


def test_integers_never_wrap():
    assert kforr.fwht(np.full(1024, 127, np.int8))[0] == 127 * 1024
    assert kforr.fwht(np.full(2**17, -(2**15), np.int16))[0] == -(2**32)
    assert kforr.fwht(np.full(4, 2**31 - 1, np.int32))[0] == 4 * (2**31 - 1)
    for too_large in (np.full(4, 2**62), np.array([2**63], np.uint64)):
        with pytest.raises(ValueError, match="int64"):
            kforr.fwht(too_large)
    small = np.full(4, 100, np.int8)
    with pytest.raises(ValueError, match="does not fit"):
        kforr.fwht(small, out=small)
    assert small.tolist() == [100] * 4


def test_empty_batch():
    assert kforr.fwht(np.empty((0, 8))).shape == (0, 8)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"a": [1, 2, 3]}, ValueError, "power of two"),
        ({"a": []}, ValueError, "power of two"),
        ({"a": 1.0}, ValueError, "one axis"),
        ({"a": ["a", "b"]}, TypeError, "numbers"),
        ({"a": [1, 2], "axis": 1}, ValueError, "axis"),
        ({"a": [1, 2], "norm": "forward"}, ValueError, "norm"),
        ({"a": [1, 2], "out": np.empty(4)}, ValueError, "shape"),
        ({"a": [1, 2], "out": np.broadcast_to(0.0, 2)}, ValueError, "writeable"),
        ({"a": [1.5, 2], "out": np.empty(2, int)}, TypeError, "cannot hold"),
        ({"a": np.broadcast_to(1.0, (2**30, 2**20))}, ValueError, "memory"),
    ],
)
def test_bad_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        kforr.fwht(**arguments)


@pytest.mark.parametrize("n", [0, 1, 2, 3, 4, 6, 9, 14, 20])
def test_spectrum_of_packed_tables(n, simd_level):
    bits = np.random.default_rng(n).integers(0, 2, (5 if n < 20 else 1, 2**n), dtype=np.int32)
    spectrum = kforr.walsh_spectrum(np.packbits(bits, axis=-1, bitorder="little"), n)
    np.testing.assert_array_equal(spectrum, oracle.hadamard(1 - 2 * bits))
