//! Turns a policy instance into operations on a state vector, with no transform among them.
//!
//! Hadamard layers cancel in pairs, which leaves each function as a reflection I - 2P about
//! |1…1⟩ (odd places) or |−…−⟩ (even places) on its bits. Each qubit is held in whichever of the
//! two bases suits it. Where that is the function's own basis the qubit is a mere *control*, which
//! halves the amplitudes touched; elsewhere it is a *target*, whose pairs are mixed.
//!
//! A qubit is part of the state only from its first operation to its last.

#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub enum Kind {
    #[default]
    Reflect,
    /// The target joins the state as (1, 1).
    JoinUniform,
    /// The target joins the state as (1, 0).
    JoinZero,
    /// The target leaves the state, projected on (1, 1).
    LeaveUniform,
    /// The target leaves the state, projected on (1, 0): nothing has to move.
    LeaveZero,
}

/// An operation on the amplitudes whose index has every control set, and no bit set outside
/// `targets`, `controls` and `free`.
#[derive(Clone, Copy, Default)]
pub struct Op {
    pub kind: Kind,
    pub targets: u32,
    pub controls: u32,
    pub free: u32,
}

#[derive(Default)]
pub struct Plan {
    pub ops: Vec<Op>,
    /// The qubits that start as (1, 1), and those that end projected on it.
    pub uniform_start: u32,
    pub uniform_end: u32,
    /// Φ is the final amplitude times 2^(-exponent / 2).
    pub exponent: usize,
    /// The qubits that are always in the state.
    resident: u32,
    sets: Vec<u64>,
    /// The sets of the functions that are not idle.
    gates: Vec<u32>,
    /// For each gate, all ones in an even place and zero in an odd one.
    even_places: Vec<u32>,
    /// For each gate, the qubits that no later gate has.
    leaving: Vec<u32>,
}

impl Plan {
    /// The first `resident_len` amplitudes are always in the state.
    pub fn new(resident_len: usize) -> Self {
        Self { resident: resident_len as u32 - 1, ..Self::default() }
    }

    /// Leaves `free` to [`Self::settle_free`], so that operations can be reordered first.
    #[inline(always)]
    pub fn build(&mut self, n: usize, instance: &[u64]) {
        self.keep_working_gates(instance);
        let rotated = self.choose_bases(n);
        let mut used = self.resident;
        self.leaving.resize(self.gates.len(), 0);
        for (leaving, set) in self.leaving.iter_mut().zip(&self.gates).rev() {
            (*leaving, used) = (set & !used, used | set);
        }
        self.uniform_start = !rotated & used;
        self.uniform_end = if instance.len() % 2 == 1 { !rotated } else { rotated } & used;
        // A qubit that nothing acts on gives ⟨+|+⟩ = 1 for odd k and ⟨0|+⟩ = 1/√2 for even k.
        self.exponent =
            if instance.len() % 2 == 1 { 2 * self.uniform_start.count_ones() as usize } else { n };

        self.ops.clear();
        let mut joined = self.resident;
        for ((&set, even_place), &leaving) in self.gates.iter().zip(&self.even_places).zip(&self.leaving) {
            let single = |kinds: [Kind; 2], uniform: u32| {
                move |qubit: u32| Op {
                    kind: kinds[usize::from(uniform & qubit != 0)],
                    targets: qubit,
                    ..Op::default()
                }
            };
            if set & !joined != 0 {
                let join = single([Kind::JoinZero, Kind::JoinUniform], self.uniform_start);
                self.ops.extend(bits(set & !joined).map(join));
                joined |= set;
            }
            let targets = set & (rotated ^ even_place);
            self.ops.push(Op { targets, controls: set & !targets, ..Op::default() });
            if leaving != 0 {
                let leave = single([Kind::LeaveZero, Kind::LeaveUniform], self.uniform_end);
                self.ops.extend(bits(leaving).map(leave));
            }
        }
    }

    pub fn settle_free(&mut self) {
        let mut present = self.resident;
        for op in &mut self.ops {
            present ^= if op.kind == Kind::Reflect { 0 } else { op.targets };
            op.free = present & !(op.targets | op.controls);
        }
    }

    fn keep_working_gates(&mut self, instance: &[u64]) {
        self.sets.resize(instance.len(), 0);
        scan_idle(instance, true, |place, idle| self.sets[place] = if idle { 0 } else { instance[place] });
        self.gates.resize(instance.len(), 0);
        self.even_places.resize(instance.len(), 0);
        let mut kept = 0;
        scan_idle(&self.sets, false, |place, idle| {
            (self.gates[kept], self.even_places[kept]) =
                (self.sets[place] as u32, (place as u32 % 2).wrapping_neg());
            kept += usize::from(!idle);
        });
        self.gates.truncate(kept);
    }

    /// The qubits to hold in the basis of the even places: each in turn changes its basis if that
    /// touches fewer amplitudes. Small states are not worth the search.
    #[inline(always)]
    fn choose_bases(&self, n: usize) -> u32 {
        // A control among the lowest qubits skips no vector, or no cache line.
        let (rounds, skipping) = match n {
            ..10 => (0, 0),
            10..14 => (1, !3),
            _ => (2, !7),
        };
        let mut rotated = 0x5555_5555;
        for qubit in (0..rounds).flat_map(|_| bits((1 << n) - 1)) {
            let gain = |(&set, &even_place): (&u32, &u32)| {
                let controls = set & !(rotated ^ even_place);
                let others = controls & !qubit & skipping;
                let touched =
                    4 - 2 * i32::from(others != 0) - i32::from(others & others.wrapping_sub(1) != 0);
                if set & qubit == 0 {
                    0
                } else if controls & qubit == 0 {
                    touched
                } else {
                    -touched
                }
            };
            let gain: i32 = self.gates.iter().zip(&self.even_places).map(gain).sum();
            rotated ^= if gain > 0 { qubit } else { 0 };
        }
        rotated
    }
}

/// Calls `visit(place, idle)` for each function, from the start or from the end.
///
/// Seen from an end, the functions at an odd distance from it reflect about |−…−⟩ on their bits,
/// which does nothing while one of those bits is untouched by the functions at an even distance.
#[inline(always)]
fn scan_idle(sets: &[u64], from_end: bool, mut visit: impl FnMut(usize, bool)) {
    let mut touched = 0;
    for distance in 0..sets.len() {
        let place = if from_end { sets.len() - 1 - distance } else { distance };
        touched |= if distance % 2 == 0 { sets[place] } else { 0 };
        visit(place, (sets[place] == 0) | (sets[place] & !touched != 0));
    }
}

/// The set bits of `mask`, each on its own, from the lowest.
#[inline(always)]
pub fn bits(mut mask: u32) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || Some(take_lowest(&mut mask)).filter(|&bit| bit != 0))
}

/// Removes the lowest set bit and returns it, or zero if there is none.
#[inline(always)]
pub fn take_lowest(mask: &mut u32) -> u32 {
    let bit = *mask & mask.wrapping_neg();
    *mask ^= bit;
    bit
}
