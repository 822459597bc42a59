//! File names as macOS often writes them, decomposed, against names as people type them.

use super::*;

const DIARY: &str = "\u{110B}\u{1175}\u{11AF}\u{1100}\u{1175}";
const SPRING: &str = "\u{1107}\u{1169}\u{11B7}";
const WORK: &str = "\u{110B}\u{1165}\u{11B8}\u{1106}\u{116E}";
const MINUTES: &str = "\u{1112}\u{116C}\u{110B}\u{1174}\u{1105}\u{1169}\u{11A8}";

#[test]
fn decomposed_korean_names_are_hidden_and_found_by_their_composed_spelling() {
    let home = home!();
    home.write(&format!("notes/{DIARY}/{SPRING}.md"), "private");
    home.write(&format!("notes/{WORK}/{MINUTES}.md"), "agenda");
    let session = &mut home.session();
    assert_eq!(titles(session, json!({})).len(), 2);
    home.policy(json!({ "hidden": { "noteFolders": ["일기"] } }));
    for query in [json!({}), json!({ "search": "회의록" }), json!({ "folder": "업무" })] {
        assert_eq!(titles(session, query), [MINUTES]);
    }
}

#[test]
fn a_decomposed_policy_entry_hides_a_composed_folder() {
    let home = home!();
    home.write("notes/일기/봄.md", "private");
    home.write("notes/Open.md", "agenda");
    home.policy(json!({ "hidden": { "noteFolders": [DIARY] } }));
    assert_eq!(titles(&mut home.session(), json!({})), ["Open"]);
}

#[test]
fn a_snippet_shows_a_match_deep_in_decomposed_text() {
    let home = home!();
    home.write("notes/Long.md", format!("{}{MINUTES} agenda", format!("{WORK} ").repeat(400)));
    let found = home.session().ok("search", json!({ "query": "회의록" })).to_string();
    assert!(found.contains(&format!("{MINUTES} agenda")), "{found}");
}
