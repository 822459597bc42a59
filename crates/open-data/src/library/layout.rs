//! Finds the items in an iCalendar or vCard file by their BEGIN and END lines, without parsing them.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;

use homeport_system::sha256_hex;

use super::encoding::{MARK, Mark};
use crate::store::Content;
use crate::store::lines::{self, value_of};

/// Headers are copied into each item's own document, so what lies beyond this is left out.
const MAX_HEADER_BYTES: usize = 8 << 10;

pub struct Layout<'a> {
    pub text: Cow<'a, [u8]>,
    pub mark: Mark,
    pub blocks: Vec<Block>,
    pub calendars: Vec<Calendar>,
    pub items: Vec<Item>,
    /// Why the file is not safe to write to. Its whole items are still listed.
    pub damage: Option<String>,
    /// By name and calendar, as indexes of blocks.
    zones: BTreeMap<(String, Option<usize>), usize>,
}

/// A component that lies directly in a VCALENDAR or in the file, in whole lines.
pub struct Block {
    pub range: Range<usize>,
    pub kind: Kind,
    /// Its UID, or a zone's name.
    pub name: String,
    pub calendar: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Own,
    Zone,
    /// Such as a to-do, when events are wanted.
    Foreign,
}

pub struct Calendar {
    header: Vec<u8>,
    /// Where its BEGIN line ends and its END line starts.
    pub start: usize,
    pub end: usize,
}

/// A card, or all the components that share a UID.
pub struct Item {
    /// Names it within the file: its UID, else a digest of it, and numbered if another has the same.
    pub local_id: String,
    pub blocks: Vec<usize>,
    /// Whether another item has the same UID or content. Their local ids are then numbered, and can shift.
    pub has_duplicate: bool,
}

impl<'a> Layout<'a> {
    pub fn of(bytes: &'a [u8], content: Content) -> Self {
        let (text, mark) = Mark::take_off(bytes);
        let mut scan =
            Scan { content, open: None, calendar: None, blocks: vec![], calendars: vec![], damage: None };
        let mut start = 0;
        while start < text.len() {
            let end = lines::end_of(&text, start);
            scan.line(&text, start..end);
            start = end;
        }
        scan.finish(&text);
        let Scan { blocks, calendars, damage, .. } = scan;
        let zones = blocks.iter().enumerate().filter(|(_, block)| block.kind == Kind::Zone);
        let zones = zones.map(|(index, block)| ((block.name.clone(), block.calendar), index)).collect();
        let items = group(&text, &blocks, content);
        Self { text, mark, blocks, calendars, items, damage, zones }
    }

    pub fn item(&self, local_id: &str) -> Option<&Item> {
        self.items.iter().find(|item| item.local_id == local_id)
    }

    pub fn bytes(&self, block: usize) -> &[u8] {
        &self.text[self.blocks[block].range.clone()]
    }

    pub fn joined(&self, blocks: &[usize]) -> Vec<u8> {
        blocks.iter().map(|block| self.bytes(*block)).collect::<Vec<_>>().concat()
    }

    /// Empty if it has none.
    pub fn uid(&self, item: &Item) -> &str {
        &self.blocks[item.blocks[0]].name
    }

    pub fn has_foreign(&self) -> bool {
        self.blocks.iter().any(|block| block.kind == Kind::Foreign)
    }

