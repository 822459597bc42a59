//! A scripted chat endpoint on loopback.

use std::sync::{Arc, Mutex};

use homeport_testkit::mock::{Server, completion, response};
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
        let questions = Arc::<Mutex<Vec<String>>>::default();
        let log = Arc::clone(&questions);
        let server = Server::start(move |request| {
            let request: Value = serde_json::from_str(&request.body).unwrap_or_default();
            let Some(question) = request["messages"][1]["content"].as_str() else { return response(404, "") };
            log.lock().unwrap().push(question.to_owned());
            let content = match &*choose(question) {
                "fail" => return response(500, ""),
                "babble" => "Once upon a {time".to_owned(),
                list => {
                    format!("<think>{{}}</think>```json\n{}\n```", json!({ "first": list, "second": "Work" }))
                }
            };
            completion(&content)
        });
        Model { url: format!("{}/v1/chat/completions", server.url), questions }
    }

    /// What was asked since the last look.
    pub fn questions(&self) -> Vec<String> {
        std::mem::take(&mut self.questions.lock().unwrap())
    }
}
