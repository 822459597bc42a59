//! A scripted chat endpoint on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

pub struct Model {
    pub url: String,
    questions: Arc<Mutex<Vec<String>>>,
}

impl Model {
    /// Each title's votes are given in turn, over and over.
    pub fn voting(script: &'static [(&str, [&str; 3])]) -> Model {
        let mut turns = vec![0; script.len()];
        Model::answering(move |question| {
            let is_asked = |(title, _): &(&str, _)| question.contains(&format!("Reminder: \"{title}\""));
            let index = script.iter().position(is_asked).expect("a scripted title");
            turns[index] += 1;
            script[index].1[(turns[index] - 1) % 3].to_owned()
        })
    }

    /// `choose` gives the list to vote for, or `babble` or `fail`.
    pub fn answering(mut choose: impl FnMut(&str) -> String + Send + 'static) -> Model {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/v1/chat/completions", listener.local_addr().unwrap());
        let questions = Arc::<Mutex<Vec<String>>>::default();
        let log = Arc::clone(&questions);
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let Some(request) = read_request(BufReader::new(&stream)) else { continue };
                let question = request["messages"][1]["content"].as_str().unwrap();
                log.lock().unwrap().push(question.to_owned());
                let (status, content) = match &*choose(question) {
                    "fail" => (500, String::new()),
                    "babble" => (200, "Once upon a {time".to_owned()),
                    list => (
                        200,
                        format!(
                            "<think>{{}}</think>```json\n{}\n```",
                            json!({ "first": list, "second": "Work" })
                        ),
                    ),
                };
                let body = json!({ "choices": [{ "message": { "content": content } }] }).to_string();
                let _ = write!(
                    stream,
                    "HTTP/1.1 {status} -\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
                    body.len()
                );
            }
        });
        Model { url, questions }
    }

    /// What was asked since the last look.
    pub fn questions(&self) -> Vec<String> {
        std::mem::take(&mut self.questions.lock().unwrap())
    }
}

fn read_request(mut reader: impl BufRead) -> Option<Value> {
    let head: Vec<String> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length =
        head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok())?;
    serde_json::from_reader(reader.take(length)).ok()
}
