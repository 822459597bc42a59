//! Recognises the names that sync programs and file managers give to a copy of a file or folder.

use std::sync::LazyLock;

use regex_lite::Regex;

const CONFLICT: &str = "conflict|konflikt|conflit|конфликт|Конфликт|競合|冲突|衝突|충돌";
const COPY: &str = "copy|kopie|copie|copia|cópia|kopia|kopi|копия|Копия|副本|복사본";

static MARK: LazyLock<Regex> = LazyLock::new(|| {
    let marks = [
        // Dropbox, Nextcloud, Obsidian and GNOME.
        format!(r" ?\([^()]*({CONFLICT}|\b({COPY})\b)[^()]*\)$"),
        // Syncthing, ownCloud, Resilio and Synology.
        r"(\.sync-conflict-\d.*|_conflict-\d.*|\.conflict\d*|_[^_]+_[^_]+_\w*conflict)$".to_owned(),
        // Finder and Windows.
        format!(r"(( -)? ({COPY})|のコピー)( \d{{1,2}}| \(\d{{1,2}}\))?$"),
        format!(r"^({COPY}) (of|von|de|di|van) "),
        // OneDrive adds the computer's name.
        r"-(DESKTOP-\w+|LAPTOP-\w+|[^-]*(MacBook|iMac|Mac mini).*)$".to_owned(),
    ];
    Regex::new(&format!("(?i){}", marks.join("|"))).expect("the patterns are valid")
});

/// As iCloud Drive, Google Drive and browsers number a copy.
static NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"( \d{1,2}| ?\(\d{1,2}\))$").expect("the pattern is valid"));

/// The names that this one may be a copy of, nearest first. A bare number counts only in the name of a file or
/// folder on disk, since people number things too.
pub fn originals(name: &str, is_on_disk: bool) -> impl Iterator<Item = String> {
    let unmarked = move |name: &String| {
        let original = if is_on_disk && !MARK.is_match(name) { &NUMBER } else { &MARK }.replace(name, "");
        (original.len() < name.len() && !original.is_empty()).then(|| original.into_owned())
    };
    std::iter::successors(Some(name.to_owned()), unmarked).skip(1)
}

#[cfg(test)]
mod tests {
    use super::originals;

    #[test]
    fn a_copy_leads_back_to_its_original_and_another_name_does_not() {
        for name in [
            "Diary (conflicted copy)",
            "Diary (Ana's conflicted copy 2027-01-04) (1)",
            "Diary (Selective Sync Conflict)",
            "Diary (In Konflikt stehende Kopie 2027-01-04)",
            "Diary (another copy)",
            "Diary.sync-conflict-20270104-101010-ABCDEFG",
            "Diary_conflict-20270104-101010",
            "Diary_NAS_Jan-04-101010-2027_Conflict",
            "Diary 2",
            "Diary(1)",
            "Diary copy 2",
            "Diary - Cópia (2)",
            "Diaryのコピー",
            "Copy of Diary",
            "Diary-DESKTOP-A1B2C3",
            "Diary-Ana’s MacBook Pro",
        ] {
            assert_eq!(originals(name, true).last().as_deref(), Some("Diary"), "{name}");
        }
        for name in [
            "Diary",
            "Diary 2027",
            "Diary of a trip",
            "Diary (copyright)",
            "Diary conflicts",
            "Diary2",
            "(1)",
        ] {
            assert_eq!(originals(name, true).next(), None, "{name}");
        }
        let off_disk = ["Diary 2", "Diary copy 2"].map(|name| originals(name, false).next());
        assert_eq!(off_disk, [None, Some("Diary".to_owned())]);
    }
}
