//! The backend for any processor. Weights, keys and values are 8-bit, and what multiplies them is 16-bit.

pub mod math;
mod packed;

use std::sync::LazyLock;

use homeport_core::Result;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use self::math::simd;
use self::packed::{Packed, Quantized, TILE_ROWS};
use super::backend::{ATTENTION_SCALE, Backend, HEAD};
use super::checkpoint::Stored;

/// The rows that one thread takes at a time: few enough to stay in its cache.
const BLOCK_ROWS: usize = 10 * TILE_ROWS;

/// Whisper has threads of its own, so that a search on rayon's global pool never queues behind a transcription.
static POOL: LazyLock<ThreadPool> = LazyLock::new(|| {
    let pool = ThreadPoolBuilder::new().thread_name(|number| format!("whisper-{number}"));
    pool.build().expect("the system can start a thread for each core")
});

pub struct Cpu;

pub struct Rows {
    values: Vec<f32>,
    width: usize,
}

pub struct Head {
    keys: Packed,
    values: Packed,
}

impl Rows {
    fn count(&self) -> usize {
        self.values.len() / self.width
    }

    /// Makes a row of `width` from each row, a block at a time on every core.
    fn map(&self, width: usize, work: impl Fn(&[f32], &mut [f32]) + Sync) -> Rows {
        let mut values = vec![0.0; self.count() * width];
        let blocks =
            self.values.par_chunks(BLOCK_ROWS * self.width).zip(values.par_chunks_mut(BLOCK_ROWS * width));
        for_each_block(blocks, |(given, made)| work(given, made));
        Rows { values, width }
    }
}

/// One head's part of each row.
fn head_of(values: &[f32], width: usize, head: usize) -> impl Iterator<Item = &[f32]> + Clone {
    values.chunks_exact(width).map(move |row| &row[head * HEAD..][..HEAD])
}

/// The decoder works on one row at a time, which takes less time than handing it to another thread.
fn for_each_block<B: IndexedParallelIterator>(blocks: B, work: impl Fn(B::Item) + Send + Sync) {
    if blocks.len() > 1 { POOL.install(|| blocks.for_each(work)) } else { blocks.for_each(work) }
}

impl Backend for Cpu {
    type Rows = Rows;
    type Linear = Packed;
    type Memory = Vec<Head>;

    fn rows(&self, values: Vec<f32>, width: usize) -> Result<Rows> {
        Ok(Rows { values, width })
    }

    fn values(&self, rows: Rows) -> Result<Vec<f32>> {
        Ok(rows.values)
    }

    fn append(&self, mut rows: Rows, more: &Rows) -> Result<Rows> {
        rows.values.extend(&more.values);
        Ok(rows)
    }

    fn add(&self, mut rows: Rows, other: &Rows) -> Result<Rows> {
        rows.values.iter_mut().zip(&other.values).for_each(|(value, other)| *value += other);
        Ok(rows)
    }

    fn gelu(&self, mut rows: Rows) -> Result<Rows> {
        for_each_block(rows.values.par_chunks_mut(BLOCK_ROWS * rows.width), |block| simd!(math::gelu(block)));
        Ok(rows)
    }

    fn normalize(&self, rows: &Rows, gain: &Rows, bias: &Rows) -> Result<Rows> {
        Ok(rows.map(rows.width, |given, made| {
            for (given, made) in given.chunks_exact(rows.width).zip(made.chunks_exact_mut(rows.width)) {
                simd!(math::normalize(given, &gain.values, &bias.values, made));
            }
        }))
    }

    fn linear(&self, weights: &Stored<'_>, bias: Vec<f32>) -> Result<Packed> {
        Packed::read(weights, &bias)
    }

    fn apply(&self, linear: &Packed, rows: &Rows) -> Result<Rows> {
        Ok(rows.map(linear.outputs, |given, made| {
            let mut quantized = Quantized::new(rows.width, given.len() / rows.width);
            given.chunks_exact(rows.width).for_each(|row| quantized.push(row, 1.0));
            linear.multiply(&quantized, made, linear.outputs);
        }))
    }

