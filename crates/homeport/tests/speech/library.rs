//! Listing recordings, embedded transcripts, and audio that needs no model.

use homeport_invented::recordings::{Memo, write_library};
use homeport_testkit::column;
use serde_json::json;

use crate::speech::{home_with, wav};

fn memo(file: &str, day: u8, transcript: Option<&str>) -> Memo {
    Memo::new(file, format!("2026-03-{day:02}T10:00:00Z").parse().unwrap(), transcript)
}

#[test]
fn transcripts_are_read_from_both_kinds_of_file() {
    let home = home_with("");
    let memos = [
        memo("walk.m4a", 4, Some("what a fine day")),
        memo("idea.qta", 3, Some("buy blue paint")),
        memo("hum.qta", 2, None),
        memo("wordless.m4a", 1, Some("")),
    ];
    write_library(&home.path("recordings"), &memos).unwrap();
    let mut session = home.session();
    let list = session.ok("voicememos_list", json!({}));
    assert_eq!(column(&list["recordings"], "id"), json!(["walk", "idea", "hum", "wordless"]));
    assert_eq!(column(&list["recordings"], "hasEmbeddedTranscript"), json!([true, true, false, false]));

    assert_eq!(session.ok("voicememos_transcript", json!({ "id": "walk" }))["text"], "what a fine day");
    let idea = session.ok("voicememos_transcript", json!({ "id": "idea", "segments": true }));
    assert_eq!((&idea["text"], &idea["source"]), (&json!("buy blue paint"), &json!("embedded")));
    assert_eq!(idea["segments"][1], json!({ "text": "blue", "start": 20.0, "end": 40.0 }));
    let error = session.error("voicememos_transcript", json!({ "id": "hum", "allowOnDevice": false }));
    assert!(error.contains("No transcript is embedded"), "{error}");
}

#[test]
fn apples_database_says_what_there_is() {
    let home = home_with("");
    let memos = [
        Memo {
            title: Some("Reunião".into()),
            folder: Some("Work".into()),
            seconds: 90,
            ..memo("a.m4a", 9, None)
        },
        memo("untitled.m4a", 8, None),
        Memo { deleted: true, ..memo("deleted.m4a", 7, None) },
        memo("in the cloud.m4a", 6, None),
        memo("../outside.m4a", 5, None),
    ];
    write_library(&home.path("recordings"), &memos).unwrap();
    home.write("recordings/in the cloud.m4a", "");
    home.write("recordings/stray.m4a", memos[0].bytes());
    let mut session = home.session();
    let list = session.ok("voicememos_list", json!({}));
    assert_eq!(column(&list["recordings"], "title"), json!(["Reunião", null]));
    assert_eq!(column(&list["recordings"], "folder"), json!(["Work", null]));
    assert_eq!(column(&list["recordings"], "durationMinutes"), json!([1.5, 1.0]));

    home.write("recordings/in the cloud.m4a", memos[3].bytes());
    let database = rusqlite::Connection::open(home.path("recordings/CloudRecordings.db")).unwrap();
    database.execute_batch("UPDATE ZCLOUDRECORDING SET ZEVICTIONDATE = 1 WHERE ZUNIQUEID = 'a'").unwrap();
    assert_eq!(
        column(&session.ok("voicememos_list", json!({}))["recordings"], "id"),
        json!(["untitled", "in the cloud"])
    );
}

#[test]
fn a_plain_folder_is_listed_and_its_changes_show() {
    let home = home_with("");
    home.write("recordings/Café.WAV", wav(8_000, std::iter::repeat_n(0, 8_000 * 30)));
    home.write("recordings/trips/day.M4A", memo("day.m4a", 2, Some("first words")).bytes());
    home.write("recordings/._Café.WAV", "resource fork");
    home.write("recordings/notes.txt", "not audio");
    let mut session = home.session();
    let list = session.ok("voicememos_list", json!({}));
    assert_eq!(column(&list["recordings"], "id"), json!(["Café.WAV", "trips/day.M4A"]));
    assert_eq!(column(&list["recordings"], "durationMinutes"), json!([0.5, 1.0]));
    assert_eq!(list["recordings"][1]["date"], "2026-03-02T10:00:00+00:00");

    let day = json!({ "id": "trips/day.M4A" });
    assert_eq!(session.ok("voicememos_transcript", day.clone())["text"], "first words");
    let mut unknown_codec = memo("day.m4a", 2, Some("other words")).bytes();
    let codec = unknown_codec.windows(4).position(|kind| kind == b"mp4a").unwrap();
    unknown_codec[codec..codec + 4].copy_from_slice(b"apac");
    home.write("recordings/trips/day.M4A", unknown_codec);
    assert_eq!(session.ok("voicememos_transcript", day.clone())["text"], "other words");
    assert!(session.error("voicememos_transcribe", day).contains("Convert it"));
}

