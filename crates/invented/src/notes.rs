//! An invented NoteStore.sqlite, laid out as macOS 15 writes it.

mod encode;

use std::collections::HashMap;
use std::path::Path;

use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use rusqlite::{Connection, ToSql, params};

pub use encode::{Encoded, encode};

use crate::{ANA, Person, Plan, RUI, Result, sentence, title};
use encode::Attached;

pub const TRASH: &str = "Recently Deleted";
pub const STORE_ID: &str = "1A2B3C4D-0000-4000-8000-0123456789AB";
const APPLE_EPOCH: i64 = 978_307_200;
const FILLER_FOLDERS: [&str; 8] =
    ["Notes", "Work", "Work/Meetings", "Work/Clients", "Home", "Home/Recipes", "Travel", "Archive"];

pub struct Draft {
    /// Names parted by `/`. A folder under `On My Mac/` is in that account, and the rest in iCloud.
    pub folder: String,
    /// In the notation of [`encode`].
    pub text: String,
    pub modified: Timestamp,
    pub locked: bool,
}

pub fn write(plan: &Plan) -> Result<()> {
    let draft = |folder: &str, hours_ago: i64, text: String| Draft {
        folder: folder.into(),
        text,
        modified: plan.now.timestamp() - SignedDuration::from_hours(hours_ago),
        locked: false,
    };
    let (ana, rui) = (Person::number(ANA).name(), Person::number(RUI).name());
    let budget = format!(
        "Q3 budget\nDraft to go through with {ana}. Travel is 12% over, so the offsite moves to September.\n\
         ## Figures\n| Item | Q2 | Q3 |\n| Travel | 8,200 | 9,200 |\n| Software | 4,100 | 3,900 |\n\
         ## Before the meeting\n[x] Collect the supplier quotes\n[ ] Ask {rui} for the printing estimate\n#finance"
    );
    let story = [
        draft("Work", 3, budget),
        draft(
            "Work/Meetings",
            170,
            format!(
                "Planning with {ana}\n- Keep the hiring plan\n- Revisit the Q3 budget next week\n@ whiteboard.jpg"
            ),
        ),
        draft(
            "Home/Recipes",
            400,
            "Caldo verde\n1. Simmer the potatoes with onion and garlic\n1. Blend, then add the kale".into(),
        ),
        draft("Travel", 90, "Camping list\n[x] tent\n[ ] stove\n[ ] matches".into()),
        Draft { locked: true, ..draft("Notes", 900, "Door codes\nShed 0000".into()) },
        draft(TRASH, 200, "Old budget ideas\nSuperseded by the Q3 draft.".into()),
    ];
    let (count, mut random) = (plan.size.notes.saturating_sub(story.len()), plan.random("notes"));
    let filler = (0..count).map(|_| {
        let folder = FILLER_FOLDERS[random.usize(..FILLER_FOLDERS.len())];
        draft(folder, random.i64(48..40_000), filler_text(&mut random))
    });
    write_store(&plan.note_store(), story.into_iter().chain(filler))
}

/// About 7 kB on average.
fn filler_text(random: &mut Rng) -> String {
    let mut text = title(random);
    for _ in 0..random.usize(4..72) {
        let (marker, words) = match random.u8(..20) {
            0 => ("## ", 2..5),
            1..=3 => ("- ", 3..12),
            4 => ("[ ] ", 2..8),
            _ => ("", 10..54),
        };
        let words = random.usize(words);
        text.extend(["\n", marker, &sentence(random, words)]);
    }
    text
}

pub fn write_store(path: &Path, drafts: impl IntoIterator<Item = Draft>) -> Result<()> {
    // An empty file is an empty database.
    crate::write_file(path, "")?;
    let mut connection = Connection::open(path)?;
    let db = connection.transaction()?;
    db.execute_batch(include_str!("notes/schema.sql"))?;
    db.execute("INSERT INTO Z_METADATA (Z_VERSION, Z_UUID) VALUES (1, ?1)", [STORE_ID])?;
    let mut store = Store { db: &db, places: HashMap::new(), random: Rng::with_seed(1) };
    store.place("iCloud/Notes")?;
    drafts.into_iter().try_for_each(|draft| store.add(&draft))?;
    db.commit()?;
    Ok(connection.pragma_update(None, "journal_mode", "WAL")?)
}

struct Store<'a> {
    db: &'a Connection,
    /// Accounts and folders, by path.
    places: HashMap<String, i64>,
    random: Rng,
}

