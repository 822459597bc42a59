//! The parts of `homeport doctor --report` that stand around the checks. They hold only Homeport's own words and
//! numbers.

use std::collections::BTreeMap;
use std::env::consts::{ARCH, OS};

use homeport_gate::Gate;

use crate::commands::{audit, say};
use crate::config::Config;
use crate::sources;

pub fn heading(config: Option<&Config>) {
    say(format!("Homeport {} on {OS} {ARCH}", env!("CARGO_PKG_VERSION")));
    let Some(config) = config else { return };
    let file = &config.file;
    let stores = [("calendar", &file.calendar), ("reminders", &file.reminders), ("contacts", &file.contacts)];
    let kinds = stores.map(|(name, section)| {
        section.kind().map_or_else(|_| format!("{name} malformed"), |kind| format!("{name} {kind:?}"))
    });
    say(format!("sources: {}, notes {:?}\n", kinds.join(", "), sources::notes::kind(config)).to_lowercase());
}

/// From the current audit log: each tool's calls, and its failures by kind and by the line of code that made them.
pub fn calls(gate: &Gate) {
    let lines = audit::lines_of(&gate.settings.audit_log).unwrap_or_default();
    say(format!("\nThe audit log has {} calls.", lines.len()));
    // The name of an unknown tool is the caller's text.
    for tool in gate.tools().iter().map(|tool| tool.name).chain(["(request)"]) {
        let calls: Vec<_> =
            lines.iter().filter(|line| line.get("tool").is_some_and(|name| name == tool)).collect();
        let mut times: Vec<u64> = calls.iter().filter_map(|line| line.get("ms")?.as_u64()).collect();
        times.sort_unstable();
        let Some(slowest) = times.last() else { continue };
        say(format!(
            "{tool:<23} {} calls, median {} ms, slowest {slowest} ms",
            calls.len(),
            times[times.len() / 2]
        ));
        let mut failures: BTreeMap<String, usize> = BTreeMap::new();
        for line in calls.iter().filter(|line| line.contains_key("error")) {
            let parts = ["error", "reason", "code", "origin"].into_iter();
            let parts = parts.filter_map(|key| Some(format!(" {key}={}", line.get(key)?)));
            *failures.entry(parts.collect()).or_default() += 1;
        }
        failures
            .iter()
            .for_each(|(failure, count)| say(format!("    {count} ×{}", failure.replace('"', ""))));
    }
}
