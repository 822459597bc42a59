//! The contacts' source, and the cards as a caller may see and change them. The policy hides no card.

use std::sync::Arc;

use homeport_core::Result;
use homeport_core::cache::{ByAddress, Cache};
use homeport_core::contacts::{Contact, ContactPatch, ContactSource, Group};
use homeport_core::journal::Restore;
use homeport_core::phone::Region;
use homeport_core::source::{Configured, Listing, Shared, available};
use homeport_gate::hiding::{Places, Restrictions};
use homeport_gate::search::{Hits, Person, Search};
use homeport_gate::{Access, App, AppId, Call, Capability, Entry, Nothing, PolicyKey, Quota, Subject, View};

use super::{Directory, search};

pub struct Contacts {
    source: Configured<dyn ContactSource>,
    region: Region,
    /// Its indexes are kept until a contact changes.
    directory: Cache<ByAddress<[Shared<Contact>]>, Arc<Directory>>,
}

impl Contacts {
    pub fn new(source: Configured<dyn ContactSource>, region: Region) -> Self {
        Self { source, region, directory: Cache::default() }
    }

    fn load(&self) -> Result<Listing<Arc<Directory>>> {
        let Listing { items, warnings } = available(&self.source)?.contacts()?;
        let new = || Arc::new(Directory::new(Arc::clone(&items), self.region));
        Ok(Listing { items: self.directory.get(ByAddress::of(&items), new), warnings })
    }
}

impl App for Contacts {
    const ID: AppId = AppId("contacts");
    const TOOLS: &[Entry] = super::TOOLS;
    const POLICY_KEYS: &[PolicyKey] = &[];
    const IN_SEARCH: bool = true;
    const IN_OVERVIEW: bool = false;
    type View<'a> = ContactsView<'a>;

    fn view<'a>(&'a self, call: &'a Call<'a>, _: Restrictions) -> Result<ContactsView<'a>> {
        Ok(ContactsView { call, app: self, source: available(&self.source)? })
    }

    fn places(&self) -> Result<Arc<Places>> {
        Ok(Arc::default())
    }

    fn capabilities(&self) -> Vec<Capability<'_>> {
        vec![Capability { name: "contacts", source: available(&self.source).map(|source| source as _) }]
    }

    fn restorer(&self) -> Option<Result<&dyn Restore>> {
        Some(available(&self.source).map(|source| source as _))
    }

    fn unreadable(&self) -> Result<Vec<String>> {
        Ok(self.load()?.into_warning_texts())
    }

    fn warm(&self) -> Result<()> {
        self.load().map(|directory| directory.items.warm())
    }
}

pub struct ContactsView<'a> {
    call: &'a Call<'a>,
    app: &'a Contacts,
    source: &'a dyn ContactSource,
}

impl ContactsView<'_> {
    pub fn directory(&self) -> Result<Arc<Directory>> {
        Ok(self.app.load()?.items)
    }

    /// For a result about contacts, which must say what could not be read.
    pub fn directory_with_warnings(&self) -> Result<Arc<Directory>> {
        self.app.load().map(|listing| self.warned(listing))
    }

    pub fn groups(&self) -> Result<Vec<Group>> {
        self.source.groups().map(|listing| self.warned(listing))
    }

    pub fn create(&self, patch: &ContactPatch) -> Result<Shared<Contact>> {
        let subject = subject(&Contact::default().patched(patch));
        self.call.write(Contacts::ID, subject, |journal| self.source.create_contact(patch, journal))
    }

    pub fn update(&self, contact: &Contact, patch: &ContactPatch) -> Result<Shared<Contact>> {
        self.call.write(Contacts::ID, subject(contact), |journal| {
            self.source.update_contact(&contact.id, patch, journal)
        })
    }

    pub fn delete(&self, contact: &Contact) -> Result<()> {
        self.call.spend(Quota::Deletions, 1)?;
        self.call
            .write(Contacts::ID, subject(contact), |journal| self.source.delete_contact(&contact.id, journal))
    }

    pub fn merge(
        &self,
        keep: &Contact,
        others: &[&Contact],
        patch: &ContactPatch,
    ) -> Result<Shared<Contact>> {
        self.call.spend(Quota::Deletions, others.len())?;
        let subjects = [keep].iter().chain(others).map(|contact| subject(contact)).collect();
        self.call.write_about(Contacts::ID, subjects, |journal| {
            self.source.merge_contacts(&keep.id, &ids(others), patch, journal)
        })
    }

    pub fn lost_on_merge(&self, keep: &Contact, others: &[&Contact]) -> Result<Vec<String>> {
        self.source.lost_on_merge(&keep.id, &ids(others))
    }

    pub fn lost_on_delete(&self) -> Option<&'static str> {
        self.source.lost_on_delete()
    }

    fn warned<T>(&self, listing: Listing<T>) -> T {
        listing.warnings.into_iter().for_each(|warning| self.call.warn_of_unreadable(warning.text));
        listing.items
    }
}

impl<'a> View<'a> for ContactsView<'a> {
    type Details = Nothing;
    type Overview = Nothing;

    fn search(self, search: &'a Search<'a>) -> Result<Hits<'a, Nothing>> {
        search::hits(&*self.directory_with_warnings()?, search)
    }

    fn overview(self, _: &Person, _: usize) -> Result<Nothing> {
        Ok(Nothing {})
    }

    fn access(&self, _: &Subject) -> Access {
        Access::Open
    }

    fn check_undo(&self, _: &Subject) -> Result<()> {
        Ok(())
    }
}

fn subject(contact: &Contact) -> Subject {
    Subject { id: contact.id.clone(), title: contact.name.clone(), ..Subject::default() }
}

fn ids<'c>(contacts: &[&'c Contact]) -> Vec<&'c str> {
    contacts.iter().map(|contact| &*contact.id).collect()
}
