//! The content lines that iCalendar and vCard share: their ends and folds, and the UIDs and zone names in them.

use memchr::{memchr, memmem};

/// The end of the line that starts at `start`, with its folded continuations and its line break.
pub fn end_of(text: &[u8], mut start: usize) -> usize {
    loop {
        let Some(offset) = memchr(b'\n', &text[start..]) else { return text.len() };
        start += offset + 1;
        if !matches!(text.get(start), Some(b' ' | b'\t')) {
            return start;
        }
    }
}

pub fn each(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || text.split_off(..end_of(text, 0)).filter(|line| !line.is_empty()))
}

/// The line break that a file uses.
pub fn ending(text: &[u8]) -> &'static [u8] {
    match memchr(b'\n', text) {
        Some(at) if !text[..at].ends_with(b"\r") => b"\n",
        _ => b"\r\n",
    }
}

pub fn with_ending(text: &[u8], ending: &[u8]) -> Vec<u8> {
    let lines = text.split_inclusive(|byte| *byte == b'\n');
    let bare = lines.map(|line| line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(line));
    bare.flat_map(|line| [line, ending]).flatten().copied().collect()
}

/// Files that were converted twice end their lines with several carriage returns.
pub fn without_ending(line: &[u8]) -> &[u8] {
    let mut line = line.strip_suffix(b"\n").unwrap_or(line);
    while let [before @ .., b'\r'] = line {
        line = before;
    }
    line
}

/// The rest of a line that starts with `prefix` in any letter case.
pub fn after<'a>(line: &'a [u8], prefix: &str) -> Option<&'a [u8]> {
    let (start, rest) = line.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix.as_bytes()).then(|| rest.trim_ascii())
}

pub fn value_of(line: &[u8], property: &str) -> Option<String> {
    let rest = unfold(after(line, property).filter(|rest| matches!(rest.first(), Some(b':' | b';')))?);
    Some(String::from_utf8_lossy(rest[memchr(b':', &rest)? + 1..].trim_ascii()).into_owned())
}

/// Every TZID parameter in a component, as [`zone_name`] spells it.
pub fn zone_names(component: &[u8]) -> Vec<String> {
    let mut text = unfold(component);
    text.make_ascii_lowercase();
    let names = memmem::find_iter(&text, b";tzid=").filter_map(|at| {
        let rest = &text[at + ";tzid=".len()..];
        let (rest, ends) = rest.strip_prefix(b"\"").map_or((rest, &b":;\n"[..]), |quoted| (quoted, b"\"\n"));
        rest.split(|byte| ends.contains(byte)).next().map(|name| zone_name(&String::from_utf8_lossy(name)))
    });
    names.collect()
}

/// One spelling for a name that is escaped as a value and quoted as a parameter.
pub fn zone_name(written: &str) -> String {
    written.trim().replace(['\\', '"'], "").to_ascii_lowercase()
}

/// Breaks a line into pieces of at most 75 octets, never inside a character, and ends it.
pub fn fold(line: &str, ending: &str) -> String {
    const MAX_OCTETS: usize = 75;
    let (mut folded, mut rest, mut indent) = (String::new(), line, "");
    while !rest.is_empty() {
        let (piece, after) = rest.split_at(rest.floor_char_boundary(MAX_OCTETS - indent.len()));
        folded.extend([indent, piece, ending]);
        (rest, indent) = (after, " ");
    }
    folded
}

/// Joins continuations to their lines. It works on bytes, since other programs may fold inside a character.
pub fn unfold(text: &[u8]) -> Vec<u8> {
    let mut unfolded = Vec::with_capacity(text.len());
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', text) {
        if matches!(text.get(end + 1), Some(b' ' | b'\t')) {
            unfolded.extend_from_slice(without_ending(&text[start..end]));
            start = end + 2;
        }
    }
    unfolded.extend(&text[start..]);
    unfolded
}
