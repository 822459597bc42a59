//! Clocks, memory and table cells.

use std::process::{Child, Command};
use std::time::Instant;

use homeport_invented::Result;

/// What `work` returns, and the milliseconds that it took.
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (work(), start.elapsed().as_secs_f64() * 1e3)
}

/// The median of the times that `round` gives after one to warm up: 51 of them, or at least 3 in `seconds`.
pub fn warm(seconds: f64, mut round: impl FnMut() -> Result<f64>) -> Result<f64> {
    round()?;
    let (start, mut times) = (Instant::now(), Vec::new());
    while times.len() < 3 || times.len() < 51 && start.elapsed().as_secs_f64() < seconds {
        times.push(round()?);
    }
    Ok(percentile(&mut times, 50))
}

pub fn percentile(times: &mut [f64], percent: usize) -> f64 {
    *times.select_nth_unstable_by((times.len() * percent / 100).min(times.len() - 1), f64::total_cmp).1
}

pub fn resident_mib(process: &Child) -> Result<f64> {
    let listed = Command::new("ps").args(["-o", "rss=", "-p", &process.id().to_string()]).output()?;
    Ok(String::from_utf8(listed.stdout)?.trim().parse::<f64>()? / 1024.0)
}

/// Prints a heading and the head of a table, whose columns are parted by ` | `.
pub fn table(heading: &str, columns: &str) {
    println!("\n## {heading}\n\n| {columns} |\n|{}", "---|".repeat(columns.split(" | ").count()));
}

/// At least two significant digits.
pub fn figure(value: f64) -> String {
    let decimals = usize::from(value < 10.0) + usize::from(value < 1.0);
    format!("{value:.decimals$}")
}

pub fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "**missed**" }
}
