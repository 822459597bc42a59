//! Real models on real speech.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use homeport_testkit::{Home, home, required_variable};
use serde_json::{Value, json};

use crate::speech::home_with;

/// Downloaded as a user would, and kept between runs.
pub fn model_folder(size: &str) -> PathBuf {
    let (home, models) = (home!(), required_variable("SPEECH_MODELS"));
    std::os::unix::fs::symlink(&models, home.path("models")).unwrap();
    let output = home.config(&format!("[speech]\nmodel = \"{size}\"")).run(&["model", "fetch"]);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Path::new(&models).join(format!("whisper-{size}"))
}

fn home_for(size: &str) -> Home {
    let home = home_with(&format!("path = {}", json!(model_folder(size))));
    fs::create_dir(home.path("recordings")).unwrap();
    home
}

fn ffmpeg(home: &Home, arguments: &str) {
    let mut command = Command::new("ffmpeg");
    command.current_dir(home.path("recordings")).args(["-v", "error"]).args(arguments.split(' '));
    assert!(command.status().unwrap().success());
}

/// Encodes five sentences from an audiobook, 25 seconds in all, and returns what is read.
fn record_book(home: &Home, rounds: usize, output: &str) -> String {
    record(home, &["0870", "0880", "0890", "0920", "0930"].repeat(rounds), output)
}

/// Each clip is named by the end of its file's name.
fn record(home: &Home, clips: &[&str], output: &str) -> String {
    let samples = PathBuf::from(required_variable("SPEECH_SAMPLES"));
    let scripts =
        [("librivox", "transcription"), ("cards", "cards.transcription")].map(|(folder, script)| {
            (samples.join(folder), fs::read_to_string(samples.join(folder).join(script)).unwrap())
        });
    let (mut playlist, mut said) = (String::new(), String::new());
    for clip in clips {
        let mut lines =
            scripts.iter().flat_map(|(folder, script)| script.lines().map(move |line| (folder, line)));
        let (folder, line) = lines.find(|(_, line)| line.ends_with(&format!("{clip})"))).unwrap();
        let (words, name) =
            line.trim_start_matches("<s>").trim_end_matches(')').split_once("</s> (").unwrap();
        playlist += &format!("file '{}/{name}.wav'\n", folder.display());
        said += words;
    }
    home.write("recordings/playlist.txt", playlist);
    ffmpeg(home, &format!("-f concat -safe 0 -i playlist.txt {output}"));
    said
}

fn transcript(home: &Home, id: &str) -> Value {
    home.call("voicememos_transcript", json!({ "id": id, "segments": true })).ok()
}

#[track_caller]
fn assert_heard(transcript: &Value, said: &str, most_errors: f64) {
    let heard = transcript["text"].as_str().unwrap().to_lowercase().replace("mr.", "mister");
    let heard: Vec<_> =
        heard.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let mut edits: Vec<usize> = (0..=heard.len()).collect();
    for (row, wanted) in said.split_whitespace().enumerate() {
        let above = std::mem::replace(&mut edits, vec![row + 1]);
        for (column, word) in heard.iter().enumerate() {
            let swapped = above[column] + usize::from(*word != wanted);
            edits.push(swapped.min(above[column + 1] + 1).min(edits[column] + 1));
        }
    }
    let errors = edits[heard.len()] as f64 / said.split_whitespace().count() as f64;
    assert!(errors <= most_errors, "{errors} of the words are wrong in {}", transcript["text"]);
}

#[test]
#[ignore = "needs Whisper models, ffmpeg and recorded speech"]
fn two_sizes_transcribe_human_speech() {
    for size in ["base", "small"] {
        let home = home_for(size);
        let said = record_book(&home, 1, "-ar 48000 -c:a aac book.m4a");
        let heard = transcript(&home, "book.m4a");
        assert_eq!(heard["source"], "onDevice");
        assert_heard(&heard, &said, 0.05);
    }
}

#[test]
#[ignore = "needs a Whisper model, ffmpeg and recorded speech"]
fn every_format_is_heard() {
    let home = home_for("base");
    for output in [
        "-ar 44100 -ac 2 a.mp3",
        "-ar 96000 -c:a pcm_f32le b.wav",
        "-c:a alac c.m4a",
        "-c:a aac -f mov d.qta",
    ] {
        record_book(&home, 1, &format!("-ss 7.1 -t 3 {output}"));
        let heard = transcript(&home, output.rsplit(' ').next().unwrap());
        assert_heard(&heard, "he was not an ill disposed young man", 0.0);
    }
}

