//! What every reminder source must do.

use serde_json::{Value, json};

use super::Check;
use super::scratch::{Checked, Scratch, column, has, same};

pub const CHECKS: &[Check] = &[
    ("creates a list", |scratch| new_list(scratch, &scratch.name)),
    ("stores every field, and keeps a due date without a time", stores_fields),
    ("rings at the due time, wherever that moves", moves_the_alarm),
    ("stores a place alarm", stores_a_place_alarm),
    ("completes and reopens", completes_and_reopens),
    ("keeps a repeating reminder open, due next time", advances_a_series),
    ("undoes bulk writes as one change each", undoes_bulk_writes),
    ("renames a list", renames_a_list),
    ("moves a reminder to another list, and undoes that", moves_between_lists),
    ("merges lists, and undoes that", merges_lists),
    ("brings back a deleted list", restores_a_list),
];

fn stores_fields(scratch: &Scratch<'_>) -> Checked {
    let mut fields = json!({
        "title": "Return books; all, of\\them",
        "due": scratch.date(0),
        "priority": "high",
        "notes": "Zoë's too\nBy noon",
        "url": "https://example.org/loans",
    });
    let id = create(scratch, fields.clone())?;
    fields["alarms"] = Value::Null;
    has(&found(scratch, "zoe")?[0], &fields)?;
    scratch.call("reminders_update", json!({ "id": id, "clearDue": true, "priority": "low" }))?;
    (fields["due"], fields["priority"]) = (Value::Null, "low".into());
    has(&found(scratch, "zoe")?[0], &fields)
}

fn moves_the_alarm(scratch: &Scratch<'_>) -> Checked {
    let rings_at = |due: String| {
        has(&found(scratch, "vet")?[0], &json!({ "due": due, "alarms": [{ "absoluteDate": due }] }))
    };
    let id = create(scratch, json!({ "title": "Call the vet", "due": scratch.at(1, 15) }))?;
    rings_at(scratch.at(1, 15))?;
    scratch.call("reminders_update", json!({ "id": id, "due": scratch.at(2, 9) }))?;
    rings_at(scratch.at(2, 9))
}

fn stores_a_place_alarm(scratch: &Scratch<'_>) -> Checked {
    let place = json!({ "title": "Open sea", "latitude": 38.5, "longitude": -20.25, "radius": 150.0 });
    let fields = json!({ "title": "Drop anchor", "alarms": [{ "location": place, "proximity": "leave" }] });
    create(scratch, fields.clone())?;
    has(&found(scratch, "anchor")?[0], &fields)
}

fn completes_and_reopens(scratch: &Scratch<'_>) -> Checked {
    let id = create(scratch, json!({ "title": "Post the parcel" }))?;
    for completed in [true, false] {
        scratch.call("reminders_complete", json!({ "id": id, "completed": completed }))?;
        let now = &found(scratch, "parcel")?[0];
        same("completed", &now["completed"], completed)?;
        same("has a completion date", now["completionDate"].is_string(), completed)?;
    }
    Ok(())
}

fn advances_a_series(scratch: &Scratch<'_>) -> Checked {
    let fields =
        json!({ "title": "Water ferns", "due": scratch.date(0), "recurrence": { "frequency": "weekly" } });
    let result = scratch.call("reminders_complete", json!({ "id": create(scratch, fields)? }))?;
    same("next due date", &result["nextDue"], scratch.date(7))?;
    let open = scratch.call("reminders_query", json!({ "list": scratch.name, "search": "ferns" }))?;
    same("open due dates", column(&open["reminders"], "due"), [scratch.date(7)])?;
    same("frequency", &open["reminders"][0]["recurrence"]["frequency"], "weekly")
}