#[test]
fn silence_and_scraps_of_audio_give_an_empty_transcript_without_a_model() {
    let (home, mut random) = (home_with(""), fastrand::Rng::with_seed(1));
    let files = [
        ("silent.m4a", Memo { seconds: 3, ..memo("silent.m4a", 1, None) }.bytes()),
        ("silent.qta", Memo { seconds: 3, ..memo("silent.qta", 1, Some("ignored")) }.bytes()),
        ("hiss.wav", wav(16_000, (0..16_000 * 35).map(|_| random.i16(-3_000..3_000)))),
        ("one sample.wav", wav(44_100, [9_000].into_iter())),
        ("no samples.wav", wav(44_100, [].into_iter())),
    ];
    for (name, bytes) in files {
        home.write(&format!("recordings/{name}"), bytes);
        assert_eq!(home.call("voicememos_transcribe", json!({ "id": name })).ok()["wordCount"], 0, "{name}");
    }
}

#[test]
fn broken_audio_is_a_clear_error() {
    let (home, whole) = (home_with(""), wav(16_000, std::iter::repeat_n(0, 32_000)));
    let files = [
        ("cut.m4a", memo("cut.m4a", 1, None).bytes()[..900].to_vec(), "cut short"),
        ("cut.wav", whole[..20_000].to_vec(), "cut short"),
        ("text.mp3", b"only words".to_vec(), "not audio"),
        ("slow.wav", wav(1, std::iter::repeat_n(0, 100)), "sample rate"),
    ];
    for (name, bytes, cause) in files {
        home.write(&format!("recordings/{name}"), bytes);
        let error = home.call("voicememos_transcribe", json!({ "id": name })).error();
        assert!(error.contains(cause), "{name}: {error}");
    }
    assert!(home.files("transcripts").is_empty());
}

#[test]
fn no_damage_to_a_recording_ends_the_server() {
    let (home, mut random) = (home_with(""), fastrand::Rng::with_seed(2));
    let originals = [
        Memo { seconds: 1, ..memo("a.qta", 1, Some("some words")) }.bytes(),
        wav(8_000, [0; 40].into_iter()),
    ];
    let mut session = home.session();
    let failures = (0..200).filter(|round| {
        let mut bytes = originals[usize::from(round % 4 == 0)].clone();
        for _ in 0..3 {
            let position = random.usize(..bytes.len());
            bytes[position] = [0, 127, 255, random.u8(..)][random.usize(..4)];
        }
        home.write("recordings/damaged.m4a", bytes);
        let mut reply = session.call("voicememos_transcript", json!({ "id": "damaged.m4a" }));
        if !reply.is_error {
            reply = session.call("voicememos_transcribe", json!({ "id": "damaged.m4a", "force": true }));
        }
        reply.is_error
    });
    assert!((20..180).contains(&failures.count()));
}

#[test]
fn the_cache_lasts_until_the_audio_changes() {
    let (home, id) = (home_with(""), json!({ "id": "a.wav" }));
    let from_cache = || home.call("voicememos_transcribe", id.clone()).ok()["fromCache"].clone();
    home.write("recordings/a.wav", wav(16_000, [0; 900].into_iter()));
    assert_eq!([from_cache(), from_cache()], [false, true]);
    home.write("recordings/a.wav", wav(16_000, [0; 800].into_iter()));
    assert_eq!([from_cache(), from_cache()], [false, true]);

    home.write("transcripts/a.wav.json", r#"{"text":"from before","source":"onDevice","segments":[]}"#);
    assert_eq!(home.call("voicememos_transcript", id.clone()).ok()["text"], "from before");
    home.write("transcripts/a.wav.json", "{");
    assert_eq!(from_cache(), false);
}
