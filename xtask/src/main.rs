//! Project automation, run as `cargo xtask`.

mod bench;
mod dist;

use clap::Parser;
use homeport_invented::Result;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Time Homeport on invented libraries, checking every answer, and print Markdown tables
    Bench(bench::Bench),
    /// Write an invented library to profile against
    Library(bench::Keep),
    /// Build the release archive
    Dist,
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Bench(bench) => bench.run(),
        Task::Library(library) => library.run(),
        Task::Dist => dist::run(),
    }
}
