//! Picks the tokens of one window, greedily and by Whisper's rules for timestamps.

use std::collections::HashSet;
use std::ops::Range;

use homeport_core::Result;
use homeport_core::recordings::Observer;

use super::cpu::math::softmax;
use super::network::{Decoder, MAX_TOKENS, Prediction};
use super::vocabulary::{Token, Vocabulary};

/// From this chance of "no speech" on, the decoder may be making words out of noise.
const DOUBTFUL: f32 = 0.3;
/// From this chance on, the window counts as noise unless a language is clearly detected.
const NO_SPEECH: f32 = 0.6;
const CLEAR_LANGUAGE: f32 = 0.85;
/// Text that the decoder invents from noise is a stock phrase or a loop, with fewer distinct tokens than this.
const SUBSTANTIAL_TOKENS: usize = 12;
/// The mean log probability above which decoded text is trusted.
const CONFIDENT: f32 = -0.8;
const LATEST_FIRST_TICK: usize = 50;
/// Room is left for the prompt.
const MOST_PICKS: usize = MAX_TOKENS - 4;

/// A token, and where the decoder looked as it chose it.
pub struct Pick {
    pub token: Token,
    chance: f32,
    pub attention: Vec<Vec<f32>>,
}

pub struct Decoded {
    /// The text tokens to keep, and then the token that followed them.
    pub picks: Vec<Pick>,
    pub ending: Ending,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Ending {
    /// The text ends at this tick, and the decoder heard no more.
    Complete(usize),
    /// The text ends at this tick, and more speech follows.
    Continues(usize),
    /// The text runs to the end of the window.
    Open,
    /// The decoder was stopped in the middle of a phrase.
    Stopped,
}

#[derive(Clone)]
pub struct Language {
    pub code: String,
    /// The language changes only if a window gives another one a probability above this.
    threshold: f32,
}

impl Language {
    pub fn new(given: Option<&str>) -> Self {
        Self { code: given.unwrap_or("en").to_owned(), threshold: given.map_or(0.0, |_| f32::INFINITY) }
    }
}

/// `None` if the window holds no speech, and then `language` stays as it is.
pub fn decode(
    decoder: &mut dyn Decoder,
    vocabulary: &Vocabulary,
    language: &mut Language,
    observer: Observer<'_>,
) -> Result<Option<Decoded>> {
    let mut next = decoder.feed(vocabulary.start)?;
    let mut chances = next.logits.clone();
    softmax(&mut chances);
    let no_speech = chances[vocabulary.no_speech()];
    let likeliest = vocabulary.languages().max_by(|a, b| chances[a.1].total_cmp(&chances[b.1]));
    let (code, certainty) =
        likeliest.map_or(("en", 0.0), |(code, token)| (code, chances[token] / (1.0 - no_speech).max(0.01)));
    let is_clear = certainty > CLEAR_LANGUAGE;
    if no_speech > NO_SPEECH && !is_clear {
        return Ok(None);
    }
    let mut heard = language.clone();
    if certainty > language.threshold {
        heard = Language { code: code.to_owned(), threshold: certainty.min(CLEAR_LANGUAGE) };
    }
    for token in vocabulary.prompt(&heard.code)? {
        next = decoder.feed(token)?;
    }
    let decoded = write(decoder, next, vocabulary, observer)?;

    let text = &decoded.picks[..decoded.picks.len() - 1];
    let is_substantial =
        text.iter().map(|pick| pick.token).collect::<HashSet<_>>().len() >= SUBSTANTIAL_TOKENS;
    let is_confident = text.iter().map(|pick| pick.chance.ln()).sum::<f32>() > CONFIDENT * text.len() as f32;
    if no_speech > DOUBTFUL && !is_substantial && !(is_clear && is_confident) {
        return Ok(None);
    }
    *language = heard;
    Ok(Some(decoded))
}

fn write(
    decoder: &mut dyn Decoder,
    mut next: Prediction,
    vocabulary: &Vocabulary,
    observer: Observer<'_>,
) -> Result<Decoded> {
    let (mut picks, mut text) = (Vec::<Pick>::new(), Vec::new());
    loop {
        observer.go_on()?;
        let Prediction { mut logits, attention } = next;
        let token = choose(&mut logits, &picks, vocabulary);
        softmax(&mut logits);
        picks.push(Pick { token, chance: logits[token], attention });
        if token == vocabulary.end || picks.len() == MOST_PICKS {
            return Ok(conclude(picks, vocabulary));
        }
        if token < vocabulary.end {
            text.push(token);
            if let Some(kept) = loop_start(&text) {
                picks.retain(|pick| pick.token < vocabulary.end);
                picks.truncate(kept + 1);
                return Ok(Decoded { picks, ending: Ending::Stopped });
            }
        }
        next = decoder.feed(token)?;
    }
}

/// Each phrase is a timestamp, text and a later timestamp.
fn choose(logits: &mut [f32], picks: &[Pick], vocabulary: &Vocabulary) -> Token {
    let (end, zero, size) = (vocabulary.end, vocabulary.first_timestamp(), logits.len());
    for &token in vocabulary.suppress_tokens.iter().filter(|&&token| token < end) {
        logits[token] = f32::NEG_INFINITY;
    }
    let best = |among: Range<Token>| {
        let greatest = logits[among.clone()].iter().copied().fold(f32::NEG_INFINITY, f32::max);
        among.into_iter().find(|&token| logits[token] == greatest).unwrap_or(end)
    };
    let latest = picks.iter().map(|pick| pick.token).rfind(|&token| token >= zero).unwrap_or(zero);
    let (other, times) = match picks {
        [] => return best(zero..zero + LATEST_FIRST_TICK + 1),
        [.., before, last] if last.token >= zero && before.token < zero => (end, latest..size),
        [.., last] if last.token >= zero => return best(0..end + 1),
        _ => (best(0..end + 1), latest + 1..size),
    };
    // A time is spread over many tokens, so their chances count together.
    let odds_of_a_time: f32 = logits[times.clone()].iter().map(|logit| (logit - logits[other]).exp()).sum();
    if odds_of_a_time > 1.0 { best(times) } else { other }
}

/// Where the text starts to loop, which is a sign that decoding has failed.
fn loop_start(text: &[Token]) -> Option<usize> {
    const FEWEST_ROUNDS: usize = 5;
    const FEWEST_TOKENS: usize = 40;
    (1..=text.len() / FEWEST_ROUNDS).find_map(|period| {
        let start = text.len().checked_sub((period * FEWEST_ROUNDS).max(FEWEST_TOKENS))?;
        (text[start..text.len() - period] == text[start + period..]).then_some(start + period)
    })
}

fn conclude(mut picks: Vec<Pick>, vocabulary: &Vocabulary) -> Decoded {
    let is_text = |pick: &Pick| pick.token < vocabulary.end;
    let tick = |pick: &Pick| pick.token.checked_sub(vocabulary.first_timestamp());
    let finished = picks.last().is_some_and(|pick| pick.token == vocabulary.end);
    let closing = (1..picks.len())
        .rev()
        .find_map(|at| Some((at, tick(&picks[at]).filter(|_| is_text(&picks[at - 1]))?)));
    let ending = match closing {
        Some((at, tick)) => {
            let is_complete = finished && at + 2 == picks.len();
            // A phrase that is left open is heard again, whole, in the next window.
            picks.truncate(at + 1);
            if is_complete { Ending::Complete(tick) } else { Ending::Continues(tick) }
        }
        None if finished => Ending::Open,
        None => Ending::Stopped,
    };
    let following = picks.pop();
    picks.retain(is_text);
    picks.extend(following);
    Decoded { picks, ending }
}

#[cfg(test)]
mod tests {
    use super::*;

