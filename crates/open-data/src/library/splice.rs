//! Swaps some components of a file for others, and leaves every other byte as it is.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::encoding::MARK;
use super::layout::{Kind, Layout};
use crate::store::lines;

/// What it takes, beside the old components, to reverse a splice exactly.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UndoHints {
    /// Where each component goes in the file as it is without them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub offsets: Vec<usize>,
    /// Zones to take out again, unless something has come to need them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub added_zones: Vec<String>,
}

/// Puts the components of `incoming`, and the zones that `file` lacks, in place of the blocks `outgoing`.
/// Returns the new text, without its byte-order mark, and the hints that reverse this.
pub fn splice(
    file: &Layout,
    outgoing: &[usize],
    incoming: &Layout,
    hints: &UndoHints,
) -> (Vec<u8>, UndoHints) {
    let of_kind = |layout: &Layout, kind| -> Vec<usize> {
        (0..layout.blocks.len()).filter(|block| layout.blocks[*block].kind == kind).collect()
    };
    let parts = of_kind(incoming, Kind::Own);
    let mut removed = unneeded_zones(file, outgoing, &hints.added_zones);
    removed.extend(outgoing);
    removed.sort_unstable();
    let rest = Rest::of(file, &removed);

    let home =
        outgoing.first().map_or(file.calendars.len().checked_sub(1), |first| file.blocks[*first].calendar);
    let is_exact = hints.offsets.len() == parts.len();
    let ending = lines::ending(&file.text);
    let adapt = |block| match incoming.bytes(block) {
        bytes if is_exact || !outgoing.is_empty() => Cow::Borrowed(bytes),
        bytes => Cow::Owned(lines::with_ending(bytes, ending)),
    };
    let gaps = rest.gaps(file);
    let position = |(number, block): (usize, &usize)| {
        let offset = match outgoing.get(number).or(outgoing.last()) {
            _ if is_exact => rest.snap(&gaps, hints.offsets[number]),
            Some(old) => rest.offset(file.blocks[*old].range.start),
            None => rest.snap(&gaps, usize::MAX),
        };
        (offset, adapt(*block))
    };
    let placed: Vec<_> = parts.iter().enumerate().map(position).collect();

    // Zones go ahead of their calendar's components, where readers that take one pass expect them.
    let in_home = || file.blocks.iter().filter(|block| is_exact || block.calendar == home);
    let mut present: HashSet<_> =
        in_home().filter(|block| block.kind == Kind::Zone).map(|zone| &zone.name).collect();
    let mut zones = incoming.zones_of(&parts);
    zones.retain(|zone| present.insert(&incoming.blocks[*zone].name));
    let first_component =
        in_home().find(|block| block.kind != Kind::Zone).map(|block| rest.offset(block.range.start));
    let zone_offset =
        first_component.into_iter().chain(placed.first().map(|(offset, _)| *offset)).min().unwrap_or(0);

    let mut insertions: Vec<_> = zones.iter().map(|zone| (zone_offset, adapt(*zone))).chain(placed).collect();
    insertions.sort_by_key(|(offset, _)| *offset);
    let mut text = Vec::with_capacity(rest.text.len() + incoming.text.len());
    let mut copied = 0;
    let append = |text: &mut Vec<u8>, piece: &[u8]| {
        if !(piece.is_empty() || text.is_empty() || text.ends_with(b"\n") || text.ends_with(MARK)) {
            text.extend(ending);
        }
        text.extend(piece);
    };
    for (offset, bytes) in insertions {
        append(&mut text, &rest.text[copied..offset]);
        append(&mut text, &bytes);
        copied = offset;
    }
    append(&mut text, &rest.text[copied..]);

    let reverse = UndoHints {
        offsets: outgoing.iter().map(|block| rest.offset(file.blocks[*block].range.start)).collect(),
        added_zones: zones.iter().map(|zone| incoming.blocks[*zone].name.clone()).collect(),
    };
    (text, reverse)
}

/// Those of the named zones that only the outgoing blocks use.
fn unneeded_zones(file: &Layout, outgoing: &[usize], names: &[String]) -> Vec<usize> {
    if names.is_empty() {
        return Vec::new();
    }
    let staying = (0..file.blocks.len()).filter(|block| outgoing.binary_search(block).is_err());
    let needed = file.zones_of(&staying.collect::<Vec<_>>());
    let mut zones = file.zones_of(outgoing);
    zones.retain(|zone| names.contains(&file.blocks[*zone].name) && !needed.contains(zone));
    zones
}

/// A file without some of its blocks.
struct Rest {
    text: Vec<u8>,
    /// For each removed block, where it ended and how many bytes were removed up to there.
    cuts: Vec<(usize, usize)>,
}

impl Rest {
    fn of(file: &Layout, removed: &[usize]) -> Self {
        let mut rest = Self { text: Vec::with_capacity(file.text.len()), cuts: Vec::new() };
        let mut copied = 0;
        for range in removed.iter().map(|block| &file.blocks[*block].range) {
            rest.text.extend(&file.text[copied..range.start]);
            rest.cuts.push((range.end, range.end - rest.text.len()));
            copied = range.end;
        }
        rest.text.extend(&file.text[copied..]);
        rest
    }

    fn offset(&self, in_file: usize) -> usize {
        let passed = self.cuts.partition_point(|(end, _)| *end <= in_file);
        in_file - passed.checked_sub(1).map_or(0, |last| self.cuts[last].1)
    }

    /// The nearest offset at which a component can go. Edits to other items may have moved things since `offset` was
    /// noted.
    fn snap(&self, gaps: &[Range<usize>], offset: usize) -> usize {
        let is_line_start = |at: usize| {
            let (before, after) = self.text.split_at(at);
            let is_after_break = at == 0 || before.ends_with(b"\n") || before.ends_with(MARK);
            is_after_break && !after.starts_with(b" ") && !after.starts_with(b"\t")
        };
        match gaps.get(gaps.partition_point(|gap| gap.end < offset)) {
            Some(gap) if gap.start <= offset && is_line_start(offset) => offset,
            Some(gap) => gap.end,
            // A last line without a break stays last.
            None => gaps.iter().rev().map(|gap| gap.end).find(|end| is_line_start(*end)).unwrap_or(0),
        }
    }

    /// The stretches where a component may go, in order and with both ends included.
    fn gaps(&self, file: &Layout) -> Vec<Range<usize>> {
        let mut gaps = Vec::new();
        let mut blocks = file.blocks.iter().peekable();
        let mut bodies: Vec<_> = file.calendars.iter().map(|calendar| calendar.start..calendar.end).collect();
        if bodies.is_empty() {
            bodies.push(0..file.text.len());
        }
        for body in bodies {
            let mut start = body.start;
            while let Some(block) = blocks.next_if(|block| block.range.start < body.end) {
                if block.range.start >= body.start {
                    gaps.push(self.offset(start)..self.offset(block.range.start));
                    start = block.range.end;
                }
            }
            gaps.push(self.offset(start)..self.offset(body.end));
        }
        gaps
    }
}
