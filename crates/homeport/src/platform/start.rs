//! Whose macOS permissions a process runs on.
//!
//! macOS checks permissions against the *responsible* process, by default whichever app started this one. The
//! signed bundle makes itself responsible, so that its grants hold under any client. It does so only with the
//! owner's own settings: with someone else's policy and configuration, the grants would be theirs to use.

use std::ffi::OsString;
use std::path::Path;

use super::STATE_FOLDER;

/// These need no permission, and must not be handed over: they install this very program or show an invented library.
const COMMANDS_WITHOUT_GRANTS: [&str; 3] = ["install", "uninstall", "demo"];

#[derive(Clone, Copy)]
pub struct Situation<'a> {
    pub command: Option<&'a str>,
    pub is_bundled: bool,
    pub is_installed: bool,
    /// Whether this is the responsible process. Any program can start it so, with `open` or launchd, and choose its
    /// environment.
    pub is_responsible: bool,
    pub may_disclaim: bool,
    pub redirected_by: Option<&'static str>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Start {
    WithCallersGrants,
    WithOwnGrants,
    /// Replace this process with the installed bundle's program.
    HandOver,
    /// Start again as the responsible process.
    Disclaim,
    Refuse(&'static str),
}

impl Situation<'_> {
    pub fn start(self) -> Start {
        if self.is_bundled && self.is_responsible {
            return self.redirected_by.map_or(Start::WithOwnGrants, Start::Refuse);
        }
        let needs_grants = !self.command.is_some_and(|command| COMMANDS_WITHOUT_GRANTS.contains(&command));
        match needs_grants && self.may_disclaim && self.redirected_by.is_none() {
            true if self.is_bundled => Start::Disclaim,
            true if self.is_installed => Start::HandOver,
            _ => Start::WithCallersGrants,
        }
    }
}

/// The variable, if any, that makes Homeport read settings from somewhere else than the account's state folder.
pub fn redirection(account_home: &Path, variable: impl Fn(&str) -> Option<OsString>) -> Option<&'static str> {
    let state = account_home.join(STATE_FOLDER);
    let usual = [
        ("HOMEPORT_HOME", state.clone()),
        ("HOMEPORT_PLACES", state.join("places.json")),
        ("HOME", account_home.to_owned()),
        // Foundation's own override of the home folder.
        ("CFFIXED_USER_HOME", account_home.to_owned()),
    ];
    let differs = |name, usual: &Path| {
        variable(name).is_some_and(|value| !value.is_empty() && Path::new(&value) != usual)
    };
    usual.into_iter().find(|(name, usual)| differs(name, usual)).map(|(name, _)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FROM_A_CLIENT: Situation<'_> = Situation {
        command: None,
        is_bundled: false,
        is_installed: true,
        is_responsible: false,
        may_disclaim: true,
        redirected_by: None,
    };

    #[test]
    fn the_program_on_the_path_reaches_the_bundles_grants_in_two_steps() {
        let handed_over = Situation { is_bundled: true, ..FROM_A_CLIENT };
        let disclaimed = Situation { may_disclaim: false, ..handed_over };
        for (situation, start) in [
            (FROM_A_CLIENT, Start::HandOver),
            (handed_over, Start::Disclaim),
            (Situation { is_responsible: true, ..disclaimed }, Start::WithOwnGrants),
            (disclaimed, Start::WithCallersGrants),
            (Situation { is_installed: false, ..FROM_A_CLIENT }, Start::WithCallersGrants),
            (Situation { command: Some("install"), ..FROM_A_CLIENT }, Start::WithCallersGrants),
        ] {
            assert_eq!(situation.start(), start);
        }
    }

    #[test]
    fn other_settings_never_get_the_bundles_grants() {
        for bits in 0..16 {
            let [is_bundled, is_installed, is_responsible, may_disclaim] =
                [1, 2, 4, 8].map(|bit| bits & bit != 0);
            let redirected_by = Some("HOME");
            let situation = Situation {
                command: None,
                is_bundled,
                is_installed,
                is_responsible,
                may_disclaim,
                redirected_by,
            };
            let expected =
                if is_bundled && is_responsible { Start::Refuse("HOME") } else { Start::WithCallersGrants };
            assert_eq!(situation.start(), expected);
        }
    }

    #[test]
    fn only_another_place_is_a_redirection() {
        for (name, value, redirects) in [
            ("HOME", "/Users/ana/", false),
            ("HOME", "/tmp/other", true),
            ("HOMEPORT_HOME", "", false),
            ("HOMEPORT_HOME", "/Users/ana/Library/Application Support/homeport", false),
            ("HOMEPORT_HOME", "/Users/ana/Library/Application Support/homeport/../other", true),
            ("HOMEPORT_PLACES", "/Users/ana/Library/Mail/file.json", true),
        ] {
            let found = redirection(Path::new("/Users/ana"), |asked| (asked == name).then(|| value.into()));
            assert_eq!(found, redirects.then_some(name), "{name}={value}");
        }
    }
}
