//! Every shape of every tool's result, compared with `snapshots/<app>.txt`. `UPDATE_SNAPSHOTS=1` rewrites those files.

mod cases;
pub mod fixtures;
mod library;

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use homeport_testkit::{Home, Session, home};
use regex_lite::{Captures, Regex};
use serde_json::{Value, json};

use fixtures::{ID, without_what_varies};

const WIDTH: usize = 120;

/// Every successful result passes through here, as the tool returned it.
fn check_result(tool: &str, result: &Value) {
    static TOOLS: LazyLock<Value> =
        LazyLock::new(|| serde_json::from_slice(&home!().run(&["tools", "--json"]).stdout).unwrap());
    let declared = TOOLS.as_array().unwrap().iter().find(|declared| declared["name"] == tool).unwrap();
    let mut own = result.as_object().unwrap().clone();
    own.retain(|key, _| !["changeId", "warnings", "undoCannotRestore"].contains(&key.as_str()));
    // A replay and a result without `read` are cut down to ids and counts.
    let is_whole = !own.contains_key("replayed") && !result["withheld"].to_string().contains("`read` scope");
    assert!(!is_whole || fits(&own.into(), &declared["outputSchema"]), "{tool} returned {result}");
}

/// Whether the schema names every key of the value, with its type. `fields` may leave required keys out.
fn fits(value: &Value, schema: &Value) -> bool {
    if let Some(forms) = schema["anyOf"].as_array() {
        return forms.iter().any(|form| fits(value, form));
    }
    let is_of_type = |name: &str| schema.get("type").is_none_or(|types| types.to_string().contains(name));
    match value {
        Value::Object(fields) => {
            let is_declared = |(key, field): (&String, &Value)| match schema.get("properties") {
                Some(properties) => properties.get(key).is_some_and(|property| fits(field, property)),
                None => true,
            };
            is_of_type("object") && fields.iter().all(is_declared)
        }
        Value::Array(items) => is_of_type("array") && items.iter().all(|item| fits(item, &schema["items"])),
        Value::String(_) => {
            is_of_type("string") && schema["enum"].as_array().is_none_or(|all| all.contains(value))
        }
        Value::Number(number) => is_of_type("number") || !number.is_f64() && is_of_type("integer"),
        Value::Bool(_) => is_of_type("boolean"),
        Value::Null => is_of_type("null"),
    }
}

#[test]
fn every_tool_has_a_successful_case() {
    let files = fs::read_dir(folder()).unwrap().map(|entry| entry.unwrap().path());
    let snapshots = files.filter(|path| path.extension().is_some_and(|end| end == "txt"));
    let recorded: String = snapshots.map(|path| fs::read_to_string(path).unwrap()).collect();
    let listed = home!().session().request("tools/list", json!({}));
    for tool in homeport_testkit::text_column(&listed["result"]["tools"], "name") {
        let succeeds = |case: &str| {
            case.starts_with(&format!("> {tool} ")) && case.lines().nth(1).unwrap().starts_with("< ok")
        };
        assert!(recorded.split("\n\n").any(succeeds), "{tool} needs a case in snapshots/cases.rs");
    }
}

fn folder() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/snapshots")
}

/// A session on the invented library that writes down each call and its answer.
struct Recorder {
    session: Session,
    home: Home,
    text: String,
}

impl Recorder {
    fn new() -> Recorder {
        Recorder::on(library::write("UTC"))
    }

    fn on(home: Home) -> Recorder {
        Recorder { session: home.session(), home, text: String::new() }
    }

    #[track_caller]
    fn ok(&mut self, tool: &str, arguments: Value) -> Value {
        let reply = self.session.call(tool, arguments.clone());
        let result = reply.ok();
        check_result(tool, &result);
        let mut shown = result.clone();
        for of_this_machine in ["/capabilities/tailscale", "/capabilities/messagesSend"] {
            shown.pointer_mut(of_this_machine).into_iter().for_each(|status| *status = "<status>".into());
        }
        shown.sort_all_objects();
        let fence = if reply.is_fenced() { ", fenced" } else { "" };
        self.record(tool, arguments, &format!("ok{fence}\n{}", self.layout(&shown, 0)));
        result
    }

