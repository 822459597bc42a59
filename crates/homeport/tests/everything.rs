//! What spans every app: search, the overview of a person, undo, and what is hidden. All data here is invented.

mod hidden;
mod search;
mod undo;
mod week;

use homeport_invented::{Plan, Size};
use homeport_testkit::{Home, home, text_column};
use jiff::Timestamp;
use jiff::tz::TimeZone;

/// A home that serves the invented library.
fn library(size: Size) -> (Home, Plan) {
    let home = home!();
    let plan = Plan {
        root: home.path("library"),
        now: Timestamp::now().to_zoned_datetime(TimeZone::UTC),
        seed: 3,
        size,
    };
    plan.write().unwrap();
    home.config(&plan.config());
    (home, plan)
}
