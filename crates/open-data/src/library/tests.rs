//! Random writes on awkward invented files, checked against a plain model and then undone.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use fastrand::Rng;
use homeport_core::ErrorKind;
use homeport_core::collection::Collections;
use homeport_core::journal::{Journal, Restore, Unrecorded};

use super::layout::Layout;
use super::*;
use crate::store::{Content, Folder, lines};

/// Reads an item's first NOTE, and counts how often it is asked to.
#[derive(Default)]
pub struct Notes(AtomicUsize);

impl Format for Notes {
    type Item = String;
    type Snapshot = Vec<Arc<Stored<String>>>;

    fn parse(&self, _: &Origin, text: &[u8]) -> Result<String> {
        self.0.fetch_add(1, Ordering::Relaxed);
        let defined = String::from_utf8_lossy(text).to_lowercase();
        let is_zoned = lines::zone_names(text).iter().all(|zone| defined.contains(&format!("tzid:{zone}")));
        let note = lines::each(text).find_map(|line| lines::value_of(line, "NOTE")).filter(|_| is_zoned);
        note.ok_or_else(|| homeport_core::Error::invalid("no note or no zone."))
    }

    fn snapshot(&self, items: &[Arc<Stored<String>>]) -> Self::Snapshot {
        items.to_vec()
    }
}

struct Step {
    key: String,
    before: Option<Vec<u8>>,
    after: Option<Vec<u8>>,
}

#[derive(Default)]
struct Steps(Vec<Step>);

impl Journal for Steps {
    fn begin(&mut self, key: &str, before: Option<&[u8]>, intended: Option<&[u8]>) -> Result<()> {
        self.0.push(Step { key: key.into(), before: before.map(Vec::from), after: intended.map(Vec::from) });
        Ok(())
    }

    fn finish(&mut self, _: &str, after: Option<&[u8]>) -> Result<()> {
        assert_eq!(self.0.last().unwrap().after.as_deref(), after);
        Ok(())
    }

    fn cannot_restore(&mut self, what: &str) {
        panic!("cannot restore {what}");
    }
}

impl Steps {
    fn undo(self, library: &Library<Notes>) -> Result<Steps> {
        let mut redo = Steps::default();
        for Step { key, before, after } in self.0.into_iter().rev() {
            library.restore(&key, after.as_deref(), before.as_deref(), &mut redo)?;
        }
        Ok(redo)
    }
}

pub fn open(root: &Path, content: Content) -> Library<Notes> {
    Library::new(Box::new(Folder::new(root, content)), Notes::default())
}

pub fn component(name: &str, uid: &str, note: &str, more: &str) -> String {
    let uid = if uid.is_empty() { String::new() } else { format!("UID:{uid}\r\n") };
    format!("BEGIN:{name}\r\n{uid}NOTE:{note}\r\n{more}END:{name}\r\n")
}

fn zone(name: &str) -> String {
    format!("BEGIN:VTIMEZONE\r\nTZID:{name}\r\nBEGIN:STANDARD\r\nEND:STANDARD\r\nEND:VTIMEZONE\r\n")
}

pub fn calendar(body: &str) -> String {
    format!("BEGIN:VCALENDAR\r\nVERSION:2.0\r\n{body}END:VCALENDAR\r\n")
}

fn document(random: &mut Rng, content: Content, uid: &str, note: &str) -> String {
    if content == Content::Cards {
        return component("VCARD", uid, note, "");
    }
    let name = ["Lisbon", "Oslo", "Lima"][random.usize(..3)];
    let master = component("VEVENT", uid, note, &format!("DTSTART;TZID={name}:1\r\n"));
    let overrides =
        (0..random.usize(..3)).map(|day| component("VEVENT", uid, note, &format!("RECURRENCE-ID:{day}\r\n")));
    calendar(&(zone(name) + &master + &overrides.collect::<String>()))
}

fn awkward_file(random: &mut Rng, content: Content, stem: &str) -> Vec<u8> {
    let (name, is_card) = (content.component(), content == Content::Cards);
    let mut pieces = vec![component(name, stem, stem, "")];
    for number in 0..random.usize(..6) {
        let note = format!("{stem}-é{number}");
        let piece = match random.usize(..7) {
            0 => component(name, "", "same", ""),
            1 if is_card => component(name, stem, &note, ""),
            1 => component(name, &format!("{stem}-shared"), &note, ""),
            2 if !is_card => component(name, stem, stem, &format!("RECURRENCE-ID:{number}\r\n")),
            3 if !is_card => component("VTODO", stem, &note, ""),
            4 => "\r\n".to_owned(),
            5 if !is_card => component(name, &note, &note, "DTSTART;TZID=\"Lisbon\":1\r\n"),
            _ => component(name, &note, &note, "X-LONG:a\r\n END:b\r\n"),
        };
        pieces.insert(random.usize(..=pieces.len()), piece);
    }
    let (front, back) = pieces.split_at(random.usize(..pieces.len()));
    let zoned = |pieces: &[String]| calendar(&(zone("Lisbon") + &pieces.concat()));
    let mut text = match random.bool() {
        _ if is_card => pieces.concat(),
        true => zoned(front) + &zoned(back),
        false => zoned(&pieces),
    };
    if random.bool() {
        text = text.replace("\r\n", "\n");
    }
    if random.bool() {
        text.truncate(text.trim_end().len());
    }
    match random.usize(..5) {
        0 => format!("\u{FEFF}{text}").into_bytes(),
        1 => format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        2 => text.chars().map(|character| character as u8).collect(),
        _ => text.into_bytes(),
    }
}

