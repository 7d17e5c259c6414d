//! The private extension `kforr._core`: arrays in, GIL released, errors out.
//!
//! The Python layer passes aligned, native-endian arrays in C order.

mod run;

use pyo3::prelude::*;

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    Ok(())
}
