//! Whisper's encoder and decoder, on any backend.

use homeport_core::Result;
use homeport_core::recordings::Observer;

use super::backend::{Backend, HEAD};
use super::checkpoint::Checkpoint;
use super::features::{TICK, WINDOW};
use super::vocabulary::Token;

/// The most tokens that the decoder can be fed for one window.
pub const MAX_TOKENS: usize = 448;

pub trait SpeechModel: Send + Sync {
    /// Encodes a window's spectrogram.
    fn encode(&self, spectrogram: &[f32], observer: Observer<'_>) -> Result<Box<dyn Decoder + '_>>;
}

pub trait Decoder {
    fn feed(&mut self, token: Token) -> Result<Prediction>;
}

pub struct Prediction {
    /// For each token that could come next.
    pub logits: Vec<f32>,
    /// For each alignment head, its attention to each tick.
    pub attention: Vec<Vec<f32>>,
}

pub struct Network<B: Backend> {
    backend: B,
    width: usize,
    convolutions: [B::Linear; 2],
    audio_positions: B::Rows,
    encoder: Vec<(Attention<B>, FeedForward<B>)>,
    encoder_norm: Norm<B>,
    tokens: B::Linear,
    token_positions: Vec<f32>,
    decoder: Vec<DecoderLayer<B>>,
    decoder_norm: Norm<B>,
}

struct DecoderLayer<B: Backend> {
    to_text: Attention<B>,
    to_audio: Attention<B>,
    feed_forward: FeedForward<B>,
    alignment_heads: Vec<usize>,
}

struct Attention<B: Backend> {
    norm: Norm<B>,
    query: B::Linear,
    key: B::Linear,
    value: B::Linear,
    output: B::Linear,
}

struct FeedForward<B: Backend> {
    norm: Norm<B>,
    widen: B::Linear,
    narrow: B::Linear,
}

struct Norm<B: Backend> {
    gain: B::Rows,
    bias: B::Rows,
}

impl<B: Backend> SpeechModel for Network<B> {
    fn encode(&self, spectrogram: &[f32], observer: Observer<'_>) -> Result<Box<dyn Decoder + '_>> {
        let backend = &self.backend;
        let bands = spectrogram.len() / (2 * WINDOW / TICK);
        let frames = backend.values(self.convolve(&self.convolutions[0], spectrogram, bands, 1)?)?;
        let ticks = self.convolve(&self.convolutions[1], &frames, self.width, 2)?;
        let mut state = backend.add(ticks, &self.audio_positions)?;
        for (attention, feed_forward) in &self.encoder {
            observer.go_on()?;
            let normal = self.normalize(&attention.norm, &state)?;
            let queries = backend.apply(&attention.query, &normal)?;
            let attended = backend.attend(&queries, &self.memorize(attention, &normal)?)?;
            state = backend.add(state, &backend.apply(&attention.output, &attended)?)?;
            state = self.feed_forward(feed_forward, state)?;
        }
        let encoded = self.normalize(&self.encoder_norm, &state)?;
        let audio = self
            .decoder
            .iter()
            .map(|layer| self.memorize(&layer.to_audio, &encoded))
            .collect::<Result<_>>()?;
        let text = self.decoder.iter().map(|_| None).collect();
        Ok(Box::new(Decoding { network: self, audio, text, position: 0 }))
    }
}

struct Decoding<'a, B: Backend> {
    network: &'a Network<B>,
    audio: Vec<B::Memory>,
    /// For each layer, the keys and values of the tokens so far.
    text: Vec<Option<(B::Rows, B::Rows)>>,
    position: usize,
}

impl<B: Backend> Decoder for Decoding<'_, B> {
    fn feed(&mut self, token: Token) -> Result<Prediction> {
        let (network @ Network { backend, width, .. }, mut attention) = (self.network, Vec::new());
        let position =
            backend.rows(network.token_positions[self.position * width..][..*width].to_vec(), *width)?;
        self.position += 1;
        let mut state = backend.add(position, &backend.weights_of(&network.tokens, token)?)?;
        for ((layer, audio), text) in network.decoder.iter().zip(&self.audio).zip(&mut self.text) {
            let DecoderLayer { to_text, to_audio, feed_forward, alignment_heads } = layer;
            let normal = network.normalize(&to_text.norm, &state)?;
            let (key, value) =
                (backend.apply(&to_text.key, &normal)?, backend.apply(&to_text.value, &normal)?);
            let so_far = match text.take() {
                Some((keys, values)) => (backend.append(keys, &key)?, backend.append(values, &value)?),
                None => (key, value),
            };
            let (keys, values) = text.insert(so_far);
            let attended = backend.attend_once(&backend.apply(&to_text.query, &normal)?, keys, values)?;
            state = backend.add(state, &backend.apply(&to_text.output, &attended)?)?;

            let query = backend.apply(&to_audio.query, &network.normalize(&to_audio.norm, &state)?)?;
            for &head in alignment_heads {
                attention.push(backend.attention(&query, audio, head)?);
            }
            state = backend.add(state, &backend.apply(&to_audio.output, &backend.attend(&query, audio)?)?)?;
            state = network.feed_forward(feed_forward, state)?;
        }
        let logits = backend.apply(&network.tokens, &network.normalize(&network.decoder_norm, &state)?)?;
        Ok(Prediction {
            logits: backend.values(logits)?,
            attention: attention.into_iter().map(|head| backend.values(head)).collect::<Result<_>>()?,
        })
    }
}

