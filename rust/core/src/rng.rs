//! Random numbers addressed by index, the same on every platform.
//!
//! Each unit of work has its own xoshiro256++ generator (Blackman and Vigna), whose state is the
//! SplitMix64 expansion of the seed, a stream number and the unit's index.

const GOLDEN_GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;

/// The SplitMix64 finaliser: a bijection in which every input bit affects every output bit.
#[inline(always)]
pub const fn mix(mut value: u64) -> u64 {
    value = (value ^ (value >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    value = (value ^ (value >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ (value >> 31)
}

#[derive(Clone)]
pub struct Rng([u64; 4]);

impl Rng {
    #[inline(always)]
    pub fn new(seed: u64, stream: u64, index: u64) -> Self {
        let key = mix(seed.wrapping_add(GOLDEN_GAMMA)) ^ mix(stream);
        // The key enters twice, so two seeds never walk along one sequence of states.
        let unit = mix(mix(index.wrapping_add(key)) ^ key);
        let word = |step: u64| mix(unit.wrapping_add(GOLDEN_GAMMA.wrapping_mul(step)));
        Self([word(1), word(2), word(3), word(4) ^ key])
    }

    #[inline(always)]
    pub fn bits(&mut self) -> u64 {
        let [a, b, c, d] = self.0;
        let (c, mixed) = (c ^ a, d ^ b);
        self.0 = [a ^ mixed, b ^ c, c ^ (b << 17), mixed.rotate_left(45)];
        a.wrapping_add(d).rotate_left(23).wrapping_add(a)
    }

    /// Uniform in `0..bound`, with a bias below `bound / 2^64`.
    #[inline(always)]
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.bits()) * bound as u128) >> 64) as usize
    }

    /// Uniform in `[0, 1)`.
    #[inline(always)]
    pub fn uniform(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }
}

/// What a generator is for; each purpose has its own sequence for the same seed and index.
pub mod stream {
    pub const DRAWS: u64 = 1;
    pub const SWAPS: u64 = 2;
    pub const SHUFFLES: u64 = 3;
    pub const TIES: u64 = 4;
}

/// The numbers below `len` in uniformly random order.
pub fn permutation(len: usize, seed: u64, index: u64) -> Vec<i64> {
    let mut rng = Rng::new(seed, stream::SHUFFLES, index);
    let mut order: Vec<i64> = (0..len as i64).collect();
    for last in (1..len).rev() {
        order.swap(last, rng.below(last + 1));
    }
    order
}
