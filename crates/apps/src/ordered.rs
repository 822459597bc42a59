//! Records in the order in which they are listed, so that a page of them costs no sorting and reads no other record.

use std::collections::HashMap;
use std::hash::Hash;

use homeport_core::source::Shared;

/// Records that share a `Group`, such as a folder, are picked or passed over together.
#[derive(Debug)]
pub struct Ordered<T, Group> {
    /// Each with the position of its group.
    records: Vec<(Shared<T>, usize)>,
    groups: Vec<Group>,
}

impl<T, Group> Ordered<T, Group> {
    /// `keys` gives a record's sort key, and its group in a form that may borrow from it.
    pub fn new<'a, SortKey: Ord, Key: Hash + Eq + Copy>(
        records: &'a [Shared<T>],
        keys: impl Fn(&'a T) -> (SortKey, Key),
        group: impl Fn(Key) -> Group,
    ) -> Self {
        let (mut positions, mut groups) = (HashMap::new(), Vec::new());
        let keyed = records.iter().map(|record| {
            let (sort_key, key) = keys(record);
            let position = *positions.entry(key).or_insert_with(|| {
                groups.push(group(key));
                groups.len() - 1
            });
            (sort_key, record, position)
        });
        let mut keyed: Vec<_> = keyed.collect();
        keyed.sort_unstable_by(|one, other| one.0.cmp(&other.0));
        Self {
            records: keyed.iter().map(|&(_, record, position)| (record.clone(), position)).collect(),
            groups,
        }
    }

    /// The records for whose group `pick` has an answer, each with that answer.
    pub fn picked<Answer: Copy>(
        &self,
        pick: impl FnMut(&Group) -> Option<Answer>,
    ) -> impl Iterator<Item = (&Shared<T>, Answer)> {
        let answers: Vec<_> = self.groups.iter().map(pick).collect();
        self.records.iter().filter_map(move |(record, group)| Some((record, answers[*group]?)))
    }

    pub fn within(&self, is_wanted: impl Fn(&Group) -> bool) -> impl Iterator<Item = &Shared<T>> {
        self.picked(move |group| is_wanted(group).then_some(())).map(|(record, ())| record)
    }
}