fn undoes_bulk_writes(scratch: &Scratch<'_>) -> Checked {
    let priorities_are =
        |expected: &[&str]| same("priorities", column(&found(scratch, "Pack")?, "priority"), expected);
    let items = json!([{ "title": "Pack the tent" }, { "title": "Pack the stove" }]);
    let created = scratch.call("reminders_bulk_create", json!({ "list": scratch.name, "items": items }))?;
    let filter = json!({ "list": scratch.name, "search": "Pack" });
    let updated = scratch
        .call("reminders_bulk_update", json!({ "filter": filter, "expectedCount": 2, "priority": "high" }))?;
    let deleted = json!({ "filter": filter, "expectedCount": 2, "confirmDelete": true });
    let deleted = scratch.call("reminders_bulk_delete", deleted)?;
    priorities_are(&[])?;
    scratch.undo(&deleted)?;
    priorities_are(&["high"; 2])?;
    scratch.undo(&updated)?;
    priorities_are(&["none"; 2])?;
    scratch.undo(&created)?;
    priorities_are(&[])
}

/// The later checks use this list too, since Nextcloud allows only ten new ones an hour.
fn renames_a_list(scratch: &Scratch<'_>) -> Checked {
    let (old, other) = (scratch.titled("old"), scratch.titled("other"));
    new_list(scratch, &old)?;
    scratch.call("reminders_create", json!({ "list": old, "title": "Oil the gate" }))?;
    scratch.call("reminders_lists", json!({ "action": "rename", "list": old, "name": other }))?;
    titles_are(scratch, &other, &["Oil the gate"])
}

fn moves_between_lists(scratch: &Scratch<'_>) -> Checked {
    let (id, other) =
        (create(scratch, json!({ "title": "Buy nails", "notes": "Brass" }))?, scratch.titled("other"));
    let moved = scratch.call("reminders_update", json!({ "id": id, "list": other }))?;
    has(&moved["updated"], &json!({ "list": other, "notes": "Brass" }))?;
    titles_are(scratch, &other, &["Buy nails", "Oil the gate"])?;
    same("titles left", column(&found(scratch, "nails")?, "title"), [""; 0])?;
    scratch.undo(&moved)?;
    same("titles back", column(&found(scratch, "nails")?, "title"), ["Buy nails"])
}

fn merges_lists(scratch: &Scratch<'_>) -> Checked {
    let other = scratch.titled("other");
    let merge = json!({ "action": "merge", "from": other, "into": scratch.name, "confirmMerge": true });
    let merged = scratch.call("reminders_lists", merge)?;
    same("titles merged", column(&found(scratch, "gate")?, "title"), ["Oil the gate"])?;
    scratch.refuses("reminders_query", json!({ "list": other }))?;
    scratch.undo(&merged)?;
    same("titles left", column(&found(scratch, "gate")?, "title"), [""; 0])?;
    titles_are(scratch, &other, &["Oil the gate"])
}

fn restores_a_list(scratch: &Scratch<'_>) -> Checked {
    let other = scratch.titled("other");
    let delete = json!({ "action": "delete", "list": other, "confirmDelete": true });
    let deleted = scratch.call("reminders_lists", delete)?;
    scratch.refuses("reminders_query", json!({ "list": other }))?;
    scratch.undo(&deleted)?;
    titles_are(scratch, &other, &["Oil the gate"])
}

fn new_list(scratch: &Scratch<'_>, name: &str) -> Checked {
    let result = scratch.call("reminders_lists", json!({ "action": "create", "name": name }))?;
    has(&result["created"], &json!({ "title": name, "allowsModify": true }))
}

/// Returns the id.
fn create(scratch: &Scratch<'_>, mut fields: Value) -> Checked<Value> {
    fields["list"] = scratch.name.as_str().into();
    Ok(scratch.call("reminders_create", fields)?["created"]["id"].take())
}

fn found(scratch: &Scratch<'_>, search: &str) -> Checked<Value> {
    let query = json!({ "list": scratch.name, "search": search, "status": "all" });
    Ok(scratch.call("reminders_query", query)?["reminders"].take())
}

fn titles_are(scratch: &Scratch<'_>, list: &str, expected: &[&str]) -> Checked {
    same(
        "titles",
        column(&scratch.call("reminders_query", json!({ "list": list }))?["reminders"], "title"),
        expected,
    )
}
