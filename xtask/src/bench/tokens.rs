//! What the tool list and typical results cost a model.

use std::process::Command;

use homeport_invented::Result;
use serde_json::json;

use super::jobs::{Job, READS, job};
use super::library::Library;
use super::measure::table;
use super::python;

const COUNT: &str = "import json, sys, tokenizers
gpt2 = tokenizers.Tokenizer.from_pretrained('openai-community/gpt2')
print([len(gpt2.encode(text)) for text in json.load(open(sys.argv[1], encoding='utf-8'))])";

const BRIEF_WEEK: Job = job(
    "calendar_query, a week, three `fields`",
    r#"{"start":"<today>","end":"<weekEnd>","fields":["title","start","end"]}"#,
    &["Lunch with Rui"],
);

pub fn run(library: &Library) -> Result<()> {
    let (home, mut facts) = (library.home(), library.facts());
    let mut session = home.session();
    let mut listed = session.request("tools/list", json!({}))["result"].take();
    let (mut names, mut texts) =
        (vec!["tools/list", "tools/list, without the hints for clients"], vec![listed.to_string()]);
    for tool in listed["tools"].as_array_mut().into_iter().flatten().filter_map(|tool| tool.as_object_mut()) {
        tool.remove("annotations");
    }
    texts.push(listed.to_string());
    for job in READS.iter().map(|(job, _)| job).chain([&BRIEF_WEEK]) {
        names.push(job.name);
        texts.push(job.run(&mut facts, |tool, arguments| session.call(tool, arguments))?.0.text);
    }
    let (unit, counts): (_, Vec<usize>) = if library.setup.quick {
        ("Tokens, guessed at 3 bytes each", texts.iter().map(|text| text.len() / 3).collect())
    } else {
        let mut count =
            Command::new(python::environment(library.setup, python::TOKENIZERS, &[])?.join("python"));
        let counted =
            count.args(["-c", COUNT]).arg(home.write("texts.json", json!(texts).to_string())).output()?;
        let failed = |_| format!("cannot count tokens: {}", String::from_utf8_lossy(&counted.stderr));
        ("GPT-2 tokens", serde_json::from_slice(&counted.stdout).map_err(failed)?)
    };
    table(&format!("Sizes, {:?} library", library.scale), &format!("Answer | Bytes | {unit}"));
    for ((name, text), count) in names.iter().zip(texts).zip(counts) {
        println!("| {name} | {} | {count} |", text.len());
    }
    Ok(())
}
