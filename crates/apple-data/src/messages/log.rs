//! Tells from the write-ahead log which row ids were written, so that a new message does not cost a pass over all.
//!
//! The layout is in sections 1.6 and 4.1 of <https://www.sqlite.org/fileformat2.html>. This only ever narrows where
//! to look: the rows themselves are read through SQLite.

use std::fs::File;
use std::ops::RangeInclusive;
use std::os::unix::fs::FileExt;
use std::path::Path;

const HEADER_BYTES: usize = 32;
const FRAME_HEADER_BYTES: usize = 24;
const TABLE_LEAF: u8 = 0x0D;
/// An overflow page starts with a page number, and does not say whose row it continues.
const OVERFLOW_OR_FREE: u8 = 0;
/// Past this many pages, one pass over the table is quicker.
const MAX_FRAMES: u64 = 4_000;

pub struct Log {
    file: File,
    page_bytes: usize,
    salt: [u8; 8],
}

/// A frame before which everything has been seen. The default is the start of any log.
#[derive(Debug, Clone, Copy, Default)]
pub struct Mark {
    salt: [u8; 8],
    frame: u64,
}

impl Log {
    /// `None` if there is no log or it is empty. SQLite holds no lock on this file, so closing it releases none.
    pub fn open(path: &Path) -> Option<Log> {
        let file = File::open(path).ok()?;
        let mut page_bytes = [0; 4];
        file.read_exact_at(&mut page_bytes, 8).ok()?;
        let (page_bytes, salt) = (u32::from_be_bytes(page_bytes) as usize, salt_of(&file)?);
        (512..=65_536).contains(&page_bytes).then_some(Log { file, page_bytes, salt })
    }

    /// The start of the log's last transaction, which may be written but not yet visible. Any reading that begins
    /// after this call sees everything before the mark.
    pub fn mark(&self, earlier: Mark) -> Mark {
        let mut header = [0; FRAME_HEADER_BYTES];
        let first = self.first_frame(earlier);
        let (mut last_start, mut next_start, mut frame) = (first, first, first);
        while self.read(frame, &mut header) {
            frame += 1;
            let is_commit = header[4..8] != [0; 4];
            if is_commit {
                (last_start, next_start) = (next_start, frame);
            }
        }
        Mark { salt: self.salt, frame: last_start }
    }

    /// The row ids on every page written since the mark, of whatever table. `None` if that cannot be told.
    pub fn written_since(&self, mark: Mark) -> Option<Vec<RangeInclusive<i64>>> {
        let mut buffer = vec![0; FRAME_HEADER_BYTES + self.page_bytes];
        let mut written = Vec::new();
        let first = self.first_frame(mark);
        for frame in first..first + MAX_FRAMES {
            if !self.read(frame, &mut buffer) {
                // A log that is started afresh meanwhile seems to end early.
                return (salt_of(&self.file) == Some(self.salt)).then_some(written);
            }
            let page = &buffer[FRAME_HEADER_BYTES..];
            match (page[0], number_at(page, 3)?) {
                (OVERFLOW_OR_FREE, _) => return None,
                (TABLE_LEAF, cells @ 1..) => written.push(row_id(page, 0)?..=row_id(page, cells - 1)?),
                _ => {}
            }
        }
        None
    }

    /// Whether it was never started afresh since the mark, and so still holds all that was written.
    pub fn continues(&self, mark: Mark) -> bool {
        mark.salt == self.salt
    }

    /// A log that was started afresh has another salt.
    fn first_frame(&self, mark: Mark) -> u64 {
        if self.continues(mark) { mark.frame } else { 0 }
    }

    /// False past the end, which frames left over from before a fresh start are too.
    fn read(&self, frame: u64, buffer: &mut [u8]) -> bool {
        let offset = HEADER_BYTES as u64 + frame * (FRAME_HEADER_BYTES + self.page_bytes) as u64;
        self.file.read_exact_at(buffer, offset).is_ok() && buffer[8..16] == self.salt
    }
}

fn salt_of(file: &File) -> Option<[u8; 8]> {
    let mut salt = [0; 8];
    file.read_exact_at(&mut salt, 16).ok().map(|()| salt)
}

fn row_id(page: &[u8], cell: usize) -> Option<i64> {
    let mut cell = page.get(number_at(page, 8 + 2 * cell)?..)?;
    let _payload_bytes = varint(&mut cell)?;
    varint(&mut cell)
}

fn number_at(page: &[u8], offset: usize) -> Option<usize> {
    Some(u16::from_be_bytes(*page.get(offset..)?.first_chunk()?).into())
}

fn varint(bytes: &mut &[u8]) -> Option<i64> {
    let mut value = 0;
    for _ in 0..8 {
        let byte = *bytes.split_off_first()?;
        value = value << 7 | i64::from(byte & 0x7F);
        if byte < 0x80 {
            return Some(value);
        }
    }
    Some(value << 8 | i64::from(*bytes.split_off_first()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_that_is_started_afresh_while_it_is_read_tells_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let writer = rusqlite::Connection::open(folder.path().join("t.db")).unwrap();
        writer
            .execute_batch("PRAGMA journal_mode = WAL; CREATE TABLE t (n); INSERT INTO t (rowid) VALUES (7)")
            .unwrap();
        let log = Log::open(&folder.path().join("t.db-wal")).unwrap();
        assert!(log.written_since(Mark::default()).unwrap().contains(&(7..=7)));
        writer.execute_batch("PRAGMA wal_checkpoint(RESTART); INSERT INTO t VALUES (1)").unwrap();
        assert_eq!(log.written_since(Mark::default()), None);
    }
}
