//! The product of 16-bit rows and an 8-bit matrix, where nearly all of a transcription's time goes.
//!
//! Whisper's activations have outliers that 8 bits would flatten, and with AVX2 16 bits multiply just as fast.

use homeport_core::Result;
use rayon::prelude::*;

use super::POOL;
use super::math::{self, ROUNDER, simd};
use crate::speech::checkpoint::Stored;

/// A tile of sums, [`TILE_ROWS`] by [`PANEL`], fills the vector registers.
pub const TILE_ROWS: usize = 6;
const PANEL: usize = 16;
const MAX_WEIGHT: f32 = 127.0;

/// The weights of a panel's outputs for two neighbouring inputs.
type Step = [[i8; 2]; PANEL];

/// A matrix with a scale for each output, stored a panel of outputs at a time.
pub struct Packed {
    pub outputs: usize,
    pairs: usize,
    steps: Vec<Step>,
    scales: Vec<[f32; PANEL]>,
    bias: Vec<[f32; PANEL]>,
}

/// Rows with a scale each.
pub struct Quantized {
    pairs: usize,
    values: Vec<[i16; 2]>,
    scales: Vec<f32>,
}

impl Packed {
    pub fn new(rows: &[f32], inputs: usize) -> Self {
        let mut packed = Self::zeros(rows.len() / inputs, inputs);
        let panels = packed.steps.chunks_exact_mut(packed.pairs).zip(&mut packed.scales);
        for ((steps, scales), rows) in panels.zip(rows.chunks(PANEL * inputs)) {
            pack_panel(rows, inputs, steps, scales);
        }
        packed
    }

    pub fn read(weights: &Stored<'_>, bias: &[f32]) -> Result<Self> {
        let mut packed = Self::zeros(weights.rows, weights.width);
        packed.bias.as_flattened_mut()[..bias.len()].copy_from_slice(bias);
        let panels = packed.steps.par_chunks_exact_mut(packed.pairs).zip(&mut packed.scales).enumerate();
        POOL.install(|| {
            panels.try_for_each_init(Vec::new, |rows, (index, (steps, scales))| {
                let wanted = index * PANEL..weights.rows.min((index + 1) * PANEL);
                weights.read(wanted, rows).map(|()| pack_panel(rows, weights.width, steps, scales))
            })
        })?;
        Ok(packed)
    }

    fn zeros(outputs: usize, inputs: usize) -> Self {
        let (panels, pairs) = (outputs.div_ceil(PANEL), inputs.div_ceil(2));
        let (steps, floats) = (vec![[[0; 2]; PANEL]; panels * pairs], vec![[0.0; PANEL]; panels]);
        Self { outputs, pairs, steps, scales: floats.clone(), bias: floats }
    }

    pub fn row(&self, output: usize) -> Vec<f32> {
        let (panel, lane) = (output / PANEL, output % PANEL);
        let weights = self.steps[panel * self.pairs..][..self.pairs].iter().flat_map(|step| step[lane]);
        weights.map(|weight| f32::from(weight) * self.scales[panel][lane]).collect()
    }

    /// Writes each row's outputs to `made`, one row every `stride` floats.
    pub fn multiply(&self, rows: &Quantized, made: &mut [f32], stride: usize) {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = pulp::x86::V3::try_new() {
            return avx2.vectorize(
                #[inline(always)]
                || self.multiply_with(avx2, rows, made, stride),
            );
        }
        self.multiply_with(Portable, rows, made, stride);
    }

    #[inline(always)]
    fn multiply_with(&self, kernel: impl Kernel, rows: &Quantized, made: &mut [f32], stride: usize) {
        let tiled = rows.scales.len() / TILE_ROWS * TILE_ROWS;
        for panel in 0..self.scales.len() {
            for row in (0..tiled).step_by(TILE_ROWS) {
                self.tile::<TILE_ROWS>(kernel, panel, rows, row, made, stride);
            }
            for row in tiled..rows.scales.len() {
                self.tile::<1>(kernel, panel, rows, row, made, stride);
            }
        }
    }

    #[inline(always)]
    fn tile<const ROWS: usize>(
        &self,
        kernel: impl Kernel,
        panel: usize,
        rows: &Quantized,
        first: usize,
        made: &mut [f32],
        stride: usize,
    ) {
        let steps = &self.steps[panel * self.pairs..][..self.pairs];
        let mut inputs: [&[[i16; 2]]; ROWS] = [&[]; ROWS];
        for (row, input) in inputs.iter_mut().enumerate() {
            *input = &rows.values[(first + row) * rows.pairs..][..steps.len()];
        }
        let (scales, bias) = (self.scales[panel], self.bias[panel]);
        for (row, sums) in kernel.sums(inputs, steps).iter().enumerate() {
            let (row_scale, mut results) = (rows.scales[first + row], [0.0; PANEL]);
            for lane in 0..PANEL {
                results[lane] = sums[lane] as f32 * row_scale * scales[lane] + bias[lane];
            }
            let made = &mut made[(first + row) * stride + panel * PANEL..];
            match self.outputs - panel * PANEL {
                PANEL.. => made[..PANEL].copy_from_slice(&results),
                left => made[..left].copy_from_slice(&results[..left]),
            }
        }
    }
}

