//! Makes an earlier state of a meeting into a revision that its attendees' programs accept.

use std::collections::HashMap;

use homeport_core::Result;

use super::draft::{Draft, TIMING_LINES, agree};
use super::reshape;
use super::schedule::sequence;

/// Attendees ignore a SEQUENCE below the last that they were sent (RFC 5546, 2.1.5). `sent` is `None` if the meeting
/// was deleted. Returns `None` if `restored` will do as it is.
pub fn superseding(mut restored: Draft<'_>, sent: Option<Draft<'_>>) -> Result<Option<Vec<u8>>> {
    let (sent_parts, earlier) = (sent.as_ref().map_or(&[][..], |sent| &sent.parts), restored.parts.len());
    // A server tells nobody when an edited occurrence merely disappears.
    if let Some((sent, schedule)) = sent.as_ref().zip(restored.schedule().ok()) {
        for slot in sent_parts.iter().filter_map(|part| Draft::slot_of(part, &schedule, &sent.zones)) {
            if !schedule.overrides.contains_key(&slot) && schedule.at(slot).is_some() {
                reshape::detach(&mut restored, slot)?;
            }
        }
    }
    let mut is_changed = restored.parts.len() > earlier;
    let by_occurrence: HashMap<_, _> =
        sent_parts.iter().map(|part| (part.value("RECURRENCE-ID"), part)).collect();
    let highest = sent_parts.iter().map(sequence).max();
    for part in &mut restored.parts {
        let wanted = match (by_occurrence.get(&part.value("RECURRENCE-ID")).copied(), highest) {
            (Some(last), _) => sequence(last).saturating_add(u32::from(!agree(last, part, &TIMING_LINES))),
            (None, Some(highest)) => highest.saturating_add(1),
            // The cancellation has used the next number.
            (None, None) => sequence(part).saturating_add(2),
        };
        if wanted > sequence(part) {
            part.set_value("SEQUENCE", &wanted.to_string());
            is_changed = true;
        }
    }
    // After a crash, the journal knows its write by the old time stamps.
    Ok(is_changed.then(|| restored.into_unstamped_text()))
}
