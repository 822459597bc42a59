//! Recordings, transcription, the speech model's download and the language model's client.

mod chat;
mod download;
mod library;
mod whisper;

use homeport_testkit::{Home, home};

/// Reads `recordings/` in its state folder, and has no hub to download from.
fn home_with(speech: &str) -> Home {
    let home = home!().env("HF_ENDPOINT", "http://127.0.0.1:0").env("NO_PROXY", "127.0.0.1");
    home.config(&format!("[voicememos]\npath = \"recordings\"\n[speech]\n{speech}"));
    home
}

/// A .wav file of mono 16-bit samples.
fn wav(rate: u32, samples: impl Iterator<Item = i16>) -> Vec<u8> {
    let data: Vec<u8> = samples.flat_map(i16::to_le_bytes).collect();
    let size = data.len() as u32;
    let format = [16, 1 << 16 | 1, rate, 2 * rate, 16 << 16 | 2].map(u32::to_le_bytes).concat();
    [b"RIFF", &(size + 36).to_le_bytes()[..], b"WAVEfmt ", &format, b"data", &size.to_le_bytes(), &data]
        .concat()
}