impl<B: Backend> Network<B> {
    pub fn load(
        backend: B,
        checkpoint: &Checkpoint,
        alignment_heads: &[(usize, usize)],
        observer: Observer<'_>,
    ) -> Result<Self> {
        let (shape, width) = (&checkpoint.shape, checkpoint.shape.d_model);
        let load = Loader { backend: &backend, checkpoint, width, observer };
        let encoder = (0..shape.encoder_layers).map(|index| {
            let layer = format!("encoder.layers.{index}");
            Ok((load.attention(&format!("{layer}.self_attn"))?, load.feed_forward(&layer)?))
        });
        let decoder = (0..shape.decoder_layers).map(|index| {
            let layer = format!("decoder.layers.{index}");
            let heads =
                alignment_heads.iter().filter(|&&(layer, head)| layer == index && head < width / HEAD);
            Ok(DecoderLayer {
                to_text: load.attention(&format!("{layer}.self_attn"))?,
                to_audio: load.attention(&format!("{layer}.encoder_attn"))?,
                feed_forward: load.feed_forward(&layer)?,
                alignment_heads: heads.map(|&(_, head)| head).collect(),
            })
        });
        Ok(Self {
            width,
            convolutions: [
                load.linear("encoder.conv1", width, shape.num_mel_bins.saturating_mul(3))?,
                load.linear("encoder.conv2", width, 3 * width)?,
            ],
            audio_positions: load.rows("encoder.embed_positions.weight", WINDOW / TICK)?,
            encoder: encoder.collect::<Result<_>>()?,
            encoder_norm: load.norm("encoder.layer_norm")?,
            tokens: load.unbiased("decoder.embed_tokens", shape.vocab_size)?,
            token_positions: checkpoint
                .matrix("decoder.embed_positions.weight", MAX_TOKENS, width)?
                .read_all()?,
            decoder: decoder.collect::<Result<_>>()?,
            decoder_norm: load.norm("decoder.layer_norm")?,
            backend,
        })
    }

    /// A convolution three rows wide, as a linear layer over each row and its neighbours.
    fn convolve(&self, kernel: &B::Linear, rows: &[f32], width: usize, stride: usize) -> Result<B::Rows> {
        let mut gathered = vec![[0.0; 3]; rows.len() / stride];
        for (index, slots) in gathered.chunks_exact_mut(width).enumerate() {
            for tap in 0..3 {
                let row =
                    (index * stride + tap).checked_sub(1).and_then(|row| rows.chunks_exact(width).nth(row));
                slots.iter_mut().zip(row.unwrap_or_default()).for_each(|(slot, value)| slot[tap] = *value);
            }
        }
        let gathered = self.backend.rows(gathered.into_flattened(), 3 * width)?;
        self.backend.gelu(self.backend.apply(kernel, &gathered)?)
    }

    fn memorize(&self, attention: &Attention<B>, rows: &B::Rows) -> Result<B::Memory> {
        let backend = &self.backend;
        backend.memory(&backend.apply(&attention.key, rows)?, &backend.apply(&attention.value, rows)?)
    }

    fn feed_forward(&self, layer: &FeedForward<B>, state: B::Rows) -> Result<B::Rows> {
        let backend = &self.backend;
        let wide = backend.gelu(backend.apply(&layer.widen, &self.normalize(&layer.norm, &state)?)?)?;
        backend.add(state, &backend.apply(&layer.narrow, &wide)?)
    }

    fn normalize(&self, norm: &Norm<B>, rows: &B::Rows) -> Result<B::Rows> {
        self.backend.normalize(rows, &norm.gain, &norm.bias)
    }
}

struct Loader<'a, B> {
    backend: &'a B,
    checkpoint: &'a Checkpoint,
    width: usize,
    observer: Observer<'a>,
}

impl<B: Backend> Loader<'_, B> {
    fn attention(&self, name: &str) -> Result<Attention<B>> {
        self.observer.go_on()?;
        let square = |part: &str| self.linear(&format!("{name}.{part}"), self.width, self.width);
        Ok(Attention {
            norm: self.norm(&format!("{name}_layer_norm"))?,
            query: square("q_proj")?,
            key: self.unbiased(&format!("{name}.k_proj"), self.width)?,
            value: square("v_proj")?,
            output: square("out_proj")?,
        })
    }

    fn feed_forward(&self, layer: &str) -> Result<FeedForward<B>> {
        Ok(FeedForward {
            norm: self.norm(&format!("{layer}.final_layer_norm"))?,
            widen: self.linear(&format!("{layer}.fc1"), 4 * self.width, self.width)?,
            narrow: self.linear(&format!("{layer}.fc2"), self.width, 4 * self.width)?,
        })
    }

    fn norm(&self, name: &str) -> Result<Norm<B>> {
        Ok(Norm {
            gain: self.rows(&format!("{name}.weight"), 1)?,
            bias: self.rows(&format!("{name}.bias"), 1)?,
        })
    }

    fn linear(&self, name: &str, outputs: usize, inputs: usize) -> Result<B::Linear> {
        let bias = self.checkpoint.matrix(&format!("{name}.bias"), 1, outputs)?.read_all()?;
        self.backend.linear(&self.checkpoint.matrix(&format!("{name}.weight"), outputs, inputs)?, bias)
    }

    fn unbiased(&self, name: &str, outputs: usize) -> Result<B::Linear> {
        let weights = self.checkpoint.matrix(&format!("{name}.weight"), outputs, self.width)?;
        self.backend.linear(&weights, vec![0.0; outputs])
    }

    fn rows(&self, name: &str, count: usize) -> Result<B::Rows> {
        self.backend.rows(self.checkpoint.matrix(name, count, self.width)?.read_all()?, self.width)
    }
}
