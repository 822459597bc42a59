//! Keeps every read and write inside the notes folder.

use std::borrow::Cow;
use std::path::{Component, Path, PathBuf};

use homeport_core::notes::no_such_note;
use homeport_core::{Error, Result};
use homeport_system::files;

pub const MAX_NOTE_BYTES: u64 = 16 << 20;
const MAX_STEM_BYTES: usize = 200;

/// The paths that its methods take are relative to it.
#[derive(Clone)]
pub struct Root {
    pub path: PathBuf,
    pub is_default: bool,
}

impl Root {
    /// The full path, if the way there has no `..` and no symbolic link.
    pub fn confine(&self, relative: &Path) -> Result<PathBuf> {
        let mut path = self.path.clone();
        for part in relative.components() {
            path.push(part);
            if !matches!(part, Component::Normal(_)) || path.is_symlink() {
                return Err(Error::denied("That path is a link or leads outside the notes folder."));
            }
        }
        Ok(path)
    }

    pub fn read(&self, relative: &Path) -> Result<Option<Vec<u8>>> {
        files::read(&self.confine(relative)?, MAX_NOTE_BYTES)
    }

    pub fn read_text(&self, relative: &Path) -> Result<String> {
        let bytes = self.read(relative)?.ok_or_else(no_such_note)?;
        Ok(decode(&bytes, relative)?.replace("\r\n", "\n").replace('\r', "\n"))
    }

    /// `Title.md`, or `Title ~2.md` if that is taken. No title spells the second name, or comparing the ids of two
    /// new notes would tell whether the first exists in a write-only folder.
    pub fn free_path(&self, folder: &Path, title: &str) -> PathBuf {
        let stem = file_stem(title);
        let (mut path, mut number) = (folder.join(format!("{stem}.md")), 1);
        while self.path.join(&path).symlink_metadata().is_ok() {
            number += 1;
            path = folder.join(format!("{stem} ~{number}.md"));
        }
        path
    }
}

pub fn decode<'a>(bytes: &'a [u8], path: &Path) -> Result<Cow<'a, str>> {
    let not_text =
        || Error::invalid(format!("{} is not UTF-8 text. Save it again as UTF-8.", path.display()));
    files::decode(bytes).ok_or_else(not_text)
}

/// The title without what a file system or a wiki link would take for syntax.
pub fn file_stem(title: &str) -> String {
    let is_break = |it: char| it.is_control() || it.is_whitespace() || r#"/\:*?"<>|#^[]~"#.contains(it);
    let words = title.split(is_break).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    let words = words.trim_matches(['.', ' ']);
    let stem = words[..words.floor_char_boundary(MAX_STEM_BYTES)].trim_end();
    if stem.is_empty() { "Note" } else { stem }.into()
}

pub fn is_note(name: &str) -> bool {
    let is_markdown = |end: &str| end.eq_ignore_ascii_case("md") || end.eq_ignore_ascii_case("markdown");
    !name.starts_with('.') && name.rsplit_once('.').is_some_and(|(_, end)| is_markdown(end))
}
