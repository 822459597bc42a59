//! Project automation, run as `cargo xtask`.

mod bench;

use clap::Parser;
use homeport_invented::Result;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Time Homeport on invented libraries, checking every answer, and print Markdown tables
    Bench(bench::Bench),
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Bench(bench) => bench.run(),
    }
}
