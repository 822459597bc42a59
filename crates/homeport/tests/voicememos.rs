//! The Voice Memos tools, on invented recordings and a scripted language model.

mod cloud_model;
mod confidential;
mod reading;
mod summaries;
mod watcher;

use homeport_invented::recordings::{Memo, write_library};
use homeport_testkit::mock::{Server, completion, response};
use homeport_testkit::{Home, home};
use serde_json::{Value, json};

/// In the windows of `band` and `clinic`, and in neither.
const THURSDAY: &str = "2027-03-04T19:30:00Z";
const TUESDAY: &str = "2027-03-02T10:00:00Z";
const MONDAY: &str = "2027-03-01T10:00:00Z";

fn memo(id: &str, date: &str, said: &str) -> Memo {
    Memo::new(&format!("{id}.qta"), date.parse().unwrap(), Some(said))
}

/// Long enough to be judged by its vocabulary.
fn at_length(said: &str) -> String {
    format!("{said}{}", " and so on".repeat(100))
}

fn categories() -> Value {
    let band = json!({
        "name": "band", "confidential": false, "strong": ["tempo", "encore", "sound check"], "folder": "Band",
        "window": { "weekdays": [5], "startMinute": 1140, "endMinute": 1290 }, "createReminders": true,
        "extractionPrompt": "Answer in JSON: title, summary, actionItems (task, owner, due).",
        "sections": [{ "heading": "To do", "key": "actionItems" }, { "heading": "Empty", "key": "none" }],
    });
    let clinic = json!({
        "name": "clinic", "strong": ["dose", "symptom", "therapy"], "window": { "weekdays": [3] }, "createReminders": true,
    });
    json!({ "categories": [band, clinic] })
}

fn home_with(memos: &[Memo], model_url: &str) -> Home {
    let home = home!().env("HOMEPORT_LLM_URL", model_url);
    write_library(&home.path("recordings"), memos).unwrap();
    home.config("[voicememos]\npath = \"recordings\"\nwatch = true");
    home.write("categories.json", categories().to_string());
    std::fs::create_dir_all(home.path("notes/Band")).unwrap();
    home
}

fn model(reply: impl ToString) -> Server {
    let answer = completion(&reply.to_string());
    Server::start(move |_| answer.clone())
}

/// The bodies of the completions that were asked for.
fn prompts(model: &Server) -> Vec<Value> {
    let posts = model.requests().into_iter().filter(|request| request.method == "POST");
    posts.map(|request| request.body.parse().unwrap()).collect()
}

fn texts_in(home: &Home, folder: &str) -> Vec<String> {
    home.files(folder).into_values().map(|bytes| String::from_utf8(bytes).unwrap()).collect()
}
