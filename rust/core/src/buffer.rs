//! Allocation that fails with an error, not an abort.

use std::ops::{Deref, DerefMut};

use bytemuck::Zeroable;

use crate::error::{Error, Result};

const CACHE_LINE: usize = 64;

/// A vector of zeros, whose pages cost nothing until they are touched.
pub fn zeroed<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(len).map_err(|()| Error::OutOfMemory(len.saturating_mul(size_of::<T>())))
}

/// Zeros that start on a cache line, so that no vector straddles two.
pub struct Aligned<T> {
    storage: Vec<T>,
    start: usize,
    len: usize,
}

impl<T: Zeroable> Aligned<T> {
    pub fn new(len: usize) -> Result<Self> {
        let storage = zeroed::<T>(len + CACHE_LINE / size_of::<T>())?;
        let start = storage.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<T>();
        Ok(Self { storage, start, len })
    }
}

impl<T> Deref for Aligned<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.storage[self.start..][..self.len]
    }
}

impl<T> DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.start..][..self.len]
    }
}
