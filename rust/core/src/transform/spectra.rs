//! Walsh spectra straight from packed truth tables.
//!
//! The spectrum of each byte is looked up. The stages of a cache block then run in 16 bits, twice
//! as many to a vector, and only the rest in 32.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::butterfly::{Butterfly, Hadamard};
use super::source::{GROUP, Source};
use super::{BLOCK_BYTES, transform};
use crate::error::Result;
use crate::job::Job;
use crate::simd::{MAX_LANES, level};

const _: () = assert!(BLOCK_BYTES / size_of::<i32>() <= i16::MAX as usize);

static BYTE_SPECTRA: [[i16; 8]; 256] = {
    let mut spectra = [[0; 8]; 256];
    let mut entry = 0usize;
    while entry < 256 * 64 {
        let (byte, y, x) = (entry / 64, entry / 8 % 8, entry % 8);
        spectra[byte][y] += 1 - 2 * (((byte >> x) + (x & y).count_ones() as usize) % 2) as i16;
        entry += 1;
    }
    spectra
};

/// The spectra of tables of `2^n` bits, each on whole bytes and with a set bit for -1.
pub fn spectra(tables: &[u8], n: usize, spectra: &mut [i32], job: Job) -> Result<()> {
    if n >= 3 {
        return transform::<i32, Hadamard>(spectra, n, &Bits(tables), job);
    }
    // A short table repeated over a byte has its own spectrum, scaled, in the first entries.
    let repeat = [0xff, 0x55, 0x11][n];
    for (spectrum, table) in spectra.chunks_exact_mut(1 << n).zip(tables) {
        let byte = usize::from(table % (1 << (1 << n))) * repeat;
        for (value, scaled) in spectrum.iter_mut().zip(BYTE_SPECTRA[byte]) {
            *value = i32::from(scaled >> (3 - n));
        }
    }
    Ok(())
}

struct Bits<'a>(&'a [u8]);

impl Source<i16> for Bits<'_> {
    const STAGES_DONE: usize = 3;

    #[inline(always)]
    fn map<S: Simd>(&self, simd: S, start: usize, group: &mut [S::i16s; GROUP]) {
        let (lanes, rest) = (S::i16s::LEN, &self.0[start / 8..]);
        let mut padded = [0; 2 * MAX_LANES];
        let bytes = rest.get(..lanes).unwrap_or_else(|| {
            padded[..rest.len()].copy_from_slice(rest);
            &padded[..lanes]
        });
        for (vector, bytes) in group.iter_mut().zip(bytes.chunks_exact(lanes / 8)) {
            let mut values = [[0; 8]; 2 * MAX_LANES / 8];
            for (values, &byte) in values.iter_mut().zip(bytes) {
                *values = BYTE_SPECTRA[usize::from(byte)];
            }
            *vector = SimdBase::from_slice(simd, &values.as_flattened()[..lanes]);
        }
    }
}

impl Source<i32> for Bits<'_> {
    fn transform_block<B: Butterfly>(&self, block: &mut [i32], start: usize, n: usize) {
        let len = block.len();
        let halves: &mut [i16] = bytemuck::cast_slice_mut(block);
        Source::<i16>::transform_block::<B>(self, &mut halves[len..], start, n);
        dispatch!(level(), simd => widen(simd, halves));
    }
}

/// Spreads the upper half of `halves` over all of it as 32-bit numbers. Writing never overtakes
/// reading.
#[inline(always)]
fn widen<S: Simd>(simd: S, halves: &mut [i16]) {
    let (len, lanes) = (halves.len() / 2, S::i16s::LEN);
    for first in (0..len / lanes).map(|vector| vector * lanes) {
        let (low, high) = S::i16s::from_slice(simd, &halves[len + first..][..lanes]).widen();
        let wide = &mut halves[2 * first..][..2 * lanes];
        low.bitcast::<S::i16s>().store_slice(&mut wide[..lanes]);
        high.bitcast::<S::i16s>().store_slice(&mut wide[lanes..]);
    }
    for index in len / lanes * lanes..len {
        let value = halves[len + index];
        halves[2 * index..][..2].copy_from_slice(&[value, value >> 15]);
    }
}
