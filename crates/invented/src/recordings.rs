//! Invented voice memos: real .m4a and .qta files of silence that hold transcripts, and Apple's database of them.

use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use rusqlite::{Connection, params};
use serde_json::{Value, json};

use crate::{Plan, Result, sentence, title};

/// Each memo's title, how many hours ago it was recorded, and what is said in it.
const STORY: [(&str, i64, &str); 2] = [
    (
        "Thoughts on the Q3 budget",
        3,
        "Before I meet Ana tomorrow, three things for the Q3 budget. Move the offsite to September, ask Rui for the \
         hosting figures, and keep ten percent in reserve.",
    ),
    ("Hallway", 50, "Buy blue paint for the hallway, and measure the shelf before Saturday."),
];

pub fn write(plan: &Plan) -> Result<()> {
    let mut random = plan.random("recordings");
    let story = STORY.map(|(title, hours, said)| (title.to_owned(), hours, said.to_owned()));
    let filler = (STORY.len()..plan.size.recordings).map(|index| {
        let sentences: Vec<_> = (0..random.usize(2..80)).map(|_| sentence(&mut random, 12)).collect();
        (title(&mut random), 40 * index as i64, sentences.join(". "))
    });
    let memos = story.into_iter().chain(filler).enumerate().map(|(index, (title, hours, said))| {
        let date = plan.now.timestamp() - SignedDuration::from_hours(hours);
        let file = format!("memo-{}.{}", index + 1, ["qta", "m4a"][index % 2]);
        let seconds = said.split(' ').count() as u32 * 2 / 5;
        Memo { title: Some(title), seconds, ..Memo::new(&file, date, Some(&said)) }
    });
    write_library(&plan.recordings(), &memos.collect::<Vec<_>>())
}

#[derive(Debug, Clone)]
pub struct Memo {
    pub id: String,
    /// A name that ends in .qta gets QuickTime's layout, and any other gets MP4's.
    pub file: String,
    pub title: Option<String>,
    pub folder: Option<String>,
    pub date: Timestamp,
    pub seconds: u32,
    /// Its words are spread evenly over the recording. An empty one says that no speech was recognised.
    pub transcript: Option<String>,
    pub deleted: bool,
}

impl Memo {
    /// An untitled minute, whose id is the file's name without its extension.
    pub fn new(file: &str, date: Timestamp, transcript: Option<&str>) -> Self {
        Self {
            id: file.rsplit_once('.').map_or(file, |(stem, _)| stem).to_owned(),
            file: file.to_owned(),
            title: None,
            folder: None,
            date,
            seconds: 60,
            transcript: transcript.map(str::to_owned),
            deleted: false,
        }
    }

    /// The audio file.
    pub fn bytes(&self) -> Vec<u8> {
        let quicktime = self.file.to_lowercase().ends_with(".qta");
        let brand = atom(b"ftyp", &[if quicktime { b"qt  \0\0\0\0qt  " } else { b"M4A \0\0\0\0isom" }]);
        let frames = self.seconds * RATE / FRAME_SAMPLES;
        let created = (self.date.as_second() - QUICKTIME_EPOCH) as u32;
        let times = numbers(&[0, created, created, RATE, self.seconds * RATE]);
        let track = [
            atom(b"tkhd", &[&numbers(&[1, created, created, 1, 0, self.seconds * RATE]), &[0; 60]]),
            silent_media(&times, frames, brand.len() as u32 + 8),
            self.transcript.as_ref().map_or_else(Vec::new, |text| {
                let json = transcript_json(text, self.seconds, quicktime).to_string();
                if quicktime { keyed(&json) } else { atom(b"udta", &[&atom(b"tsrp", &[json.as_bytes()])]) }
            }),
        ];
        let movie = atom(b"moov", &[&atom(b"mvhd", &[&times, &[0; 80]]), &atom(b"trak", &[&track.concat()])]);
        [brand, atom(b"mdat", &[&SILENT_FRAME.repeat(frames as usize)]), movie].concat()
    }
}

/// Writes the audio files and a new CloudRecordings.db.
pub fn write_library(folder: &Path, memos: &[Memo]) -> Result<()> {
    std::fs::create_dir_all(folder)?;
    for memo in memos {
        std::fs::write(folder.join(&memo.file), memo.bytes())?;
    }
    Ok(write_database(&folder.join("CloudRecordings.db"), memos)?)
}