    /// These blocks as a file of their own, with the header and the zones that they need.
    pub fn document(&self, blocks: &[usize]) -> Cow<'_, [u8]> {
        let Some(calendar) = blocks.first().and_then(|first| self.blocks[*first].calendar) else {
            return Cow::Owned(self.joined(blocks));
        };
        if self.items.len() == 1 && self.calendars.len() == 1 && !self.has_foreign() && self.damage.is_none()
        {
            return Cow::Borrowed(&self.text);
        }
        let mut document = self.calendars[calendar].header.clone();
        document.extend(self.joined(&self.zones_of(blocks)));
        document.extend(self.joined(blocks));
        let ending = lines::ending(&self.text);
        if !document.ends_with(b"\n") {
            document.extend(ending);
        }
        document.extend([b"END:VCALENDAR", ending].concat());
        Cow::Owned(document)
    }

    /// The zones that these blocks name, in the file's order.
    pub fn zones_of(&self, blocks: &[usize]) -> Vec<usize> {
        let mut zones = Vec::new();
        for &block in blocks.iter().filter(|_| !self.zones.is_empty()) {
            for name in lines::zone_names(self.bytes(block)) {
                // Outlook leaves names with a colon unquoted, so only their start is known.
                let nearest = self.zones.range((name.clone(), None)..).next();
                let Some(((name, _), anywhere)) = nearest.filter(|((found, _), _)| found.starts_with(&name))
                else {
                    continue;
                };
                zones.push(*self.zones.get(&(name.clone(), self.blocks[block].calendar)).unwrap_or(anywhere));
            }
        }
        zones.sort_unstable();
        zones.dedup();
        zones
    }

    /// For telling within one process whether an item changed.
    pub fn digest(&self, item: &Item) -> u64 {
        digest(item.blocks.iter().map(|block| self.bytes(*block)))
    }

    /// A digest of the headers and zones. When it changes, every item has to be parsed again.
    pub fn context_digest(&self) -> u64 {
        let headers = self.calendars.iter().map(|calendar| &calendar.header[..]);
        digest(headers.chain(self.zones.values().map(|zone| self.bytes(*zone))))
    }
}

fn digest<'a>(pieces: impl Iterator<Item = &'a [u8]>) -> u64 {
    let mut hasher = DefaultHasher::new();
    pieces.for_each(|piece| hasher.write(piece));
    hasher.finish()
}

fn group(text: &[u8], blocks: &[Block], content: Content) -> Vec<Item> {
    let own = || blocks.iter().enumerate().filter(|(_, block)| block.kind == Kind::Own);
    let uids: HashSet<&str> = own().map(|(_, block)| &*block.name).collect();
    let mut items: Vec<Item> = Vec::new();
    let mut first_and_count = HashMap::new();
    for (index, block) in own() {
        let has_uid = !block.name.is_empty();
        let stem = if has_uid {
            Cow::Borrowed(&*block.name)
        } else {
            Cow::Owned(sha256_hex(text[block.range.clone()].trim_ascii_end())[..32].to_owned())
        };
        let has_duplicate = first_and_count.contains_key(&stem);
        let (first, count) = first_and_count.entry(stem.clone()).or_insert((items.len(), 0));
        let is_another_event = |other: &usize| {
            are_different_events(&text[blocks[*other].range.clone()], &text[block.range.clone()])
        };
        if has_duplicate
            && has_uid
            && content != Content::Cards
            && !is_another_event(&items[*first].blocks[0])
        {
            items[*first].blocks.push(index);
            continue;
        }
        let local_id = loop {
            *count += 1;
            let local_id = if *count == 1 { stem.to_string() } else { format!("{stem}-{count}") };
            if (has_uid && *count == 1) || !uids.contains(&*local_id) {
                break local_id;
            }
        };
        items.push(Item { local_id, blocks: vec![index], has_duplicate: has_duplicate || *count > 1 });
        items[*first].has_duplicate |= has_duplicate;
    }
    items
}

/// Careless feeds give different events one UID. An override, a revision or an exact copy is not a different event.
fn are_different_events(one: &[u8], other: &[u8]) -> bool {
    let value = |text, property| lines::each(text).find_map(|line| value_of(line, property));
    let is_master = |text| value(text, "RECURRENCE-ID").is_none();
    is_master(other) && is_master(one) && value(one, "SEQUENCE") == value(other, "SEQUENCE") && one != other
}

struct Scan {
    content: Content,
    open: Option<Open>,
    calendar: Option<usize>,
    blocks: Vec<Block>,
    calendars: Vec<Calendar>,
    damage: Option<String>,
}

struct Open {
    block: Block,
    component: Range<usize>,
    depth: usize,
    /// vCard 2.1 nests a whole card after an empty AGENT line.
    awaits_agent: bool,
}

