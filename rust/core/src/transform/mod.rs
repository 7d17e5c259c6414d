//! Walsh-Hadamard and superset-sum transforms, blocked for the cache and spread over threads.

pub mod butterfly;
mod passes;
pub mod source;
pub mod spectra;

use fearless_simd::dispatch;

use crate::error::Result;
use crate::job::Job;
use crate::simd::{Number, level};
use butterfly::{Butterfly, Hadamard};
use source::Source;

/// The most bytes that go through all their stages in the first-level cache.
const BLOCK_BYTES: usize = 1 << 15;
/// The most bytes in one piece of work for a thread.
const PIECE_BYTES: usize = 1 << 21;

/// Transforms each row of `2^n` entries in `data`. Integers must have room for n more bits.
#[inline]
pub fn transform<T: Number, B: Butterfly>(
    data: &mut [T],
    n: usize,
    source: &impl Source<T>,
    job: Job,
) -> Result<()> {
    if size_of_val(data) <= PIECE_BYTES {
        piece::<T, B>(data, 0, n, source);
        return Ok(());
    }
    on_threads::<T, B>(data, n, source, job)
}

fn on_threads<T: Number, B: Butterfly>(
    data: &mut [T],
    n: usize,
    source: &impl Source<T>,
    job: Job,
) -> Result<()> {
    let piece_len = PIECE_BYTES / size_of::<T>();
    let first = n - n.saturating_sub(piece_len.ilog2() as usize).next_multiple_of(3);
    job.for_each(data.chunks_mut(piece_len).enumerate(), |(index, data)| {
        piece::<T, B>(data, index * piece_len, first, source);
        Ok(())
    })?;
    for done in (first..n).step_by(3) {
        let mut columns = Vec::new();
        for span in data.chunks_exact_mut(8 << done) {
            let mut rows = passes::split::<T, 8>(span, 1 << done);
            while !rows[0].is_empty() {
                columns
                    .push(rows.each_mut().map(|row| row.split_off_mut(..piece_len / 8).unwrap_or_default()));
            }
        }
        job.for_each(columns.into_iter(), |rows| {
            combine::<T, B>(rows);
            Ok(())
        })?;
    }
    Ok(())
}

/// Goes depth first, so that each level of the cache is passed through as seldom as can be.
#[inline]
fn piece<T: Number, B: Butterfly>(data: &mut [T], start: usize, n: usize, source: &impl Source<T>) {
    match size_of_val(data) <= BLOCK_BYTES {
        true => source.transform_block::<B>(data, start, n),
        false => large_piece::<T, B>(data, start, n, source),
    }
}

fn large_piece<T: Number, B: Butterfly>(data: &mut [T], start: usize, n: usize, source: &impl Source<T>) {
    if size_of::<T>() << n <= BLOCK_BYTES {
        let len = (BLOCK_BYTES / 4 / size_of::<T>()).max(1 << n);
        for (index, block) in data.chunks_mut(len).enumerate() {
            source.transform_block::<B>(block, start + index * len, n);
        }
        return;
    }
    for (index, row) in data.chunks_exact_mut(1 << n).enumerate() {
        piece::<T, B>(row, start + (index << n), n - 3, source);
        combine::<T, B>(passes::split(row, 1 << (n - 3)));
    }
}

fn combine<T: Number, B: Butterfly>(rows: [&mut [T]; 8]) {
    dispatch!(level(), simd => passes::combine::<_, T, B, 8>(simd, rows));
}

/// Multiplies `data` by the signs of `source`, or whatever else it does on the way in.
pub fn apply<T: Number>(data: &mut [T], source: &impl Source<T>, job: Job) -> Result<()> {
    transform::<T, Hadamard>(data, 0, source, job)
}

#[cfg(test)]
mod tests {
    use super::butterfly::SupersetSum;
    use super::source::InPlace;
    use super::*;
    use crate::rng::Rng;
    use crate::simd::at_every_level;

    #[test]
    fn transforms_equal_their_defining_sums() {
        let mut rng = Rng::new(1, 0, 0);
        for n in [0, 1, 3, 5, 8, 11, 14, 20] {
            let input: Vec<i32> = (0..3 << n).map(|_| rng.below(19) as i32 - 9).collect();
            let picks: Vec<usize> = (0..6).map(|_| rng.below(3 << n)).collect();
            let sum = |at: usize, weight: fn(usize, usize) -> i32| -> i32 {
                (0..1 << n).map(|x| weight(at % (1 << n), x) * input[(at >> n << n) + x]).sum()
            };
            at_every_level(|| {
                let (mut walsh, mut sums) = (input.clone(), input.clone());
                transform::<i32, Hadamard>(&mut walsh, n, &InPlace, Job::new(2, None)).unwrap();
                transform::<i32, SupersetSum>(&mut sums, n, &InPlace, Job::new(2, None)).unwrap();
                for &at in &picks {
                    assert_eq!(walsh[at], sum(at, |y, x| 1 - 2 * ((x & y).count_ones() % 2) as i32));
                    assert_eq!(sums[at], sum(at, |y, x| i32::from(x & y == y)));
                }
            });
        }
    }
}
