//! The policy function nearest to a truth table, in Hamming distance.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use crate::buffer::Aligned;
use crate::error::Result;
use crate::job::Job;
use crate::policy;
use crate::problem::Problem;
use crate::rng::{Rng, stream};
use crate::simd::{MAX_LANES, level};
use crate::transform::butterfly::SupersetSum;
use crate::transform::source::InPlace;
use crate::transform::transform;

pub struct Nearest {
    n: usize,
    /// The table to be matched as ±1, then its superset sums; at least one run long.
    sums: Aligned<i32>,
    runs: Vec<Run>,
}

/// Neighbouring sets, of which some are policy functions.
struct Run {
    first: usize,
    /// The least value for a function, and the greatest for a larger set.
    floors: [i32; MAX_LANES],
    /// The sets that are nearest, one bit each.
    ties: u64,
}

impl Nearest {
    pub fn new(n: usize) -> Result<Self> {
        let floor = |set: usize| if set.count_ones() <= 3 && set < 1 << n { i32::MIN } else { i32::MAX };
        let run =
            |first: usize| Run { first, floors: std::array::from_fn(|lane| floor(first + lane)), ties: 0 };
        let firsts = policy::functions(n)
            .into_iter()
            .map(|set| set as usize)
            .filter(|set| set.is_multiple_of(MAX_LANES));
        Ok(Self { n, sums: Aligned::new(MAX_LANES.max(1 << n))?, runs: firsts.map(run).collect() })
    }

    /// Where to write the table to be matched, as ±1.
    #[inline(always)]
    pub fn signs(&mut self) -> &mut [i32] {
        &mut self.sums[..1 << self.n]
    }

    /// The nearest function as a set of index bits, with ties broken uniformly.
    #[inline(always)]
    pub fn find<S: Simd>(&mut self, simd: S, rng: &mut Rng, job: Job) -> Result<u64> {
        // Negating the supersets of S adds the sum of their signs to the distance from the constant.
        transform::<i32, SupersetSum>(&mut self.sums[..1 << self.n], self.n, &InPlace, job)?;
        let (sums, lanes) = (&mut *self.sums, S::i32s::LEN);
        let is_constant = S::mask32s::from_bitmask(simd, 1);
        is_constant
            .select(S::i32s::splat(simd, 0), SimdBase::from_slice(simd, &sums[..lanes]))
            .store_slice(&mut sums[..lanes]);
        let mut least = S::i32s::splat(simd, 0);
        for run in &self.runs {
            for (sums, floors) in
                sums[run.first..][..MAX_LANES].chunks_exact_mut(lanes).zip(run.floors.chunks_exact(lanes))
            {
                let distances = S::i32s::from_slice(simd, sums).max(S::i32s::from_slice(simd, floors));
                distances.store_slice(sums);
                least = least.min(distances);
            }
        }
        let (least, mut count) = (least.reduce_min(), 0);
        for run in &mut self.runs {
            run.ties = 0;
            for (index, distances) in sums[run.first..][..MAX_LANES].chunks_exact(lanes).enumerate() {
                run.ties |=
                    S::i32s::from_slice(simd, distances).simd_eq(least).to_bitmask() << (index * lanes);
            }
            count += run.ties.count_ones();
        }
        // Counting, not searching, finds the run that holds the chosen tie without a branch.
        let (chosen, mut seen) = (rng.below(count as usize) as u32, 0);
        let (mut index, mut before) = (0, 0);
        for run in &self.runs {
            seen += run.ties.count_ones();
            index += usize::from(seen <= chosen);
            before += run.ties.count_ones() * u32::from(seen <= chosen);
        }
        let ties = (before..chosen).fold(self.runs[index].ties, |ties, _| ties & (ties - 1));
        Ok(self.runs[index].first as u64 + u64::from(ties.trailing_zeros()))
    }
}

/// Writes the nearest policy function to each table of the packed general-space rows, as a block.
pub fn closest_blocks(problem: &Problem, rows: &[u8], seed: u64, blocks: &mut [i8], job: Job) -> Result<()> {
    let (n, size) = (problem.n, problem.size());
    let count = (1usize << 16).div_ceil(size);
    job.for_each_with(
        blocks.chunks_mut(count * n).enumerate(),
        || Nearest::new(n),
        |nearest, (piece, blocks)| {
            for (function, block) in (piece * count..).zip(blocks.chunks_exact_mut(n)) {
                let first = function / problem.k * 8 * problem.row_bytes() + function % problem.k * size;
                for (bit, sign) in (first..).zip(nearest.signs()) {
                    *sign = 1 - 2 * i32::from(rows[bit / 8] >> (bit % 8) & 1);
                }
                let mut rng = Rng::new(seed, stream::TIES, function as u64);
                let set = dispatch!(level(), simd => nearest.find(simd, &mut rng, job.limit(1)))?;
                for (bit, column) in block.iter_mut().rev().enumerate() {
                    *column = (set >> bit & 1) as i8;
                }
            }
            Ok(())
        },
    )
}