fn tree(folder: &Path) -> BTreeMap<PathBuf, String> {
    let mut found = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            found.extend(tree(&path));
        }
        found.insert(path.clone(), fs::read(path).unwrap_or_default().escape_ascii().to_string());
    }
    found
}

fn contents(library: &Library<Notes>) -> Vec<(String, String)> {
    let snapshot = library.snapshot().unwrap();
    assert_eq!(snapshot.warnings, []);
    let mut all: Vec<_> =
        snapshot.items.iter().map(|one| (one.address.collection_id.clone(), one.item.clone())).collect();
    all.sort();
    all
}

fn ids(library: &Library<Notes>) -> Vec<String> {
    library.snapshot().unwrap().items.iter().map(|stored| stored.id.clone()).collect()
}

/// Makes one random write, and the same change to the model.
fn write_once(
    random: &mut Rng,
    library: &Library<Notes>,
    model: &mut Vec<(String, String)>,
    steps: &mut Steps,
) {
    let (content, note) = (library.store.content(), format!("new{}", random.u32(..)));
    let Some(collection) = random.choice(library.collections().unwrap().items) else { return };
    let item = random.choice(ids(library)).map(|id| library.open(&id).unwrap());
    let mut forget = |item: &Opened<String>| {
        let entry = (item.stored.address.collection_id.clone(), item.stored.item.clone());
        model.remove(model.iter().position(|known| *known == entry).unwrap());
    };
    match (random.usize(..12), item) {
        (0..4, Some(item)) => {
            let target = if random.bool() { &collection.id } else { &item.stored.address.collection_id };
            let text = document(random, content, &item.stored.uid, &note);
            match library.replace(&item, Some(target), text.as_bytes(), steps) {
                Ok(stored) => {
                    let is_into_export =
                        *target != item.stored.address.collection_id && collection.is_immutable;
                    assert!(stored.id == item.stored.id || item.stored.has_duplicate || is_into_export);
                    assert_eq!(stored.item, note);
                    forget(&item);
                    model.push((target.clone(), note));
                }
                Err(error) => assert!(error.to_string().contains("already holds a copy"), "{error}"),
            }
        }
        (4..7, Some(item)) => {
            library.remove(&item, steps).unwrap();
            forget(&item);
        }
        (7, _) => drop(library.create_collection("Täsks / 2", Some("#102030"), steps).unwrap()),
        (8, _) if !collection.is_immutable => {
            drop(library.rename_collection(&collection.id, &note, steps).unwrap())
        }
        (9, _) if !collection.is_immutable => {
            library.delete_collection(&collection.id, false, steps).unwrap();
            model.retain(|(collection_id, _)| *collection_id != collection.id);
        }
        _ => {
            library
                .add(Some(&collection.id), document(random, content, &note, &note).as_bytes(), steps)
                .unwrap();
            model.push((collection.id, note));
        }
    }
    model.sort();
}

fn awkward_folder(random: &mut Rng, content: Content) -> tempfile::TempDir {
    let root = tempfile::tempdir().unwrap();
    for (stem, path) in [("a", "home/a"), ("b", "home/b"), ("a", "work/a"), ("c", "export")] {
        let path = root.path().join(path).with_extension(content.extension());
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, awkward_file(random, content, stem)).unwrap();
    }
    fs::write(root.path().join("home/displayname"), "Home\r\n").unwrap();
    root
}

fn rounds() -> u64 {
    std::env::var("HOMEPORT_TEST_ROUNDS").map_or(40, |rounds| rounds.parse().unwrap())
}

#[test]
fn any_writes_undone_in_reverse_leave_the_same_bytes() {
    for seed in 0..rounds() {
        println!("seed {seed}");
        let random = &mut Rng::with_seed(seed);
        let content = if random.bool() { Content::Cards } else { Content::Events };
        let root = awkward_folder(random, content);
        let (library, todos) = (open(root.path(), content), open(root.path(), Content::Todos));
        let (original, original_todos) = (tree(root.path()), contents(&todos));
        let (mut model, mut steps) = (contents(&library), Steps::default());
        for _ in 0..10 {
            write_once(random, &library, &mut model, &mut steps);
            assert_eq!(contents(&library), model);
            assert_eq!(contents(&todos), original_todos);
        }
        let restarted = open(root.path(), content);
        assert_eq!(ids(&restarted), ids(&library));
        assert_eq!(ids(&library).iter().collect::<std::collections::HashSet<_>>().len(), model.len());

        let redo = steps.undo(&restarted).unwrap();
        assert_eq!(tree(root.path()), original);
        redo.undo(&library).unwrap();
        assert_eq!(contents(&library), model);
    }
}

