//! The Walsh-Hadamard transform of arrays and of packed truth tables.

use kforr_core::simd::Number;
use kforr_core::transform::butterfly::Hadamard;
use kforr_core::transform::source::InPlace;
use kforr_core::transform::spectra::spectra;
use kforr_core::transform::transform;
use numpy::prelude::*;
use numpy::{Element, PyArray2, PyArrayDyn, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::{filled, require};
use crate::run::run;

/// Transforms the last axis in place, if the array's type and layout allow; returns whether so.
/// Integers are transformed only if the caller knows that the result fits.
#[pyfunction]
fn fwht(array: &Bound<'_, PyAny>, threads: usize, integers_fit: bool) -> PyResult<bool> {
    fn fwht_as<T: Element + Number>(array: &Bound<'_, PyAny>, threads: usize) -> Option<PyResult<()>> {
        let array = array.cast::<PyArrayDyn<T>>().ok().filter(|array| array.is_c_contiguous())?;
        let n = array.shape().last().filter(|len| len.is_power_of_two())?.ilog2() as usize;
        let mut borrowed = array.try_readwrite().ok()?;
        let data = borrowed.as_slice_mut().ok()?;
        Some(run(array.py(), threads, |job| transform::<T, Hadamard>(data, n, &InPlace, job)))
    }
    let types = [fwht_as::<f64>, fwht_as::<f32>, fwht_as::<i32>, fwht_as::<i64>];
    let types = if integers_fit { &types[..] } else { &types[..2] };
    Ok(types.iter().find_map(|fwht| fwht(array, threads)).transpose()?.is_some())
}

#[pyfunction]
fn walsh_spectrum<'py>(
    tables: PyReadonlyArray2<'py, u8>,
    n: usize,
    threads: usize,
) -> PyResult<Bound<'py, PyArray2<i32>>> {
    let fits = n <= 30 && tables.is_c_contiguous() && tables.shape()[1] == (1usize << n).div_ceil(8);
    require(fits, "the packed tables do not have 2**n bits")?;
    let (py, bytes) = (tables.py(), tables.as_slice()?);
    filled(py, [tables.shape()[0], 1 << n], |output| run(py, threads, |job| spectra(bytes, n, output, job)))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(fwht, module)?)?;
    module.add_function(wrap_pyfunction!(walsh_spectrum, module)?)
}
