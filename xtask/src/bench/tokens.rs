//! What the tool list and typical results cost a model.

use std::process::Command;

use homeport_invented::Result;
use serde_json::json;

use super::jobs::READS;
use super::library::Library;
use super::measure::table;
use super::python;

const COUNT: &str = "import json, sys, tokenizers
gpt2 = tokenizers.Tokenizer.from_pretrained('openai-community/gpt2')
print([len(gpt2.encode(text)) for text in json.load(open(sys.argv[1], encoding='utf-8'))])";

pub fn run(library: &Library) -> Result<()> {
    let (home, mut facts) = (library.home(), library.facts());
    let mut session = home.session();
    let mut names = vec!["tools/list"];
    let mut texts = vec![session.request("tools/list", json!({}))["result"].to_string()];
    for (job, _) in READS {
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
