//! What a folder's collections say about themselves, as other programs change them. All data is invented.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use homeport_core::collection::{Collection, Collections};

use super::Library;
use super::tests::{Notes, calendar, component, open};
use crate::store::Content;

fn write(root: &Path, name: &str, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
    fs::write(root.join(name), bytes).unwrap();
}

fn event() -> String {
    calendar(&component("VEVENT", "a", "a", ""))
}

fn collection(library: &Library<Notes>, id: &str) -> Collection {
    library.collections().unwrap().items.into_iter().find(|found| found.id == id).unwrap()
}

#[test]
fn a_lasting_id_follows_a_rename_and_a_link_but_not_a_replacement() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    for name in ["work/a.ics", "other/a.ics", "loose.ics"] {
        write(root, name, event());
    }
    let library = open(root, Content::Events);
    let lasting_id = |id| collection(&library, id).lasting_id.unwrap();
    let (work, other, loose) = (lasting_id("work"), lasting_id("other"), lasting_id("loose.ics"));
    assert_ne!(work, other);

    for (from, to) in [("work", "office"), ("other", "work"), ("loose.ics", "renamed.ics")] {
        fs::rename(root.join(from), root.join(to)).unwrap();
    }
    symlink(root.join("office"), root.join("link")).unwrap();
    assert_eq!(["office", "link", "work", "renamed.ics"].map(lasting_id), [&*work, &work, &other, &loose]);

    write(root, "saved", event());
    fs::rename(root.join("saved"), root.join("renamed.ics")).unwrap();
    assert_ne!(lasting_id("renamed.ics"), loose);
}

#[test]
fn a_title_that_cannot_be_read_is_marked_until_it_is_mended() {
    let spoilers: [fn(&Path) -> std::io::Result<()>; 7] = [
        |path| fs::write(path, ""),
        |path| fs::write(path, " \r\n"),
        |path| fs::write(path, b"Fam\xEDlia"),
        |path| fs::create_dir(path),
        |path| symlink("nowhere", path),
        |path| symlink(path, path),
        |path| fs::File::create(path)?.set_len(2 << 20),
    ];
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "h/a.ics", event());
    let (library, title) = (open(folder.path(), Content::Events), folder.path().join("h/displayname"));
    let look = || {
        let places: Vec<_> = library.snapshot().unwrap().warnings.into_iter().map(|it| it.place).collect();
        let listed = collection(&library, "h");
        (listed.is_title_unreadable || listed.is_title_guessed, places)
    };
    for (number, spoil) in spoilers.iter().enumerate() {
        assert_eq!(look(), (false, vec![]), "before {number}");
        spoil(&title).unwrap();
        assert_eq!(look(), (true, vec![Some("h".to_owned())]), "after {number}");
        fs::remove_file(&title).or_else(|_| fs::remove_dir(&title)).unwrap();
    }
}

#[test]
fn collections_are_presumed_without_evidence_and_ranked_as_defaults() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    write(root, "a-damaged/a.ics", "BEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\n");
    write(root, "b-stated/.holds", "VEVENT");
    for name in ["c-filled/a.ics", "calendar/a.ics", "d-loose.ics", "personal/a.ics"] {
        write(root, name, event());
    }
    let library = open(root, Content::Events);
    let mut ranked = library.collections().unwrap().items;
    ranked.sort_by_key(|collection| collection.default_rank);
    let ids: Vec<_> = ranked.iter().map(|collection| &*collection.id).collect();
    assert_eq!(ids, ["calendar", "personal", "c-filled", "a-damaged", "d-loose.ics", "b-stated"]);
    for Collection { id, is_presumed, .. } in &ranked {
        assert_eq!(*is_presumed, id == "a-damaged");
        assert!(collection(&library, id).is_default, "{id}");
        fs::rename(root.join(id), root.join(format!(".{id}"))).unwrap();
    }
}