#[test]
#[ignore = "needs a Whisper model, ffmpeg and recorded speech"]
fn long_audio_keeps_every_word_at_its_time() {
    let home = home_for("base");
    let said = record_book(&home, 3, "-af adelay=40s,apad=pad_dur=35 long.m4a");
    let heard = transcript(&home, "long.m4a");
    assert_heard(&heard, &said, 0.05);
    let words = heard["segments"].as_array().unwrap();
    let time = |word: &Value, edge: &str| word[edge].as_f64().unwrap();
    assert!(words.iter().flat_map(|word| [time(word, "start"), time(word, "end")]).is_sorted());
    let starts: Vec<_> =
        words.iter().filter(|word| word["text"] == "Dashwood").map(|word| time(word, "start")).collect();
    assert_eq!(starts.len(), 3);
    for (round, start) in starts.iter().enumerate() {
        // The name begins a second into each round.
        assert!((start - (41.0 + 24.73 * round as f64)).abs() < 0.25, "{starts:?}");
    }
}

#[test]
#[ignore = "needs a Whisper model, ffmpeg and recorded speech"]
fn sentences_that_the_decoder_skips_are_heard_again() {
    let home = home_for("base");
    // Left to itself, it drops one sentence at the start of the second window and one in its middle.
    let clips = "0870 0870 003 0930 0880 0930 001 0880 0890 002 0920 0920 004 0890 005";
    let said = record(&home, &clips.split(' ').collect::<Vec<_>>(), "-ar 48000 -b:a 64k mixed.m4a");
    assert_heard(&transcript(&home, "mixed.m4a"), &said, 0.08);
}

#[test]
#[ignore = "needs a Whisper model and espeak-ng"]
fn portuguese_is_recognised() {
    let home = home_for("small");
    let said = "Bom dia. Amanhã de manhã vou ao mercado comprar pão, queijo e laranjas. Depois preciso telefonar \
                para a minha irmã para combinar o jantar de sábado.";
    let mut speak = Command::new("espeak-ng");
    speak.args(["-v", "pt-br", "-s", "140", "-w"]).arg(home.path("recordings/pt.wav")).arg(said);
    assert!(speak.status().unwrap().success());
    let heard = transcript(&home, "pt.wav");
    assert_heard(&heard, &said.to_lowercase().replace(['.', ','], ""), 0.2);
    let kept: Value =
        serde_json::from_slice(&fs::read(home.path("transcripts/pt.wav.json")).unwrap()).unwrap();
    assert_eq!(kept["language"], "pt");
}

#[test]
#[ignore = "needs Whisper models and ffmpeg"]
fn noise_gives_no_words() {
    for size in ["tiny", "base", "small"] {
        let home = home_for(size);
        ffmpeg(&home, "-f lavfi -i anoisesrc=d=20:c=brown:a=0.5:seed=1 -af tremolo=f=0.7:d=0.9 waves.m4a");
        ffmpeg(
            &home,
            "-f lavfi -i aevalsrc='0.3*sin(2*PI*t*(220+55*floor(mod(t*2,5))))*exp(-4*mod(t,0.5))':d=15 tune.wav",
        );
        for id in ["waves.m4a", "tune.wav"] {
            assert_eq!(transcript(&home, id)["text"], "", "{size} on {id}");
        }
    }
}

#[test]
#[ignore = "needs a Whisper model, ffmpeg and recorded speech"]
fn a_transcription_reports_progress_lets_others_pass_and_can_be_cancelled() {
    let home = home_for("tiny");
    record_book(&home, 40, "long.wav");
    record_book(&home, 1, "-t 7 short.wav");
    let mut session = home.session();
    let call = json!({ "name": "voicememos_transcribe", "arguments": { "id": "long.wav" }, "_meta": { "progressToken": 1 } });
    let id = session.begin("tools/call", call);
    let mut progress = || session.next_message()["params"]["progress"].as_f64().unwrap();
    assert!(progress() < progress());
    assert_eq!(session.ok("voicememos_list", json!({}))["count"], 2);

    session.send(
        &json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id } }),
    );
    // Transcriptions take turns, so the long one has ended, one way or the other, when this one answers.
    assert!(
        session.ok("voicememos_transcribe", json!({ "id": "short.wav" }))["wordCount"].as_u64() > Some(15)
    );
    assert!(!home.path("transcripts/long.wav.json").exists());
}
