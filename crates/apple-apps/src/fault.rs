//! How a call into macOS fails, and what the caller is told.
//!
//! macOS words its errors in the user's language and may quote private titles, so only numbers cross over.

use homeport_core::{Error, ErrorKind};

use crate::access::{Authorization, Permission};

pub type Outcome<T> = Result<T, Fault>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Fault {
    /// An `NSError`'s domain and code.
    Code(String, i64),
    /// An AppleScript error number.
    Script(i32),
    /// An Objective-C exception, by name.
    Exception(String),
    /// What the call was to change is no longer there.
    Gone,
    /// macOS cannot make a value of this kind from the text given.
    Unusable(&'static str),
    /// Nil, or a reply of the wrong shape.
    NoResult,
    /// The call began and has not ended.
    TimedOut,
    /// The call never began, and never will.
    Busy,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    Reads,
    /// Says what may have happened, should there be no answer.
    Writes(&'static str),
}

pub(crate) const SAVES: Effect = Effect::Writes("The change may have been saved");

impl Fault {
    pub(crate) fn explain(&self, permission: Permission, effect: Effect) -> Error {
        let app = permission.app();
        let unanswered = |what: &str| match effect {
            Effect::Reads => {
                Error::unavailable(format!("{app} {what}. Open {app} on the Mac, then try again."))
            }
            Effect::Writes(maybe) => {
                Error::outcome_unknown(format!("{app} {what}. {maybe}: check in {app} before trying again."))
            }
        };
        let code = match self {
            Fault::Code(_, code) => Some(*code),
            Fault::Script(number) => Some(i64::from(*number)),
            _ => None,
        };
        let error = match self {
            Fault::Code(domain, code) => match (domain.as_str(), code) {
                ("EKErrorDomain", 29) | ("CNErrorDomain", 100) => permission.refusal(Authorization::Denied),
                _ => known_error(domain, *code).unwrap_or_else(|| {
                    Error::unavailable(format!(
                        "{app} refused with error {code} of {domain}. Try the same in {app} to see why."
                    ))
                }),
            },
            Fault::Script(-1743) => permission.refusal(Authorization::Denied),
            Fault::Script(-1744) => permission.refusal(Authorization::NotDetermined),
            Fault::Script(-1728 | -1719) | Fault::Gone => {
                Error::not_found(format!("{app} no longer has that item. Look it up again."))
            }
            Fault::Script(-600 | -10810) => Error::unavailable(format!(
                "{app} could not be started. Check that the owner is logged in on the Mac's screen."
            )),
            Fault::Script(-1712) | Fault::TimedOut => unanswered("did not answer in time"),
            Fault::Script(-609) => unanswered("quit before it answered"),
            Fault::Script(number) => unanswered(&format!("failed with AppleScript error {number}")),
            Fault::Unusable(what) => {
                Error::invalid(format!("{app} does not accept that {what}. Check its spelling."))
            }
            Fault::NoResult => unanswered("gave no usable answer"),
            Fault::Exception(name) => unanswered(&format!("failed with {name}")),
            Fault::Busy => Error::unavailable(format!(
                "An earlier request to an app on the Mac has not ended, so {app} was not asked and nothing \
                 changed. Try again in a minute."
            )),
        };
        error.with_code(code)
    }
}

/// Of `EKErrorDomain`: an account takes no change to its calendars or lists.
const ACCOUNT_REFUSALS: [i64; 4] = [14, 17, 24, 25];
/// Of `com.apple.reminderkit`.
const MOVE_REFUSAL: i64 = -3002;

/// Whether an account, such as Google's, takes no new calendar or list from apps.
pub(crate) fn is_refused_by_account(error: &Error) -> bool {
    error.kind() == ErrorKind::Denied && error.code().is_some_and(|code| ACCOUNT_REFUSALS.contains(&code))
}

/// Whether Reminders refused a move, as it does into or out of any shared list.
pub(crate) fn is_refused_move(error: &Error) -> bool {
    error.kind() == ErrorKind::Denied && error.code() == Some(MOVE_REFUSAL)
}

fn known_error(domain: &str, code: i64) -> Option<Error> {
    Some(match (domain, code) {
        ("EKErrorDomain", 0 | 6 | 16) => {
            Error::denied("That calendar, list or event is read-only. Choose another.")
        }
        ("EKErrorDomain", 4) => Error::invalid("The end is before the start. Correct one of them."),
        ("EKErrorDomain", 7) => Error::invalid(
            "The event lasts longer than the gap between repeats. Shorten it or repeat it less often.",
        ),
        ("EKErrorDomain", 8) => {
            Error::invalid("An alarm is further ahead than the gap between repeats. Move it closer.")
        }
        ("EKErrorDomain", 9) => Error::invalid("The start is too far in the future. Choose an earlier one."),
        ("EKErrorDomain", 10) => Error::invalid(
            "That would put the occurrence on or past another of its series. Choose another time.",
        ),
        ("EKErrorDomain", 12) => {
            Error::denied("An invitation cannot move to another calendar. Create a copy there instead.")
        }
        ("EKErrorDomain", 13) => {
            Error::invalid("Calendar cannot make this change to part of a series. Use span allEvents.")
        }
        ("EKErrorDomain", _) if ACCOUNT_REFUSALS.contains(&code) => Error::denied(
            "That account does not let apps add or delete calendars and lists. Do it on the provider's website.",
        ),
        ("EKErrorDomain", 18) => Error::invalid("A repeating reminder needs a due date. Give it one."),
        ("EKErrorDomain", 19..=21) => {
            Error::invalid("That account has no place alarms. Use a list in iCloud.")
        }
        ("com.apple.reminderkit", MOVE_REFUSAL) => Error::denied(
            "Reminders does not let apps move an item between these lists. Drag it there in Reminders.",
        ),
        ("CNErrorDomain", 200) => Error::not_found("Contacts no longer has that card. Look it up again."),
        ("CNErrorDomain", 206 | 207) => {
            Error::denied("That card's account is read-only. Edit it where it is kept.")
        }
        ("NSCocoaErrorDomain", 134092) => Error::denied(
            "macOS does not let other apps make this change to a card that has a note. Edit it in Contacts.",
        ),
        _ => return None,
    })
}
