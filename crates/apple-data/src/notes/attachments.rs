//! Finds what a body's placeholders stand for.

use std::collections::{HashMap, HashSet};

use homeport_core::source::Warning;
use rusqlite::{OptionalExtension, Result, Row, params};

use super::body::Body;
use super::catalog::{Catalog, OBJECTS, blob, text};
use super::render::Attachment;
use super::table::decode_table;
use super::{INLINE_UTI_PREFIX, TABLE_UTI};
use crate::database::Reading;

/// Over all the tables of one note.
const MAX_CELLS: usize = 200_000;

/// The attachments by identifier, those in table cells included, and a warning if a table lost its grid.
pub fn load(
    reading: &Reading<'_>,
    catalog: &Catalog,
    note_id: &str,
    body: &Body,
) -> Result<(HashMap<String, Attachment>, Vec<Warning>)> {
    let [alt_text, table, summary, url, user_title, title, media, note] =
        ["ZALTTEXT", "ZMERGEABLEDATA", "ZSUMMARY", "ZURLSTRING", "ZUSERTITLE", "ZTITLE", "ZMEDIA", "ZNOTE"]
            .map(|stem| catalog.column(stem));
    // An attachment of another note is never shown: that note may be hidden.
    let mut statement = reading.prepare_cached(&format!(
        "SELECT {alt_text}, {table}, {summary}, {url}, COALESCE({user_title}, \
         (SELECT {} FROM {OBJECTS} o WHERE o.Z_PK = (SELECT {media} FROM {OBJECTS} o WHERE o.ZIDENTIFIER = ?1)), \
         {title}) FROM {OBJECTS} o WHERE o.ZIDENTIFIER = ?1 AND COALESCE({note}, ?2) = ?2",
        catalog.column("ZFILENAME"),
    ))?;
    let owned = |(id, uti): (&str, &str)| (id.to_owned(), uti.to_owned());
    let mut wanted: Vec<_> = body.attachments().map(owned).collect();
    let (mut found, mut asked) = (HashMap::new(), HashSet::new());
    let (mut cells, mut lost_grid) = (0, false);
    while let Some((id, uti)) = wanted.pop() {
        if !asked.insert(id.clone()) {
            continue;
        }
        let read = |row: &Row<'_>| {
            if uti != TABLE_UTI {
                return Ok(other_than_table(row, &uti));
            }
            let stored = blob(row, 1).filter(|_| cells < MAX_CELLS);
            Ok(stored.and_then(|gzip| decode_table(gzip).ok()).map(Attachment::Table).unwrap_or_else(|| {
                lost_grid = true;
                Attachment::Inline(format!("[Table]\n{}", text(row, 2)).trim_end().into())
            }))
        };
        let row = statement.query_row(params![id, catalog.row_number(note_id)], read).optional()?;
        if let Some(Attachment::Table(table)) = &row {
            cells += table.rows.iter().map(Vec::len).sum::<usize>();
            let in_cells = table.rows.iter().flatten().flat_map(Body::attachments);
            wanted.extend(in_cells.filter(|(_, uti)| *uti != TABLE_UTI).map(owned));
        }
        found.extend(row.map(|attachment| (id, attachment)));
    }
    let warning = lost_grid.then(|| Warning {
        place: Some(note_id.into()),
        text: format!(
            "A table in note {note_id} is damaged or too large, so its cells are given without the grid."
        ),
    });
    Ok((found, warning.into_iter().collect()))
}

fn other_than_table(row: &Row<'_>, uti: &str) -> Attachment {
    let (url, name) = (text(row, 3), text(row, 4));
    let or = |name: String, fallback: &str| if name.is_empty() { fallback.to_owned() } else { name };
    match uti {
        _ if uti.starts_with(INLINE_UTI_PREFIX) => Attachment::Inline(text(row, 0)),
        _ if !url.is_empty() => Attachment::Link { title: or(name, &url), url },
        "com.apple.notes.gallery" => Attachment::Named(or(name, "scan")),
        "com.apple.paper" | "com.apple.drawing" | "com.apple.drawing.2" => {
            Attachment::Named(or(name, "drawing"))
        }
        _ => Attachment::Named(or(name, uti)),
    }
}
