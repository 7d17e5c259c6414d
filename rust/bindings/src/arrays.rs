//! NumPy arrays as slices, with errors where the plain calls would panic.

use kforr_core::problem::Problem;
use numpy::ndarray::{Dimension, IntoDimension};
use numpy::prelude::*;
use numpy::{Element, PyArray, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

pub fn require(holds: bool, message: &'static str) -> PyResult<()> {
    if holds { Ok(()) } else { Err(PyValueError::new_err(message)) }
}

/// The bytes of a matrix of packed rows, and the number of rows.
pub fn packed_rows<'a>(
    problem: &Problem,
    packed: &'a PyReadonlyArray2<'_, u8>,
) -> PyResult<(&'a [u8], usize)> {
    let fits = packed.is_c_contiguous() && packed.shape()[1] == problem.row_bytes();
    require(fits, "the packed rows do not have the problem's width")?;
    Ok((packed.as_slice()?, packed.shape()[0]))
}

/// A new array that `fill` writes. NumPy allocates it, and so asks for huge pages where they help.
pub fn filled<'py, T: Element, D: Dimension>(
    py: Python<'py>,
    shape: impl IntoDimension<Dim = D>,
    fill: impl FnOnce(&mut [T]) -> PyResult<()>,
) -> PyResult<Bound<'py, PyArray<T, D>>> {
    static EMPTY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let shape = shape.into_dimension();
    // The direct call is quicker, but panics if memory runs out.
    let array = match shape.size_checked() {
        Some(..4096) => PyArray::zeros(py, shape, false),
        _ => EMPTY.import(py, "numpy", "empty")?.call1((shape.slice(), T::get_dtype(py)))?.cast_into()?,
    };
    fill(array.try_readwrite()?.as_slice_mut()?)?;
    Ok(array)
}
