//! The calendars or lists themselves, as one caller may see and change them.

use std::cell::OnceCell;

use homeport_core::collection::{Collection, Collections};
use homeport_core::source::Warning;
use homeport_core::text::same_text;
use homeport_core::{Error, OrLog, Result};
use homeport_gate::hiding::Restrictions;
use homeport_gate::{Access, Call, Quota, Subject};

use super::{Kind, places};
use crate::copies::originals;

pub struct CollectionsView<'a> {
    pub call: &'a Call<'a>,
    pub kind: Kind,
    /// In the source's order.
    pub all: Vec<Collection>,
    source: &'a dyn Collections,
    restrictions: Restrictions,
    hidden: Vec<Collection>,
    /// Read only when it matters, since that loads the other app. `None` if it cannot be read.
    in_sibling: OnceCell<Option<Restrictions>>,
}

impl<'a> CollectionsView<'a> {
    pub fn open(
        call: &'a Call<'a>,
        kind: Kind,
        source: &'a dyn Collections,
        restrictions: Restrictions,
    ) -> Result<Self> {
        let listing = source.collections()?;
        let (all, hidden, in_sibling) = Default::default();
        let mut view = Self { call, kind, all, source, restrictions, hidden, in_sibling };
        // An empty folder that does not say what it is for passes as both a calendar and a list.
        let is_hidden = |one: &Collection| {
            view.restrictions.access_to_place(&places::ids(one)) == Access::Hidden
                || one.is_presumed && view.is_hidden_in_sibling(one)
        };
        (view.hidden, view.all) = listing.items.into_iter().partition(is_hidden);
        if !view.all.iter().any(|one| one.is_default)
            && let Some(next) =
                view.all.iter_mut().filter(|one| one.is_own_and_writable()).min_by_key(|one| one.default_rank)
        {
            next.is_default = true;
        }
        view.pass_on(&listing.warnings);
        Ok(view)
    }

    /// Adds a source's warnings to the result, except those about hidden places. Whether there were any.
    pub fn pass_on(&self, warnings: &[Warning]) -> bool {
        let is_shown =
            |warning: &&Warning| warning.place.as_ref().is_none_or(|place| self.may_warn_of(place));
        warnings
            .iter()
            .filter(is_shown)
            .inspect(|warning| self.call.warn_of_unreadable(&warning.text))
            .count()
            > 0
    }

    /// A damaged file could hold either app's items, so both apps must show its folder.
    fn may_warn_of(&self, id: &String) -> bool {
        if let Some(collection) = self.get(id) {
            return !self.is_hidden_in_sibling(collection);
        }
        let is_open =
            |sibling: &Restrictions| sibling.access_to_place(std::slice::from_ref(id)) == Access::Open;
        !self.hides(id, None)
            && self.call.may_use(self.kind.sibling)
            && self.in_sibling().is_some_and(is_open)
    }

    /// Whether the collection with this id or, lacking an id, this title is hidden. It may be gone.
    pub fn hides(&self, id: &str, title: Option<&str>) -> bool {
        self.restrictions.access(id) == Access::Hidden
            || [id].into_iter().chain(title).any(|name| self.restrictions.has_entry(name))
            || self.has_hidden(Some(id).filter(|id| !id.is_empty()), title.unwrap_or_default())
    }

    /// The same for those that are there now.
    pub fn has_hidden(&self, id: Option<&str>, title: &str) -> bool {
        self.hidden.iter().any(|one| id.map_or(same_text(&one.title, title), |id| one.id == id))
    }

    /// `place_now` is where the subject lies today, since the owner may have moved it somewhere hidden.
    pub fn access(&self, subject: &Subject, place_now: Option<String>) -> Access {
        let mut ids = subject.places.iter().chain([&subject.id]).chain(&place_now);
        // The subject may itself be a collection, and one that is gone is known only by its title.
        let is_hidden = ids.any(|id| self.get(id).is_none() && self.hides(id, None))
            || self.restrictions.has_entry(&subject.title)
                && subject.places.iter().all(|id| self.get(id).is_none());
        if is_hidden { Access::Hidden } else { Access::Open }
    }

    pub fn check_undo(&self, subject: &Subject) -> Result<()> {
        self.get(&subject.id)
            .filter(|_| subject.is_rename)
            .map_or(Ok(()), |collection| self.check_may_rename(collection))
    }

    pub fn create(&self, title: &str, color: Option<&str>) -> Result<Collection> {
        self.check_new_title(title)?;
        let subject = Subject { title: title.to_owned(), ..Subject::default() };
        self.call
            .write(self.kind.app, subject, |journal| self.source.create_collection(title, color, journal))
    }

