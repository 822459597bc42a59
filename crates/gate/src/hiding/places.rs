//! What an app tells the gate about the things that a policy entry can name.

use std::collections::{BTreeSet, HashMap, HashSet};

use homeport_core::names::normalized_name;

/// A calendar, list, folder, chat or the like.
#[derive(Debug, Default, PartialEq)]
pub struct Place {
    /// Everything that an entry may call it, starting with the name that the owner sees.
    pub names: Vec<String>,
    /// What it is recognised by after a rename. Any one of them is enough.
    pub ids: Vec<String>,
    /// Ids that are hidden with it and stay so when they leave it, such as a card's numbers.
    pub members: Vec<String>,
    /// The ids of places whose restrictions it shares, such as its parent folder.
    pub within: Vec<String>,
    pub is_name_unreadable: bool,
    /// Whether the encoding of its first name was guessed.
    pub is_name_guessed: bool,
}

/// All the places of one app, indexed.
#[derive(Default)]
pub struct Places {
    all: Vec<Place>,
    by_name: Index,
    by_id: Index,
    by_parent: Index,
    /// The positions of those whose name cannot be read, or may be misread.
    in_doubt: Vec<usize>,
    has_gaps: bool,
}

type Index = HashMap<String, Vec<usize>>;

impl Places {
    pub fn new(all: Vec<Place>) -> Self {
        let mut places = Places::default();
        for (position, place) in all.iter().enumerate() {
            let add = |index: &mut Index, key: String| index.entry(key).or_default().push(position);
            let names = place.names.iter().filter(|name| !name.is_empty());
            names.for_each(|name| add(&mut places.by_name, normalized_name(name)));
            place.ids.iter().for_each(|id| add(&mut places.by_id, id.clone()));
            place.within.iter().for_each(|id| add(&mut places.by_parent, id.clone()));
        }
        let is_in_doubt = |position: &usize| all[*position].is_name_guessed || all[*position].has_no_name();
        places.in_doubt = (0..all.len()).filter(is_in_doubt).collect();
        places.all = all;
        places
    }

    /// For a list that may lack some, because one of the app's sources did not answer.
    #[must_use]
    pub fn incomplete(self) -> Self {
        Self { has_gaps: true, ..self }
    }

    pub(super) fn is_complete(&self) -> bool {
        !self.has_gaps
    }

    pub(super) fn has(&self, id: &str) -> bool {
        self.by_id.contains_key(id)
    }

    /// The places whose true name may be one of these normalized ones, and those within them.
    pub(super) fn may_be_named<'n>(
        &self,
        names: impl Iterator<Item = &'n str> + Clone,
    ) -> impl Iterator<Item = &Place> {
        let may_be_named = |position: &usize| {
            let place = &self.all[*position];
            place.has_no_name() || names.clone().any(|name| may_be_misread(place.name(), name))
        };
        self.with_inner(self.in_doubt.iter().copied().filter(may_be_named).collect())
    }

    /// What stands in for each name that cannot be read.
    pub(crate) fn unnamed(&self) -> impl Iterator<Item = &str> {
        self.in_doubt
            .iter()
            .map(|position| &self.all[*position])
            .filter(|it| it.has_no_name())
            .map(Place::name)
    }

    /// The places that have this normalized name or one of these ids, and those within them or within such an id.
    pub(super) fn covered(
        &self,
        name: &str,
        known: &HashSet<String>,
    ) -> impl Iterator<Item = &Place> + use<'_> {
        let recognised = known.iter().flat_map(|id| [self.by_id.get(id), self.by_parent.get(id)]);
        self.with_inner(recognised.chain([self.by_name.get(name)]).flatten().flatten().copied().collect())
    }

    fn with_inner(&self, mut waiting: Vec<usize>) -> impl Iterator<Item = &Place> {
        let mut found = BTreeSet::new();
        while let Some(position) = waiting.pop() {
            if found.insert(position) {
                waiting
                    .extend(self.all[position].ids.iter().filter_map(|id| self.by_parent.get(id)).flatten());
            }
        }
        found.into_iter().map(|position| &self.all[position])
    }
}

impl Place {
    pub(super) fn all_ids(&self) -> impl Iterator<Item = &String> {
        self.ids.iter().chain(&self.members)
    }

    pub(super) fn name(&self) -> &str {
        self.names.first().map_or("", String::as_str)
    }

    /// A decoder leaves U+FFFD where it lost a character.
    fn has_no_name(&self) -> bool {
        self.is_name_unreadable || self.name().contains('\u{FFFD}')
    }
}

/// A wrong guess at an encoding changes only the letters outside ASCII and, where a letter takes two bytes, the one
/// after them. So `guessed` may really be `name` if `name` has the rest of its letters, in order.
fn may_be_misread(guessed: &str, name: &str) -> bool {
    let before = std::iter::once(' ').chain(guessed.chars());
    let sure =
        guessed.chars().zip(before).filter(|(own, before)| own.is_ascii_alphanumeric() && before.is_ascii());
    let mut rest = name.chars();
    sure.map(|(letter, _)| letter.to_ascii_lowercase()).all(|letter| rest.any(|other| other == letter))
}
