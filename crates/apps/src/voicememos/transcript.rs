//! Reading and making transcripts.

use homeport_core::recordings::{Transcript, TranscriptSource};
use homeport_core::text::first_chars;
use homeport_core::time::render_instant;
use homeport_core::{Error, Result};
use homeport_gate::arguments::yes;
use homeport_gate::paging::{self, PAGE_CHARS};
use homeport_gate::{App, AppId, Behaviour, Call, Scope, Tool, Trust};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::VoiceMemos;
use super::classify::word_starts;
use super::view::{Identity, TranscribedMemo};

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

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum Said {
    Text {
        #[serde(flatten)]
        outline: Outline,
        date: String,
        text: String,
        segments: Option<Vec<Word>>,
        truncated: bool,
        next_offset: Option<usize>,
    },
    Withheld {
        #[serde(flatten)]
        identity: Identity,
        date: String,
        /// Why there is no text.
        withheld: &'static str,
    },
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Outline {
    #[serde(flatten)]
    identity: Identity,
    source: TranscriptSource,
    word_count: usize,
    message: Option<&'static str>,
}

#[derive(Serialize, JsonSchema)]
pub struct Word {
    text: String,
    /// In seconds.
    start: f64,
    end: f64,
}

impl Tool for VoiceMemosTranscript {
    const NAME: &'static str = "voicememos_transcript";
    const DESCRIPTION: &'static str =
        "Get what is said in a voice memo, transcribing it on this machine if need be.";
    const APP: Option<AppId> = Some(VoiceMemos::ID);
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::READS;
    type Args = TranscriptArgs;
    type Output = Said;

    fn run(call: &Call<'_>, args: TranscriptArgs) -> Result<Said> {
        let view = call.view::<VoiceMemos>()?;
        let memo = view.find(&args.id)?;
        let date = render_instant(memo.date(), call.zone());
        if memo.classification().confidential {
            return Ok(Said::Withheld { identity: memo.identity(), date, withheld: WITHHELD });
        }
        let memo = match args.allow_on_device {
            true => memo.transcript()?,
            false => memo.embedded()?.ok_or_else(|| {
                Error::not_found(
                    "No transcript is embedded in the recording. Leave out `allowOnDevice` to transcribe it.",
                )
            })?,
        };
        let Some(transcript) = memo.words() else {
            return Ok(Said::Withheld { identity: memo.identity(), date, withheld: WITHHELD });
        };

        let text = &transcript.text;
        let start = first_chars(text, args.offset).len();
        let after_words = args.max_words.and_then(|count| word_starts(&text[start..]).nth(count));
        let mut end = after_words.map_or(text.len(), |cut| start + cut);
        end = start + paging::text_page(&text[start..end], 0).0.len();
        let segments = args.segments.then(|| segments(transcript, start, &mut end));
        // A cut by `maxWords` ends on a word; a cut by size keeps every character, so that the parts join up.
        let is_word_cut = after_words.is_some_and(|cut| start + cut == end);
        Ok(Said::Text {
            outline: outline(&memo),
            date,
            text: if is_word_cut { text[start..end].trim_end() } else { &text[start..end] }.to_owned(),
            segments,
            truncated: end < text.len(),
            next_offset: (end < text.len()).then(|| text[..end].chars().count()),
        })
    }
}

/// The segments that begin in `start..end` of the text. `end` moves back if they would not fit on the page with it.
fn segments(transcript: &Transcript, start: usize, end: &mut usize) -> Vec<Word> {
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
            let row = Word {
                text: shown.to_owned(),
                start: hundredths(segment.start),
                end: hundredths(segment.end),
            };
            used += paging::size(&row) + 1;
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

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Transcribed {
    #[serde(flatten)]
    outline: Outline,
    from_cache: bool,
    /// The start of the text.
    preview: Option<String>,
    /// Why there is no preview.
    withheld: Option<&'static str>,
}

impl Tool for VoiceMemosTranscribe {
    const NAME: &'static str = "voicememos_transcribe";
    const DESCRIPTION: &'static str = "Transcribe a voice memo on this machine and cache the result, ignoring any \
        embedded transcript. Returns a preview; voicememos_transcript gives the text.";
    const APP: Option<AppId> = Some(VoiceMemos::ID);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::ADDS.idempotent();
    type Args = TranscribeArgs;
    type Output = Transcribed;

    fn run(call: &Call<'_>, args: TranscribeArgs) -> Result<Transcribed> {
        let view = call.view::<VoiceMemos>()?;
        let memo = view.find(&args.id)?;
        let memo = call.act_once(|| memo.transcribe(args.force))?;
        Ok(Transcribed {
            outline: outline(&memo),
            from_cache: memo.is_from_cache,
            preview: memo.words().map(|words| first_chars(&words.text, PREVIEW_CHARS).to_owned()),
            withheld: memo.words().is_none().then_some(WITHHELD),
        })
    }
}

fn outline(memo: &TranscribedMemo<'_>) -> Outline {
    let word_count = memo.word_count();
    Outline {
        identity: memo.identity(),
        source: memo.source(),
        word_count,
        message: (word_count == 0).then_some(NO_SPEECH),
    }
}
