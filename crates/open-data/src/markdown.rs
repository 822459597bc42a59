//! Notes as a folder of Markdown files, such as an Obsidian vault.

mod convert;
mod index;
mod paths;

use std::fs;
use std::path::{Path, PathBuf};

use homeport_core::journal::{Journal, Restore};
use homeport_core::notes::{
    AppendRisk, Bodies, Note, NoteFolder, NoteFormat, NoteSource, Preview, no_such_note,
};
use homeport_core::source::{Listing, Shared, Snapshot, Source, Status, Warning};
use homeport_core::{Error, OrLog, Result};
use homeport_system::files;
use parking_lot::{Mutex, MutexGuard};

use index::Index;
use paths::Root;

use crate::store::unencodable;

pub struct MarkdownFolder {
    root: Root,
    index: Mutex<Index>,
    /// With the generation of the index that they were loaded from.
    bodies: Mutex<Option<(u64, Bodies)>>,
}

impl MarkdownFolder {
    /// `id_key` is a file, made on first use, with the secret that note ids derive from. A `root` that
    /// `is_default` is made on first use too; any other must exist.
    pub fn new(root: PathBuf, is_default: bool, id_key: PathBuf) -> Self {
        let root = Root { path: root, is_default };
        Self { index: Mutex::new(Index::new(root.clone(), id_key)), root, bodies: Mutex::default() }
    }

    fn current(&self) -> Result<MutexGuard<'_, Index>> {
        let mut index = self.index.lock();
        index.refresh()?;
        Ok(index)
    }

    fn path_of(&self, id: &str) -> Result<PathBuf> {
        self.current()?.path_of(id).ok_or_else(no_such_note)
    }

    fn plain_text_at(&self, path: &Path) -> Result<String> {
        Ok(convert::to_plain_text(&self.root.read_text(path)?.0))
    }

    fn write(
        &self,
        path: &Path,
        before: Option<&[u8]>,
        after: &[u8],
        journal: &mut dyn Journal,
    ) -> Result<Shared<Note>> {
        let key =
            path.to_str().ok_or_else(|| Error::invalid("The note's file name is not UTF-8. Rename it."))?;
        self.restore(key, before, Some(after), journal)?;
        let written = self.current()?.note_at(path);
        written.ok_or_else(|| Error::conflict("Another program removed the note as soon as it was written."))
    }
}

impl NoteSource for MarkdownFolder {
    fn folders(&self) -> Result<Vec<NoteFolder>> {
        Ok(self.current()?.folders())
    }

    fn lasting_id(&self, folder: &NoteFolder) -> Option<String> {
        files::lasting_id(&self.root.path.join(&folder.id))
    }

    fn notes(&self, with_bodies: bool) -> Result<Snapshot<Note>> {
        if !with_bodies {
            return Ok(self.current()?.snapshot());
        }
        let mut cache = self.bodies.lock();
        let mut index = self.current()?;
        let generation = index.generation();
        if let Some((_, bodies)) = cache.as_ref().filter(|(at, it)| *at == generation && it.is_complete()) {
            return Ok(bodies.snapshot());
        }
        let (listed, files) = (index.snapshot(), index.files());
        drop(index);
        let bodies = Bodies::load(
            &listed,
            cache.take().map(|(_, earlier)| earlier),
            |note| files[&note.id].generation,
            |note| Ok(Listing { items: self.plain_text_at(&files[&note.id].path)?, warnings: Vec::new() }),
        );
        Ok(cache.insert((generation, bodies)).1.snapshot())
    }

    fn note(&self, id: &str) -> Result<Option<Shared<Note>>> {
        Ok(self.current()?.note(id))
    }

    fn body(&self, id: &str, format: NoteFormat) -> Result<Listing<String>> {
        let (markdown, encoding) = self.root.read_text(&self.path_of(id)?)?;
        let items = match format {
            NoteFormat::PlainText => convert::to_plain_text(&markdown),
            NoteFormat::Html => convert::to_html(&markdown),
            NoteFormat::Markdown => markdown,
        };
        let guess = encoding.is_guessed().then(|| {
            let name = encoding.name();
            let text = format!(
                "Note {id} is not UTF-8 and was read as {name}. If letters look wrong, save it as UTF-8."
            );
            Warning { place: Some(id.to_owned()), text }
        });
        Ok(Listing { items, warnings: guess.into_iter().collect() })
    }

