//! The arithmetic that the network is written in, so that it runs on a CPU or a GPU alike.

use homeport_core::Result;

use super::checkpoint::Stored;

/// The width of an attention head, in every size of Whisper.
pub const HEAD: usize = 64;
pub const ATTENTION_SCALE: f32 = 0.125;
pub const NORM_EPSILON: f32 = 1e-5;

pub trait Backend: Send + Sync + 'static {
    /// A matrix with one row for each position.
    type Rows: Send + Sync;
    /// Weights with one row for each output, and their bias.
    type Linear: Send + Sync;
    /// Keys and values, laid out to be attended to many times.
    type Memory;

    fn rows(&self, values: Vec<f32>, width: usize) -> Result<Self::Rows>;
    fn values(&self, rows: Self::Rows) -> Result<Vec<f32>>;
    fn append(&self, rows: Self::Rows, more: &Self::Rows) -> Result<Self::Rows>;
    fn add(&self, rows: Self::Rows, other: &Self::Rows) -> Result<Self::Rows>;
    fn gelu(&self, rows: Self::Rows) -> Result<Self::Rows>;
    fn normalize(&self, rows: &Self::Rows, gain: &Self::Rows, bias: &Self::Rows) -> Result<Self::Rows>;

    fn linear(&self, weights: &Stored<'_>, bias: Vec<f32>) -> Result<Self::Linear>;
    fn apply(&self, linear: &Self::Linear, rows: &Self::Rows) -> Result<Self::Rows>;
    /// The weights of one output, which for the output layer are that token's embedding.
    fn weights_of(&self, linear: &Self::Linear, output: usize) -> Result<Self::Rows>;

    fn memory(&self, keys: &Self::Rows, values: &Self::Rows) -> Result<Self::Memory>;
    fn attend(&self, queries: &Self::Rows, memory: &Self::Memory) -> Result<Self::Rows>;
    /// How much one head of a single query attends to each position.
    fn attention(&self, query: &Self::Rows, memory: &Self::Memory, head: usize) -> Result<Self::Rows>;
    /// [`Backend::attend`] for a single query, to keys and values that are used only once.
    fn attend_once(&self, query: &Self::Rows, keys: &Self::Rows, values: &Self::Rows) -> Result<Self::Rows> {
        self.attend(query, &self.memory(keys, values)?)
    }
}
