//! Item ids, which depend on nothing but the item's own file, so that they tell nothing about any other collection.
//!
//! An id is a digest of the item's address. A move would change that, so the new file's name *carries* the old id.
//! The name also holds a checksum, so that a copy of the file in another collection gets an id of its own.

use homeport_system::sha256_hex;

use crate::store::{Address, Content};

const ID_LENGTH: usize = 16;

pub fn by_address(content: Content, address: &Address, local_id: &str) -> String {
    let source = [content.component(), &address.collection_id, &address.name, local_id].join("\0");
    sha256_hex(source)[..ID_LENGTH].to_owned()
}

/// The name of a file in which the item keeps this id.
pub fn carrying_name(content: Content, collection_id: &str, local_id: &str, id: &str) -> String {
    let check = sha256_hex([content.component(), collection_id, local_id, id].join("\0"));
    format!("{id}_{}.{}", &check[..8], content.extension())
}

pub fn carried(content: Content, address: &Address, local_id: &str) -> Option<String> {
    let (id, _) = address.name.split_once('_').filter(|(id, _)| id.len() == ID_LENGTH)?;
    (carrying_name(content, &address.collection_id, local_id, id) == address.name).then(|| id.to_owned())
}

/// The name of a new item's file: its UID, as other programs have it, unless that is unsafe in a path.
pub fn new_name(content: Content, uid: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-';
    let stem = if uid.len() <= 64 && uid.bytes().all(is_plain) { uid } else { &sha256_hex(uid)[..32] };
    format!("{stem}.{}", content.extension())
}
