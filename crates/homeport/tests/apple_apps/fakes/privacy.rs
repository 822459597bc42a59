//! Permissions. All are granted unless a test says otherwise, and a yes never changes the status.

use std::collections::HashMap;

use homeport_apple_apps::Outcome;
use homeport_apple_apps::access::{Permission, Privacy};

use super::Fake;

#[derive(Default)]
pub struct Grants {
    pub statuses: HashMap<Permission, i64>,
    pub says_yes: bool,
    pub prompts: usize,
}

impl Privacy for Fake<Grants> {
    fn status(&self, permission: Permission) -> Outcome<i64> {
        let granted = if permission.automated_app().is_some() { 0 } else { 3 };
        Ok(self.lock().statuses.get(&permission).copied().unwrap_or(granted))
    }

    fn request(&self, _: Permission) -> Outcome<bool> {
        let mut grants = self.lock();
        grants.prompts += 1;
        Ok(grants.says_yes)
    }
}
