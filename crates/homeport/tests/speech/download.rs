//! `homeport model fetch`.

use std::fs;

use homeport_testkit::Home;
use homeport_testkit::mock::{Server, response};

use crate::speech::{home_with, whisper};

fn fetch(home: &Home) -> Result<(), String> {
    let output = home.run(&["model", "fetch"]);
    if output.status.success() { Ok(()) } else { Err(String::from_utf8(output.stderr).unwrap()) }
}

#[test]
fn a_wrong_or_missing_file_is_never_kept() {
    let cases = [(response(200, [b' '; 5_000]), "checksum is wrong"), (response(404, "gone"), "status 404")];
    for (reply, cause) in cases {
        let hub = Server::start(move |_| reply.clone());
        let home = home_with("").env("HF_ENDPOINT", &hub.url);
        let error = fetch(&home).unwrap_err();
        assert!(error.contains(cause), "{error}");
        assert!(home.files("models").is_empty());
        assert!(hub.requests()[0].path.starts_with("/openai/whisper-small/resolve/973afd24"));
    }
}

#[test]
fn a_server_that_never_sends_the_whole_file_is_given_up_on() {
    let hub = Server::start(|_| response(200, "{"));
    let error = fetch(&home_with("").env("HF_ENDPOINT", &hub.url)).unwrap_err();
    assert!(error.contains("too little"), "{error}");
}

#[test]
fn a_folder_without_a_model_is_named() {
    let error = fetch(&home_with("path = \"elsewhere\"")).unwrap_err();
    assert!(error.contains("elsewhere/config.json is missing"), "{error}");
}

#[test]
#[ignore = "needs a Whisper model"]
fn two_processes_share_one_download_which_resumes_where_it_broke() {
    const BREAKS_AT: usize = 70_000_001;
    let real = whisper::model_folder("tiny");
    let served = real.clone();
    let hub = Server::start(move |request| {
        let name = request.path.rsplit('/').next().unwrap();
        let bytes = fs::read(served.join(name)).unwrap();
        if request.headers.get("range").is_some_and(|range| range.starts_with(&format!("bytes={BREAKS_AT}-")))
        {
            return response(206, &bytes[BREAKS_AT..]);
        }
        let mut whole = response(200, &bytes);
        whole.truncate(whole.len() - bytes.len() + BREAKS_AT);
        whole
    });
    let home = home_with("model = \"tiny\"").env("HF_ENDPOINT", &hub.url);
    std::thread::scope(|scope| {
        scope.spawn(|| fetch(&home).unwrap());
        fetch(&home).unwrap();
    });
    let fetched = home.files("models/whisper-tiny");
    assert_eq!((fetched.len(), hub.requests().len()), (4, 5));
    assert!(fetched.iter().all(|(name, bytes)| *bytes == fs::read(real.join(name)).unwrap()));
}
