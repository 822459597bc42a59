//! The backend for Metal, through candle.

use candle_core::{Device, Module, Tensor};
use candle_nn::ops::{layer_norm, softmax_last_dim};
use homeport_core::recordings::Observer;
use homeport_core::{Error, OrLog, Result};

use super::backend::{ATTENTION_SCALE, Backend, HEAD, NORM_EPSILON};
use super::checkpoint::{Checkpoint, Stored};
use super::cpu::Cpu;
use super::network::{Network, SpeechModel};

pub struct Gpu(Device);

/// `None` unless Metal starts, computes what the CPU does, and has room for the model.
#[cfg_attr(not(all(target_os = "macos", target_arch = "aarch64")), expect(dead_code))]
pub fn on_metal(
    checkpoint: &Checkpoint,
    alignment_heads: &[(usize, usize)],
    observer: Observer<'_>,
) -> Option<Box<dyn SpeechModel>> {
    // candle panics where there is no device, as in a virtual machine.
    let gpu = std::panic::catch_unwind(|| {
        Some(Gpu(Device::new_metal(0).ok()?)).filter(|gpu| agrees_with_cpu(gpu, checkpoint))
    });
    let gpu = gpu.ok().flatten().ok_or_else(|| Error::unavailable("Metal is missing or computes wrongly."));
    let network = gpu.and_then(|gpu| Network::load(gpu, checkpoint, alignment_heads, observer));
    Some(Box::new(network.or_log("loading the speech model on Metal")?))
}

fn agrees_with_cpu(gpu: &Gpu, checkpoint: &Checkpoint) -> bool {
    let (Ok(got), Ok(expected)) = (exercise(gpu, checkpoint), exercise(&Cpu, checkpoint)) else {
        return false;
    };
    got.iter().zip(&expected).all(|(got, expected)| is_close(got, expected))
}

/// The results of every operation, on a few made-up rows.
fn exercise<B: Backend>(backend: &B, checkpoint: &Checkpoint) -> Result<Vec<Vec<f32>>> {
    let width = checkpoint.shape.d_model;
    let wave = |count: usize, pitch: f32| -> Vec<f32> {
        (0..count * width).map(|at| (at as f32 * pitch).sin()).collect()
    };
    let rows = |count, pitch| backend.rows(wave(count, pitch), width);
    let weights = checkpoint.matrix("encoder.layers.0.self_attn.v_proj.weight", width, width)?;
    let linear = backend.linear(&weights, wave(1, 0.2))?;
    let (query, keys) = (rows(1, 0.7)?, backend.append(rows(8, 0.7)?, &rows(1, 0.3)?)?);
    let values = backend.gelu(backend.apply(&linear, &backend.normalize(&keys, &query, &rows(1, 0.4)?)?)?)?;
    let memory = backend.memory(&keys, &values)?;
    let results = [
        backend.attend(&keys, &memory)?,
        backend.attend_once(&query, &keys, &values)?,
        backend.attention(&query, &memory, width / HEAD - 1)?,
        backend.add(backend.apply(&linear, &query)?, &backend.weights_of(&linear, 1)?)?,
    ];
    results.into_iter().map(|result| backend.values(result)).collect()
}

/// Within what 8-bit weights explain.
fn is_close(got: &[f32], expected: &[f32]) -> bool {
    let error: f32 = got.iter().zip(expected).map(|(got, expected)| (got - expected).powi(2)).sum();
    got.len() == expected.len() && error <= 0.01 * expected.iter().map(|value| value * value).sum::<f32>()
}

fn run<T>(work: impl FnOnce() -> candle_core::Result<T>) -> Result<T> {
    work().map_err(|cause| {
        Error::unavailable(format!(
            "The speech model failed on the GPU: {cause}. Set `gpu = false` under [speech] in config.toml."
        ))
    })
}

/// From `[position, width]` to `[head, position, HEAD]`.
fn by_head(rows: &Tensor) -> candle_core::Result<Tensor> {
    let (count, width) = rows.dims2()?;
    rows.reshape((count, width / HEAD, HEAD))?.transpose(0, 1)?.contiguous()
}