    fn preview(&self, id: &str) -> Result<Preview> {
        // The caller has just listed the notes, so the index is current.
        let (generation, path) = {
            let index = self.index.lock();
            (index.generation(), index.path_of(id).ok_or_else(no_such_note)?)
        };
        let from_memory = self.bodies.try_lock().and_then(|cache| {
            cache.as_ref().filter(|(at, _)| *at == generation).and_then(|(_, bodies)| bodies.preview(id))
        });
        from_memory.map_or_else(|| Ok(Preview::of(&self.plain_text_at(&path)?)), Ok)
    }

    fn create_note(
        &self,
        folder_id: &str,
        title: &str,
        html: &str,
        journal: &mut dyn Journal,
    ) -> Result<Shared<Note>> {
        let blocks = [convert::heading(title), convert::from_html(html)?];
        let text = format!("{}\n", blocks.join("\n\n").trim_end());
        let folder = self.current()?.folder_path(folder_id);
        let folder =
            folder.ok_or_else(|| Error::not_found("That folder is gone. List them with notes_folders."))?;
        self.write(&self.root.free_path(&folder, title), None, text.as_bytes(), journal)
    }

    fn append_risk(&self, _: &str) -> Result<AppendRisk> {
        Ok(AppendRisk::None)
    }

    fn append_note(&self, id: &str, html: &str, journal: &mut dyn Journal) -> Result<Shared<Note>> {
        let (path, addition) = (self.path_of(id)?, convert::from_html(html)?);
        if addition.is_empty() {
            return Err(Error::invalid("`html` holds no text, so nothing was added."));
        }
        let before = self.root.read(&path)?.ok_or_else(no_such_note)?;
        let files::Decoded { text, encoding, .. } = paths::decode(&before, &path)?;
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let line_ends = text[text.trim_end_matches(['\r', '\n']).len()..].matches('\n').count();
        let gap = if text.is_empty() { 0 } else { 2_usize.saturating_sub(line_ends) };
        let addition = format!("{}{addition}\n", "\n".repeat(gap)).replace('\n', newline);
        // More text can change which encoding is guessed, so the result is read back first.
        let after = encoding.encode(&addition).map(|encoded| [&before[..], &encoded].concat());
        let after = after.filter(|after| files::decode(after).text.strip_prefix(&*text) == Some(&addition));
        self.write(&path, Some(&before), &after.ok_or_else(|| unencodable("the note's file"))?, journal)
    }

    fn can_undo(&self) -> bool {
        true
    }
}

impl Source for MarkdownFolder {
    fn status(&self) -> Status {
        let path = &self.root.path;
        match fs::read_dir(path) {
            Err(cause) if path.exists() || !self.root.is_default => {
                Status::Unavailable(files::failure("read", path, &cause).to_string())
            }
            _ => Status::Ok(format!("Markdown in {}", path.display())),
        }
    }

    fn warm(&self) {
        self.notes(true).or_log("loading Markdown notes");
    }
}

/// A key is a file's path under the root, and a state is its bytes.
impl Restore for MarkdownFolder {
    fn state(&self, key: &str) -> Result<Option<Vec<u8>>> {
        self.root.read(Path::new(key))
    }

    fn restore(
        &self,
        key: &str,
        current: Option<&[u8]>,
        wanted: Option<&[u8]>,
        journal: &mut dyn Journal,
    ) -> Result<()> {
        let path = self.root.confine(Path::new(key))?;
        if wanted.is_some_and(|bytes| bytes.len() as u64 > paths::MAX_NOTE_BYTES) {
            let limit = paths::MAX_NOTE_BYTES >> 20;
            return Err(Error::invalid(format!(
                "The note would pass the limit of {limit} MiB. Start a new one."
            )));
        }
        if fs::metadata(&path).is_ok_and(|file| file.permissions().readonly()) {
            return Err(Error::denied(format!("{key} is read-only. Change its permissions first.")));
        }
        journal.begin(key, current, wanted)?;
        let is_written = match (current, wanted) {
            (None, None) => self.state(key)?.is_none(),
            (None, Some(bytes)) => files::create_new(&path, bytes).map(|()| true)?,
            (Some(current), _) => {
                files::swap_if(&path, wanted, paths::MAX_NOTE_BYTES, |found| found == current)?
            }
        };
        if !is_written {
            return Err(Error::conflict("Another program changed the note meanwhile. Read it again."));
        }
        journal.finish(key, wanted)
    }
}
