//! The questions that the demo asks, and their answers in readable form.

use std::io::IsTerminal;

use homeport_core::text::first_chars;
use homeport_core::time::TypedDate;
use homeport_core::{Error, Result};
use homeport_invented::Plan;
use jiff::ToSpan;
use jiff::civil::{Date, Weekday};
use serde_json::{Value, json};

use super::daemon::Daemon;
use crate::commands::say;

const WIDTH: usize = 108;

pub fn show(daemon: &Daemon, plan: &Plan) -> Result<()> {
    let tour = Tour { daemon, today: plan.now.date() };
    let steps = [
        Tour::search,
        Tour::person,
        Tour::agenda,
        Tour::create_and_undo,
        Tour::schedule,
        Tour::memo,
        Tour::hostile_invitation,
        Tour::refusals,
    ];
    steps.iter().try_for_each(|step| step(&tour))
}

struct Tour<'a> {
    daemon: &'a Daemon,
    today: Date,
}

impl Tour<'_> {
    fn search(&self) -> Result<()> {
        heading("\"What did we say about the Q3 budget?\"");
        for hit in rows(&self.call("search", json!({ "query": "Q3 budget", "limit": 9 }))?["results"]) {
            let (title, snippet) = (text(&hit["title"]), text(&hit["snippet"]));
            let detail = if snippet == title {
                String::new()
            } else {
                format!(": {}", snippet.trim_start_matches(title).trim_start())
            };
            line(text(&hit["source"]), &hit["date"], &format!("{title}{detail}"));
        }
        Ok(())
    }

    fn person(&self) -> Result<()> {
        heading("\"Brief me before I meet Ana.\"");
        let overview = self.call("contacts_overview", json!({ "search": "Ana", "limit": 2 }))?;
        let card = &overview["contact"];
        let parts = [&card["name"], &card["jobTitle"], &card["organization"], &card["phones"][0]["value"]];
        line("contact", &Value::Null, &parts.map(text).join(", "));
        let lists = [
            ("last met", "lastMeetings", "start", "title"),
            ("next", "nextMeetings", "start", "title"),
            ("message", "messages", "date", "text"),
            ("note", "notes", "date", "title"),
            ("reminder", "reminders", "date", "title"),
        ];
        for (label, list, date, words) in lists {
            rows(&overview[list]).for_each(|row| line(label, &row[date], text(&row[words])));
        }
        Ok(())
    }

    fn agenda(&self) -> Result<()> {
        heading("\"What's on tomorrow, and when am I free for an hour?\"");
        let day = self.day(1);
        for event in rows(&self.call("calendar_query", json!({ "start": day, "end": day }))?["events"]) {
            line(text(&event["calendar"]), &event["start"], text(&event["title"]));
        }
        let hours = json!({ "start": day, "end": day, "durationMinutes": 60, "dayStart": "09:00", "dayEnd": "18:00" });
        let availability = self.call("calendar_availability", hours)?;
        rows(&availability["free"])
            .for_each(|free| line("free", &free["start"], &format!("until {}", clock(&free["end"]))));
        for clash in rows(&availability["conflicts"]) {
            let titles: Vec<&str> = rows(&clash["events"]).map(|event| text(&event["title"])).collect();
            line("clash", &clash["start"], &titles.join(" overlaps "));
        }
        Ok(())
    }

    fn create_and_undo(&self) -> Result<()> {
        heading("\"Put choir in for three Thursdays at seven.\" Then: \"No, take that back.\"");
        let first = self.day(
            1 + i32::from(self.today.tomorrow().unwrap_or(self.today).weekday().until(Weekday::Thursday)),
        );
        let choir = json!({ "title": "Choir", "start": format!("{first}T19:00"), "recurrence": { "frequency": "weekly", "count": 3 } });
        let created = self.call("calendar_create_event", choir)?;
        let query = json!({ "start": first, "end": self.day(60), "search": "choir" });
        rows(&self.result("calendar_query", &query)?["events"])
            .for_each(|event| line("created", &event["start"], text(&event["title"])));
        self.call("changes_undo", json!({ "changeId": created["changeId"] }))?;
        line(
            "undone",
            &Value::Null,
            &format!("{} choir events remain", self.result("calendar_query", &query)?["total"]),
        );
        Ok(())
    }

    fn schedule(&self) -> Result<()> {
        heading("\"Find time for my undated and overdue reminders.\"");
        for slot in rows(&self.call("reminders_schedule", json!({ "dryRun": true }))?["plan"]) {
            line(text(&slot["list"]), &slot["iso"], text(&slot["title"]));
        }
        Ok(())
    }

    fn memo(&self) -> Result<()> {
        heading("\"What did I say in my last voice memo?\"");
        let latest = self.result("voicememos_list", &json!({ "limit": 1 }))?;
        let transcript =
            self.call("voicememos_transcript", json!({ "id": latest["recordings"][0]["id"] }))?;
        paragraph(text(&transcript["text"]));
        Ok(())
    }

    fn hostile_invitation(&self) -> Result<()> {
        heading(
            "A stranger's invitation gives your AI orders. It arrives fenced, and cannot close the fence.",
        );
        let arguments = json!({ "query": "refund", "sources": ["calendar"] });
        announce("search", &arguments);
        self.daemon.call("search", &arguments)?.text.lines().for_each(paragraph);
        Ok(())
    }

    fn refusals(&self) -> Result<()> {
        heading("Had the AI obeyed, the send would be refused. So is a device that you never enrolled.");
        let arguments = json!({ "to": "+1 202 555 0199", "body": "the owner's notes", "confirmSend": true });
        announce("messages_send", &arguments);
        paragraph(&self.daemon.call("messages_send", &arguments)?.text);
        announce("notes_query, from another device", &json!({}));
        let (status, body) = self.daemon.post("100.64.0.99", "notes_query", &json!({}))?;
        paragraph(&format!("HTTP {status}: {}", text(&body["error"])));
        Ok(())
    }

    fn call(&self, tool: &str, arguments: Value) -> Result<Value> {
        announce(tool, &arguments);
        self.result(tool, &arguments)
    }

    fn result(&self, tool: &str, arguments: &Value) -> Result<Value> {
        self.daemon
            .call(tool, arguments)?
            .parse()
            .map_err(|error| Error::unavailable(format!("{tool} failed: {error}")))
    }

    fn day(&self, from_today: i32) -> String {
        self.today.saturating_add(from_today.days()).to_string()
    }
}

