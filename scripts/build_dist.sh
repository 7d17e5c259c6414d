#!/usr/bin/env bash
# Build the sdist, and from it the abi3 manylinux wheel, into dist/.
# Needs Linux, Rust and `pip install "maturin[zig]"`. Further arguments go to maturin.
set -euo pipefail
cd "$(dirname "$0")/.."

# The wheel picks its SIMD level when it runs, so no flag of this shell may raise the baseline.
unset CARGO_ENCODED_RUSTFLAGS
export RUSTFLAGS=""

# Zig links against glibc 2.17, however new this system's is.
maturin build --release --sdist --zig --compatibility manylinux2014 --out dist "$@"
