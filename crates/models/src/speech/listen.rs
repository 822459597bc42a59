//! Works through audio of any length, holding one window of it at a time.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use homeport_core::Result;
use homeport_core::recordings::{Observer, Progress, Segment, Transcript, TranscriptSource};

use super::Model;
use super::align::{self, Word};
use super::audio::{Audio, RATE};
use super::decode::{Decoded, Ending, Language, decode};
use super::features::{Loudness, TICK, WINDOW, spectrogram};

const TICKS_A_SECOND: usize = RATE / TICK;
/// Quiet that is kept before the first sound, for a soft start of a word.
const LEAD_IN: usize = TICKS_A_SECOND / 2;
/// After a window without speech, its end is heard again: a few words there may have been outweighed by the rest.
const OVERLAP: usize = 5 * TICKS_A_SECOND;
/// How far before a window's end a gap between words is looked for.
const EDGE: usize = 3 * TICKS_A_SECOND;
/// A word that seems longer than this has swallowed speech that the decoder skipped.
const LONGEST_WORD: usize = 2 * TICKS_A_SECOND;

pub fn transcribe(
    mut audio: Audio,
    model: &mut dyn FnMut() -> Result<Arc<Model>>,
    language: Option<&str>,
    observer: Observer<'_>,
) -> Result<Transcript> {
    let mut language = Language::new(language);
    let (mut samples, mut position, mut written) = (Vec::new(), 0, Written::default());
    let (mut reach, mut shortened_at) = (WINDOW, None);
    loop {
        observer.go_on()?;
        audio.fill(&mut samples, WINDOW + 1)?;
        let (window, is_last) = (&samples[..samples.len().min(reach)], samples.len() <= reach);
        let is_shortened = std::mem::replace(&mut reach, WINDOW) < WINDOW;
        let loudness = Loudness::of(window);
        let ticks = loudness.ticks();
        let advance = match loudness.first_sound() {
            None if is_last => ticks,
            None => ticks - LEAD_IN,
            Some(first) if first > 2 * LEAD_IN => first - LEAD_IN,
            Some(_) => {
                let model = model()?;
                let mut decoder = model.network.encode(&spectrogram(window, model.mel_bands), observer)?;
                match decode(&mut *decoder, &model.vocabulary, &mut language, observer)? {
                    // It was only noise, so what the whole window gave stands.
                    None if is_shortened => continue,
                    None if is_last => ticks,
                    None => ticks - OVERLAP,
                    Some(Decoded { picks, ending }) => {
                        let spoken = match ending {
                            Ending::Complete(tick) | Ending::Continues(tick) => {
                                ticks.min(tick + TICKS_A_SECOND)
                            }
                            Ending::Open | Ending::Stopped => ticks,
                        };
                        let mut words = align::words(&picks, spoken, &model.vocabulary, &language.code);
                        let ending = match skip_in(&words, &loudness) {
                            // The next window starts with what was skipped.
                            Some((index, skipped)) if skipped.start >= TICKS_A_SECOND => {
                                words.truncate(index);
                                Ending::Continues(skipped.start)
                            }
                            // This window already started there, so the skipped part is decoded again on its own.
                            Some((_, skipped)) if shortened_at != Some(position) => {
                                (reach, shortened_at) =
                                    (skipped.end.max(EDGE + TICKS_A_SECOND) * TICK, Some(position));
                                continue;
                            }
                            _ => ending,
                        };
                        let advance = resume_at(ending, &mut words, &loudness, is_last);
                        written.add(words, position, &loudness, &language.code);
                        advance
                    }
                }
            }
        };
        position += advance;
        let total = audio.seconds.map_or(0.0, |total| total.max(seconds(position)));
        (observer.progress)(Progress::Listening { seconds: seconds(position), total });
        if is_last && advance >= ticks {
            return Ok(written.into_transcript());
        }
        samples.drain(..advance * TICK);
    }
}

