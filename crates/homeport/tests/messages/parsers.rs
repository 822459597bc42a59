//! The archive parser, on random and on hostile bytes.

use homeport_apple_data::messages::body::Body;
use homeport_apple_data::messages::codes::{Age, Codes};
use homeport_invented::messages::{Run, attributed_body};

fn any_text(random: &mut fastrand::Rng, pieces: &[&str]) -> String {
    let most = [3, 40, 300][random.usize(..3)];
    (0..random.usize(1..most)).map(|_| pieces[random.usize(..pieces.len())]).collect()
}

#[test]
fn whole_archives_round_trip_and_damaged_ones_never_panic() {
    let mut random = fastrand::Rng::with_seed(16);
    for _ in 0..300 {
        let most_runs = if random.u8(..10) == 0 { 150 } else { 4 };
        let texts: Vec<String> = (0..random.usize(1..most_runs))
            .map(|_| any_text(&mut random, &["a", "ã", "🙂", "\u{84}", "\0", "\u{FFFC}"]))
            .collect();
        let runs: Vec<Run<'_>> = (texts.iter())
            .map(|text| Run {
                text,
                part: random.i64(-200..70_000),
                is_one_time_code: random.bool(),
                ..Run::default()
            })
            .collect();
        let mut bytes = attributed_body(&runs);
        let body = Body::parse(&bytes).unwrap();
        let read = body.runs.iter().map(|run| (run.text, run.part, run.code.is_some()));
        assert!(read.eq(runs.iter().map(|run| (run.text, Some(run.part), run.is_one_time_code))));
        assert_eq!(Body::parse(&bytes[..random.usize(..bytes.len())]), None);

        for _ in 0..20 {
            let index = random.usize(16..bytes.len());
            bytes[index] = if random.bool() { random.u8(0x80..0xA0) } else { random.u8(..) };
            if let Some(body) = Body::parse(&bytes) {
                assert_eq!(body.runs.iter().map(|run| run.text).collect::<String>(), body.text);
            }
        }
    }
}

#[test]
fn endless_nesting_and_huge_lengths_are_refused() {
    let start = b"\x04\x0bstreamtyped\x81\xe8\x03\x84\x01@\x84\x84\x84\x01A\x00\x85";
    assert_eq!(Body::parse(&[&start[..], &b"\x92\x84\x93".repeat(1_000_000)].concat()), None);
    assert_eq!(Body::parse(&[&start[..], b"\x84\x01+\x87\xff\xff\xff\xff\xff\xff\xff\x7f"].concat()), None);
}

#[test]
fn a_code_is_masked_whatever_text_comes_before_its_sentence() {
    let mut random = fastrand::Rng::with_seed(2);
    let pieces = [
        "7", "42", " ", "-", "\u{A0}", "A", "é", "４", "½", "code", "码", ":", ".", "\n", "$", "zip", "call",
        "/", "?", "a.co", "://", "door", " is ", "，", "“", "word", "\u{2011}",
    ];
    for _ in 0..2_000 {
        let text = any_text(&mut random, &pieces) + ". Your verification code is 905318";
        assert!(!Codes::find(&text, &[]).masked(Age::Old).contains("905318"), "{text}");
    }
}
