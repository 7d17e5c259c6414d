//! The cheap statistics of a policy instance that depend on the order of its functions.

use crate::policy::scan_idle;

/// Counts that a learner could take without simulating the circuit.
#[derive(Default)]
pub struct Profile {
    /// By distance (1 or 2) and parity of place: the pairs that share 0 to 3 bits.
    overlaps: [[[i32; 4]; 2]; 2],
    /// By distance (1 to 4) and parity of place: the pairs of equal functions.
    repeats: [[i32; 2]; 4],
    /// From each end: the idle functions of each degree, the places before every bit is touched,
    /// the untouched bits summed over those places, and the places before a reflection first acts.
    ends: [[i32; 7]; 2],
}

impl Profile {
    #[inline(always)]
    pub fn of(n: usize, sets: &[u64]) -> Self {
        let mut profile = Self::default();
        for distance in 1..=4 {
            let pairs = || sets.iter().zip(sets.get(distance..).unwrap_or_default()).enumerate();
            for (place, (first, second)) in pairs() {
                profile.repeats[distance - 1][place % 2] += i32::from(first == second);
                if distance <= 2 {
                    profile.overlaps[distance - 1][place % 2][(first & second).count_ones() as usize % 4] +=
                        1;
                }
            }
        }
        for (from_end, counts) in [false, true].into_iter().zip(&mut profile.ends) {
            let (mut touched, mut is_reflection, mut has_acted) = (0, false, false);
            scan_idle(sets, from_end, |place, idle| {
                if is_reflection {
                    let untouched = n as i32 - u64::count_ones(touched) as i32;
                    has_acted |= !idle;
                    counts[sets[place].count_ones() as usize % 4] += i32::from(idle);
                    counts[4] += i32::from(untouched > 0);
                    counts[5] += untouched;
                    counts[6] += i32::from(!has_acted);
                } else {
                    touched |= sets[place];
                }
                is_reflection = !is_reflection;
            });
        }
        profile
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