/// The decoder sometimes passes over a whole sentence. That shows as a word that takes too much sound: its index, and
/// the ticks up to the next word.
fn skip_in(words: &[Word], loudness: &Loudness) -> Option<(usize, Range<usize>)> {
    let spans = words.windows(2).map(|pair| pair[0].ticks.start..pair[1].ticks.start);
    spans.enumerate().find(|(_, span)| loudness.loud(span.clone()).count() > LONGEST_WORD)
}

/// The tick at which the next window starts. Words that it will hear again are taken back.
fn resume_at(ending: Ending, words: &mut Vec<Word>, loudness: &Loudness, is_last: bool) -> usize {
    let ticks = loudness.ticks();
    let said = words.last().map(|word| word.ticks.end);
    let tick = match (ending, said) {
        (Ending::Complete(_) | Ending::Open, _) if is_last => ticks,
        (Ending::Continues(tick), _) if is_last && tick + LEAD_IN > ticks => ticks,
        (Ending::Complete(tick) | Ending::Continues(tick), None) => tick,
        (Ending::Open | Ending::Stopped, None) => ticks,
        // The window's edge may have cut a word, so the next one starts in a gap somewhat before it.
        (_, Some(said)) if !is_last && said + LEAD_IN > ticks => {
            let near_edge = ticks - EDGE..ticks - LEAD_IN;
            let gaps = words.iter().map(|word| word.ticks.end).filter(|end| near_edge.contains(end));
            let gap = loudness.quietest(gaps).unwrap_or(said);
            words.retain(|word| word.ticks.end <= gap);
            gap
        }
        // A timestamp can be half a second out, which would lose a word or repeat one.
        (Ending::Complete(tick) | Ending::Continues(tick), Some(said)) => {
            loudness.quietest(said..=tick.clamp(said + LEAD_IN / 4, said + LEAD_IN)).unwrap_or(said)
        }
        (Ending::Open | Ending::Stopped, Some(said)) => said,
    };
    // At least a second on, so that listening always ends.
    tick.max(TICKS_A_SECOND).min(ticks)
}

fn seconds(ticks: usize) -> f64 {
    ticks as f64 / TICKS_A_SECOND as f64
}

#[derive(Default)]
struct Written {
    text: String,
    segments: Vec<Segment>,
    words_by_language: BTreeMap<String, usize>,
}

impl Written {
    fn add(&mut self, words: Vec<Word>, position: usize, loudness: &Loudness, language: &str) {
        if !words.iter().any(|word| word.text.contains(char::is_alphanumeric)) {
            return;
        }
        *self.words_by_language.entry(language.to_owned()).or_default() += words.len();
        for Word { text, ticks } in words {
            self.text.push_str(&text);
            let ticks = loudness.without_pauses(ticks);
            let (start, end) = (seconds(position + ticks.start), seconds(position + ticks.end));
            if !text.trim().is_empty() {
                self.segments.push(Segment { text: text.trim().into(), start, end });
            }
        }
    }

    fn into_transcript(self) -> Transcript {
        Transcript {
            text: self.text.trim().to_owned(),
            source: TranscriptSource::OnDevice,
            language: self
                .words_by_language
                .into_iter()
                .max_by_key(|(_, words)| *words)
                .map(|(code, _)| code),
            segments: self.segments.into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sound_without_words_is_a_skip_and_a_pause_is_not() {
        let skip = |is_pause: bool| {
            let is_quiet = |second: usize| second >= 20 || is_pause && (4..9).contains(&second);
            let sample = |at: usize| if is_quiet(at / RATE) { 0.0 } else { (at as f32).sin() };
            let loudness = Loudness::of(&(0..WINDOW).map(sample).collect::<Vec<_>>());
            let word = |second| Word {
                text: String::new(),
                ticks: second * TICKS_A_SECOND..(second + 1) * TICKS_A_SECOND,
            };
            skip_in(&[0, 1, 2, 3, 9, 10].map(word), &loudness)
        };
        assert_eq!(skip(false), Some((3, 3 * TICKS_A_SECOND..9 * TICKS_A_SECOND)));
        assert_eq!(skip(true), None);
    }
}
