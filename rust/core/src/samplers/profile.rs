//! The cheap statistics of a policy instance that depend on the order of its functions.

use std::ops::Range;

/// The greatest distance at which two functions are compared.
const REACH: usize = 4;

/// Counts that a learner could take without simulating the circuit.
#[derive(Clone, Default)]
pub struct Profile {
    /// By distance (1 or 2) and parity of place: the pairs that share 0 to 3 bits.
    overlaps: [[[i32; 4]; 2]; 2],
    /// By distance and parity of place: the pairs of equal functions.
    repeats: [[i32; 2]; REACH],
    /// From each end, over the reflections: the idle ones of degree 1 to 3, those before every bit
    /// is touched, the untouched bits summed over them, and those before the first that acts.
    ends: [[i32; 6]; 2],
}

impl Profile {
    #[inline(always)]
    pub fn of(n: usize, sets: &[u64]) -> Self {
        let mut profile = Self::default();
        profile.count_pairs(sets, 0..sets.len(), 1);
        profile.count_ends(n, sets);
        profile
    }

    /// The profile that `sets` would have with two places swapped; it is left as it was.
    #[inline(always)]
    pub fn after_swap(&self, n: usize, sets: &mut [u64], [first, second]: [usize; 2]) -> Self {
        let (low, high) = (first.min(second), first.max(second));
        let near_low = low.saturating_sub(REACH)..low + 1;
        let near_high = high.saturating_sub(REACH).max(low + 1)..high + 1;
        let mut profile = self.clone();
        profile.count_pairs(sets, near_low.clone(), -1);
        profile.count_pairs(sets, near_high.clone(), -1);
        sets.swap(low, high);
        profile.count_pairs(sets, near_low, 1);
        profile.count_pairs(sets, near_high, 1);
        profile.count_ends(n, sets);
        sets.swap(low, high);
        profile
    }

    /// Adds `weight` for each pair whose earlier function is in one of `places`.
    #[inline(always)]
    fn count_pairs(&mut self, sets: &[u64], places: Range<usize>, weight: i32) {
        for place in places {
            for gap in 0..REACH {
                let Some(later) = sets.get(place + 1 + gap) else { break };
                self.repeats[gap][place % 2] += weight * i32::from(sets[place] == *later);
                if let Some(overlaps) = self.overlaps.get_mut(gap) {
                    overlaps[place % 2][(sets[place] & later).count_ones() as usize % 4] += weight;
                }
            }
        }
    }

    #[inline(always)]
    fn count_ends(&mut self, n: usize, sets: &[u64]) {
        let from_end = sets.as_rchunks().1.iter().rev().map(|&[reflection, flip]| [flip, reflection]);
        self.ends = [idle_counts(n, sets.as_chunks().0.iter().copied()), idle_counts(n, from_end)];
    }

    /// How far two profiles are apart. Repeats are rare, so that one of them says more.
    #[inline(always)]
    pub fn distance(&self, other: &Self) -> u32 {
        let sum = |a: &[i32], b: &[i32]| a.iter().zip(b).map(|(a, b)| a.abs_diff(*b)).sum::<u32>();
        sum(self.overlaps.as_flattened().as_flattened(), other.overlaps.as_flattened().as_flattened())
            + 4 * sum(self.repeats.as_flattened(), other.repeats.as_flattened())
            + 2 * sum(self.ends.as_flattened(), other.ends.as_flattened())
    }
}

#[inline(always)]
fn idle_counts(n: usize, pairs: impl Iterator<Item = [u64; 2]>) -> [i32; 6] {
    let (mut touched, mut has_acted, mut counts) = (0, false, [0; 6]);
    for [flip, reflection] in pairs {
        touched |= flip;
        let (untouched, idle) = (n as i32 - touched.count_ones() as i32, reflection & !touched != 0);
        has_acted |= !idle && reflection != 0;
        if untouched == 0 && has_acted {
            break;
        }
        counts[(reflection.count_ones() as usize + 2) % 3] += i32::from(idle);
        counts[3] += i32::from(untouched > 0);
        counts[4] += untouched;
        counts[5] += i32::from(!has_acted);
    }
    counts
}
