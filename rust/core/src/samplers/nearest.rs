//! The policy function nearest to a truth table, in Hamming distance.

use crate::buffer::Aligned;
use crate::error::Result;
use crate::job::Job;
use crate::policy;
use crate::problem::Problem;
use crate::rng::{Rng, stream};
use crate::transform::butterfly::SupersetSum;
use crate::transform::source::InPlace;
use crate::transform::transform;

pub struct Nearest {
    n: usize,
    functions: Vec<u64>,
    /// The table to be matched, as ±1; [`Self::find`] overwrites it.
    pub signs: Aligned<i32>,
    ties: Vec<u64>,
}

impl Nearest {
    pub fn new(n: usize) -> Result<Self> {
        let functions = policy::functions(n);
        Ok(Self { n, signs: Aligned::new(1 << n)?, ties: functions.clone(), functions })
    }

    /// The nearest function as a set of index bits, with ties broken uniformly.
    #[inline(always)]
    pub fn find(&mut self, rng: &mut Rng, job: Job) -> Result<u64> {
        // Negating the supersets of S adds the sum of their signs to the distance from the constant.
        transform::<i32, SupersetSum>(&mut self.signs, self.n, &InPlace, job)?;
        let sums = &mut *self.signs;
        sums[0] = 0;
        let least = self.functions.iter().fold(0, |least, &set| sums[set as usize].min(least));
        let mut count = 0;
        for &set in &self.functions {
            self.ties[count] = set;
            count += usize::from(sums[set as usize] == least);
        }
        Ok(self.ties[rng.below(count)])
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
                for (bit, sign) in (first..).zip(nearest.signs.iter_mut()) {
                    *sign = 1 - 2 * i32::from(rows[bit / 8] >> (bit % 8) & 1);
                }
                let set = nearest.find(&mut Rng::new(seed, stream::TIES, function as u64), job.limit(1))?;
                for (bit, column) in block.iter_mut().rev().enumerate() {
                    *column = (set >> bit & 1) as i8;
                }
            }
            Ok(())
        },
    )
}