    fn weights_of(&self, linear: &Packed, output: usize) -> Result<Rows> {
        let values = linear.row(output);
        Ok(Rows { width: values.len(), values })
    }

    fn memory(&self, keys: &Rows, values: &Rows) -> Result<Vec<Head>> {
        let (count, width) = (keys.count(), keys.width);
        let pack = |head| {
            // Taking away the mean key changes no attention, and leaves the 8 bits for what differs.
            let (head_keys, mut mean) = (head_of(&keys.values, width, head), [0.0; HEAD]);
            head_keys.clone().for_each(|key| math::add_scaled(&mut mean, key, 1.0 / count as f32));
            let mut rows = vec![0.0; count * HEAD];
            for (row, key) in rows.chunks_exact_mut(HEAD).zip(head_keys) {
                row.copy_from_slice(key);
                math::add_scaled(row, &mean, -1.0);
            }
            let keys = Packed::new(&rows, HEAD);
            for (position, value) in head_of(&values.values, width, head).enumerate() {
                value
                    .iter()
                    .enumerate()
                    .for_each(|(channel, value)| rows[channel * count + position] = *value);
            }
            Head { keys, values: Packed::new(&rows, count) }
        };
        Ok(POOL.install(|| (0..width / HEAD).into_par_iter().map(pack).collect()))
    }

    fn attend(&self, queries: &Rows, memory: &Vec<Head>) -> Result<Rows> {
        let (width, positions) = (queries.width, memory[0].keys.outputs);
        Ok(queries.map(width, |given, made| {
            let rows = TILE_ROWS.min(given.len() / width);
            let (mut queries, mut shares) = (Quantized::new(HEAD, rows), Quantized::new(positions, rows));
            let mut scores = vec![0.0; rows * positions];
            for (index, head) in memory.iter().enumerate() {
                for (given, made) in given.chunks(rows * width).zip(made.chunks_mut(rows * width)) {
                    queries.clear();
                    head_of(given, width, index).for_each(|query| queries.push(query, ATTENTION_SCALE));
                    head.keys.multiply(&queries, &mut scores, positions);
                    shares.clear();
                    for scores in scores.chunks_exact_mut(positions).take(given.len() / width) {
                        shares.push_softmax(scores);
                    }
                    head.values.multiply(&shares, &mut made[index * HEAD..], width);
                }
            }
        }))
    }

    fn attention(&self, query: &Rows, memory: &Vec<Head>, head: usize) -> Result<Rows> {
        let (keys, mut quantized) = (&memory[head].keys, Quantized::new(HEAD, 1));
        quantized.push(&query.values[head * HEAD..][..HEAD], ATTENTION_SCALE);
        let mut values = vec![0.0; keys.outputs];
        keys.multiply(&quantized, &mut values, keys.outputs);
        math::softmax(&mut values);
        Ok(Rows { values, width: keys.outputs })
    }

    fn attend_once(&self, query: &Rows, keys: &Rows, values: &Rows) -> Result<Rows> {
        let (width, mut shares) = (query.width, vec![0.0; keys.count()]);
        let mut made = vec![0.0; width];
        for (head, (query, made)) in
            query.values.chunks_exact(HEAD).zip(made.chunks_exact_mut(HEAD)).enumerate()
        {
            simd!({
                for (share, key) in shares.iter_mut().zip(head_of(&keys.values, width, head)) {
                    *share = math::dot(query, key) * ATTENTION_SCALE;
                }
                math::softmax(&mut shares);
                for (share, value) in shares.iter().zip(head_of(&values.values, width, head)) {
                    math::add_scaled(made, value, *share);
                }
            });
        }
        Ok(Rows { values: made, width })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_rows_go_to_whispers_own_threads_and_one_stays_with_the_caller() {
        for (count, is_on_pool) in [(1, false), (4 * BLOCK_ROWS, true)] {
            Rows { values: vec![0.0; count], width: 1 }.map(1, |_, _| {
                assert_eq!(POOL.current_thread_index().is_some(), is_on_pool);
                assert_eq!(rayon::current_thread_index().is_some(), is_on_pool);
            });
        }
    }
}
