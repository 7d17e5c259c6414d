//! Allocation that fails with an error, not an abort.

use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, Zeroable};
use memmap2::MmapMut;

use crate::error::{Error, Result};

const CACHE_LINE: usize = 64;
const MIN_MAPPED_BYTES: usize = 1 << 22;

/// A vector of zeros, whose pages cost nothing until they are touched.
pub fn zeroed<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(len).map_err(|()| Error::OutOfMemory(len.saturating_mul(size_of::<T>())))
}

/// Zeros that start on a cache line, so that no vector straddles two.
pub enum Aligned<T> {
    Small {
        storage: Vec<T>,
        start: usize,
        len: usize,
    },
    /// Large buffers ask for huge pages, since strided and random access miss the TLB.
    Mapped(MmapMut),
}

impl<T: Pod> Aligned<T> {
    pub fn new(len: usize) -> Result<Self> {
        let bytes = len.saturating_mul(size_of::<T>());
        if bytes >= MIN_MAPPED_BYTES {
            let map = MmapMut::map_anon(bytes).map_err(|_| Error::OutOfMemory(bytes))?;
            #[cfg(target_os = "linux")]
            let _ = map.advise(memmap2::Advice::HugePage);
            return Ok(Self::Mapped(map));
        }
        let storage = zeroed::<T>(len + CACHE_LINE / size_of::<T>())?;
        let start = storage.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<T>();
        Ok(Self::Small { storage, start, len })
    }
}

impl<T: Pod> Deref for Aligned<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        match self {
            Self::Small { storage, start, len } => &storage[*start..][..*len],
            Self::Mapped(map) => bytemuck::cast_slice(map),
        }
    }
}

impl<T: Pod> DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::Small { storage, start, len } => &mut storage[*start..][..*len],
            Self::Mapped(map) => bytemuck::cast_slice_mut(map),
        }
    }
}
