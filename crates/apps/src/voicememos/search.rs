//! Recordings in a search.

use homeport_core::search::Searchable;
use homeport_core::time::Moment;
use homeport_gate::search::{Found, Hits, ItemId, Search};
use homeport_gate::{App, Nothing};

use super::VoiceMemos;
use super::view::ReadableMemo;

pub fn hits<'a>(memos: Vec<ReadableMemo>, search: &'a Search<'a>) -> Hits<'a, Nothing> {
    let found = memos.into_iter().filter_map(|memo| {
        let said = memo.transcript.as_ref().map_or("", |transcript| transcript.folded());
        let fields =
            || memo.transcript.iter().flat_map(|said| said.fields()).chain(memo.recording.fields()).collect();
        let relevance = search.terms.relevance(&[memo.recording.folded(), said].concat(), fields)?;
        Some((search.rank(relevance, Some(memo.recording.date), Some(memo.recording.date))?, memo))
    });
    search.best(found, |ReadableMemo { recording, transcript }| {
        move || Found {
            source: VoiceMemos::ID,
            id: ItemId::Text(recording.id.clone()),
            title: recording.title.clone().unwrap_or_else(|| recording.file.clone()),
            date: Some(Moment::At(recording.date)),
            changed: None,
            snippet: search.terms.snippet(&transcript.as_ref().map(|said| said.fields()).unwrap_or_default()),
            details: Nothing {},
        }
    })
}