#[test]
fn an_edit_to_a_neighbour_neither_blocks_an_undo_nor_is_lost_by_it() {
    for seed in 0..rounds() {
        println!("seed {seed}");
        let random = &mut Rng::with_seed(seed);
        let content = if random.bool() { Content::Cards } else { Content::Events };
        let root = awkward_folder(random, content);
        let library = open(root.path(), content);
        let mut items = library.snapshot().unwrap().items.to_vec();
        items.retain(|stored| stored.address.name.starts_with("export") && !stored.has_duplicate);
        random.shuffle(&mut items);
        let [removed, edited, ..] = &items[..] else { continue };
        let mut steps = Steps::default();
        library.remove(&library.open(&removed.id).unwrap(), &mut steps).unwrap();
        let text = document(random, content, &edited.uid, "edited");
        library.replace(&library.open(&edited.id).unwrap(), None, text.as_bytes(), &mut Unrecorded).unwrap();
        let mut expected = contents(&library);
        expected.push((removed.address.collection_id.clone(), removed.item.clone()));
        expected.sort();
        steps.undo(&library).unwrap();
        assert_eq!(contents(&library), expected);
    }
}

#[test]
fn a_write_to_a_large_file_parses_and_journals_one_item() {
    let root = tempfile::tempdir().unwrap();
    let events: String =
        (0..500).map(|number| component("VEVENT", &format!("u{number}"), "old", "")).collect();
    fs::write(root.path().join("export.ics"), calendar(&events)).unwrap();
    let (library, mut steps) = (open(root.path(), Content::Events), Steps::default());
    let item = library.open(&ids(&library)[250]).unwrap();
    let text = String::from_utf8(item.text.clone()).unwrap().replace("old", "new");
    library.replace(&item, None, text.as_bytes(), &mut steps).unwrap();
    assert_eq!(library.format.0.load(Ordering::Relaxed), 500 + 2, "once to validate it, once as stored");
    assert!(steps.0[0].before.as_ref().unwrap().len() < 100);

    let stale = library.replace(&item, None, &item.text, &mut Unrecorded).err().unwrap();
    assert_eq!(stale.kind(), ErrorKind::Conflict);
    library.remove(&library.open(&item.stored.id).unwrap(), &mut Unrecorded).unwrap();
    assert_eq!(steps.undo(&library).err().unwrap().kind(), ErrorKind::Conflict);
}

#[test]
fn ids_do_not_depend_on_other_collections() {
    let root = awkward_folder(&mut Rng::with_seed(1), Content::Events);
    let library = open(root.path(), Content::Events);
    let added =
        library.add(Some("home"), calendar(&component("VEVENT", "x", "x", "")).as_bytes(), &mut Unrecorded);
    let item = library.open(&added.unwrap().id).unwrap();
    let moved = library.replace(&item, Some("work"), &item.text, &mut Unrecorded).unwrap();
    let before = ids(&library);

    fs::create_dir(root.path().join("a-copy")).unwrap();
    for name in ["a.ics", &moved.address.name] {
        fs::copy(root.path().join("work").join(name), root.path().join("a-copy").join(name)).unwrap();
    }
    let after = ids(&library);
    let (copies, originals) = after.split_at(after.len() - before.len());
    assert_eq!(originals, before);
    assert!(!copies.is_empty() && copies.iter().all(|id| !before.contains(id)));

    // The file comes back to where it was moved from, and has the older right to the id.
    fs::write(root.path().join("home/x.ics"), &item.text).unwrap();
    assert_eq!(library.get(&moved.id).unwrap().unwrap().address.collection_id, "home");
    assert_eq!(ids(&library), ids(&open(root.path(), Content::Events)));
    assert_eq!(ids(&library).iter().filter(|id| **id == moved.id).count(), 1);
}

#[test]
fn scanning_survives_mangled_files() {
    let random = &mut Rng::with_seed(7);
    for _ in 0..rounds() * 50 {
        let content = if random.bool() { Content::Cards } else { Content::Events };
        let mut bytes = awkward_file(random, content, "a");
        let (from, to) = (random.usize(..bytes.len()), random.usize(..bytes.len()));
        let piece = bytes[from..bytes.len().min(from + random.usize(..40))].to_vec();
        bytes.splice(to..bytes.len().min(to + random.usize(..40)), piece);
        let layout = Layout::of(&bytes, content);
        for item in &layout.items {
            assert!(
                !Layout::of(&layout.document(&item.blocks), content).items.is_empty(),
                "{}",
                bytes.escape_ascii()
            );
        }
    }
}
