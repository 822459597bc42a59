//! Finds the date, the length and the transcripts of an .m4a or .qta file, without reading its audio.

use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use jiff::Timestamp;

const TRANSCRIPT_KEY: &[u8] = b"com.apple.VoiceMemos.tsrp";
/// Of the atoms looked at in one file. A real recording needs a few dozen.
const MAX_ATOMS: usize = 4_096;
const MAX_TRANSCRIPTS: usize = 4;
const MAX_KEYS_BYTES: u64 = 64 << 10;
/// 1904-01-01 UTC in Unix seconds.
const QUICKTIME_EPOCH: i64 = -2_082_844_800;

#[derive(Debug, Default, PartialEq)]
pub struct Movie {
    pub created: Option<Timestamp>,
    pub duration_seconds: Option<f64>,
    /// Where each transcript's JSON lies in the file.
    pub transcripts: Vec<Range<u64>>,
}

/// `None` if the file has no `moov` atom. A damaged atom ends the search of its parent alone.
pub fn read(file: &mut (impl Read + Seek)) -> Option<Movie> {
    let length = file.seek(SeekFrom::End(0)).ok()?;
    let mut walker = Walker { file, allowance: MAX_ATOMS };
    let moov = walker.child(0..length, b"moov")?;
    let mut movie = Movie::default();
    if let Some((created, duration_seconds)) = walker.header(moov.clone()) {
        (movie.created, movie.duration_seconds) = (created, duration_seconds);
    }
    let mut tracks = moov;
    while let Some(track) = walker.child(tracks.clone(), b"trak") {
        tracks.start = track.end;
        let user_data = walker.child(track.clone(), b"udta");
        movie.transcripts.extend(user_data.and_then(|user_data| walker.child(user_data, b"tsrp")));
        let mut rest = track;
        while let Some(meta) = walker.child(rest.clone(), b"meta") {
            rest.start = meta.end;
            movie.transcripts.extend(walker.keyed_transcript(meta));
        }
    }
    movie.transcripts.truncate(MAX_TRANSCRIPTS);
    Some(movie)
}

/// The bytes at `range`, or as many of them as `max_bytes` allows.
pub fn bytes_at(file: &mut (impl Read + Seek), range: &Range<u64>, max_bytes: u64) -> Option<Vec<u8>> {
    let mut bytes = vec![0; range.end.checked_sub(range.start)?.min(max_bytes) as usize];
    file.seek(SeekFrom::Start(range.start)).ok()?;
    file.read_exact(&mut bytes).ok()?;
    Some(bytes)
}

struct Walker<'a, F> {
    file: &'a mut F,
    allowance: usize,
}

impl<F: Read + Seek> Walker<'_, F> {
    /// The payload of the first atom of this type among those that fill `within`.
    fn child(&mut self, mut within: Range<u64>, wanted: &[u8; 4]) -> Option<Range<u64>> {
        loop {
            self.allowance = self.allowance.checked_sub(1)?;
            let head = bytes_at(self.file, &within, 16)?;
            let room = within.end - within.start;
            let (head_size, size) = match number(&head, 0..4)? {
                0 => (8, room),
                1 => (16, number(&head, 8..16)?),
                size => (8, size),
            };
            if !(head_size..=room).contains(&size) {
                return None;
            }
            if head.get(4..8)? == wanted {
                return Some(within.start + head_size..within.start + size);
            }
            within.start += size;
        }
    }

    fn header(&mut self, moov: Range<u64>) -> Option<(Option<Timestamp>, Option<f64>)> {
        let range = self.child(moov, b"mvhd")?;
        let header = bytes_at(self.file, &range, 32)?;
        let fields = if *header.first()? == 1 { [4..12, 20..24, 24..32] } else { [4..8, 12..16, 16..20] };
        let [created, scale, duration] = fields.map(|field| number(&header, field));
        // Writers that do not know the date leave zero, counted from 1904 or from 1970.
        let created = i64::try_from(created?).ok().map(|seconds| seconds + QUICKTIME_EPOCH);
        let created = created.filter(|&unix| unix > 0).and_then(|unix| Timestamp::from_second(unix).ok());
        let seconds = duration.filter(|&ticks| ticks != u64::MAX && ticks != u64::from(u32::MAX));
        let seconds = seconds.zip(scale).map(|(ticks, scale)| ticks as f64 / scale as f64);
        Some((created, seconds.filter(|seconds| seconds.is_normal())))
    }

    fn keyed_transcript(&mut self, mut meta: Range<u64>) -> Option<Range<u64>> {
        // MP4's `meta` opens with four version bytes, which QuickTime's lacks.
        if bytes_at(self.file, &meta, 4)? == [0; 4] {
            meta.start += 4;
        }
        let keys = self.child(meta.clone(), b"keys")?;
        let position = transcript_position(&bytes_at(self.file, &keys, MAX_KEYS_BYTES)?)?;
        let items = self.child(meta, b"ilst")?;
        let item = self.child(items, &position.to_be_bytes())?;
        let data = self.child(item, b"data")?;
        // Its type and locale come first.
        Some(data.start + 8..data.end).filter(|json| !json.is_empty())
    }
}

/// Counted from 1.
fn transcript_position(keys: &[u8]) -> Option<u32> {
    let (mut rest, mut position) = (keys.get(8..)?, 1);
    loop {
        let (entry, after) = rest.split_at_checked(number(rest, 0..4)? as usize)?;
        if entry.get(8..)? == TRANSCRIPT_KEY {
            return Some(position);
        }
        (rest, position) = (after, position + 1);
    }
}

fn number(bytes: &[u8], field: Range<usize>) -> Option<u64> {
    Some(bytes.get(field)?.iter().fold(0, |number, &byte| number << 8 | u64::from(byte)))
}
