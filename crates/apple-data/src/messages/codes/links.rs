//! Finds the links that sign someone in, reset a password or verify an account.

use std::ops::Range;

use super::phrases::is_listed;
use super::wording::{LINK_ACTIONS, LINK_PAGES, LINK_SECRETS, LINK_WORDING, SIGNING_IN};
use super::{Certainty, surroundings};

/// Every link that has more than a host: with any scheme, or with none, as in `example.com/a1`.
pub fn find(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_outside = |c: char| !c.is_ascii_graphic() || matches!(c, '<' | '>' | '"');
    let mut position = 0;
    std::iter::from_fn(move || {
        loop {
            let mark = position + memchr::memchr2(b'/', b'?', &text.as_bytes()[position..])?;
            let start = position + text[position..mark].trim_end_matches(|c| !is_outside(c)).len();
            position = text[mark..].find(is_outside).map_or(text.len(), |end| mark + end);
            let link = text[start..position].trim_end_matches(['.', ',', ';', ':', '!', '?', ')', ']', '\'']);
            if after_host(link).is_some() {
                return Some(start..start + link.len());
            }
        }
    })
}

/// All that follows the host, if the link gives access to an account. The host stays, to say who sent it.
pub fn secret_part(text: &str, link: &Range<usize>) -> Option<(Range<usize>, Certainty)> {
    let start = link.start + after_host(&text[link.clone()])?;
    let (host, rest) = (&text[link.start..start], &text[start..link.end]);
    let pieces = || rest.split(['/', '?', '&', '=', '#', ';']).filter(|piece| !piece.is_empty());
    let subdomain = host.rsplit("//").next().and_then(|host| host.split(['.', '/', '?']).next());
    let names = |list: &[&str]| pieces().chain(subdomain).any(|piece| is_named(piece, list));
    let has_token = pieces().any(is_token)
        || rest.split(['?', '&', '#']).any(|pair| {
            pair.split_once('=').is_some_and(|(key, value)| value.len() >= 4 && is_named(key, LINK_SECRETS))
        });
    let is_announced = || {
        let (before, after) = surroundings(text, link);
        // Another link's path says nothing about this one.
        let mut prose = [before, after].join(" ");
        for other in find(&prose).collect::<Vec<_>>().into_iter().rev() {
            prose.replace_range(other, "");
        }
        SIGNING_IN.occur_in(&prose) || LINK_WORDING.occur_in(&prose)
    };
    let is_plain_page = || pieces().all(|piece| is_named(piece, LINK_PAGES) || is_named(piece, LINK_ACTIONS));
    let certainty = if has_token && names(LINK_ACTIONS) || (has_token || !is_plain_page()) && is_announced() {
        Certainty::Certain
    } else if has_token && names(LINK_SECRETS) {
        Certainty::Doubtful
    } else {
        return None;
    };
    Some((start..link.end, certainty))
}

/// Where the path or query starts, if this is a link and it has one.
fn after_host(link: &str) -> Option<usize> {
    let host_start = link.find("://").map_or(0, |scheme_end| scheme_end + 3);
    let host_end = host_start + link[host_start..].find(['/', '?', '#'])?;
    let is_domain = link[..host_end].rsplit_once('.').is_some_and(|(name, top)| {
        !name.is_empty() && top.len() >= 2 && top.bytes().all(|byte| byte.is_ascii_alphabetic())
    });
    ((host_start > 0 || is_domain) && host_end + 1 < link.len()).then_some(host_end + 1)
}

/// Such as `reset-password`, but not an article's title that happens to hold the word.
fn is_named(piece: &str, list: &[&str]) -> bool {
    let piece = piece.to_ascii_lowercase();
    let parts = || piece.split(['-', '_', '.']);
    parts().count() <= 3 && parts().any(|part| is_listed(list, part))
}

/// Too random to be a word or a date.
fn is_token(piece: &str) -> bool {
    piece.split(['-', '_', '.']).any(|part| {
        let count = |test: fn(&u8) -> bool| part.bytes().filter(test).count();
        let (digits, capitals) = (count(u8::is_ascii_digit), count(u8::is_ascii_uppercase));
        part.len() >= 16 || part.len() >= 5 && (digits > 0 || capitals > 1)
    })
}