fn write_database(path: &Path, memos: &[Memo]) -> rusqlite::Result<()> {
    let database = Connection::open(path)?;
    database.execute_batch(
        "PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL; BEGIN;
         DROP TABLE IF EXISTS ZFOLDER; DROP TABLE IF EXISTS ZCLOUDRECORDING;
         CREATE TABLE ZFOLDER (Z_PK INTEGER PRIMARY KEY, ZENCRYPTEDNAME VARCHAR UNIQUE);
         CREATE TABLE ZCLOUDRECORDING (Z_PK INTEGER PRIMARY KEY, ZUNIQUEID VARCHAR, ZPATH VARCHAR,
             ZDATE TIMESTAMP, ZDURATION FLOAT, ZENCRYPTEDTITLE VARCHAR, ZCUSTOMLABELFORSORTING VARCHAR,
             ZCUSTOMLABEL VARCHAR, ZFOLDER INTEGER, ZEVICTIONDATE TIMESTAMP);",
    )?;
    for memo in memos {
        database
            .execute("INSERT OR IGNORE INTO ZFOLDER SELECT NULL, ?1 WHERE ?1 NOT NULL", [&memo.folder])?;
        let date = (memo.date.as_second() - CORE_DATA_EPOCH) as f64;
        database.execute(
            "INSERT INTO ZCLOUDRECORDING VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?5, ?6,
                 (SELECT Z_PK FROM ZFOLDER WHERE ZENCRYPTEDNAME = ?7), ?8)",
            params![
                memo.id,
                memo.file,
                date,
                memo.seconds,
                memo.title,
                memo.date.to_string(),
                memo.folder,
                memo.deleted.then_some(date)
            ],
        )?;
    }
    database.execute_batch("COMMIT")
}

const QUICKTIME_EPOCH: i64 = -2_082_844_800;
const CORE_DATA_EPOCH: i64 = 978_307_200;
const RATE: u32 = 8_000;
const FRAME_SAMPLES: u32 = 1_024;
/// One mono AAC frame with no spectrum.
const SILENT_FRAME: [u8; 4] = [0x01, 0x18, 0x20, 0x07];
/// Declares mono AAC-LC at [`RATE`].
const AAC_DESCRIPTOR: &[u8] =
    b"\0\0\0\0\x03\x19\0\x01\0\x04\x11\x40\x15\0\0\0\0\0\0\0\0\0\0\0\x05\x02\x15\x88\x06\x01\x02";

fn silent_media(times: &[u8], frames: u32, audio_offset: u32) -> Vec<u8> {
    let mono_16_bit = numbers(&[0, 1, 0, 0, 1 << 16 | 16, 0, RATE << 16]);
    let format = atom(b"mp4a", &[&mono_16_bit, &atom(b"esds", &[AAC_DESCRIPTOR])]);
    let tables = [
        atom(b"stsd", &[&numbers(&[0, 1]), &format]),
        atom(b"stts", &[&numbers(&[0, 1, frames, FRAME_SAMPLES])]),
        atom(b"stsc", &[&numbers(&[0, 1, 1, frames, 1])]),
        atom(b"stsz", &[&numbers(&[0, SILENT_FRAME.len() as u32, frames])]),
        atom(b"stco", &[&numbers(&[0, 1, audio_offset])]),
    ];
    let information = atom(b"minf", &[&atom(b"smhd", &[&[0; 8]]), &atom(b"stbl", &[&tables.concat()])]);
    atom(b"mdia", &[&atom(b"mdhd", &[times, &[0; 4]]), &handler(b"soun"), &information])
}

fn keyed(json: &str) -> Vec<u8> {
    let keys = [atom(b"mdta", &[b"com.example.invented"]), atom(b"mdta", &[b"com.apple.VoiceMemos.tsrp"])];
    let item = atom(&2u32.to_be_bytes(), &[&atom(b"data", &[&[0; 8], json.as_bytes()])]);
    let keys = atom(b"keys", &[&numbers(&[0, 2]), &keys.concat()]);
    atom(b"meta", &[&handler(b"mdta"), &keys, &atom(b"ilst", &[&item])])
}

fn transcript_json(text: &str, seconds: u32, with_table: bool) -> Value {
    let words: Vec<_> = text.split_whitespace().collect();
    let time =
        |index: usize| (f64::from(seconds) * index as f64 / words.len() as f64 * 100.0).round() / 100.0;
    let attributes = |index: usize| json!({"timeRange": [time(index), time(index + 1)]});
    let runs = words.iter().enumerate().flat_map(|(index, word)| {
        let piece = if index == 0 { json!(word) } else { json!(format!(" {word}")) };
        [piece, if with_table { json!(index) } else { attributes(index) }]
    });
    let string = match (words.len(), with_table) {
        (0, _) => json!(""),
        (_, false) => runs.collect(),
        (count, true) => {
            json!({"runs": runs.collect::<Value>(), "attributeTable": (0..count).map(attributes).collect::<Value>()})
        }
    };
    json!({"locale": {"identifier": "en_US"}, "attributedString": string})
}

fn handler(kind: &[u8; 4]) -> Vec<u8> {
    atom(b"hdlr", &[&[0; 8], kind, &[0; 13]])
}

fn atom(kind: &[u8; 4], parts: &[&[u8]]) -> Vec<u8> {
    let payload = parts.concat();
    [&numbers(&[payload.len() as u32 + 8]), &kind[..], &payload].concat()
}

fn numbers(values: &[u32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_be_bytes()).collect()
}
