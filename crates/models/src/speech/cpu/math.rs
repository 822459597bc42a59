//! Loops over floats, written so that the compiler vectorises them. They are inlined into [`simd`].

use crate::speech::backend::NORM_EPSILON;

/// Compiles an expression for each instruction set, and runs the best that this processor has.
macro_rules! simd {
    ($work:expr) => {
        $crate::speech::cpu::math::dispatch(
            #[inline(always)]
            || $work,
        )
    };
}
pub(crate) use simd;

/// Asking for `FnOnce` matters: any other closure is called through a shim that is compiled only once.
#[inline(always)]
pub fn dispatch<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}

/// Float sums may not be reordered, so a reduction keeps this many partial results side by side.
const LANES: usize = 32;
/// Adding this leaves a small float's nearest integer in the low bits of the sum.
pub const ROUNDER: f32 = 12_582_912.0;

#[inline(always)]
fn reduce(values: &[f32], start: f32, term: impl Fn(f32) -> f32, join: impl Fn(f32, f32) -> f32) -> f32 {
    let ((chunks, rest), mut lanes) = (values.as_chunks::<LANES>(), [start; LANES]);
    for chunk in chunks {
        for lane in 0..LANES {
            lanes[lane] = join(lanes[lane], term(chunk[lane]));
        }
    }
    let eight: [f32; 8] =
        std::array::from_fn(|at| join(join(lanes[at], lanes[at + 8]), join(lanes[at + 16], lanes[at + 24])));
    rest.iter().map(|value| term(*value)).chain(eight).fold(start, &join)
}

/// Unlike `f32::max`, one instruction.
#[inline(always)]
pub fn greater(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

#[inline(always)]
pub fn max_of(values: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    reduce(values, f32::NEG_INFINITY, term, greater)
}

#[inline(always)]
pub fn sum_of(values: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    reduce(values, 0.0, term, |a, b| a + b)
}

/// For lengths that are a multiple of eight.
#[inline(always)]
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    let mut lanes = [0.0; 8];
    for (a, b) in a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0) {
        lanes = std::array::from_fn(|lane| lanes[lane] + a[lane] * b[lane]);
    }
    lanes.iter().sum()
}

#[inline(always)]
pub fn add_scaled(sums: &mut [f32], values: &[f32], scale: f32) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value * scale);
}

/// Within one part in ten thousand, for `x` up to 80.
#[inline(always)]
fn exp(x: f32) -> f32 {
    let power = greater(x, -60.0) * std::f32::consts::LOG2_E;
    let whole = power + ROUNDER;
    let part = power - (whole - ROUNDER);
    let two_to_part = 0.999_928_1 + part * (0.693_261 + part * (0.242_611_1 + part * 0.055_171_67));
    f32::from_bits(two_to_part.to_bits().wrapping_add(whole.to_bits() << 23))
}

/// Softmax short of its last step: the greatest value becomes 1, and the sum is returned.
#[inline(always)]
pub fn exponentiate(values: &mut [f32]) -> f32 {
    let greatest = max_of(values, |value| value);
    for value in values.iter_mut() {
        *value = exp(*value - greatest);
    }
    sum_of(values, |value| value)
}

pub fn softmax(values: &mut [f32]) {
    simd!({
        let share = exponentiate(values).recip();
        values.iter_mut().for_each(|value| *value *= share);
    });
}

/// The usual tanh form, written as a sigmoid.
#[inline(always)]
pub fn gelu(values: &mut [f32]) {
    for value in values {
        let x = greater(*value, -9.0);
        *value = x / (1.0 + exp(-x * (1.595_769 + 0.071_354_82 * x * x)));
    }
}

#[inline(always)]
pub fn normalize(row: &[f32], gain: &[f32], bias: &[f32], made: &mut [f32]) {
    let mean = sum_of(row, |value| value) / row.len() as f32;
    let variance = sum_of(row, |value| (value - mean) * (value - mean)) / row.len() as f32;
    let scale = (variance + NORM_EPSILON).sqrt().recip();
    for (((made, value), gain), bias) in made.iter_mut().zip(row).zip(gain).zip(bias) {
        *made = (value - mean) * scale * gain + bias;
    }
}