fn shares(queries: &Tensor, keys: &Tensor) -> candle_core::Result<Tensor> {
    softmax_last_dim(&by_head(&(queries * f64::from(ATTENTION_SCALE))?)?.matmul(&keys.t()?)?)
}

impl Backend for Gpu {
    type Rows = Tensor;
    type Linear = candle_nn::Linear;
    type Memory = (Tensor, Tensor);

    fn rows(&self, values: Vec<f32>, width: usize) -> Result<Tensor> {
        let shape = (values.len() / width, width);
        run(|| Tensor::from_vec(values, shape, &self.0))
    }

    fn values(&self, rows: Tensor) -> Result<Vec<f32>> {
        run(|| rows.flatten_all()?.to_vec1())
    }

    fn append(&self, rows: Tensor, more: &Tensor) -> Result<Tensor> {
        run(|| Tensor::cat(&[&rows, more], 0))
    }

    fn add(&self, rows: Tensor, other: &Tensor) -> Result<Tensor> {
        run(|| rows + other)
    }

    fn gelu(&self, rows: Tensor) -> Result<Tensor> {
        run(|| rows.gelu_erf())
    }

    fn normalize(&self, rows: &Tensor, gain: &Tensor, bias: &Tensor) -> Result<Tensor> {
        run(|| layer_norm(rows, &gain.flatten_all()?, &bias.flatten_all()?, NORM_EPSILON))
    }

    fn linear(&self, weights: &Stored<'_>, bias: Vec<f32>) -> Result<Self::Linear> {
        let bias = self.rows(bias, weights.rows)?;
        Ok(candle_nn::Linear::new(self.rows(weights.read_all()?, weights.width)?, Some(bias)))
    }

    fn apply(&self, linear: &Self::Linear, rows: &Tensor) -> Result<Tensor> {
        run(|| linear.forward(rows))
    }

    fn weights_of(&self, linear: &Self::Linear, output: usize) -> Result<Tensor> {
        run(|| linear.weight().narrow(0, output, 1))
    }

    fn memory(&self, keys: &Tensor, values: &Tensor) -> Result<Self::Memory> {
        run(|| Ok((by_head(keys)?, by_head(values)?)))
    }

    fn attend(&self, queries: &Tensor, (keys, values): &Self::Memory) -> Result<Tensor> {
        run(|| shares(queries, keys)?.matmul(values)?.transpose(0, 1)?.reshape(queries.shape()))
    }

    fn attention(&self, query: &Tensor, (keys, _): &Self::Memory, head: usize) -> Result<Tensor> {
        run(|| shares(&query.narrow(1, head * HEAD, HEAD)?, &keys.narrow(0, head, 1)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::speech::checkpoint::{CONFIG, WEIGHTS};

    #[test]
    fn candle_and_the_cpu_backend_agree_on_every_operation() {
        let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(3));
        let config =
            r#"{"d_model":128,"num_mel_bins":80,"vocab_size":1,"encoder_layers":1,"decoder_layers":1}"#;
        std::fs::write(folder.path().join(CONFIG), config).unwrap();
        let weights: Vec<f32> = (0..128 * 128).map(|_| (random.f32() - 0.5) / 4.0).collect();
        let weights = Tensor::from_vec(weights, (128, 128), &Device::Cpu).unwrap();
        for number in [candle_core::DType::F32, candle_core::DType::F16, candle_core::DType::BF16] {
            let (name, stored) =
                ("model.encoder.layers.0.self_attn.v_proj.weight", weights.to_dtype(number).unwrap());
            stored.save_safetensors(name, folder.path().join(WEIGHTS)).unwrap();
            let checkpoint = Checkpoint::open(folder.path()).unwrap();
            let read = checkpoint.matrix(&name["model.".len()..], 128, 128).unwrap().read_all().unwrap();
            assert!(is_close(&read, &weights.flatten_all().unwrap().to_vec1().unwrap()));
            assert!(agrees_with_cpu(&Gpu(Device::Cpu), &checkpoint));
        }
    }
}
