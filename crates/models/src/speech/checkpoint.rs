//! Reads a Whisper model in Hugging Face's layout, a few rows at a time.

use std::collections::HashMap;
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use half::{bf16, f16};
use homeport_core::{Error, Result};
use homeport_system::files;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::backend::HEAD;

pub const CONFIG: &str = "config.json";
pub const GENERATION: &str = "generation_config.json";
pub const VOCABULARY: &str = "vocab.json";
pub const WEIGHTS: &str = "model.safetensors";
const MAX_INDEX_BYTES: u64 = 4 << 20;

pub struct Checkpoint {
    pub shape: Shape,
    folder: PathBuf,
    file: File,
    index: HashMap<String, Value>,
    data: Range<u64>,
}

#[derive(Deserialize)]
pub struct Shape {
    pub d_model: usize,
    pub num_mel_bins: usize,
    pub vocab_size: usize,
    pub encoder_layers: usize,
    pub decoder_layers: usize,
}

/// A stored matrix. A vector is one row.
pub struct Stored<'a> {
    checkpoint: &'a Checkpoint,
    start: u64,
    number: Number,
    pub rows: usize,
    pub width: usize,
}

#[derive(Clone, Copy, Deserialize)]
enum Number {
    F32,
    F16,
    #[serde(rename = "BF16")]
    Bf16,
}

impl Number {
    fn bytes(self) -> usize {
        if matches!(self, Number::F32) { 4 } else { 2 }
    }
}

impl Checkpoint {
    pub fn open(folder: &Path) -> Result<Self> {
        let shape: Shape = read_json(folder, CONFIG)?;
        if shape.d_model == 0 || !shape.d_model.is_multiple_of(HEAD) {
            return Err(unusable(folder, CONFIG));
        }
        let open = || {
            let file = File::open(folder.join(WEIGHTS)).ok()?;
            let mut size = [0; 8];
            file.read_exact_at(&mut size, 0).ok()?;
            let size = Some(u64::from_le_bytes(size)).filter(|size| *size <= MAX_INDEX_BYTES)?;
            let mut index = vec![0; size as usize];
            file.read_exact_at(&mut index, 8).ok()?;
            let (index, data) = (serde_json::from_slice(&index).ok()?, 8 + size..file.metadata().ok()?.len());
            Some(Self { shape, folder: folder.to_owned(), file, index, data })
        };
        open().ok_or_else(|| unusable(folder, WEIGHTS))
    }

    /// Fails unless the tensor holds `rows` times `width` numbers.
    pub fn matrix(&self, name: &str, rows: usize, width: usize) -> Result<Stored<'_>> {
        let find = || {
            let entry = self.index.get(&format!("model.{name}"))?;
            let number = Number::deserialize(&entry["dtype"]).ok()?;
            let [start, end] = <[u64; 2]>::deserialize(&entry["data_offsets"]).ok()?;
            let bytes = rows.checked_mul(width)?.checked_mul(number.bytes())? as u64;
            let fits =
                bytes > 0 && end.checked_sub(start)? == bytes && end <= self.data.end - self.data.start;
            fits.then(|| Stored { checkpoint: self, start: self.data.start + start, number, rows, width })
        };
        find().ok_or_else(|| unusable(&self.folder, WEIGHTS))
    }
}

impl Stored<'_> {
    pub fn read_all(&self) -> Result<Vec<f32>> {
        let mut values = Vec::new();
        self.read(0..self.rows, &mut values).map(|()| values)
    }

    pub fn read(&self, rows: Range<usize>, values: &mut Vec<f32>) -> Result<()> {
        let start = self.start + (rows.start * self.width * self.number.bytes()) as u64;
        let read = |bytes: &mut [u8]| {
            let Checkpoint { file, folder, .. } = self.checkpoint;
            file.read_exact_at(bytes, start)
                .map_err(|cause| files::failure("read", &folder.join(WEIGHTS), &cause))
        };
        values.resize(rows.len() * self.width, 0.0);
        let widen: fn(u16) -> f32 = match self.number {
            Number::F32 => return read(bytemuck::cast_slice_mut(values)),
            Number::F16 => |bits| f16::from_bits(bits).to_f32(),
            Number::Bf16 => |bits| bf16::from_bits(bits).to_f32(),
        };
        let mut narrow = vec![0; values.len()];
        read(bytemuck::cast_slice_mut(&mut narrow))?;
        values.iter_mut().zip(narrow).for_each(|(value, bits)| *value = widen(bits));
        Ok(())
    }
}

pub fn read_json<T: DeserializeOwned>(folder: &Path, name: &str) -> Result<T> {
    let text = files::read_text(&folder.join(name))?;
    text.and_then(|text| serde_json::from_str(&text).ok()).ok_or_else(|| unusable(folder, name))
}

pub fn unusable(folder: &Path, name: &str) -> Error {
    Error::unavailable(format!(
        "{} is missing, damaged or not from a Whisper model. The folder needs {CONFIG}, {GENERATION}, {VOCABULARY} \
         and {WEIGHTS}, all from one model; download them again.",
        folder.join(name).display()
    ))
}
