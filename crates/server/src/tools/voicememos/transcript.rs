//! Reading and making transcripts.

use homeport_core::recordings::classify::is_unspaced;
use homeport_core::recordings::{Recording, Transcript};
use homeport_core::source::App;
use homeport_core::text::first_chars;
use homeport_core::time::render_instant;
use homeport_core::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::memos::{Memos, identity};
use crate::call::Call;
use crate::paging::{self, PAGE_CHARS};
use crate::tool::{Behaviour, Scope, Tool, Trust};
use crate::tools::shape::yes;

const WITHHELD: &str = "The recording is confidential, so its words are never returned.";
const NO_SPEECH: &str = "No speech was recognised in the recording.";
const PREVIEW_CHARS: usize = 280;

pub struct VoiceMemosTranscript;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TranscriptArgs {
    /// Id or file name.
    id: String,
    /// Add each word's start and end, in seconds.
    #[serde(default)]
    segments: bool,
    #[schemars(range(min = 1))]
    max_words: Option<usize>,
    /// Transcribe if no transcript is embedded, which can take minutes.
    #[serde(default = "yes")]
    allow_on_device: bool,
    /// `nextOffset` of the last part.
    #[serde(default)]
    offset: usize,
}

impl Tool for VoiceMemosTranscript {
    const NAME: &'static str = "voicememos_transcript";
    const DESCRIPTION: &'static str =
        "Get what is said in a voice memo, transcribing it on this machine if need be.";
    const APP: Option<App> = Some(App::VoiceMemos);
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::READS;
    type Args = TranscriptArgs;

    fn run(call: &Call<'_>, args: TranscriptArgs) -> Result<Value> {
        let memos = Memos::open(call)?;
        let recording = memos.find(&args.id)?;
        let date = render_instant(recording.date, call.zone());
        let withheld = || {
            let mut result = identity(recording, true);
            (result["date"], result["withheld"]) = (date.as_str().into(), WITHHELD.into());
            Ok(result)
        };
        if memos.classify(recording, None).confidential {
            return withheld();
        }
        let transcript = match args.allow_on_device {
            true => memos.transcript(recording)?,
            false => memos.embedded(recording)?.ok_or_else(|| {
                Error::not_found(
                    "No transcript is embedded in the recording. Leave out `allowOnDevice` to transcribe it.",
                )
            })?,
        };
        if memos.classify(recording, Some(&transcript)).confidential {
            return withheld();
        }

        let text = &transcript.text;
        let start = first_chars(text, args.offset).len();
        let after_words = args.max_words.and_then(|count| word_starts(&text[start..]).nth(count));
        let mut end = after_words.map_or(text.len(), |cut| start + cut);
        end = start + paging::text_page(&text[start..end], 0).0.len();
        let mut result = outline(recording, &transcript, false);
        if args.segments {
            result["segments"] = segments(&transcript, start, &mut end).into();
        }
        result["date"] = date.as_str().into();
        result["truncated"] = (end < text.len()).into();
        // A cut by `maxWords` ends on a word; a cut by size keeps every character, so that the parts join up.
        let is_word_cut = after_words.is_some_and(|cut| start + cut == end);
        result["text"] = if is_word_cut { text[start..end].trim_end() } else { &text[start..end] }.into();
        if end < text.len() {
            result["nextOffset"] = text[..end].chars().count().into();
        }
        Ok(result)
    }
}

/// The segments that begin in `start..end` of the text. `end` moves back if they would not fit on the page with it.
fn segments(transcript: &Transcript, start: usize, end: &mut usize) -> Vec<Value> {
    const LONGEST_GAP: usize = 200;
    let hundredths = |seconds: f64| (seconds * 100.0).round() / 100.0;
    let (text, mut rows, mut from, mut used) = (&transcript.text, Vec::new(), 0, 0);
    for segment in transcript.segments.iter() {
        let nearby = &text[from..text.floor_char_boundary(from + segment.text.len() + LONGEST_GAP)];
        let found = nearby.find(&*segment.text);
        let at = from + found.unwrap_or(0);
        from = found.map_or(from, |_| at + segment.text.len());
        if at >= *end {
            break;
        }
        if at >= start {
            let shown = if from > *end { text[at..*end].trim_end() } else { &segment.text };
            let row =
                json!({ "text": shown, "start": hundredths(segment.start), "end": hundredths(segment.end) });
            used += row.to_string().len() + 1;
            if used + 2 * (from.min(*end) - start) > PAGE_CHARS && at > start {
                *end = at;
                break;
            }
            rows.push(row);
        }
    }
    rows
}

pub struct VoiceMemosTranscribe;

#[derive(Deserialize, JsonSchema)]
pub struct TranscribeArgs {
    /// Id or file name.
    id: String,
    /// Ignore the cache.
    #[serde(default)]
    force: bool,
}

impl Tool for VoiceMemosTranscribe {
    const NAME: &'static str = "voicememos_transcribe";
    const DESCRIPTION: &'static str = "Transcribe a voice memo on this machine and cache the result, ignoring any \
        embedded transcript. Returns a preview; voicememos_transcript gives the text.";
    const APP: Option<App> = Some(App::VoiceMemos);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::ADDS.idempotent();
    type Args = TranscribeArgs;

    fn run(call: &Call<'_>, args: TranscribeArgs) -> Result<Value> {
        let memos = Memos::open(call)?;
        let recording = memos.find(&args.id)?;
        let (transcript, from_cache) = call.act_once(|| memos.transcribe(recording, args.force))?;
        let is_confidential = memos.classify(recording, Some(&transcript)).confidential;
        let mut result = outline(recording, &transcript, is_confidential);
        result["fromCache"] = from_cache.into();
        if is_confidential {
            result["withheld"] = WITHHELD.into();
        } else {
            result["preview"] = first_chars(&transcript.text, PREVIEW_CHARS).into();
        }
        Ok(result)
    }
}

fn outline(recording: &Recording, transcript: &Transcript, is_confidential: bool) -> Value {
    let words = word_starts(&transcript.text).count();
    let mut result = identity(recording, is_confidential);
    (result["source"], result["wordCount"]) = (json!(transcript.source), words.into());
    if words == 0 {
        result["message"] = NO_SPEECH.into();
    }
    result
}

/// Byte offsets. Where a script puts no spaces between words, each character counts as one.
pub fn word_starts(text: &str) -> impl Iterator<Item = usize> {
    let mut after_space = true;
    text.char_indices().filter_map(move |(offset, character)| {
        let follows_space = std::mem::replace(&mut after_space, character.is_whitespace());
        (!character.is_whitespace() && (follows_space || is_unspaced(character))).then_some(offset)
    })
}
