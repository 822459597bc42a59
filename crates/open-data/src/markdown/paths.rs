//! Keeps every read and write inside the notes folder.

use std::path::{Component, Path, PathBuf};

use homeport_core::notes::no_such_note;
use homeport_core::{Error, Result};
use homeport_system::files::{self, Decoded, Encoding};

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

    pub fn read_text(&self, relative: &Path) -> Result<(String, Encoding)> {
        let bytes = self.read(relative)?.ok_or_else(no_such_note)?;
        let Decoded { text, encoding, .. } = decode(&bytes, relative)?;
        Ok((text.replace("\r\n", "\n").replace('\r', "\n"), encoding))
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

/// Any bytes fit some legacy encoding, but no text in one holds a NUL.
pub fn decode<'a>(bytes: &'a [u8], path: &Path) -> Result<Decoded<'a>> {
    let decoded = files::decode(bytes);
    let is_binary = decoded.encoding.is_guessed() && decoded.text.contains('\0');
    if decoded.is_malformed || is_binary { Err(files::not_utf8(path)) } else { Ok(decoded) }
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