impl Store<'_> {
    fn add(&mut self, draft: &Draft) -> Result<()> {
        let is_local = draft.folder.starts_with("On My Mac/");
        let (account, folder) =
            self.place(&format!("{}{}", if is_local { "" } else { "iCloud/" }, draft.folder))?;
        let Encoded { mut gzip, text, attached } = encode(&draft.text, &mut self.random)?;
        let mut lines = text.lines();
        let (title, snippet) = (lines.next(), lines.next().filter(|_| !draft.locked));
        let modified = (draft.modified.as_second() - APPLE_EPOCH) as f64;
        let id = encode::identifier(&mut self.random);
        let note = self.insert(
            "ICNote",
            "ZIDENTIFIER, ZTITLE1, ZSNIPPET, ZFOLDER, ZACCOUNT7, ZCREATIONDATE3, ZMODIFICATIONDATE1, ZISPASSWORDPROTECTED",
            params![id, title, snippet, folder, account, modified, modified, draft.locked],
        )?;
        if draft.locked {
            self.random.fill(&mut gzip);
        }
        let sql = "INSERT INTO ZICNOTEDATA (Z_ENT, Z_OPT, ZNOTE, ZDATA) VALUES (18, 1, ?1, ?2)";
        let data = self.db.prepare_cached(sql)?.insert(params![note, gzip])?;
        self.db
            .prepare_cached("UPDATE ZICCLOUDSYNCINGOBJECT SET ZNOTEDATA = ?1 WHERE Z_PK = ?2")?
            .execute([data, note])?;
        for (id, attachment) in attached {
            let uti = attachment.uti();
            match attachment {
                Attached::Tag(tag) => self.insert(
                    "ICInlineAttachment",
                    "ZIDENTIFIER, ZNOTE1, ZTYPEUTI1, ZALTTEXT",
                    params![id, note, uti, tag],
                )?,
                Attached::Table { gzip, summary } => {
                    let columns = "ZIDENTIFIER, ZNOTE, ZTYPEUTI, ZMERGEABLEDATA1, ZSUMMARY";
                    self.insert("ICAttachment", columns, params![id, note, uti, gzip, summary])?
                }
                Attached::File(name) => {
                    let media = self.insert(
                        "ICMedia",
                        "ZIDENTIFIER, ZFILENAME",
                        params![format!("{id}-media"), name],
                    )?;
                    self.insert(
                        "ICAttachment",
                        "ZIDENTIFIER, ZNOTE, ZTYPEUTI, ZMEDIA",
                        params![id, note, uti, media],
                    )?
                }
            };
        }
        Ok(())
    }

    /// The row numbers of the account and of the folder or account at `path`, which are made if need be.
    fn place(&mut self, path: &str) -> Result<(i64, i64)> {
        let account_name = path.split('/').next().unwrap_or_default();
        if !self.places.contains_key(path) {
            let mut id = encode::identifier(&mut self.random);
            let row = if let Some((above, name)) = path.rsplit_once('/') {
                let (account, parent) = self.place(above)?;
                let parent = Some(parent).filter(|parent| *parent != account);
                match (name, parent) {
                    (TRASH, None) => id = format!("TrashFolder-{account_name}"),
                    ("Notes", None) => id = format!("DefaultFolder-{account_name}"),
                    _ => {}
                }
                let columns = "ZIDENTIFIER, ZTITLE2, ZPARENT, ZOWNER, ZACCOUNT8, ZFOLDERTYPE";
                self.insert("ICFolder", columns, params![id, name, parent, account, account, name == TRASH])?
            } else {
                let kind = if path == "iCloud" { 1 } else { 3 };
                self.insert("ICAccount", "ZIDENTIFIER, ZNAME, ZACCOUNTTYPE", params![id, path, kind])?
            };
            self.places.insert(path.into(), row);
        }
        Ok((self.places[account_name], self.places[path]))
    }

    fn insert(&self, entity: &str, columns: &str, values: &[&dyn ToSql]) -> Result<i64> {
        let sql = format!(
            "INSERT INTO ZICCLOUDSYNCINGOBJECT (Z_ENT, Z_OPT, ZMARKEDFORDELETION, {columns}) \
             VALUES ((SELECT Z_ENT FROM Z_PRIMARYKEY WHERE Z_NAME = '{entity}'), 1, 0{})",
            ", ?".repeat(values.len())
        );
        Ok(self.db.prepare_cached(&sql)?.insert(values)?)
    }
}
