//! Asking macOS about privacy permissions.

use std::sync::mpsc;

use block2::RcBlock;
use homeport_apple_apps::access::{Permission, Privacy};
use homeport_apple_apps::{Fault, Outcome};
use objc2::runtime::Bool;
use objc2_contacts::{CNContactStore, CNEntityType};
use objc2_core_services::AEDeterminePermissionToAutomateTarget;
use objc2_event_kit::{EKEntityType, EKEventStore};
use objc2_foundation::{NSAppleEventDescriptor, NSError};

use crate::foundation::{guarded, string};

pub struct SystemPrivacy;

impl Privacy for SystemPrivacy {
    fn status(&self, permission: Permission) -> Outcome<i64> {
        guarded(|| unsafe {
            Ok(match permission {
                Permission::Calendar => {
                    EKEventStore::authorizationStatusForEntityType(EKEntityType::Event).0 as i64
                }
                Permission::Reminders => {
                    EKEventStore::authorizationStatusForEntityType(EKEntityType::Reminder).0 as i64
                }
                Permission::Contacts => {
                    CNContactStore::authorizationStatusForEntityType(CNEntityType::Contacts).0 as i64
                }
                Permission::Notes | Permission::Messages => automation(permission, false)?.into(),
            })
        })
    }

    fn request(&self, permission: Permission) -> Outcome<bool> {
        guarded(|| {
            let (sender, receiver) = mpsc::channel();
            let completion = RcBlock::new(move |granted: Bool, _: *mut NSError| {
                let _ = sender.send(granted.as_bool());
            });
            let answer = || receiver.recv().map_err(|_| Fault::NoResult);
            // SAFETY: the block runs on another thread and owns only a channel. Each store outlives its request.
            unsafe {
                match permission {
                    Permission::Calendar => {
                        let store = EKEventStore::new();
                        store.requestFullAccessToEventsWithCompletion(RcBlock::as_ptr(&completion));
                        answer()
                    }
                    Permission::Reminders => {
                        let store = EKEventStore::new();
                        store.requestFullAccessToRemindersWithCompletion(RcBlock::as_ptr(&completion));
                        answer()
                    }
                    Permission::Contacts => {
                        let store = CNContactStore::new();
                        store.requestAccessForEntityType_completionHandler(
                            CNEntityType::Contacts,
                            &completion,
                        );
                        answer()
                    }
                    Permission::Notes | Permission::Messages => Ok(automation(permission, true)? == 0),
                }
            }
        })
    }
}

/// Blocks while a prompt is up, so it must stay off the main thread.
fn automation(permission: Permission, may_prompt: bool) -> Outcome<i32> {
    const ANY: u32 = u32::from_be_bytes(*b"****");
    let app = string(permission.automated_app().ok_or(Fault::NoResult)?);
    let target = NSAppleEventDescriptor::descriptorWithBundleIdentifier(&app);
    // SAFETY: the pointer is into `target`, which outlives the call.
    Ok(unsafe { AEDeterminePermissionToAutomateTarget(target.aeDesc(), ANY, ANY, may_prompt) })
}
