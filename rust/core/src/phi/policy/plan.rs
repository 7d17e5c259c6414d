//! Turns a policy instance into operations on a state vector, with no transform among them.
//!
//! Hadamard layers cancel in pairs, which leaves each function as a reflection I - 2P about
//! |1…1⟩ (odd places) or |−…−⟩ (even places) on its bits. Each qubit is held in whichever of the
//! two bases suits it. Where that is the function's own basis the qubit is a mere *control*, which
//! halves the amplitudes touched; elsewhere it is a *target*, whose pairs are mixed.
//!
//! A qubit is part of the state only from its first operation to its last.

use crate::policy::scan_idle;
use crate::simd::MAX_LANES;

/// The qubits that are always in the state, because they may index the lanes of a vector.
pub const RESIDENT: u32 = MAX_LANES as u32 - 1;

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
    sets: Vec<u64>,
    gates: Vec<Gate>,
}

#[derive(Clone, Copy, Default)]
struct Gate {
    set: u32,
    /// All ones in an even place, and zero in an odd one.
    even_place: u32,
    /// The qubits that no later gate has.
    last_for: u32,
}

impl Plan {
    /// Leaves `free` to [`Self::settle_free`], so that operations can be reordered first.
    pub fn build(&mut self, n: usize, instance: &[u64]) {
        self.keep_working_gates(instance);
        let mut used = RESIDENT;
        for gate in self.gates.iter_mut().rev() {
            gate.last_for = gate.set & !used;
            used |= gate.set;
        }
        let rotated = self.choose_bases(n);
        self.uniform_start = !rotated & used;
        self.uniform_end = if instance.len() % 2 == 1 { !rotated } else { rotated } & used;
        // A qubit that nothing acts on gives ⟨+|+⟩ = 1 for odd k and ⟨0|+⟩ = 1/√2 for even k.
        self.exponent =
            if instance.len() % 2 == 1 { 2 * self.uniform_start.count_ones() as usize } else { n };

        self.ops.clear();
        let mut joined = RESIDENT;
        for gate in &self.gates {
            let single = |kinds: [Kind; 2], uniform: u32| {
                move |qubit: u32| Op {
                    kind: kinds[usize::from(uniform & qubit != 0)],
                    targets: qubit,
                    ..Op::default()
                }
            };
            if gate.set & !joined != 0 {
                let join = single([Kind::JoinZero, Kind::JoinUniform], self.uniform_start);
                self.ops.extend(bits(gate.set & !joined).map(join));
                joined |= gate.set;
            }
            let targets = gate.set & (rotated ^ gate.even_place);
            self.ops.push(Op { targets, controls: gate.set & !targets, ..Op::default() });
            if gate.last_for != 0 {
                let leave = single([Kind::LeaveZero, Kind::LeaveUniform], self.uniform_end);
                self.ops.extend(bits(gate.last_for).map(leave));
            }
        }
    }

    pub fn settle_free(&mut self) {
        let mut present = RESIDENT;
        for op in &mut self.ops {
            present ^= if op.kind == Kind::Reflect { 0 } else { op.targets };
            op.free = present & !(op.targets | op.controls);
        }
    }

    fn keep_working_gates(&mut self, instance: &[u64]) {
        self.sets.resize(instance.len(), 0);
        scan_idle(instance, true, |place, idle| self.sets[place] = if idle { 0 } else { instance[place] });
        self.gates.resize(instance.len(), Gate::default());
        let mut kept = 0;
        scan_idle(&self.sets, false, |place, idle| {
            let even_place = (place as u32 % 2).wrapping_neg();
            self.gates[kept] = Gate { set: self.sets[place] as u32, even_place, last_for: 0 };
            kept += usize::from(!idle);
        });
        self.gates.truncate(kept);
    }

    /// The qubits to hold in the basis of the even places.
    fn choose_bases(&self, n: usize) -> u32 {
        let mut rotated = 0x5555_5555;
        if n < 12 {
            return rotated; // a search would cost more than it saves
        }
        for qubit in bits((1 << n) - 1) {
            let gain = |gate: &Gate| {
                let controls = gate.set & !(rotated ^ gate.even_place);
                let touched = 8 >> (controls & !qubit & !3).count_ones();
                i32::from(gate.set & qubit != 0) * if controls & qubit == 0 { touched } else { -touched }
            };
            rotated ^= if self.gates.iter().map(gain).sum::<i32>() > 0 { qubit } else { 0 };
        }
        rotated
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