    const END: Token = 10;
    const ZERO: Token = 14;

    /// Always sure of the next token in its script, which it goes round and round.
    struct Scripted(std::iter::Cycle<std::vec::IntoIter<Token>>);

    impl Decoder for Scripted {
        fn feed(&mut self, _: Token) -> Result<Prediction> {
            let mut logits = vec![0.0; ZERO + 1_501];
            logits[self.0.next().unwrap()] = 30.0;
            Ok(Prediction { logits, attention: Vec::new() })
        }
    }

    fn check(script: &[Token], expected: Option<(&[Token], Ending)>) {
        let vocabulary = serde_json::json!({
            "decoder_start_token_id": 11, "eos_token_id": END, "no_timestamps_token_id": 13,
            "suppress_tokens": [], "alignment_heads": [],
        });
        let (vocabulary, script) = (serde_json::from_value(vocabulary).unwrap(), script.to_vec());
        let mut decoder = Scripted(script.into_iter().cycle());
        let decoded = decode(&mut decoder, &vocabulary, &mut Language::new(None), Observer::NONE).unwrap();
        let got = decoded.map(|Decoded { picks, ending }| {
            (picks[..picks.len() - 1].iter().map(|pick| pick.token).collect(), ending)
        });
        assert_eq!(got, expected.map(|(text, ending)| (text.to_vec(), ending)));
    }

    #[test]
    fn a_window_keeps_whole_phrases_and_no_loop() {
        check(&[12], None);
        check(&[ZERO, 1, 2, ZERO + 90, END], Some((&[1, 2], Ending::Complete(90))));
        check(&[ZERO, 1, ZERO + 90, ZERO + 95, 2, 3, END], Some((&[1], Ending::Continues(90))));
        check(&[ZERO, 1, 2, END], Some((&[1, 2], Ending::Open)));
        check(&[ZERO, END], Some((&[], Ending::Open)));
        check(&[&[ZERO, 7][..], &[1, 2].repeat(200)].concat(), Some((&[7, 1, 2], Ending::Stopped)));
    }
}
