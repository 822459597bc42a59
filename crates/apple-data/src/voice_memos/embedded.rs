//! The transcript that Voice Memos stores inside a recording.

use std::io::{Read, Seek};
use std::ops::Range;

use homeport_core::recordings::{Segment, Transcript, TranscriptSource};
use serde_json::Value;

use super::atoms::{self, Movie};

/// More than a day of speech.
const MAX_JSON_BYTES: u64 = 16 << 20;
/// JSON that says "no speech was recognised" is far shorter than this.
const SURELY_HAS_WORDS_BYTES: u64 = 2 << 10;

/// `None` if the file holds no transcript, or a damaged or empty one.
pub fn read(file: &mut (impl Read + Seek)) -> Option<Transcript> {
    atoms::read(file)?.transcripts.iter().find_map(|range| read_at(file, range))
}

/// Spares a listing the parsing of every long transcript.
pub(super) fn is_present(file: &mut (impl Read + Seek), movie: &Movie) -> bool {
    movie.transcripts.iter().any(|range| {
        (SURELY_HAS_WORDS_BYTES..=MAX_JSON_BYTES).contains(&(range.end - range.start))
            || read_at(file, range).is_some()
    })
}

fn read_at(file: &mut (impl Read + Seek), range: &Range<u64>) -> Option<Transcript> {
    if range.end - range.start > MAX_JSON_BYTES {
        return None;
    }
    let json = atoms::bytes_at(file, range, MAX_JSON_BYTES)?;
    // The first value only, since an atom may be padded.
    parse(&serde_json::Deserializer::from_slice(&json).into_iter().next()?.ok()?)
}

fn parse(json: &Value) -> Option<Transcript> {
    let string = &json["attributedString"];
    let runs = string.get("runs").unwrap_or(string);
    let runs = runs.as_array().map_or(std::slice::from_ref(runs), Vec::as_slice);
    let (mut text, mut segments) = (String::new(), Vec::new());
    for (index, run) in runs.iter().enumerate() {
        let Some(piece) = run.as_str() else { continue };
        text.push_str(piece);
        // After a piece come its attributes, or their position in a table.
        let Some(after) = runs.get(index + 1) else { continue };
        let attributes = after.as_u64().map_or(after, |row| &string["attributeTable"][row as usize]);
        let times = &attributes["timeRange"];
        if let (Some(start), Some(end), false) =
            (times[0].as_f64(), times[1].as_f64(), piece.trim().is_empty())
        {
            segments.push(Segment { text: piece.trim().into(), start, end });
        }
    }
    (!text.trim().is_empty()).then(|| Transcript {
        text: text.trim().to_owned(),
        source: TranscriptSource::Embedded,
        language: json["locale"]["identifier"].as_str().map(str::to_owned),
        segments: segments.into(),
    })
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;

    const JSON: &[u8] = br#"{"attributedString":["Bom",{"timeRange":[0,0.4]}," dia",{"timeRange":[0.4,1]}]}"#;

    /// Written with a 32-bit or a 64-bit size, among atoms that mean nothing.
    fn atom(random: &mut fastrand::Rng, kind: &[u8], payload: &[u8]) -> Vec<u8> {
        let size = payload.len() as u64;
        let filler = b"\0\0\0\x0cfreetsrp".repeat(random.usize(..3));
        if random.bool() {
            [&filler, &(size as u32 + 8).to_be_bytes()[..], kind, payload].concat()
        } else {
            [&filler, &1u32.to_be_bytes()[..], kind, &(size + 16).to_be_bytes(), payload].concat()
        }
    }

    fn recording(random: &mut fastrand::Rng) -> Vec<u8> {
        let holder = if random.bool() {
            let transcript = atom(random, b"tsrp", JSON);
            atom(random, b"udta", &transcript)
        } else {
            let others = random.usize(..4);
            let keys =
                [&[0; 8][..], &b"\0\0\0\x09mdtax".repeat(others), b"\0\0\0\x21mdtacom.apple.VoiceMemos.tsrp"];
            let data = atom(random, b"data", &[&[0; 8], JSON].concat());
            let item = atom(random, &(others as u32 + 1).to_be_bytes(), &data);
            let meta = [
                vec![0; 4 * random.usize(..2)],
                atom(random, b"hdlr", &[0; 24]),
                atom(random, b"keys", &keys.concat()),
                atom(random, b"ilst", &item),
            ];
            atom(random, b"meta", &meta.concat())
        };
        let movie = [
            atom(random, b"mvhd", &[0; 100]),
            atom(random, b"trak", b"").repeat(random.usize(..3)),
            atom(random, b"trak", &holder),
        ];
        [atom(random, b"mdat", b"not audio"), atom(random, b"moov", &movie.concat())].concat()
    }

    #[test]
    fn every_layout_is_read_and_no_damage_panics() {
        let random = &mut fastrand::Rng::with_seed(5);
        for _ in 0..3_000 {
            let mut bytes = recording(random);
            let transcript = read(&mut Cursor::new(&bytes)).unwrap();
            assert_eq!(transcript.text, "Bom dia");
            assert_eq!(transcript.segments[1], Segment { text: "dia".into(), start: 0.4, end: 1.0 });

            for _ in 0..random.usize(1..6) {
                let position = random.usize(..bytes.len());
                bytes[position] = [0, 1, 8, 255, random.u8(..)][random.usize(..5)];
            }
            let kept = if random.bool() { bytes.len() } else { random.usize(..bytes.len()) };
            let damaged = &mut Cursor::new(&bytes[..kept]);
            let ranges = atoms::read(damaged).unwrap_or_default().transcripts;
            assert!(ranges.iter().all(|range| range.start <= range.end && range.end <= kept as u64));
            assert!(read(damaged).is_none_or(|transcript| transcript.text.len() < JSON.len()));
        }
    }
}