    #[track_caller]
    fn error(&mut self, tool: &str, arguments: Value) {
        let reply = self.session.call(tool, arguments.clone());
        let fence = if reply.is_fenced() { ", fenced" } else { "" };
        self.record(tool, arguments, &format!("error{fence}\n{}", reply.error()));
    }

    /// A first page and the one after it.
    #[track_caller]
    fn pages(&mut self, tool: &str, mut arguments: Value) {
        arguments["cursor"] = self.ok(tool, arguments.clone())["nextCursor"].clone();
        assert!(arguments["cursor"].is_string(), "{tool} had only one page");
        self.ok(tool, arguments);
    }

    /// A preview, and then the write itself.
    #[track_caller]
    fn confirmed(&mut self, tool: &str, flag: &str, mut arguments: Value) -> Value {
        self.ok(tool, arguments.clone());
        arguments[flag] = true.into();
        self.ok(tool, arguments)
    }

    /// The id of the best match, which is not recorded.
    #[track_caller]
    fn id(&mut self, source: &str, query: &str) -> Value {
        let found = self.session.ok("search", json!({ "query": query, "sources": [source] }));
        found.pointer("/results/0/id").unwrap_or_else(|| panic!("no {query} in {source}")).clone()
    }

    fn record(&mut self, tool: &str, mut arguments: Value, answer: &str) {
        arguments.sort_all_objects();
        self.text += &format!("> {tool} {arguments}\n< {answer}\n\n");
    }

    /// JSON with one line for whatever fits on one, and without the filler of long texts.
    fn layout(&self, value: &Value, depth: usize) -> String {
        static RUN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(la |y\\n){20,}").unwrap());
        let line =
            without_what_varies(&self.home, &RUN.replace_all(&value.to_string(), "<${1}again and again>"));
        let indent = "  ".repeat(depth);
        let inner = |value| self.layout(value, depth + 1);
        let (open, rows, close): (_, Vec<_>, _) = match value {
            _ if ID.replace_all(&line, "<id>").len() + indent.len() <= WIDTH => return line,
            Value::Array(items) => ('[', items.iter().map(inner).collect(), ']'),
            Value::Object(keys) => {
                ('{', keys.iter().map(|(key, value)| format!("\"{key}\": {}", inner(value))).collect(), '}')
            }
            _ => return line,
        };
        format!("{open}\n{indent}  {}\n{indent}{close}", rows.join(&format!(",\n{indent}  ")))
    }

    #[track_caller]
    fn compare(self, app: &str) {
        let mut ids = Vec::new();
        let text = without_what_varies(&self.home, &self.text);
        let text = ID.replace_all(&text, |found: &Captures<'_>| {
            if !ids.contains(&found[0].to_owned()) {
                ids.push(found[0].to_owned());
            }
            format!("<id{}>", ids.iter().position(|id| *id == found[0]).unwrap() + 1)
        });
        let actual = format!(
            "Invented data. A # stands for a digit that depends on the clock.\n\n{}\n",
            text.trim_end()
        );
        let path = folder().join(format!("{app}.txt"));
        if std::env::var_os("UPDATE_SNAPSHOTS").is_some_and(|value| value == "1") {
            return fs::write(path, actual).unwrap();
        }
        let expected = fs::read_to_string(path).unwrap_or_default();
        let advice = format!("If that is meant, run with UPDATE_SNAPSHOTS=1 and read the diff of {app}.txt.");
        for (expected, actual) in expected.split("\n\n").zip(actual.split("\n\n")) {
            assert!(expected == actual, "This result:\n{expected}\n\nhas become:\n{actual}\n\n{advice}");
        }
        assert!(expected == actual, "The number of cases has changed. {advice}");
    }
}
