//! Item ids, which depend on nothing but the item's own file, so that they tell nothing about any other shelf.
//!
//! An id is a digest of where the item lies. A move would change that, so it writes the id into the new file's
//! name, with a check that fails on a copy made into another shelf.

use homeport_system::sha256_hex;

use crate::store::{Address, Content};

const ID_LENGTH: usize = 16;

pub fn by_place(content: Content, address: &Address, slot: &str) -> String {
    let place = [content.component(), &address.shelf_id, &address.name, slot].join("\0");
    sha256_hex(place)[..ID_LENGTH].to_owned()
}

/// The name of a file in which the item keeps this id.
pub fn carrying_name(content: Content, shelf_id: &str, slot: &str, id: &str) -> String {
    let check = sha256_hex([content.component(), shelf_id, slot, id].join("\0"));
    format!("{id}_{}.{}", &check[..8], content.extension())
}

pub fn carried(content: Content, address: &Address, slot: &str) -> Option<String> {
    let (id, _) = address.name.split_once('_').filter(|(id, _)| id.len() == ID_LENGTH)?;
    (carrying_name(content, &address.shelf_id, slot, id) == address.name).then(|| id.to_owned())
}

/// The name of a new item's file: its UID, as other programs have it, unless that is unsafe in a path.
pub fn new_name(content: Content, uid: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-';
    let stem = if uid.len() <= 64 && uid.bytes().all(is_plain) { uid } else { &sha256_hex(uid)[..32] };
    format!("{stem}.{}", content.extension())
}