    pub fn rename(&self, old: &Collection, title: &str) -> Result<Collection> {
        self.check_new_title(title)?;
        self.check_mutable(old)?;
        self.check_may_rename(old)?;
        let subject = Subject { title: title.to_owned(), is_rename: true, ..subject(old) };
        self.call
            .write(self.kind.app, subject, |journal| self.source.rename_collection(&old.id, title, journal))
    }

    /// `items` is how many it holds, and `reached` says whom their deletion is mailed to.
    pub fn delete(
        &self,
        collection: &Collection,
        items: usize,
        reached: impl Fn() -> Result<Vec<String>>,
    ) -> Result<()> {
        self.check_mutable(collection)?;
        self.check_nothing_hidden(collection, false)?;
        let notifies = self.approve(
            || format!("delete the {} {:?} and all that it holds", self.kind.noun, collection.title),
            reached,
        )?;
        self.call.spend(Quota::Deletions, items.max(1))?;
        let subject = Subject { notifies, ..subject(collection) };
        self.call.write(self.kind.app, subject, |journal| {
            self.source.delete_collection(&collection.id, false, journal)
        })
    }

    pub fn lost_on_delete(&self) -> Option<&'static str> {
        self.source.lost_on_delete()
    }

    pub fn check_mutable(&self, collection: &Collection) -> Result<()> {
        self.check_own(collection)?;
        if collection.is_immutable {
            let (noun, title) = (self.kind.noun, self.label(collection));
            return Err(Error::denied(format!(
                "The {noun} \"{title}\" cannot be renamed or deleted here. Use the app or account that it comes from."
            )));
        }
        Ok(())
    }

    /// For what would empty or rename it.
    pub fn check_own(&self, collection: &Collection) -> Result<()> {
        if collection.is_foreign {
            let (noun, title) = (self.kind.noun, self.label(collection));
            return Err(Error::denied(format!(
                "The {noun} \"{title}\" is someone else's, so it cannot be deleted, merged or renamed here. The owner \
                 can leave the share in their own app."
            )));
        }
        Ok(())
    }

    /// One folder can be both a calendar and a list, so hiding either protects both.
    pub fn check_nothing_hidden(&self, collection: &Collection, holds_sealed: bool) -> Result<()> {
        let is_named = |sibling: &Restrictions| {
            sibling.has_entry(&collection.title) || sibling.has_entry(&collection.id)
        };
        if holds_sealed || self.is_hidden_in_sibling(collection) || self.in_sibling().is_some_and(is_named) {
            return Err(Error::denied(format!(
                "\"{}\" is protected, so only the owner can delete or merge it, in its own app.",
                self.label(collection)
            )));
        }
        Ok(())
    }

    /// The owner would no longer find in the app what they wrote in the policy.
    fn check_may_rename(&self, collection: &Collection) -> Result<()> {
        let rights = self.call.rights()?;
        if [self.kind.app, self.kind.sibling]
            .iter()
            .any(|app| rights.is_named_for_anyone(*app, &collection.title))
        {
            return Err(Error::denied(
                "The owner's policy refers to this name, so only the owner can change it.",
            ));
        }
        Ok(())
    }

    /// The refusal of a hidden name depends on the policy alone, so it does not tell whether such a collection exists.
    fn check_new_title(&self, title: &str) -> Result<()> {
        if [title.to_owned()]
            .into_iter()
            .chain(originals(title, false))
            .any(|name| self.restrictions.has_entry(&name))
        {
            return Err(Error::denied("That name cannot be used here. Choose another."));
        }
        if self.all.iter().any(|one| same_text(&one.title, title)) {
            self.call
                .warn(format!("Another {} has this name, so both must now be named by id.", self.kind.noun));
        }
        Ok(())
    }

    /// Folders in two places can have one id, so it is the lasting id that tells whether they are the same.
    fn is_hidden_in_sibling(&self, collection: &Collection) -> bool {
        let id = collection.lasting_id.as_ref().unwrap_or(&collection.id);
        self.in_sibling().is_none_or(|sibling| sibling.access(id) == Access::Hidden)
    }

    fn in_sibling(&self) -> Option<&Restrictions> {
        let read = || self.call.restrictions_in(self.kind.sibling).or_log("resolving hidden names");
        self.in_sibling.get_or_init(read).as_ref()
    }
}

pub fn subject(collection: &Collection) -> Subject {
    let Collection { id, title, .. } = collection.clone();
    Subject { places: vec![id.clone()], id, title, ..Subject::default() }
}
