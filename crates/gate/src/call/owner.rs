//! What needs the owner: anything that reaches another person or runs a program. A flag that a model sets is never
//! enough.

use homeport_core::phone::literal_handle;
use homeport_core::{Error, Result};

use super::Call;
use crate::caller::Answer;
use crate::tool::Scope;

/// A handle that is on the allowlist, in exactly the form that was checked. Only the policy can make one.
pub struct AllowedRecipient(String);

impl AllowedRecipient {
    pub fn handle(&self) -> &str {
        &self.0
    }
}

impl Call<'_> {
    pub fn allowed_recipient(&self, to: &str) -> Result<AllowedRecipient> {
        let handle = literal_handle(to);
        // Letters would be dropped from a number, and "Flat 12345" is not the short code 12345.
        let is_handle = to.contains('@') || (!handle.is_empty() && !to.contains(char::is_alphabetic));
        if is_handle && self.is_allowed_recipient(&handle)? {
            return Ok(AllowedRecipient(handle));
        }
        Err(not_enrolled(is_handle.then_some(&handle)))
    }

    /// For a write that makes a server write to these addresses. `action` completes "Allow Homeport to …". The
    /// approval holds for the rest of the call, so a batch asks once, before its first write.
    pub fn approve_notifying(&self, addresses: &[String], action: &str) -> Result<()> {
        let new: Vec<String> =
            addresses.iter().filter(|address| !self.may_notify(address)).cloned().collect();
        if !new.is_empty() {
            self.rights()?.require(Scope::Message, self.tool)?;
            self.ask_about_strangers(&new, action)?;
            self.writes.may_notify.borrow_mut().extend(new);
        }
        Ok(())
    }

    pub(super) fn may_notify(&self, address: &str) -> bool {
        self.writes.may_notify.borrow().contains(address)
    }

    fn ask_about_strangers(&self, addresses: &[String], action: &str) -> Result<()> {
        let mut strangers = Vec::new();
        for address in addresses {
            if !self.is_allowed_recipient(&literal_handle(address))? {
                strangers.push(address.as_str());
            }
        }
        if strangers.is_empty() {
            return Ok(());
        }
        if self.has_acted() {
            return Err(Error::denied(
                "The owner cannot be asked in the middle of a call. Make this change on its own.",
            ));
        }
        let words: Vec<String> = strangers.iter().map(|address| quoted(address)).collect();
        let words = if self.may_read() { words.join(" ") } else { "ADDRESS".to_owned() };
        self.ask_owner(
            &format!("Allow Homeport to {action}? The calendar server will notify {}.", strangers.join(", ")),
            &format!("It would notify other attendees. The owner can allow them with `homeport recipient add {words}`."),
        )
    }

    /// Ask before changing anything: the client may answer by repeating the whole call. `otherwise` is the next
    /// step when there is nobody to ask. The write lock is let go meanwhile.
    pub fn ask_owner(&self, question: &str, otherwise: &str) -> Result<()> {
        self.let_others_pass();
        let answer = self.client.ask_owner(question);
        self.audit("ownerApproved", answer == Answer::Yes);
        match answer {
            Answer::Yes => Ok(()),
            Answer::No => Err(Error::denied("The owner did not approve this, so nothing was done.")),
            Answer::CannotAsk | Answer::Later => Err(Error::denied(format!(
                "This needs the owner's approval, so nothing was done. {otherwise}"
            ))),
        }
    }

    fn is_allowed_recipient(&self, handle: &str) -> Result<bool> {
        let allowed = &self.rights()?.policy.allowed_recipients;
        Ok(!handle.is_empty() && allowed.iter().any(|allowed| literal_handle(allowed) == handle))
    }
}

/// Without a handle, for text that is none.
pub fn not_enrolled(handle: Option<&str>) -> Error {
    let next = match handle {
        Some(handle) => format!("The owner can allow it with `homeport recipient add {}`.", quoted(handle)),
        None => "Pass a phone number or e-mail address, not a name; the owner allows one with `homeport recipient add`.".to_owned(),
    };
    Error::denied(format!("Not sent. Recipient is not enrolled. {next}"))
}

/// The owner may paste a suggested command, so a stranger's text in it must stay one word.
pub fn quoted(text: &str) -> String {
    // No argument can hold a NUL, and it is all that quoting refuses.
    shlex::try_quote(&text.replace('\0', "")).unwrap_or_default().into_owned()
}
