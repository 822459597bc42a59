//! What every contact source must do. The cards hold only numbers and addresses that are kept for fiction.

use serde_json::{Value, json};

use super::Check;
use super::scratch::{Checked, Scratch, column, has, same};

pub const CHECKS: &[Check] = &[
    ("creates a card with every field", stores_fields),
    ("changes only what is named, and undoes that", edits_a_card),
    ("merges cards, and undoes that", merges_cards),
    ("brings back a deleted card", restores_a_card),
];

fn stores_fields(scratch: &Scratch<'_>) -> Checked {
    let fields = json!({
        "givenName": "Conceição",
        "nickname": "São; Sãozinha",
        "organization": "Example, Ltd",
        "jobTitle": "Pilot",
        "birthday": { "month": 2, "day": 29 },
        "emails": [{ "label": "work", "value": "pilot@example.org" }],
        "urls": [{ "label": "Logbook", "value": "https://example.org/log" }],
    });
    create(scratch, fields.clone())?;
    has(&cards(scratch, "Conceição")?[0], &fields)
}

fn edits_a_card(scratch: &Scratch<'_>) -> Checked {
    let id = create(
        scratch,
        json!({ "givenName": "Edited", "phones": [{ "label": "Boat", "value": "+12025550111" }] }),
    )?;
    let emails = json!([{ "label": "home", "value": "edited@example.org" }]);
    let edited = scratch.call("contacts_update", json!({ "id": id, "addEmails": emails }))?;
    let card = &cards(scratch, "Edited")?[0];
    same("emails", &card["emails"], emails)?;
    has(&card["phones"][0], &json!({ "label": "Boat", "e164": "+12025550111" }))?;
    scratch.undo(&edited)?;
    has(&cards(scratch, "Edited")?[0], &json!({ "emails": null, "phonesE164": ["+12025550111"] }))
}

fn merges_cards(scratch: &Scratch<'_>) -> Checked {
    let keep = create(
        scratch,
        json!({ "givenName": "Kept", "emails": [{ "label": "home", "value": "one@example.org" }] }),
    )?;
    let other = json!({ "givenName": "Merged", "jobTitle": "Cook", "emails": [{ "label": "work", "value": "two@example.org" }] });
    let merge = json!({ "keepId": keep, "mergeIds": [create(scratch, other)?], "confirmMerge": true });
    let merged = scratch.call("contacts_merge", merge)?;
    let kept = &cards(scratch, "Kept")?[0];
    same("emails", column(&kept["emails"], "value"), ["one@example.org", "two@example.org"])?;
    same("job title", &kept["jobTitle"], "Cook")?;
    same("merged cards left", column(&cards(scratch, "Merged")?, "id").len(), 0)?;
    scratch.undo(&merged)?;
    same("emails", column(&cards(scratch, "Kept")?[0]["emails"], "value"), ["one@example.org"])?;
    same("job title", &cards(scratch, "Merged")?[0]["jobTitle"], "Cook")
}

fn restores_a_card(scratch: &Scratch<'_>) -> Checked {
    let id = create(scratch, json!({ "givenName": "Deleted", "jobTitle": "Purser" }))?;
    let deleted = scratch.call("contacts_delete", json!({ "id": id, "confirmDelete": true }))?;
    same("cards left", column(&cards(scratch, "Deleted")?, "id").len(), 0)?;
    scratch.undo(&deleted)?;
    same("job titles", column(&cards(scratch, "Deleted")?, "jobTitle"), ["Purser"])
}

/// Returns the id.
fn create(scratch: &Scratch<'_>, mut fields: Value) -> Checked<Value> {
    fields["familyName"] = scratch.name.as_str().into();
    Ok(scratch.call("contacts_create", fields)?["created"]["id"].take())
}

fn cards(scratch: &Scratch<'_>, given_name: &str) -> Checked<Value> {
    let found = scratch.call("contacts_query", json!({ "search": scratch.name }))?;
    let is_wanted = |card: &&Value| card["givenName"] == given_name && card["familyName"] == scratch.name;
    Ok(found["contacts"].as_array().into_iter().flatten().filter(is_wanted).cloned().collect())
}