impl Scan {
    fn line(&mut self, text: &[u8], range: Range<usize>) {
        let line = &text[range.clone()];
        // Joining files that each have a byte-order mark leaves marks in the middle.
        let mark = if line.starts_with(MARK) { MARK.len() } else { 0 };
        let (line, range) = (&line[mark..], range.start + mark..range.end);
        let (begins, ends) = (lines::after(line, "BEGIN:"), lines::after(line, "END:"));
        let is =
            |name: Option<&[u8]>, wanted: &[u8]| name.is_some_and(|name| name.eq_ignore_ascii_case(wanted));

        if let Some(open) = &mut self.open {
            let component = text[open.component.clone()].trim_ascii();
            let is_card = self.content == Content::Cards;
            let is_cut_off = (is(begins, component) && !open.awaits_agent)
                || (!is_card && (is(begins, b"VEVENT") || is(begins, b"VTODO") || is(ends, b"VCALENDAR")));
            if is_cut_off {
                self.cut_off(text);
            } else {
                open.awaits_agent = is_card && lines::after(line, "AGENT:").is_some_and(<[u8]>::is_empty);
                if is(ends, component) && (open.depth == 0 || !is_card) {
                    open.block.range.end = range.end;
                    self.blocks.extend(self.open.take().map(|open| open.block));
                } else if begins.is_some() {
                    open.depth += 1;
                } else if ends.is_some() {
                    open.depth = open.depth.saturating_sub(1);
                } else if open.depth == 0 && open.block.name.is_empty() {
                    open.block.name = match open.block.kind {
                        Kind::Zone => value_of(line, "TZID").as_deref().map(lines::zone_name),
                        _ => value_of(line, "UID"),
                    }
                    .unwrap_or_default();
                }
                return;
            }
        }

        if is(begins, b"VCALENDAR") {
            self.end_calendar(range.start);
            self.calendar = Some(self.calendars.len());
            self.calendars.push(Calendar { header: line.to_vec(), start: range.end, end: text.len() });
        } else if is(ends, b"VCALENDAR") {
            self.end_calendar(range.start);
        } else if begins.is_some() {
            let kind = match () {
                () if is(begins, self.content.component().as_bytes()) => Kind::Own,
                () if is(begins, b"VTIMEZONE") => Kind::Zone,
                () => Kind::Foreign,
            };
            let component = range.start + "BEGIN:".len()..range.end;
            let block = Block { range, kind, name: String::new(), calendar: self.calendar };
            self.open = Some(Open { block, component, depth: 0, awaits_agent: false });
        } else if let Some(calendar) = self.calendar.map(|index| &mut self.calendars[index])
            && ends.is_none()
            && calendar.header.len() + line.len() <= MAX_HEADER_BYTES
            && !line.trim_ascii().is_empty()
            && line.ends_with(b"\n")
        {
            calendar.header.extend(line);
        }
    }

    fn end_calendar(&mut self, at: usize) {
        if let Some(index) = self.calendar.take() {
            self.calendars[index].end = at;
        }
    }

    fn cut_off(&mut self, text: &[u8]) {
        let Some(open) = self.open.take() else { return };
        self.damage.get_or_insert_with(|| {
            let line = memchr::memchr_iter(b'\n', &text[..open.block.range.start]).count() + 1;
            format!("what begins on line {line} never ends")
        });
    }

    fn finish(&mut self, text: &[u8]) {
        self.cut_off(text);
        let is_card = self.content == Content::Cards;
        if self.calendar.is_some() {
            self.damage.get_or_insert_with(|| "END:VCALENDAR is missing".to_owned());
        } else if self.calendars.is_empty()
            && (self.blocks.is_empty() || !is_card)
            && !text.trim_ascii().is_empty()
        {
            let first = if is_card { "VCARD" } else { "VCALENDAR" };
            self.damage.get_or_insert_with(|| format!("it has no line BEGIN:{first}"));
        }
    }
}
