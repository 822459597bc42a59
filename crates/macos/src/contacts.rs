//! `CNContactStore`.

mod card;

use std::cell::RefCell;
use std::ptr::NonNull;

use block2::RcBlock;
use homeport_apple_apps::contacts::{Card, CardSetter, ContactStore};
use homeport_apple_apps::{Changes, Fault, Outcome};
use homeport_core::contacts::Group;
use objc2::rc::Retained;
use objc2::runtime::{Bool, ProtocolObject};
use objc2::{AnyThread, Message};
use objc2_contacts::{
    CNContact, CNContactFetchRequest, CNContactIdentifierKey, CNContactStore,
    CNContactStoreDidChangeNotification, CNContainer, CNGroup, CNMutableContact, CNSaveRequest,
};
use objc2_foundation::{NSArray, NSMutableCopying, NSPredicate, NSString};

use self::card::Keys;
use crate::foundation::{fault, guarded, nullable, observe, string, text};

struct Store(Outcome<Retained<CNContactStore>>);

/// The store stays on the calling thread.
pub fn open(changes: Changes) -> Box<dyn ContactStore> {
    Box::new(Store(guarded(|| unsafe {
        observe(CNContactStoreDidChangeNotification, changes);
        Ok(CNContactStore::new())
    })))
}

impl Store {
    fn with<R>(&self, call: impl FnOnce(&CNContactStore) -> Outcome<R>) -> Outcome<R> {
        let store = self.0.as_ref().map_err(Fault::clone)?;
        guarded(|| call(store))
    }

    fn save<R>(&self, fill: impl FnOnce(&CNContactStore, &CNSaveRequest) -> Outcome<R>) -> Outcome<R> {
        self.with(|store| unsafe {
            let request = CNSaveRequest::new();
            let filled = fill(store, &request)?;
            store.executeSaveRequest_error(&request).map_err(fault)?;
            Ok(filled)
        })
    }
}

impl ContactStore for Store {
    fn cards(&self) -> Outcome<Vec<Card>> {
        self.with(|store| {
            Ok(fetch(store, &card::keys(false), None)?.iter().map(|found| card::read(found)).collect())
        })
    }

    fn card(&self, id: &str) -> Outcome<Option<Card>> {
        self.with(|store| Ok(find(store, id)?.map(|found| card::read(&found))))
    }

    fn container_of(&self, id: &str) -> Outcome<Option<String>> {
        self.with(|store| unsafe {
            let predicate = CNContainer::predicateForContainerOfContactWithIdentifier(&string(id));
            // Linked cards have no one container, and asking for it may fail.
            let found = store.containersMatchingPredicate_error(Some(&predicate)).ok();
            Ok(text(found.and_then(|found| found.firstObject()).map(|container| container.identifier())))
        })
    }

    fn groups(&self) -> Outcome<Vec<Group>> {
        self.with(|store| unsafe {
            let group = |group: Retained<CNGroup>| Group {
                id: group.identifier().to_string(),
                name: text(nullable!(NSString, &*group, name)).unwrap_or_default(),
            };
            Ok(store.groupsMatchingPredicate_error(None).map_err(fault)?.iter().map(group).collect())
        })
    }

    fn members(&self, group_id: &str) -> Outcome<Vec<String>> {
        self.with(|store| unsafe {
            let keys = NSArray::from_slice(&[ProtocolObject::from_ref(CNContactIdentifierKey)]);
            let predicate = CNContact::predicateForContactsInGroupWithIdentifier(&string(group_id));
            Ok(fetch(store, &keys, Some(&predicate))?
                .iter()
                .map(|member| member.identifier().to_string())
                .collect())
        })
    }

    fn add(&self, container_id: Option<&str>, setters: &[CardSetter]) -> Outcome<String> {
        let added = self.save(|_, request| unsafe {
            let contact = CNMutableContact::new();
            setters.iter().try_for_each(|setter| card::write(&contact, setter))?;
            request.addContact_toContainerWithIdentifier(&contact, container_id.map(string).as_deref());
            Ok(contact)
        })?;
        guarded(|| Ok(unsafe { added.identifier() }.to_string()))
    }

    fn update(&self, id: &str, setters: &[CardSetter]) -> Outcome<()> {
        self.save(|store, request| {
            let contact = find(store, id)?.ok_or(Fault::Gone)?.mutableCopy();
            setters.iter().try_for_each(|setter| card::write(&contact, setter))?;
            unsafe { request.updateContact(&contact) };
            Ok(())
        })
    }

    fn delete(&self, id: &str) -> Outcome<()> {
        self.save(|store, request| {
            let contact = find(store, id)?.ok_or(Fault::Gone)?.mutableCopy();
            unsafe { request.deleteContact(&contact) };
            Ok(())
        })
    }

    fn set_membership(&self, id: &str, group_id: &str, is_member: bool) -> Outcome<()> {
        self.save(|store, request| unsafe {
            let predicate =
                CNGroup::predicateForGroupsWithIdentifiers(&NSArray::from_retained_slice(&[string(
                    group_id,
                )]));
            let groups = store.groupsMatchingPredicate_error(Some(&predicate)).map_err(fault)?;
            let (group, contact) = groups.firstObject().zip(find(store, id)?).ok_or(Fault::Gone)?;
            if is_member {
                request.addMember_toGroup(&contact, &group);
            } else {
                request.removeMember_fromGroup(&contact, &group);
            }
            Ok(())
        })
    }
}

fn find(store: &CNContactStore, id: &str) -> Outcome<Option<Retained<CNContact>>> {
    let ids = NSArray::from_retained_slice(&[string(id)]);
    let predicate = unsafe { CNContact::predicateForContactsWithIdentifiers(&ids) };
    Ok(fetch(store, &card::keys(true), Some(&predicate))?.into_iter().next())
}

fn fetch(
    store: &CNContactStore,
    keys: &Keys,
    predicate: Option<&NSPredicate>,
) -> Outcome<Vec<Retained<CNContact>>> {
    let found = RefCell::new(Vec::new());
    // SAFETY: the contact is alive during the call, and is retained to outlive it.
    let block = RcBlock::new(|contact: NonNull<CNContact>, _: NonNull<Bool>| unsafe {
        found.borrow_mut().push(contact.as_ref().retain());
    });
    let mut error = None;
    // SAFETY: the enumeration calls the block for one contact at a time, and has ended when the method returns.
    let succeeded = unsafe {
        let request = CNContactFetchRequest::initWithKeysToFetch(CNContactFetchRequest::alloc(), keys);
        request.setPredicate(predicate);
        store.enumerateContactsWithFetchRequest_error_usingBlock(&request, Some(&mut error), &block)
    };
    if succeeded { Ok(found.take()) } else { Err(error.map_or(Fault::NoResult, fault)) }
}
