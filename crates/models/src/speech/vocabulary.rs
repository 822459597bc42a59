//! A model's tokens: the bytes of each, and the special ones that steer decoding.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use homeport_core::{Error, Result};
use serde::Deserialize;

use super::checkpoint::{self, GENERATION, VOCABULARY};
use super::features::{TICK, WINDOW};

pub type Token = usize;

/// Text tokens come first, then `end`, then the other special tokens, then one timestamp for each tick.
#[derive(Deserialize)]
pub struct Vocabulary {
    #[serde(rename = "decoder_start_token_id")]
    pub start: Token,
    #[serde(rename = "eos_token_id")]
    pub end: Token,
    no_timestamps_token_id: Token,
    pub suppress_tokens: Vec<Token>,
    /// The layers and heads whose attention follows the speech.
    pub alignment_heads: Vec<(usize, usize)>,
    /// Empty in a model for English alone.
    #[serde(default)]
    lang_to_id: BTreeMap<String, Token>,
    #[serde(default)]
    task_to_id: HashMap<String, Token>,
    #[serde(skip)]
    pieces: Vec<Vec<u8>>,
}

impl Vocabulary {
    pub fn read(folder: &Path, size: usize) -> Result<Self> {
        let vocabulary: Self = checkpoint::read_json(folder, GENERATION)?;
        let Self { start, end, no_timestamps_token_id: last_special, lang_to_id, task_to_id, .. } =
            &vocabulary;
        let special = lang_to_id.values().chain(task_to_id.values()).chain([start, end]).max();
        if size.checked_sub(WINDOW / TICK + 2) != Some(*last_special) || special >= Some(last_special) {
            return Err(checkpoint::unusable(folder, GENERATION));
        }
        let spellings: HashMap<String, Token> = checkpoint::read_json(folder, VOCABULARY)?;
        if spellings.len() < *end {
            return Err(checkpoint::unusable(folder, VOCABULARY));
        }
        let mut pieces = vec![Vec::new(); *end];
        for (spelling, token) in spellings {
            if let Some(piece) = pieces.get_mut(token) {
                piece.extend(spelling.chars().map(byte_of));
            }
        }
        Ok(Self { pieces, ..vocabulary })
    }

    pub fn bytes(&self, token: Token) -> &[u8] {
        self.pieces.get(token).map_or(&[], Vec::as_slice)
    }

    pub fn no_speech(&self) -> Token {
        self.no_timestamps_token_id - 1
    }

    pub fn first_timestamp(&self) -> Token {
        self.no_timestamps_token_id + 1
    }

    pub fn languages(&self) -> impl Iterator<Item = (&str, Token)> {
        self.lang_to_id.iter().map(|(name, token)| (name.trim_matches(['<', '|', '>']), *token))
    }

    /// What follows `start` to ask for a transcript in this language.
    pub fn prompt(&self, language: &str) -> Result<Vec<Token>> {
        match self.languages().find(|(code, _)| *code == language) {
            Some((_, token)) => {
                Ok([token].into_iter().chain(self.task_to_id.get("transcribe").copied()).collect())
            }
            None if language == "en" => Ok(Vec::new()),
            None => Err(Error::invalid(format!(
                "The speech model does not know the language `{language}`. Under [speech] in config.toml, \
                 set `language` to a code such as en or pt, or remove it to have the language detected."
            ))),
        }
    }
}

/// GPT-2 spells printable bytes as themselves, and the others, in order, from U+0100 up.
fn byte_of(letter: char) -> u8 {
    match u32::from(letter) {
        code @ 0x100..=0x120 => (code - 0x100) as u8,
        code @ 0x121..=0x142 => (code - 0x121 + 0x7f) as u8,
        0x143 => 0xad,
        code => code as u8,
    }
}