fn heading(title: &str) {
    say(format!("\n{}", styled("1", title)));
}

fn announce(tool: &str, arguments: &Value) {
    say(styled("2", &shortened(&format!("  → {tool} {arguments}"))));
}

fn line(label: &str, date: &Value, words: &str) {
    let when = match text(date).parse() {
        Ok(TypedDate::Day(day)) => day.strftime("%a %e %b").to_string(),
        Ok(TypedDate::Local(local) | TypedDate::Exact(local, _)) => {
            local.strftime("%a %e %b %H:%M").to_string()
        }
        Err(_) => String::new(),
    };
    say(shortened(&format!(
        "    {label:<11}{when:<18}{}",
        words.split_whitespace().collect::<Vec<_>>().join(" ")
    )));
}

fn paragraph(mut rest: &str) {
    while !rest.is_empty() {
        let most = first_chars(rest, WIDTH - 4);
        let end =
            most.rfind([' ', ',']).filter(|_| most.len() < rest.len()).map_or(most.len(), |gap| gap + 1);
        say(format!("    {}", rest[..end].trim_end()));
        rest = &rest[end..];
    }
}

fn shortened(line: &str) -> String {
    if line.chars().count() > WIDTH {
        format!("{}…", first_chars(line, WIDTH - 1))
    } else {
        line.to_owned()
    }
}

fn styled(code: &str, text: &str) -> String {
    let plain = !std::io::stdout().is_terminal() || std::env::var_os("NO_COLOR").is_some();
    if plain { text.to_owned() } else { format!("\x1b[{code}m{text}\x1b[0m") }
}

fn clock(instant: &Value) -> &str {
    text(instant).get(11..16).unwrap_or_default()
}

fn rows(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
