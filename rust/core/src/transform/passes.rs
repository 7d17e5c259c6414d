//! Passes over memory, each doing up to three stages between vectors in registers.
//!
//! Stages always run from the lowest bit up, so results do not depend on how they are grouped.

use fearless_simd::prelude::*;

use super::butterfly::{Butterfly, all_stages, minus_one, stage};
use super::source::{GROUP, Source};
use crate::simd::{MAX_LANES, Number, Vector};

/// All `stages` of the rows in `block`, which should fit the first-level cache.
#[inline(always)]
pub fn block<S: Simd, T: Number, B: Butterfly, I: Source<T>>(
    simd: S,
    block: &mut [T],
    start: usize,
    stages: usize,
    source: &I,
) {
    let (group_len, minus_one) = (GROUP * Vector::<T, S>::LEN, minus_one::<S, T>(simd));
    source.fill(start, block);
    let (groups, rest) = block.split_at_mut(block.len() / group_len * group_len);
    first_pass::<S, T, B, I>(simd, groups, start, stages, source, minus_one);
    if !rest.is_empty() {
        let padded = &mut [T::of(0); GROUP * MAX_LANES][..group_len];
        padded[..rest.len()].copy_from_slice(rest);
        first_pass::<S, T, B, I>(simd, padded, start + groups.len(), stages, source, minus_one);
        rest.copy_from_slice(&padded[..rest.len()]);
    }
    let mut done = group_len.ilog2() as usize;
    while done < stages {
        let now = match stages - done {
            4 => 2,
            left => left.min(3),
        };
        match now {
            1 => pass::<S, T, B, 2>(simd, block, 1 << done, minus_one),
            2 => pass::<S, T, B, 4>(simd, block, 1 << done, minus_one),
            _ => pass::<S, T, B, 8>(simd, block, 1 << done, minus_one),
        }
        done += now;
    }
}

/// The stages within a vector and between neighbouring vectors.
#[inline(always)]
fn first_pass<S: Simd, T: Number, B: Butterfly, I: Source<T>>(
    simd: S,
    groups: &mut [T],
    start: usize,
    stages: usize,
    source: &I,
    minus_one: Vector<T, S>,
) {
    let lanes = Vector::<T, S>::LEN;
    let due = |distance: usize| distance >> I::STAGES_DONE != 0 && distance < 1 << stages;
    for (index, values) in groups.chunks_exact_mut(GROUP * lanes).enumerate() {
        let mut group = [minus_one; GROUP];
        for (vector, values) in group.iter_mut().zip(values.chunks_exact(lanes)) {
            *vector = SimdBase::from_slice(simd, values);
        }
        source.map(simd, start + index * GROUP * lanes, &mut group);
        macro_rules! stages {
            (within $($near:literal)+, across $($far:literal)+) => {
                $(if $near < lanes && due($near) {
                    for vector in &mut group {
                        *vector = B::within::<S, T>(simd, *vector, $near);
                    }
                })+
                $(if due($far * lanes) {
                    stage::<S, T, B, GROUP>(&mut group, $far, minus_one);
                })+
            };
        }
        stages!(within 1 2 4 8, across 1 2 4);
        for (vector, values) in group.iter().zip(values.chunks_exact_mut(lanes)) {
            vector.store_slice(values);
        }
    }
}

#[inline(always)]
fn pass<S: Simd, T: Number, B: Butterfly, const R: usize>(
    simd: S,
    block: &mut [T],
    stride: usize,
    minus_one: Vector<T, S>,
) {
    for span in block.chunks_exact_mut(R * stride) {
        combine::<S, T, B, R>(simd, split(span, stride), minus_one);
    }
}

#[inline(always)]
pub fn split<T, const R: usize>(mut span: &mut [T], stride: usize) -> [&mut [T]; R] {
    std::array::from_fn(|_| {
        let (row, rest) = std::mem::take(&mut span).split_at_mut(stride);
        span = rest;
        row
    })
}

/// The stages between `R` rows of equal length, column by column.
#[inline(always)]
pub fn combine<S: Simd, T: Number, B: Butterfly, const R: usize>(
    simd: S,
    rows: [&mut [T]; R],
    minus_one: Vector<T, S>,
) {
    let (lanes, len) = (Vector::<T, S>::LEN, rows[0].len());
    assert!(rows.iter().all(|row| row.len() == len));
    let mut column = 0;
    while column + lanes <= len {
        let mut vectors = [minus_one; R];
        for row in 0..R {
            vectors[row] = SimdBase::from_slice(simd, &rows[row][column..column + lanes]);
        }
        all_stages::<S, T, B, R>(&mut vectors, minus_one);
        for row in 0..R {
            vectors[row].store_slice(&mut rows[row][column..column + lanes]);
        }
        column += lanes;
    }
}