fn pack_panel(rows: &[f32], inputs: usize, steps: &mut [Step], scales: &mut [f32; PANEL]) {
    let mut rounded = vec![[0; 2]; steps.len()];
    simd!(for (lane, (row, scale)) in rows.chunks_exact(inputs).zip(scales).enumerate() {
        *scale = math::max_of(row, f32::abs).max(1e-20) / MAX_WEIGHT;
        let factor = scale.recip();
        for (slot, value) in rounded.as_flattened_mut().iter_mut().zip(row) {
            *slot = (value * factor + ROUNDER).to_bits() as i8;
        }
        steps.iter_mut().zip(&rounded).for_each(|(step, pair)| step[lane] = *pair);
    });
}

impl Quantized {
    pub fn new(width: usize, most_rows: usize) -> Self {
        let pairs = width.div_ceil(2);
        Self { pairs, values: vec![[0; 2]; pairs * most_rows], scales: Vec::with_capacity(most_rows) }
    }

    pub fn clear(&mut self) {
        self.scales.clear();
    }

    /// Adds `row` times `gain`.
    pub fn push(&mut self, row: &[f32], gain: f32) {
        simd!(self.push_measured(row, math::max_of(row, f32::abs), math::sum_of(row, f32::abs), gain));
    }

    pub fn push_softmax(&mut self, scores: &mut [f32]) {
        simd!({
            let total = math::exponentiate(scores);
            self.push_measured(scores, 1.0, total, total.recip());
        });
    }

    /// The scale is as fine as it can be while each value fits 16 bits and any sum of products fits 32.
    #[inline(always)]
    fn push_measured(&mut self, row: &[f32], peak: f32, total: f32, gain: f32) {
        const MAX_VALUE: f32 = 32_000.0;
        const MAX_TOTAL: f32 = 2e9 / MAX_WEIGHT;
        let scale = (peak / MAX_VALUE).max(total / MAX_TOTAL).max(1e-20);
        let (factor, slots) = (scale.recip(), &mut self.values[self.scales.len() * self.pairs..]);
        for (slot, value) in slots.as_flattened_mut().iter_mut().zip(row) {
            *slot = (value * factor + ROUNDER).to_bits() as i16;
        }
        self.scales.push(scale * gain);
    }
}

trait Kernel: Copy {
    fn sums<const ROWS: usize>(self, rows: [&[[i16; 2]]; ROWS], steps: &[Step]) -> [[i32; PANEL]; ROWS];
}

/// Left to the compiler, which has NEON on every arm64 processor.
#[derive(Clone, Copy)]
struct Portable;

impl Kernel for Portable {
    #[inline(always)]
    fn sums<const ROWS: usize>(self, rows: [&[[i16; 2]]; ROWS], steps: &[Step]) -> [[i32; PANEL]; ROWS] {
        let mut sums = [[0; PANEL]; ROWS];
        for (at, step) in steps.iter().enumerate() {
            for (sums, row) in sums.iter_mut().zip(rows) {
                let [first, second] = row[at].map(i32::from);
                for (sum, weights) in sums.iter_mut().zip(step) {
                    *sum += first * i32::from(weights[0]) + second * i32::from(weights[1]);
                }
            }
        }
        sums
    }
}

#[cfg(target_arch = "x86_64")]
impl Kernel for pulp::x86::V3 {
    #[inline(always)]
    fn sums<const ROWS: usize>(self, rows: [&[[i16; 2]]; ROWS], steps: &[Step]) -> [[i32; PANEL]; ROWS] {
        use bytemuck::cast;
        let mut sums = [[self.splat_i32x8(0); 2]; ROWS];
        for (at, step) in steps.iter().enumerate() {
            let [low, high]: [pulp::i8x16; 2] = cast(*step);
            let weights = [self.convert_i8x16_to_i16x16(low), self.convert_i8x16_to_i16x16(high)];
            for row in 0..ROWS {
                let pair = cast(self.splat_i32x8(cast(rows[row][at])));
                for half in 0..2 {
                    let products = self.multiply_wrapping_add_adjacent_i16x16(pair, weights[half]);
                    sums[row][half] = self.wrapping_add_i32x8(sums[row][half], products);
                }
            }
        }
        let mut plain = [[0; PANEL]; ROWS];
        for row in 0..ROWS {
            plain[row] = cast(sums[row]);
        }
        plain
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kernel_gives_the_product_at_any_shape() {
        let mut random = fastrand::Rng::with_seed(7);
        for round in 0..40 {
            // The first round has the largest sums that there can be.
            let inputs = if round == 0 { 5_120 } else { random.usize(1..90) };
            let (count, outputs) = (random.usize(1..15), random.usize(1..40));
            let mut numbers = |count| -> Vec<f32> {
                (0..count).map(|_| if round == 0 { 1.0 } else { random.f32() * 2.0 - 1.0 }).collect()
            };
            let (rows, weights) = (numbers(count * inputs), numbers(outputs * inputs));
            let (packed, mut quantized) = (Packed::new(&weights, inputs), Quantized::new(inputs, count));
            rows.chunks(inputs).for_each(|row| quantized.push(row, 1.0));
            let (mut best, mut portable) = (vec![0.0; count * outputs], vec![0.0; count * outputs]);
            packed.multiply(&quantized, &mut best, outputs);
            packed.multiply_with(Portable, &quantized, &mut portable, outputs);
            assert_eq!(best, portable);
            for (at, got) in best.iter().enumerate() {
                let (row, weights) =
                    (&rows[at / outputs * inputs..][..inputs], &weights[at % outputs * inputs..]);
                let exact: f32 = row.iter().zip(weights).map(|(value, weight)| value * weight).sum();
                assert!((got - exact).abs() < 0.02 * (inputs as f32).sqrt(), "{got} for {exact}");
            }
        }
    }
}
